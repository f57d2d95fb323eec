"""Layer playback gives the frames that Blender evaluates, also after edits to the scene."""

import bpy
import numpy as np
import pytest

from articulens.addon.blender.fcurves import get_channel_fcurves
from articulens.addon.render.frame_renderer import open_frame_renderer
from articulens.core.base.channels import CHANNELS
from articulens.core.video.rasterizer import rasterize

SIZE = "480x270"
MAX_DIFFERING_PIXEL_COUNT = 12


def compare_with_extraction(scene, frames, stride=1):
    """Return the most differing pixels in a frame, and the names of the objects with a layer."""
    with open_frame_renderer(scene, "painter") as renderer:
        display_lists = list(renderer.render_frames(frames))
        layer_names = {o.name for o in scene.objects if o.session_uid in renderer.playback.layers}
    with open_frame_renderer(scene, "painter") as renderer:
        pairs = list(zip(frames, display_lists, strict=True))[::stride]
        differences = [
            abs(rasterize(renderer.render_frame(f)).astype(int) - rasterize(display_list))
            for f, display_list in pairs
        ]
    # Skia rounds edges to a quarter of a pixel, which is 64 levels.
    return max((difference.max(axis=2) > 64).sum() for difference in differences), layer_names


@pytest.mark.parametrize("style", ["textbook", "chalkboard", "line"])
def test_layers_draw_real_speech_as_blender_does(scene, import_speech, examples, style):
    import_speech(examples / "amiable.wav", size=SIZE, style=style)
    hide_flags = [obj.hide_viewport for obj in scene.objects]
    pixel_count, layer_names = compare_with_extraction(scene, range(1, 91), stride=4)
    assert pixel_count <= MAX_DIFFERING_PIXEL_COUNT
    assert style == "line" or layer_names > {"Tongue", "Jaw", "Face", "Lower lip (front)"}
    assert [obj.hide_viewport for obj in scene.objects] == hide_flags


def get_jaw_driver(part):
    drivers = part.data.shape_keys.animation_data.drivers
    return next(driver for driver in drivers if "jaw_sin" in driver.data_path)


def animate_property(owner, name, value):
    owner.keyframe_insert(name, frame=1)
    setattr(owner, name, value)
    owner.keyframe_insert(name, frame=6)


def edit_driver_curve(part):
    get_jaw_driver(part).keyframe_points[1].co.y = -4


EDITS = {
    "expression": lambda part: setattr(get_jaw_driver(part).driver, "expression", "jaw_sin"),
    "driver's curve": edit_driver_curve,
    "muted key": lambda part: setattr(part.data.shape_keys.key_blocks["jaw_sin"], "mute", True),
    "range": lambda part: setattr(part.data.shape_keys.key_blocks["jaw_sin"], "slider_max", 0.01),
    "order": lambda part: setattr(part.data.splines[0], "order_u", 2),
    "offset": lambda part: setattr(part.data, "offset", 0.02),
    "added key": lambda part: animate_property(
        part.shape_key_add(name="Mine", from_mix=True), "value", 0.5
    ),
    "modifier": lambda part: part.modifiers.new("Wave", "WAVE"),
    "transform": lambda part: animate_property(part, "scale", (1.2, 1.2, 1)),
    "parent": lambda part: animate_property(part.parent, "scale", (1.2, 1.2, 1.2)),
    "width": lambda part: animate_property(part.data, "bevel_depth", 0.015),
    "colour": lambda part: animate_property(part.active_material, "diffuse_color", (0, 1, 0, 1)),
    "camera": lambda part: animate_property(bpy.context.scene.camera.data, "shift_x", 0.1),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_part_is_drawn_as_edited(scene, import_speech, edit):
    EDITS[edit](import_speech(size=SIZE, view="side").parts["jaw"])
    assert compare_with_extraction(scene, range(1, 8), stride=3)[0] <= MAX_DIFFERING_PIXEL_COUNT


def edit_node_group(part):
    tree = part.modifiers[0].node_group
    [link] = next(node for node in tree.nodes if node.type == "GROUP_OUTPUT").inputs[0].links
    source, target = link.from_socket, link.to_socket
    transform = tree.nodes.new("GeometryNodeSetPosition")
    transform.inputs["Offset"].default_value = 0.001, 0, 0
    tree.links.new(source, transform.inputs["Geometry"])
    tree.links.new(transform.outputs[0], target)


def edit_radius(part):
    """Thicken the line at one point inside the bounding box, which the layer's check compares."""
    positions = np.array([point.co[:2] for point in part.data.splines[0].points])
    index = int(np.linalg.norm(positions - positions.mean(axis=0), axis=1).argmin())
    for shape_key in part.data.shape_keys.key_blocks:
        shape_key.data[index].radius = 6
    part.data.update_tag()


@pytest.mark.parametrize("edit", [edit_node_group, edit_radius])
def test_an_edit_that_no_layer_reproduces_falls_back_to_extraction(scene, import_speech, edit):
    jaw = import_speech(size=SIZE, view="side").parts["jaw"]
    with open_frame_renderer(scene, "painter") as renderer:
        *_, before = renderer.render_frames(range(1, 5))
        assert jaw.session_uid in renderer.playback.layers
    edit(jaw)
    with open_frame_renderer(scene, "painter") as renderer:
        *_, after = renderer.render_frames(range(1, 5))
        assert jaw.session_uid not in renderer.playback.layers
    assert (rasterize(after) != rasterize(before)).any()
    assert compare_with_extraction(scene, range(1, 5), stride=3)[0] <= MAX_DIFFERING_PIXEL_COUNT


def test_a_part_that_is_deleted_during_a_render_is_omitted(scene, import_speech, examples):
    jaw = import_speech(examples / "amiable.wav", size=SIZE).parts["jaw"]
    with open_frame_renderer(scene, "painter") as renderer:
        display_lists = renderer.render_frames(range(1, 50))
        first = [next(display_lists) for _ in range(2)]
        bpy.data.objects.remove(jaw)
        *_, last = display_lists
        # Layers use float64 and Blender float32, so their anti-aliased edges differ slightly.
        difference = rasterize(last).astype(int) - rasterize(renderer.render_frame(49))
        assert abs(difference).max() <= 64
        assert (rasterize(first[0]) != rasterize(renderer.render_frame(1))).any()
    with open_frame_renderer(scene, "painter") as renderer:
        *_, expected = renderer.render_frames(range(41, 50))
    assert np.array_equal(rasterize(last), rasterize(expected))


def test_rendering_keeps_the_selection(scene, import_speech):
    parts = import_speech(size=SIZE, view="side").parts
    parts["jaw"].select_set(True)
    with open_frame_renderer(scene, "painter") as renderer:
        list(renderer.render_frames(range(1, 4)))
    assert (parts["jaw"].select_get(), parts["tongue"].select_get()) == (True, False)


def test_a_rig_that_is_excluded_during_a_render_is_omitted(scene, import_speech):
    import_speech(size=SIZE, view="side")
    with open_frame_renderer(scene, "painter") as renderer:
        display_lists = renderer.render_frames(range(1, 4))
        assert next(display_lists).polygons
        scene.view_layers[0].layer_collection.children[0].exclude = True
        assert [display_list.polygons for display_list in display_lists] == [(), ()]


@pytest.mark.parametrize("seed", range(2))
def test_the_tongue_collides_with_moved_colliders_as_in_blender(scene, import_speech, seed):
    rig, rng = import_speech(size=SIZE, view="side"), np.random.default_rng(seed)
    rig.parts["palate"].location.y -= 0.03
    rig.parts["velum"].rotation_euler.z = 0.03
    for name, fcurve in get_channel_fcurves(rig.controller).items():
        for key in fcurve.keyframe_points:
            key.co.y = rng.uniform(CHANNELS[name].low, CHANNELS[name].high)
        fcurve.update()
    pixel_count, layer_names = compare_with_extraction(scene, range(1, 11))
    assert pixel_count <= MAX_DIFFERING_PIXEL_COUNT
    assert "Tongue" in layer_names
