"""Vertical distance from the tongue to the palate, vectorised for long tracks."""

import numpy as np

from .key_points import Pose, get_channel_value
from .morph_weights import compute_morph_weights
from .tongue import TONGUE_MORPH_TARGETS, evaluate_tongue_basis
from .tract import evaluate_palate

_OUTLINE_RESOLUTION = 2
_OUTLINE_INDICES = {"TT": np.arange(-2, 7), "TB": np.arange(7, 10), "TD": np.arange(10, 15)}
"""The outline points, at `_OUTLINE_RESOLUTION`, that each key point mainly moves."""


def measure_tongue_gaps(pose: Pose) -> dict[str, np.ndarray]:
    """Return the gap in mm to the palate around TT, TB and TD, negative for penetration.

    Each gap has the shape of the channels in `pose`.
    """
    morph_weights = compute_morph_weights(pose)
    tongue_weights = (morph_weights[name] for name in TONGUE_MORPH_TARGETS)
    coefficients = np.stack(np.broadcast_arrays(1.0, *tongue_weights), axis=-1)
    basis = evaluate_tongue_basis(_OUTLINE_RESOLUTION)
    velum_opening = get_channel_value(pose, "velum")[..., None]
    gaps = {}
    for name, indices in _OUTLINE_INDICES.items():
        z, y = (coefficients @ basis[:, indices, axis] for axis in (0, 1))
        palate_y = _interpolate_palate_height(z, 0.0)
        if name == "TD":
            palate_y += velum_opening * (_interpolate_palate_height(z, 1.0) - palate_y)
        gaps[name] = (palate_y - y).min(axis=-1)
    return gaps


def _interpolate_palate_height(z: np.ndarray, velum_opening: float) -> np.ndarray:
    palate_z, palate_y = evaluate_palate(velum_opening)[::-1].T
    return np.interp(z, np.maximum.accumulate(palate_z), palate_y)
