"""Layouts, baking, saved files, and rigs that were renamed, copied or partly deleted."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from articulens.addon.blender.stored_keys import RIG_FORMAT_KEY
from articulens.addon.rig import (
    UNITS_PER_MM,
    arrange_views,
    bake_rig,
    check_rigs,
    find_rigs,
    get_active_rig,
    is_baked,
    unbake_rig,
)
from articulens.addon.rig.model import RIG_FORMAT_VERSION
from articulens.core.base.errors import InputError
from articulens.core.scene.view_layout import VIEW_BOUNDS

POSES = {"La": [0, 0.6, 0.2], "Jw": [0, 0.12, 0.03], "TT_y": [-0.2, -0.6, 0.2], "velum": [1, 0, 0]}
ANIMATED_PARTS = ("tongue", "velum", "lower_face", "front_lower_lip")


@pytest.fixture
def probe(probe):
    probe.keyframe_poses(POSES)
    return probe


def read_animation(probe):
    return np.vstack(
        [probe.read_outline(name, frame) for frame in range(3) for name in ANIMATED_PARTS]
    )


def list_drivers(rig):
    owners = [*rig.controller.children_recursive]
    owners += [getattr(owner.data, "shape_keys", None) for owner in owners]
    return [
        d
        for owner in owners
        if owner and owner.animation_data
        for d in owner.animation_data.drivers
    ]


def project_to_screen(scene, rig, view, point):
    world = rig.get_helper(view).matrix_world @ Vector((*np.multiply(point, UNITS_PER_MM), 0))
    return np.array(world_to_camera_view(scene, rig.camera, world)[:2])


@pytest.mark.parametrize("size", [(1280, 720), (720, 720), (720, 1280)])
def test_every_layout_fills_the_frame_and_faces_the_right_way(scene, probe, size):
    rig = probe.rig
    scene.render.resolution_x, scene.render.resolution_y = size
    for view, expected_views in {
        "side": "side",
        "side-right": "side",
        "front": "front",
        "both": "side front",
    }.items():
        arrange_views(rig, view, size[0] / size[1])
        bpy.context.view_layer.update()
        visible = {"side": rig.parts["tongue"], "front": rig.parts["face"]}
        assert [
            name for name, part in visible.items() if part.visible_get()
        ] == expected_views.split()
        corners = [
            project_to_screen(
                scene, rig, name, VIEW_BOUNDS[name].center + sign * VIEW_BOUNDS[name].size / 2
            )
            for name in expected_views.split()
            for sign in (-1, 1)
        ]
        assert np.min(corners) > 0 and np.max(corners) < 1 and np.ptp(corners, axis=0).max() > 0.9
        if "side" in expected_views:
            nose, throat = (project_to_screen(scene, rig, "side", (z, 0))[0] for z in (30, -85))
            assert (nose > throat) == (view == "side-right")


def test_baked_curves_play_the_same_with_no_drivers(probe):
    driven_outlines = read_animation(probe)
    bake_rig(probe.rig, range(3))
    assert is_baked(probe.rig) and not list_drivers(probe.rig)
    probe.keyframe_poses({"La": [0, 0, 0]})
    assert read_animation(probe) == pytest.approx(driven_outlines, abs=1e-2)
    with pytest.raises(InputError, match="baked already"):
        bake_rig(probe.rig, range(3))

    unbake_rig(probe.rig)
    assert probe.read_outline("lower_face", 1) == pytest.approx(probe.read_outline("lower_face", 0))


def test_a_saved_rig_plays_without_the_addon_and_with_auto_run_off(probe, tmp_path):
    assert all(curve.driver.is_simple_expression for curve in list_drivers(probe.rig))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"), copy=True)
    script = """
import sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
for frame in range(3):
    bpy.context.scene.frame_set(frame)
    tongue = bpy.data.objects["Tongue"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    geometry = tongue.evaluated_geometry()
    fill = [face for face in geometry.mesh.polygons if not face.material_index]
    print("top", max(geometry.mesh.vertices[i].co.y for face in fill for i in face.vertices))
"""
    process = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "rig.blend"], capture_output=True, text=True
    )
    assert "top" in process.stdout, process.stderr
    tops = [float(line[4:]) for line in process.stdout.splitlines() if line.startswith("top ")]
    expected = [
        probe.read_outline("tongue", frame)[:, 1].max() * UNITS_PER_MM for frame in range(3)
    ]
    assert tops == pytest.approx(expected) and len(set(tops)) == 3


def test_a_renamed_rig_is_found_and_plays(scene, probe):
    before = read_animation(probe)
    for number, item in enumerate([*scene.objects, *bpy.data.collections, *bpy.data.node_groups]):
        item.name = f'mine "{number}"'
    assert find_rigs(scene) == [probe.rig]
    assert read_animation(probe) == pytest.approx(before)


def duplicate_objects(scene, rig, tmp_path):
    for member in scene.objects:
        member.select_set(True)
    bpy.ops.object.duplicate()


def append_collection(scene, rig, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path / "rig.blend")), copy=True)
    with bpy.data.libraries.load(path) as (_, target):
        target.collections = [rig.collection.name]
    scene.collection.children.link(target.collections[0])


@pytest.mark.parametrize("copy_rig", [duplicate_objects, append_collection])
def test_a_copied_rig_animates_independently(scene, probe, tmp_path, copy_rig):
    before = read_animation(probe)
    copy_rig(scene, probe.rig, tmp_path)
    (duplicate,) = (type(probe)(rig) for rig in find_rigs(scene) if rig != probe.rig)
    duplicate.rig.controller.location.x += 5
    assert read_animation(duplicate) == pytest.approx(before, abs=1e-2)
    duplicate.keyframe_poses({"La": [0, 0, 0]})
    assert duplicate.read_outline("lower_face", 1) == pytest.approx(
        duplicate.read_outline("lower_face", 0)
    )
    assert read_animation(probe) == pytest.approx(before)

    bpy.context.view_layer.objects.active = duplicate.rig.parts["tongue"]
    assert get_active_rig(bpy.context) == duplicate.rig
    arrange_views(duplicate.rig, "front", 1)
    assert probe.rig.parts["tongue"].visible_get()
    assert not duplicate.rig.parts["tongue"].visible_get()


def test_a_rig_works_without_some_parts_a_whole_view_or_its_camera(scene, probe):
    rig, span = probe.rig, probe.rig.camera.data.ortho_scale
    front = rig.get_helper("front")
    bpy.data.batch_remove([rig.parts["velum"], rig.camera, front, *front.children])
    rig.parts["hyoid"].users_collection[0].objects.unlink(rig.parts["hyoid"])
    assert find_rigs(scene) == [rig] and rig.parts.keys().isdisjoint({"velum", "hyoid", "face"})
    assert rig.camera.data.ortho_scale == pytest.approx(span)
    arrange_views(rig, "both", 1)
    bake_rig(rig, range(3))
    assert (
        probe.read_outline("tongue", 1)[:, 0].max() != probe.read_outline("tongue", 2)[:, 0].max()
    )
    with pytest.raises(InputError, match=r"front view .* was deleted"):
        arrange_views(rig, "front", 1)


def test_a_rig_that_is_incomplete_or_too_new_raises_an_error(scene, probe):
    probe.rig.controller[RIG_FORMAT_KEY] = RIG_FORMAT_VERSION + 1
    assert not find_rigs(scene)
    with pytest.raises(InputError, match="Articulens"):
        check_rigs(scene)
    probe.rig.controller[RIG_FORMAT_KEY] = RIG_FORMAT_VERSION
    bpy.data.objects.remove(probe.rig.get_helper("drives"))
    assert not find_rigs(scene)
    with pytest.raises(InputError, match="lost its drives"):
        check_rigs(scene)
