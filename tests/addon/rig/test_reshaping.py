"""An artist reshapes rest outlines in Edit Mode."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest

from articulens.addon.rig import UNITS_PER_MM, bake_rig, unbake_rig
from articulens.core.anatomy import splines
from articulens.core.anatomy.key_points import rotate_with_jaw

REST, CLOSURE, FRICATIVE, OPEN = range(4)
POSES = {"TT_y": [-0.2, 0.04, -0.12, -0.6], "Jw": [0, 0, 0, 0.12]}


@contextmanager
def edit_part(probe, name):
    part = bpy.context.view_layer.objects.active = probe.rig.parts[name]
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    yield part.data
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.update()


def raise_points(curve, offset_mm):
    for point in curve.splines[0].points:
        point.co.y += offset_mm * UNITS_PER_MM


def measure_palate_gap(probe, frame):
    tongue = probe.read_outline("tongue", frame)
    return splines.compute_signed_distance(
        tongue[tongue[:, 0] > -20], probe.read_outline("palate")
    ).min()


@pytest.fixture
def probe(probe):
    probe.keyframe_poses(POSES)
    return probe


def add_points(curve):
    bpy.ops.curve.subdivide(number_cuts=1)


def replace_with_bezier(curve):
    bpy.ops.curve.delete(type="VERT")
    spline = curve.splines.new("BEZIER")
    spline.bezier_points.add(2)
    spline.use_cyclic_u = True
    for point, position in zip(
        spline.bezier_points, [(-3, -30), (-16, -36), (-9, -15)], strict=True
    ):
        point.co = (*np.multiply(position, UNITS_PER_MM), 0)
        point.handle_left_type = point.handle_right_type = "AUTO"


@pytest.mark.parametrize(
    "edit", [lambda curve: raise_points(curve, -3), add_points, replace_with_bezier]
)
def test_a_reshaped_jaw_still_rotates_about_its_hinge(probe, edit):
    before = probe.read_outline("jaw", REST)
    with edit_part(probe, "jaw") as curve:
        edit(curve)
    rest, opened = probe.read_outline("jaw", REST), probe.read_outline("jaw", OPEN)
    assert abs(splines.compute_signed_distance(rest, before)).max() > 0.1
    assert abs(splines.compute_signed_distance(rotate_with_jaw(rest, 0.12), opened)).max() < 0.05


@pytest.mark.parametrize("offset_mm", [-2.5, 3])
def test_closures_and_gaps_follow_a_reshaped_palate(probe, offset_mm):
    fricative_gap = measure_palate_gap(probe, FRICATIVE)
    with edit_part(probe, "palate") as curve:
        raise_points(curve, offset_mm)
    assert measure_palate_gap(probe, CLOSURE) == pytest.approx(0, abs=0.3)
    assert measure_palate_gap(probe, FRICATIVE) == pytest.approx(fricative_gap, abs=0.6)


def test_a_lower_tongue_with_more_points_rests_as_drawn_and_still_closes(probe):
    top = probe.read_outline("tongue", REST)[:, 1].max()
    with edit_part(probe, "tongue") as curve:
        raise_points(curve, -3)
        add_points(curve)
    assert probe.read_outline("tongue", REST)[:, 1].max() == pytest.approx(top - 3, abs=0.6)
    assert measure_palate_gap(probe, CLOSURE) == pytest.approx(0, abs=0.3)


def test_a_baked_rig_can_be_reshaped_and_unbaked(probe):
    bake_rig(probe.rig, range(4))
    with edit_part(probe, "palate") as curve:
        raise_points(curve, 3)
    assert not probe.rig.parts["tongue"].data.shape_keys.animation_data.drivers
    unbake_rig(probe.rig)
    assert measure_palate_gap(probe, CLOSURE) == pytest.approx(0, abs=0.3)


def test_a_part_may_lose_all_its_points(probe):
    with edit_part(probe, "palate"):
        bpy.ops.curve.delete(type="VERT")
    assert len(probe.read_outline("tongue", CLOSURE))
