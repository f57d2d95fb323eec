"""Morph targets of the front view.

Each function takes rest positions (point_count, 2) in millimetres. A `sign` is 1 for the upper lip
and -1 for the lower lip.
"""

from functools import cache, partial

import numpy as np

from .key_points import (
    CORNER_OPENING_FRACTION,
    FRONT_ORIGINS_MM,
    JAW_HINGE_MM,
    LIP_UNIT_MM,
    TONGUE_UNIT_MM,
)
from .morph_weights import MorphFunction, MorphTargets, blend_morph_targets, compute_falloff
from .splines import evaluate_spline, fit_control_points
from .tables import AnatomyView, expand_control_points

_UPPER, _LOWER = 1, -1
_SEAM_Y_MM = FRONT_ORIGINS_MM["LL"][1]
"""Height of the line along which the closed lips meet."""
_INNER_CORNER_X_MM = 23.8
_POUT_HEIGHTS_MM = {_UPPER: 9.5, _LOWER: 11.5}
_X_AXIS, _Y_AXIS = np.eye(2)


def _compute_lip_line_targets(points: np.ndarray, sign: int, half_width: float) -> MorphTargets:
    """Position a lip according to the DRD features, without changing its thickness."""
    x = points[:, :1]
    arch = np.maximum(1 - (x / half_width) ** 2, 0) ** 0.62
    lower_lip_weight = (1 - arch) * CORNER_OPENING_FRACTION + arch * (sign == _LOWER)
    return {
        "upper_lip_up": (1 - lower_lip_weight) * _Y_AXIS,
        "lower_lip_up": lower_lip_weight * _Y_AXIS,
        "wider": x / LIP_UNIT_MM * _X_AXIS,
        "tuck": arch * (2.0 if sign == _UPPER else -2.2) * _Y_AXIS,
    }


@cache
def _get_lip_edge(run_name: str) -> np.ndarray:
    """Return the x and y of a run and the mouth corner, sorted by x, as (2, point_count)."""
    points = expand_control_points(AnatomyView.FRONT, run_name, "corner")
    return points[points[:, 0].argsort()].T


def _compute_lip_targets(points: np.ndarray, sign: int) -> MorphTargets:
    """Position a lip, thicken it to an ellipse in a pout, and thin it when spread or pressed."""
    x, y = points[:, :1], points[:, 1:]
    lip_name = "upper" if sign == _UPPER else "lower"
    seam_y, border_y = (
        np.interp(np.abs(x), *_get_lip_edge(f"{lip_name}_{edge}")) for edge in ("seam", "border")
    )
    thickness = np.maximum(sign * (border_y - seam_y), 1e-6)
    # 0 on the seam and 1 on the vermilion border.
    outer = np.where(np.abs(x) < LIP_UNIT_MM, np.clip(sign * (y - seam_y) / thickness, 0, 1), 1)
    pout_thickness = _POUT_HEIGHTS_MM[sign] * np.sqrt(np.maximum(1 - (x / LIP_UNIT_MM) ** 2, 0))
    aperture = np.sqrt(np.maximum(1 - (x / _INNER_CORNER_X_MM) ** 2, 0))
    outward = sign * _Y_AXIS
    narrowing = -0.62 * x * _X_AXIS + (_SEAM_Y_MM - seam_y) * _Y_AXIS
    thickness_targets = {
        "pout": 0.8 * outer * (pout_thickness - thickness) * outward,
        "pout_open": (1 - outer) * narrowing + aperture * outward,
        "wider": -0.015 * outer * thickness * outward,
        "parted": -0.009 * outer * thickness * outward,
        "pressed": -0.085 * outer * thickness * outward,
        "tuck": -0.35 * outer * thickness * outward * (sign == _LOWER),
    }
    return blend_morph_targets(
        (1 - outer, _compute_lip_line_targets(points, sign, _INNER_CORNER_X_MM)),
        (outer, _compute_lip_line_targets(points, sign, LIP_UNIT_MM)),
        (1, thickness_targets),
    )


def _compute_lip_curve_targets(control_points: np.ndarray, sign: int) -> MorphTargets:
    """Displace `control_points` so that the evaluated spline follows the lip."""
    if len(control_points) < 4:  # Too few for a cubic segment.
        return _compute_lip_line_targets(control_points, sign, LIP_UNIT_MM)
    knots = evaluate_spline(control_points, closed=False, resolution=1)
    return {
        name: fit_control_points(offsets, closed=False)
        for name, offsets in _compute_lip_line_targets(knots, sign, LIP_UNIT_MM).items()
    }


def _compute_key_point_targets(points: np.ndarray) -> MorphTargets:
    """Move each point rigidly with its nearest key point."""
    origins = np.array([*FRONT_ORIGINS_MM.values()])
    nearest = origins[np.linalg.norm(points[:, None] - origins, axis=-1).argmin(1)]
    is_upper = nearest[:, 1:] > _SEAM_Y_MM
    return blend_morph_targets(
        (is_upper, _compute_lip_line_targets(nearest, _UPPER, LIP_UNIT_MM)),
        (~is_upper, _compute_lip_line_targets(nearest, _LOWER, LIP_UNIT_MM)),
    )


def _compute_jaw_targets(points: np.ndarray) -> MorphTargets:
    return {"jaw_sin": np.broadcast_to((JAW_HINGE_MM[0] + 3) * _Y_AXIS, points.shape)}


def _compute_upper_teeth_targets(points: np.ndarray) -> MorphTargets:
    """Move the teeth behind the lip, since pursed lips form a tube that shades them."""
    return {"pursed": np.broadcast_to(5.5 * _Y_AXIS, points.shape)}


def _compute_lower_teeth_targets(points: np.ndarray) -> MorphTargets:
    return blend_morph_targets(
        (1, _compute_jaw_targets(points)), (-0.7, _compute_upper_teeth_targets(points))
    )


def _compute_face_targets(points: np.ndarray) -> MorphTargets:
    """Move the skin around the mouth with the lips, and the jawline with the jaw."""
    x, y = points.T
    is_upper = points[:, 1:] > _SEAM_Y_MM
    lip_weight = (
        compute_falloff(np.abs(x), 45, 26)
        * compute_falloff(y, 21, 11)
        * compute_falloff(y, -32, -13)
    )
    chin_weight = (1 - lip_weight) * compute_falloff(y, 5, -45)
    return blend_morph_targets(
        (lip_weight * is_upper, _compute_lip_targets(points, _UPPER)),
        (lip_weight * ~is_upper, _compute_lip_targets(points, _LOWER)),
        (0.9 * chin_weight, _compute_jaw_targets(points)),
    )


def _compute_tongue_body_targets(points: np.ndarray) -> MorphTargets:
    top_weight = compute_falloff(points[:, 1], -19, 4)
    top_targets = {"body_up": 0.7 * TONGUE_UNIT_MM * _Y_AXIS, "pursed": -8 * _Y_AXIS}
    return blend_morph_targets(
        (1 - top_weight, _compute_jaw_targets(points)), (top_weight, top_targets)
    )


def _compute_tongue_tip_targets(points: np.ndarray) -> MorphTargets:
    x, y = points.T
    top_weight = compute_falloff(y, -18, 0) * (1 - 0.4 * compute_falloff(np.abs(x), 4, 20))
    top_targets = {
        "tip_up": 0.85 * TONGUE_UNIT_MM * _Y_AXIS,
        "curl_sin": 3 * _Y_AXIS,
        "pursed": -8 * _Y_AXIS,
    }
    return blend_morph_targets(
        (1 - top_weight, _compute_jaw_targets(points)),
        (top_weight, top_targets),
        (1, {"sides_down": -0.35 * points * _X_AXIS}),
    )


def _compute_interdental_tip_targets(points: np.ndarray) -> MorphTargets:
    """Collapse the shape to a point unless the tongue tip protrudes between the teeth."""
    return {"tip_in": (0, 3) - points}


FRONT_MORPH_FUNCTIONS: dict[str, MorphFunction] = {
    "front_upper_lip": partial(_compute_lip_targets, sign=_UPPER),
    "front_lower_lip": partial(_compute_lip_targets, sign=_LOWER),
    "upper_lip_curve": partial(_compute_lip_curve_targets, sign=_UPPER),
    "lower_lip_curve": partial(_compute_lip_curve_targets, sign=_LOWER),
    "front_key_points": _compute_key_point_targets,
    "front_jaw": _compute_jaw_targets,
    "front_upper_teeth": _compute_upper_teeth_targets,
    "front_lower_teeth": _compute_lower_teeth_targets,
    "front_face": _compute_face_targets,
    "front_tongue": _compute_tongue_body_targets,
    "front_tip": _compute_tongue_tip_targets,
    "tip_between_teeth": _compute_interdental_tip_targets,
}
"""The functions that a part's `motion` key in front.toml can name."""
