"""Morph targets of the side view. Each function takes rest positions (point_count, 2) in mm."""

from functools import cache

import numpy as np

from .key_points import (
    JAW_HINGE_MM,
    LIP_Y_AXIS,
    LIP_Z_AXIS,
    compute_side_key_points,
    rotate_90_degrees,
)
from .morph_weights import MorphFunction, MorphTargets, blend_morph_targets, compute_falloff
from .splines import compute_mean_value_coordinates
from .tables import AnatomyView, expand_control_points
from .tongue import TONGUE_CONTROL_POINTS, TONGUE_MORPH_TARGETS, get_key_point_morph_targets

_BACKWARD, _DOWNWARD = np.array([-1.0, 0]), np.array([0, -1.0])


def compute_jaw_targets(points: np.ndarray) -> MorphTargets:
    """Return the morph targets that rotate `points` rigidly about the jaw hinge."""
    from_hinge = points - JAW_HINGE_MM
    return {"jaw_sin": -rotate_90_degrees(from_hinge), "jaw_cos": -from_hinge}


def compute_tongue_targets(points: np.ndarray) -> MorphTargets:
    """Return the tongue's morph targets, interpolated from its control points to `points`."""
    weights = compute_mean_value_coordinates(points, TONGUE_CONTROL_POINTS)
    return {name: weights @ offsets for name, offsets in TONGUE_MORPH_TARGETS.items()}


def compute_lower_face_targets(points: np.ndarray) -> MorphTargets:
    """Return the morph targets of the lower lip, the chin and the front of the throat."""
    z, y = points.T
    lip_weight = compute_falloff(y, -30, -5) * compute_falloff(z - 0.3 * y, -1.5, 3)
    jaw_weight = compute_falloff(z, -75, -12) * compute_falloff(y, -82, -48)
    outer_weight = compute_falloff(z - 0.25 * y, 1, 11)
    protrusion = 0.45 + 0.55 * outer_weight
    tuck_offsets = (0, -2.4) + compute_falloff(y, -12, 3) * (-4.4, 0) + outer_weight * (-1.5, 0)
    root_weight = compute_falloff(z, -42, -68) * compute_falloff(y, -66, -30)
    floor_weight = (
        compute_falloff(z, -12, -38) * compute_falloff(z, -85, -45) * compute_falloff(y, -75, -40)
    )
    soft_tissue_targets = {
        "lower_lip_up": lip_weight * LIP_Y_AXIS,
        "lower_lip_out": lip_weight * compute_falloff(y, -22, -4) * protrusion * LIP_Z_AXIS,
        "lower_lip_in": -lip_weight * protrusion * LIP_Z_AXIS,
        "pressed": lip_weight * compute_falloff(y, 2, -3) * outer_weight * (0.12, 0.3),
        "tuck": lip_weight * tuck_offsets,
        "root_back": root_weight * 0.85 * _BACKWARD,
        "swell": floor_weight * 0.9 * _DOWNWARD,
    }
    return blend_morph_targets(
        (jaw_weight * (1 - lip_weight), compute_jaw_targets(points)), (1, soft_tissue_targets)
    )


def _compute_upper_face_targets(points: np.ndarray) -> MorphTargets:
    z, y = points.T
    lip_weight, outer_weight = compute_falloff(y, 23, 9), compute_falloff(z, 1, 12)
    edge_weight = compute_falloff(y, 2, 7) * compute_falloff(y, 22, 10)
    return {
        "upper_lip_up": lip_weight * LIP_Y_AXIS,
        "upper_lip_out": compute_falloff(y, 24, 8) * (0.4 + 0.6 * outer_weight) * LIP_Z_AXIS
        + compute_falloff(z, 13, 2) * compute_falloff(y, 12, 3) * (0, -0.03),
        "upper_lip_in": -lip_weight * outer_weight * LIP_Z_AXIS,
        "pressed": edge_weight * outer_weight * (0.12, -0.3),
        "tuck": lip_weight * (0.6, 2.0),
    }


@cache
def _get_velum_cage(state: str) -> np.ndarray:
    """Return the velum's control points in the `state` "open" or "shut"."""
    run_names = f"velum_{state}", f"velum_{state}_top"
    return expand_control_points(AnatomyView.SIDE, [-46, 20.5], *run_names)


def _compute_velum_targets(points: np.ndarray) -> MorphTargets:
    lowered, raised = _get_velum_cage("open"), _get_velum_cage("shut")
    return {"velum_shut": compute_mean_value_coordinates(points, lowered) @ (raised - lowered)}


def _compute_airway_targets(points: np.ndarray) -> MorphTargets:
    """Move only the edge between the lips. The corner retracts as the lips part or spread."""
    z, y = points.T
    lip_weight = compute_falloff(z, -8, 0) * compute_falloff(y, 20, 10)
    upper_weight = compute_falloff(y, 0.2, 4.2)
    corner_targets = {"parted": 0.12 * _BACKWARD, "wider": 0.2 * _BACKWARD}
    return blend_morph_targets(
        (lip_weight * upper_weight, _compute_upper_face_targets(np.array([[9.0, 5]]))),
        (lip_weight * (1 - upper_weight), compute_lower_face_targets(np.array([[8.0, -1]]))),
        (lip_weight * 4 * upper_weight * (1 - upper_weight), corner_targets),
    )


@cache
def _compute_key_point_table() -> tuple[np.ndarray, list[MorphTargets]]:
    """Return the key points at rest (key_point_count, 2), and the morph targets of each."""
    positions = compute_side_key_points({})
    functions = {
        "LU": _compute_upper_face_targets,
        "LD": compute_lower_face_targets,
        "J": compute_jaw_targets,
    }
    return np.array([*positions.values()]), [
        functions[name](position[None]) if name in functions else get_key_point_morph_targets(name)
        for name, position in positions.items()
    ]


def _compute_key_point_targets(points: np.ndarray) -> MorphTargets:
    """Move each point rigidly with its nearest key point."""
    positions, morph_targets = _compute_key_point_table()
    nearest = np.linalg.norm(points[:, None] - positions, axis=-1).argmin(1)[:, None]
    return blend_morph_targets(
        *((nearest == index, targets) for index, targets in enumerate(morph_targets))
    )


def _compute_voicing_targets(points: np.ndarray) -> MorphTargets:
    """Flatten the waveform onto the vocal folds, and collapse the arcs outside the throat."""
    is_waveform = points[:, :1] < -50
    return {"voiceless": np.where(is_waveform, (0, 1) * ((0, -72) - points), (-48, -73) - points)}


def _compute_aspiration_targets(points: np.ndarray) -> MorphTargets:
    """Collapse the strokes to a point between the lips, and keep them centred on the opening."""
    half_up = -_DOWNWARD / 2
    return {"no_puff": (16, 2) - points, "upper_lip_up": half_up, "lower_lip_up": half_up}


SIDE_MORPH_FUNCTIONS: dict[str, MorphFunction] = {
    "jaw": compute_jaw_targets,
    "tongue": compute_tongue_targets,
    "velum": _compute_velum_targets,
    "upper_face": _compute_upper_face_targets,
    "lower_face": compute_lower_face_targets,
    "airway": _compute_airway_targets,
    "key_points": _compute_key_point_targets,
    "voicing": _compute_voicing_targets,
    "mouth_air": lambda points: {"no_mouth_air": -points},
    "nose_air": lambda points: {"no_nose_air": -points},
    "puff": _compute_aspiration_targets,
}
"""The functions that a part's `motion` key in side.toml can name."""
