"""The two curve models of Li, Yang and Tao (2013), section 4."""

import numpy as np
import pytest

from articulens.core.anatomy import splines
from articulens.core.anatomy.key_points import (
    LIP_UNIT_MM,
    LIP_Y_AXIS,
    LIP_Z_AXIS,
    SIDE_ORIGINS_MM,
    TONGUE_KEY_POINTS,
    compute_front_key_points,
    compute_side_key_points,
    compute_tongue_channels,
)
from articulens.core.anatomy.parts import PARTS
from articulens.core.anatomy.tract import evaluate_palate
from articulens.core.phonetics.demonstration import demonstrate

CURVES = {name: part for name, part in PARTS.items() if part.role == "curve"}


@pytest.fixture(scope="module")
def poses():
    """Poses of speech without pressed or tucked lips, which the DRD features cannot represent."""
    tracks = [demonstrate("she thought a cool girl heard it all"), demonstrate("qu zhuang er ya")]
    poses = [
        {name: float(values[frame]) for name, values in track.channels.items()}
        for track in tracks
        for frame in range(0, len(track), 13)
    ]
    return [pose for pose in poses if pose["La"] >= 0 and pose["lip_teeth"] == 0]


def measure_distance(point, curve, pose):
    return splines.project_onto_polyline(point[None], CURVES[curve].evaluate_outlines(pose)[0])[1][
        0
    ]


def test_the_front_view_has_four_curves_and_the_side_view_five():
    assert sorted(part.view for part in CURVES.values()) == ["front"] * 4 + ["side"] * 5


@pytest.mark.parametrize("closed", [True, False])
def test_a_spline_passes_through_the_given_points(closed):
    points = np.random.default_rng(0).normal(size=(7, 2))
    assert splines.evaluate_spline(
        splines.fit_control_points(points, closed), closed, 1
    ) == pytest.approx(points)


def test_the_origin_has_the_tongue_on_the_palate():
    points = compute_side_key_points(dict.fromkeys(("TT_y", "TB_y", "TD_y"), 0))
    tongue_points = np.array([points[name] for name in TONGUE_KEY_POINTS])
    assert splines.project_onto_polyline(tongue_points, evaluate_palate())[1].max() < 0.5


def test_drd_features_round_trip_through_the_key_points(poses):
    for pose in poses:
        side, front = compute_side_key_points(pose), compute_front_key_points(pose)
        offsets = {name: side[name] - SIDE_ORIGINS_MM[name] for name in side}
        features = {
            "Lw": np.linalg.norm(front["LL"] - front["LR"]) / LIP_UNIT_MM,
            "La": (offsets["LU"] - offsets["LD"]) @ LIP_Y_AXIS / LIP_UNIT_MM,
            "LU_z": offsets["LU"] @ LIP_Z_AXIS / LIP_UNIT_MM,
            "LD_z": offsets["LD"] @ LIP_Z_AXIS / LIP_UNIT_MM,
        }
        for name in TONGUE_KEY_POINTS:
            features |= compute_tongue_channels(name, side[name])
        assert features == pytest.approx({name: pose[name] for name in features}, abs=1e-9)


@pytest.mark.parametrize(
    ("curve", "names"),
    [
        ("tongue_curve", "TT TB TD"),
        ("upper_lip_curve", "LU"),
        ("lower_lip_curve", "LD J"),
        ("upper_outer_curve", "LL LU LR"),
        ("lower_outer_curve", "LL LD LR"),
        ("upper_inner_curve", "LL LR"),
        ("lower_inner_curve", "LL LR"),
    ],
)
def test_curves_pass_through_their_key_points(poses, curve, names):
    compute_key_points = (
        compute_side_key_points if CURVES[curve].view == "side" else compute_front_key_points
    )
    distances = [
        measure_distance(compute_key_points(pose)[name], curve, pose)
        for pose in poses
        for name in names.split()
    ]
    assert max(distances) < 0.5


@pytest.mark.parametrize(
    ("part", "compute_key_points"),
    [("key_points", compute_side_key_points), ("front_key_points", compute_front_key_points)],
)
def test_the_dots_are_drawn_at_the_key_points(poses, part, compute_key_points):
    for pose in poses[::4]:
        centres = np.array([dot.mean(0) for dot in PARTS[part].evaluate_outlines(pose)])
        expected = np.array([*compute_key_points(pose).values()])
        assert np.linalg.norm(centres - expected[:, None], axis=-1).min(1).max() < 0.5


def test_the_palate_is_fixed_and_the_lower_teeth_turn_rigidly_with_the_jaw(poses):
    def measure_distances(pose):
        (teeth,) = CURVES["lower_teeth_curve"].evaluate_outlines(pose)
        return np.linalg.norm(teeth - compute_side_key_points(pose)["J"], axis=1)

    most_open = max(poses, key=lambda pose: pose["Jw"])
    assert most_open["Jw"] > 0.1
    assert measure_distances(most_open) == pytest.approx(measure_distances({}))
    assert np.array_equal(
        *(CURVES["palate_curve"].evaluate_outlines(pose) for pose in (most_open, {}))
    )


@pytest.mark.parametrize("lip", ["upper", "lower"])
def test_lips_keep_their_thickness(poses, lip):
    def measure_thickness(pose):
        outer, inner = (
            CURVES[f"{lip}_{edge}_curve"].evaluate_outlines(pose)[0] for edge in ("outer", "inner")
        )
        return np.linalg.norm((outer - inner)[len(outer) // 2])

    assert [measure_thickness(pose) for pose in poses] == pytest.approx(
        [measure_thickness({})] * len(poses)
    )
