"""The tongue: a closed B-spline through the three key points and the knots that follow them."""

import numpy as np

from .key_points import (
    JAW_HINGE_MM,
    TONGUE_KEY_POINTS,
    TONGUE_UNIT_MM,
    TONGUE_Y_AXIS,
    TONGUE_Z_AXIS,
    Pose,
    compute_side_key_points,
    rotate_90_degrees,
)
from .morph_weights import MorphTargets, apply_morph_targets
from .splines import DEFAULT_RESOLUTION, evaluate_spline, fit_control_points

TONGUE_REGIONS: dict[str, str] = dict(zip(TONGUE_KEY_POINTS, ("tip", "body", "back"), strict=True))
"""Key point name -> the prefix of its morph weights."""

_REST_MM = compute_side_key_points({})
# fmt: off
_KNOTS = np.array([
    # rest position   forward weights    upward weights     jaw  curl
    # z      y        TT   TB   TD       TT   TB   TD
    [-6.2,  -2.6,     1,   0,   0,       1,   0,   0,       0,   1],
    [-8.2,   1.2,     1,   0,   0,       1,   0,   0,       0,   1],
    [*_REST_MM["TT"], 1,   0,   0,       1,   0,   0,       0,   0],
    [-22.8,  9.6,     .55, .45, 0,       .48, .6, -.08,     0,   .12],
    [*_REST_MM["TB"], 0,   1,   0,       0,   1,   0,       0,   0],
    [-46.3, 15.4,     0,   .5,  .5,     -.08, .58, .5,      0,   0],
    [*_REST_MM["TD"], 0,   0,   1,       0,   0,   1,       0,   0],
    [-66.0,  5.6,     0,   0,   .95,     0,  -.1,  .95,     0,   0],
    [-70.4, -5.5,     0,   .1,  .8,      0,  -.1,  .7,      0,   0],
    [-71.5, -17.5,    0,   .2,  .55,     0,   0,   .35,     0,   0],
    [-69.5, -29.0,    0,   .2,  .3,      0,   0,   .15,     0,   0],
    [-64.5, -38.0,    0,   .1,  .15,     0,   0,   .05,     .1,  0],
    [-55.0, -41.5,    0,   0,   .1,      0,   0,   0,       .3,  0],
    [-42.0, -40.0,    0,   0,   0,       0,   0,   0,       .6,  0],
    [-28.5, -36.5,    0,   0,   0,       0,   0,   0,       .9,  0],
    [-19.3, -31.0,    0,   0,   0,       0,   0,   0,       1,   0],
    [-19.2, -22.5,    .2,  0,   0,       .2,  0,   0,       .8,  0],
    [-17.4, -14.5,    .52, 0,   0,       .55, 0,   0,       .45, 0],
    [-12.6, -9.0,     .85, 0,   0,       .85, 0,   0,       .15, .4],
    [-8.0,  -5.9,     1,   0,   0,       1,   0,   0,       0,   .85],
])
_SOFT_TISSUE_TARGETS = {
    # Morph weight: index of the first displaced knot, and the offsets of consecutive knots in mm.
    "swell": (9,  [[0, -.1], [0, -.3], [0, -.6], [0, -.9], [0, -1], [0, -.6]]),
    "bulge": (7,  [[-.15, .05], [-.35, 0], [-.45, 0], [-.45, -.1], [-.3, -.2], [-.1, -.25],
                   [0, -.25], [0, -.15], [0, 0], [.15, -.05], [.3, -.1], [.2, -.1]]),
    "droop": (16, [[.3, -.5], [1.2, -3], [2.3, -4], [1.5, -2.5]]),
}
# fmt: on


def _build_morph_targets() -> MorphTargets:
    """Return the morph targets of the control points, fitted to the offsets of the knots."""
    knots, forward, upward, jaw, curl = np.split(_KNOTS, [2, 5, 8, 9], axis=1)
    from_tip, from_hinge = knots - _REST_MM["TT"], knots - JAW_HINGE_MM
    knot_targets: MorphTargets = {
        "jaw_sin": -jaw * rotate_90_degrees(from_hinge),
        "jaw_cos": -jaw * from_hinge,
        "curl_sin": curl * rotate_90_degrees(from_tip),
        "curl_cos": -curl * from_tip,
    }
    for name, (first_index, offsets) in _SOFT_TISSUE_TARGETS.items():
        knot_targets[name] = np.zeros_like(knots)
        knot_targets[name][first_index : first_index + len(offsets)] = offsets
    for index, region in enumerate(TONGUE_REGIONS.values()):
        weights = np.stack([forward[:, index], upward[:, index]], axis=1)
        knot_targets[f"{region}_forward"] = TONGUE_UNIT_MM * weights * TONGUE_Z_AXIS
        knot_targets[f"{region}_up"] = TONGUE_UNIT_MM * weights * TONGUE_Y_AXIS
    return {
        name: fit_control_points(offsets, closed=True) for name, offsets in knot_targets.items()
    }


COLLISION_RAY_ORIGIN_MM = np.array([-42.0, -12.0])
"""A point inside the tongue with a line of sight to every collider that the tongue can reach."""
TONGUE_CONTROL_POINTS = fit_control_points(_KNOTS[:, :2], closed=True)
TONGUE_MORPH_TARGETS = _build_morph_targets()
TONGUE_RUNS = {
    "tongue": TONGUE_CONTROL_POINTS,
    "tongue_surface": np.vstack([TONGUE_CONTROL_POINTS[-3:], TONGUE_CONTROL_POINTS[:12]]),
}
"""Sequences of control points that side.toml can refer to by name."""


def evaluate_tongue_outline(pose: Pose) -> np.ndarray:
    """Return the outline (..., point_count, 2) before collision, from the apex over the dorsum."""
    control_points = apply_morph_targets(TONGUE_CONTROL_POINTS, TONGUE_MORPH_TARGETS, pose)
    return evaluate_spline(control_points, closed=True)


def evaluate_tongue_basis(resolution: int = DEFAULT_RESOLUTION) -> np.ndarray:
    """Return the rest outline, then each morph target, as (1 + target_count, point_count, 2)."""
    control_points = np.stack([TONGUE_CONTROL_POINTS, *TONGUE_MORPH_TARGETS.values()])
    return evaluate_spline(control_points, closed=True, resolution=resolution)


def get_key_point_morph_targets(name: str) -> MorphTargets:
    """Return the morph targets of the key point `name`, which is TT, TB or TD."""
    region = TONGUE_REGIONS[name]
    return {
        f"{region}_up": TONGUE_UNIT_MM * TONGUE_Y_AXIS,
        f"{region}_forward": TONGUE_UNIT_MM * TONGUE_Z_AXIS,
    }
