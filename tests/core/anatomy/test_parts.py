import numpy as np
import pytest

from articulens.core.anatomy import splines
from articulens.core.anatomy.parts import PARTS
from articulens.core.base.channels import CHANNELS
from articulens.core.scene.view_layout import VIEW_BOUNDS, layout_views

SPREAD_POSE = {"Lw": 2.15, "La": 0.32, "Jw": 0.035}
ROUNDED_POSE = {"Lw": 1.45, "La": 0.15, "Jw": 0.04, "LU_z": 0.18, "LD_z": 0.18}


def generate_random_poses(count, seed=0):
    rng = np.random.default_rng(seed)
    return {
        name: rng.uniform(channel.low, channel.high, count) for name, channel in CHANNELS.items()
    }


def measure_area(part, pose):
    return sum(
        abs(splines.compute_signed_area(outline)) for outline in PARTS[part].evaluate_outlines(pose)
    )


def measure_aperture(pose):
    """Return the width and height in mm of the lip aperture in the front view."""
    x, y = np.mgrid[0:30:0.5, -25:12:0.5].reshape(2, -1)
    upper, lower = (
        PARTS[f"front_{lip}_lip"].evaluate_outlines(pose)[0] for lip in ("upper", "lower")
    )
    in_bounds = (y < upper[:, 1].max()) & (y > lower[:, 1].min()) & (x < upper[:, 0].max())
    points = np.column_stack([x, y])[in_bounds]
    hole = PARTS["face"].evaluate_outlines(pose)[1]
    points = points[splines.compute_signed_distance(points, hole) < 0]
    for lip in upper, lower:
        points = points[splines.compute_signed_distance(points, lip) > 0.05]
    return (2 * points[:, 0].max(), np.ptp(points[:, 1])) if len(points) else (0, 0)


def test_front_lips_spread_round_and_press():
    assert measure_aperture({}) == measure_aperture({"La": -0.1}) == (0, 0)
    width, height = measure_aperture(SPREAD_POSE)
    assert width > 45 and 6 < height < 10
    width, height = measure_aperture(ROUNDED_POSE)
    assert width < 16 and 4 < height < 8
    assert measure_area("front_lower_lip", {"La": -0.1}) < 0.85 * measure_area(
        "front_lower_lip", {}
    )


def test_the_lips_always_hide_the_edge_of_the_hole_in_the_face():
    poses = generate_random_poses(40)
    outlines = [
        PARTS[name].evaluate_outlines(poses)[-1]
        for name in ("face", "front_upper_lip", "front_lower_lip")
    ]
    for hole, *lips in zip(*outlines, strict=True):
        assert (
            np.min([splines.compute_signed_distance(hole, lip) for lip in lips], axis=0).max() < 0.2
        )


@pytest.mark.parametrize(
    ("part", "inactive", "active"),
    [
        ("mouth_air", {"voicing": 1}, {"airflow": 0.25}),
        ("nose_air", {"voicing": 1, "velum": 0}, {"voicing": 1, "velum": 1}),
        ("puff", {"airflow": 0.6}, {"airflow": 1}),
        ("voicing", {"airflow": 1}, {"voicing": 1}),
    ],
)
def test_an_indicator_is_visible_only_while_its_channel_is_active(part, inactive, active):
    assert measure_area(part, {}) == measure_area(part, inactive) == pytest.approx(0, abs=1e-6)
    assert measure_area(part, active) > 3


def test_the_tip_curls_back_past_its_key_point():
    def get_apex(curl):
        return PARTS["tongue"].evaluate_outlines({"TT_z": -0.4, "curl": curl})[0][0]

    assert get_apex(1.2)[1] > get_apex(0)[1] + 8


def test_every_part_stays_within_the_bounds_of_its_view():
    poses = generate_random_poses(60)
    for name, part in PARTS.items():
        points = np.vstack([outline.reshape(-1, 2) for outline in part.evaluate_outlines(poses)])
        box = VIEW_BOUNDS[part.view]
        assert (abs(points - box.center) <= box.size / 2 + 1e-6).all(), name


@pytest.mark.parametrize("aspect", [16 / 9, 1, 9 / 16])
def test_both_views_lie_side_by_side_or_one_above_the_other(aspect):
    view_layout = layout_views("both", aspect)
    (side, side_size), (front, front_size) = (
        (
            transform.offset + transform.scale * VIEW_BOUNDS[view].center,
            abs(transform.scale) * VIEW_BOUNDS[view].size,
        )
        for view, transform in view_layout.transforms.items()
    )
    axis = int(aspect < 1)
    assert side[axis] - front[axis] > (side_size + front_size)[axis] / 2
    for centre, extent in (side, side_size), (front, front_size):
        assert (abs(centre) + extent / 2 < view_layout.bounds.size / 2).all()
