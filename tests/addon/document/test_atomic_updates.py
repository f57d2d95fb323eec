"""An update that fails at any step leaves the scene as it was."""

import sys
from contextlib import contextmanager
from functools import partial
from itertools import cycle

import bpy
import numpy as np

from articulens.addon.blender import transactions
from articulens.addon.blender.fcurves import get_channel_fcurves, get_fcurves
from articulens.addon.blender.versions import get_strip_range
from articulens.addon.document.lesson_updates import update_lesson
from articulens.addon.document.storage import get_stored_options
from articulens.addon.rig import find_rigs
from articulens.core.base.options import ClipOptions

ops = bpy.ops.articulens


def read_array(collection, name, width):
    values = np.empty(width * len(collection), np.float32)
    collection.foreach_get(name, values)
    return values.tobytes()


def describe_datablock(datablock):
    state = {k: v.to_dict() if hasattr(v, "to_dict") else v for k, v in datablock.items()}
    state = {k: repr(v.to_list() if hasattr(v, "to_list") else v) for k, v in state.items()}
    state.pop("articulens", None)  # Blender 4.5 creates the settings when they are first read.
    state["name"] = datablock.name, datablock.use_fake_user
    if animation_data := getattr(datablock, "animation_data", None):
        state["action"] = animation_data.action, animation_data.action_slot
        state["drivers"] = {(f.data_path, f.driver.expression) for f in animation_data.drivers}
        state["keyframes"] = [
            [read_array(fcurve.keyframe_points, name, 2) for name in ("co", "handle_left")]
            for fcurve in get_fcurves(datablock)
        ]
    match datablock:
        case bpy.types.Object() as obj:
            state["links"] = obj.parent, obj.data, set(obj.users_collection), obj.hide_render
            state["matrices"] = obj.matrix_basis.copy(), obj.matrix_parent_inverse.copy()
            state["modifiers"] = [(m.name, m.node_group) for m in obj.modifiers]
            state["materials"] = [slot.material for slot in obj.material_slots]
        case bpy.types.Mesh() as mesh:
            state["geometry"] = read_array(mesh.vertices, "co", 3), len(mesh.polygons)
            state["attributes"] = {n for n in mesh.attributes.keys() if n[0] != "."}  # noqa: SIM118
        case bpy.types.Material() as material:
            state["color"] = material.diffuse_color[:]
        case bpy.types.Curve() as curve:
            state["line_width"] = curve.bevel_depth
        case bpy.types.Camera() as camera:
            state["framing"] = camera.ortho_scale, camera.shift_x, camera.shift_y
        case bpy.types.Collection() as collection:
            state["members"] = set(collection.children), collection.hide_render
    return state


def describe_file(scene):
    render, strips = scene.render, scene.sequence_editor.strips if scene.sequence_editor else ()
    bpy.context.view_layer.update()
    return {
        datablock.session_uid: describe_datablock(datablock) for datablock in bpy.data.user_map()
    } | {
        "scene": (scene.frame_start, scene.frame_end, scene.frame_current, scene.camera),
        "render": (render.resolution_x, render.fps, render.fps_base, render.engine, scene.world),
        "output": (render.image_settings.file_format, scene.display.shading.light),
        "strips": [(s.name, s.sound, s.mute, s.channel, get_strip_range(s)) for s in strips],
        "markers": [(marker.name, marker.frame) for marker in scene.timeline_markers],
    }


@contextmanager
def fail_after(function_name, error_type):
    """Raise `error_type` when the function called `function_name` first returns."""

    def on_event(frame, event, _):
        if event == "return" and frame.f_code.co_name == function_name:
            raise error_type("Injected failure")

    sys.setprofile(on_event)
    try:
        yield
        assert sys.getprofile() is None, f"{function_name} was not called"
    finally:
        sys.setprofile(None)


def check_failures(scene, update, function_names):
    expected = describe_file(scene)
    for function_name, error_type in zip(function_names, cycle([ImportError, ValueError])):
        with fail_after(function_name, error_type):
            try:
                update()
            except RuntimeError as error:
                assert "Injected failure" in str(error)
        transactions.delete_removed_datablocks()
        assert describe_file(scene) == expected, function_name


def change_frame_rate():
    bpy.context.scene.render.fps = 60
    bpy.context.view_layer.update()


def test_a_failed_update_restores_the_lesson(scene, synthesize_source):
    second = synthesize_source("sip", "learner")
    options = {"caption": "sip", "waveform": True, "part_names": "en", "trim_start": 0.1}
    ops.import_speech(filepath=synthesize_source("sip"), compare=second, **options)
    get_channel_fcurves(find_rigs(scene)[0].controller)["Lw"].keyframe_points.insert(5, 1.2)
    retime = partial(ops.update_lesson, speed=0.5, compare="", correct="1=M")
    check_failures(scene, retime, ["add_sound_strip", "set_frame_range"])
    for update in (
        partial(ops.update_lesson, caption="", waveform=False, part_names="auto"),
        partial(ops.restyle, style="chalkboard", view="front", size="90x160"),
        partial(ops.correct_sound, index=0, sound="[m]"),
    ):
        check_failures(scene, update, ["set_phone_markers"])


def test_a_failed_import_or_frame_rate_change_restores_a_baked_rig(scene, synthesize_source):
    ops.import_speech(filepath=synthesize_source("sip"), caption="sip")
    ops.bake()
    reimport = partial(ops.import_speech, filepath=synthesize_source("ma"), fps=50, style="line")
    check_failures(scene, reimport, ["write_fcurve", "set_frame_range"])
    check_failures(scene, change_frame_rate, ["set_end_frame", "unbake_rig"])


def test_a_failed_first_import_restores_the_factory_scene(default_scene, synthesize_source):
    first_import = partial(ops.import_speech, filepath=synthesize_source("sip"), caption="sip")
    check_failures(default_scene, first_import, ["set_frame_range"])


def test_a_cancelled_update_has_not_applied_its_correction(scene, synthesize_source):
    ops.import_speech(filepath=synthesize_source("sip"))
    (rig,), expected = find_rigs(scene), describe_file(scene)
    task = update_lesson(scene, rig, ClipOptions(correct="1=M", speed=0.5))
    for progress in task:
        assert describe_file(scene) == expected
        if progress.stage == "Building the scene":
            break
    task.close()
    assert describe_file(scene) == expected and get_stored_options(rig).speed == 1
