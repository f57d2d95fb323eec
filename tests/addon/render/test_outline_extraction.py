"""The rasterizer draws a scene's extracted outlines as Workbench renders the scene."""

import math
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import bpy
import numpy as np
import pytest

from articulens.addon.blender.fcurves import get_channel_fcurves
from articulens.addon.blender.materials import FILL_SLOT, LINE_SLOT
from articulens.addon.render.frame_renderer import open_frame_renderer
from articulens.addon.rig.styles import keyframe_part_style, set_part_visible
from articulens.core.base.errors import ArticulensWarning, InputError
from articulens.core.video.rasterizer import rasterize

SIZE = "256x144"
MAX_MISMATCH_FRACTION = 0.001


def render_pixels(scene, frame, engine="painter", transparent=False):
    with open_frame_renderer(scene, engine, transparent) as renderer:
        return rasterize(renderer.render_frame(frame)).astype(int)


def measure_mismatch(rasterized, reference):
    """Return the fraction of `reference` pixels outside the range of the 3×3 rasterized ones."""
    padded = np.pad(rasterized.astype(int), [(1, 1), (1, 1), (0, 0)], "edge")
    neighborhoods = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    excess = np.maximum(
        neighborhoods.min(axis=(3, 4)) - reference, reference - neighborhoods.max(axis=(3, 4))
    )
    return (excess.max(axis=2) > 24).mean()


def render_with_workbench(scene, frame, transparent=False):
    scene.display.render_aa = "5"
    return render_pixels(scene, frame, "workbench", transparent)


@pytest.mark.parametrize("style", ["textbook", "line"])
def test_the_rasterizer_and_workbench_render_the_same_image(scene, import_speech, style):
    import_speech(size=SIZE, style=style, caption="bān")
    rasterized, rendered = render_pixels(scene, 4), render_with_workbench(scene, 4)
    assert measure_mismatch(rasterized, rendered) < MAX_MISMATCH_FRACTION
    assert np.median(np.abs(rasterized - rendered)) == 0
    assert measure_mismatch(rasterized, render_pixels(scene, 7)) > 2 * measure_mismatch(
        rasterized, rendered
    )


def apply_edits(scene, rig):
    parts = rig.parts
    for key in get_channel_fcurves(rig.controller)["Jw"].keyframe_points:
        key.co.y += 0.2
    get_channel_fcurves(rig.controller)["Jw"].update()
    yield "keys"
    for point in parts["spine"].data.splines[0].points:
        point.co.x += 0.1
    yield "points"
    parts["tongue"].material_slots[FILL_SLOT].material.diffuse_color = (0, 0.2, 1, 1)
    yield "colour"
    parts["tongue"].data.bevel_depth = parts["velum"].data.bevel_depth = 0.015
    yield "width"
    parts["palate"].material_slots[FILL_SLOT].material.diffuse_color = (0, 0.5, 0, 0.5)
    yield "opacity"
    parts["velum"].hide_render = True
    yield "visibility"
    bpy.ops.object.text_add(location=(-0.5, -0.5, 0), rotation=(math.pi / 2, 0, 0))
    bpy.context.object.data.size = 0.3
    yield "added text"
    scene.camera.rotation_euler.y, scene.camera.data.shift_x = 0.3, 0.1
    scene.camera.data.ortho_scale *= 0.7
    yield "camera"
    scene.world.color = (0.1, 0, 0.1)
    yield "background"


def test_each_edit_appears_in_the_next_frame_and_matches_workbench(scene, import_speech):
    rig = import_speech(size=SIZE)
    with open_frame_renderer(scene, "painter") as renderer:
        before = rasterize(renderer.render_frame(4))
        for edit in apply_edits(scene, rig):
            after = rasterize(renderer.render_frame(4))
            assert (np.abs(after.astype(int) - before).max(axis=2) > 8).sum() > 10, edit
            before = after
    assert measure_mismatch(before, render_with_workbench(scene, 4)) < MAX_MISMATCH_FRACTION


def test_a_perspective_camera_and_a_transparent_background_match_workbench(scene, import_speech):
    import_speech(size=SIZE, view="side")
    scene.camera.data.type, scene.camera.data.lens = "PERSP", 30
    rasterized, rendered = (
        render_pixels(scene, 4, transparent=True),
        render_with_workbench(scene, 4, transparent=True),
    )
    assert rasterized[0, 0, 3] == 0
    assert (
        measure_mismatch(
            rasterized * rasterized[..., 3:] // 255, rendered * rendered[..., 3:] // 255
        )
        < MAX_MISMATCH_FRACTION
    )


def test_consecutive_frames_with_keyframed_styles_equal_single_renders(scene, import_speech):
    parts = import_speech(size=SIZE).parts
    tongue, velum = parts["tongue"], parts["velum"]
    keyframe_part_style(tongue, 4)
    keyframe_part_style(velum, 4)
    tongue.material_slots[LINE_SLOT].material.diffuse_color = (0, 1, 0, 1)
    tongue.data.bevel_depth = 0.015
    set_part_visible(velum, False)
    keyframe_part_style(tongue, 10)
    keyframe_part_style(velum, 10)
    with open_frame_renderer(scene, "painter") as renderer:
        frames = {frame: rasterize(renderer.render_frame(frame)) for frame in range(1, 16)}
    for frame in 3, 7, 11, 15:
        assert np.array_equal(frames[frame], render_pixels(scene, frame))
    is_green = [(frames[frame] == [0, 255, 0, 255]).all(axis=2).any() for frame in (3, 11)]
    assert is_green == [False, True]
    assert measure_mismatch(frames[11], render_with_workbench(scene, 11)) < MAX_MISMATCH_FRACTION


@pytest.mark.parametrize(
    ("get_owner", "name", "value"),
    [
        (lambda part: part, "hide_render", True),
        (lambda part: part, "location", (0.1, 0, 0)),
        (lambda part: part.data, "bevel_depth", 0.015),
        (lambda part: part.active_material, "diffuse_color", (0, 1, 0, 1)),
    ],
)
def test_keyframes_on_a_static_part_are_rendered(scene, import_speech, get_owner, name, value):
    datablock = get_owner(import_speech(size=SIZE).parts["spine"])
    baseline = render_pixels(scene, 2)
    for frame in 1, 3:
        datablock.keyframe_insert(name, frame=frame)
    setattr(datablock, name, value)
    datablock.keyframe_insert(name, frame=2)
    with open_frame_renderer(scene, "painter") as renderer:
        frames = [rasterize(renderer.render_frame(frame)) for frame in (1, 2, 3)]
    assert (frames[1] != baseline).any()
    assert np.array_equal(frames[1:], [render_pixels(scene, 2), render_pixels(scene, 3)])


def test_an_unsupported_object_falls_back_to_the_engine_with_a_warning(scene, import_speech):
    import_speech(size="64x36")
    baseline = render_pixels(scene, 1)
    bpy.ops.mesh.primitive_monkey_add(size=0.8, location=(0, -0.5, 0))
    monkey = bpy.context.object
    warning = pytest.warns(ArticulensWarning, match="'Suzanne', which is not flat")
    with warning, open_frame_renderer(scene) as renderer:
        assert measure_mismatch(baseline, rasterize(renderer.render_frame(1))) > 0.01
    monkey.hide_viewport = True
    with pytest.raises(InputError, match=r"Suzanne.*disabled in viewports"):
        render_pixels(scene, 1)
    monkey.hide_viewport, monkey.location.z = False, 9
    assert np.array_equal(render_pixels(scene, 1), baseline)


def test_modifiers_are_drawn_and_unsupported_effects_are_refused(scene, import_speech):
    import_speech(size="64x36")
    bpy.ops.mesh.primitive_plane_add(size=0.1, location=(0, -0.5, 0), rotation=(math.pi / 2, 0, 0))
    plane, single_copy = bpy.context.object, render_pixels(scene, 1)
    array = plane.modifiers.new("Copies", "ARRAY")
    array.count = 6
    assert (render_pixels(scene, 1) != single_copy).any()
    for owner, name, value in [
        (array, "show_viewport", False),
        (plane, "is_holdout", True),
        (scene.render, "use_stamp", True),
        (scene.camera.data, "type", "PANO"),
    ]:
        before = getattr(owner, name)
        setattr(owner, name, value)
        with pytest.raises(InputError, match="cannot draw"):
            render_pixels(scene, 1)
        setattr(owner, name, before)


def test_edits_between_frames_and_in_handlers_are_rendered(scene, import_speech):
    spine = import_speech(size=SIZE).parts["spine"]

    def move_spine(*_):
        spine.location.x += 0.05

    with open_frame_renderer(scene, "painter") as renderer:
        frames = [rasterize(renderer.render_frame(4))]
        move_spine()
        scene.view_layers[0].update()
        frames.append(rasterize(renderer.render_frame(4)))
        bpy.app.handlers.frame_change_post.append(move_spine)
        frames.append(rasterize(renderer.render_frame(4)))
        bpy.app.handlers.frame_change_post.remove(move_spine)
    assert (frames[0] != frames[1]).any() and (frames[1] != frames[2]).any()
    assert np.array_equal(frames[2], render_pixels(scene, 4))
    assert not bpy.app.handlers.frame_change_post


def test_an_engine_renders_while_another_thread_runs_python(scene):
    bpy.ops.object.camera_add()
    scene.camera, scene.display.render_aa = bpy.context.object, "OFF"
    scene.render.resolution_x = scene.render.resolution_y = 16
    with ThreadPoolExecutor(1) as executor, open_frame_renderer(scene, "workbench") as renderer:
        stop_event = Event()
        executor.submit(lambda: sum(iter(lambda: stop_event.wait(1e-6), True)))
        try:
            display_lists = [renderer.render_frame(1) for _ in range(30)]
        finally:
            stop_event.set()
    assert np.array_equal(display_lists[0].pixels, display_lists[-1].pixels)
