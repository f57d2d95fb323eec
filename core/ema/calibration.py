"""Estimation of the DRD origins for a speaker who was not recorded in the instructed rest pose.

Each function returns origins as projection name -> millimetres; see `drd.project_coils`.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ..audio.buffer import Audio
from ..base.timing import SPEECH_RATE
from ..features.framing import compute_loudness_db
from .drd import CoilPositions, Projections, compute_axes
from .roles import TONGUE_CHANNEL_PREFIXES

_LIP_COMPRESSION_FRACTION = 0.12
"""After the lips touch, their coils approach by this further fraction of the aperture's range."""
_MIN_APERTURE_FRACTION = 0.25
"""The assumed minimum aperture of lips that never close, as a fraction of its range."""


def estimate_lip_origins(
    projections: Projections, is_mouth_open: np.ndarray, frame_counts: Sequence[int]
) -> tuple[dict[str, float], bool]:
    """Return the lip projections during closures, and whether any closure was found.

    `projections` and `is_mouth_open`, shape (frame_count,), hold several concatenated recordings,
    whose lengths are `frame_counts`.
    """
    names = [name for name in ("Lw", "LU_z", "LD_z") if name in projections]
    origins = {name: float(np.nanmedian(projections[name])) for name in names}
    if "La" not in projections:
        return origins, True
    aperture = projections["La"]
    min_aperture, max_aperture = np.nanpercentile(aperture, [0.5, 99])
    aperture_range = max_aperture - min_aperture
    compression = _LIP_COMPRESSION_FRACTION * aperture_range
    if is_mouth_open[aperture <= min_aperture + compression].mean() > 0.5:
        origins["La"] = float(min_aperture - _MIN_APERTURE_FRACTION * aperture_range)
        return origins, False
    # Use the closures of every recording, because the narrowest closures overall are smiles.
    recording_minima = np.fmin.reduceat(aperture, np.cumsum([0, *frame_counts[:-1]]))
    is_closed = aperture <= np.repeat(recording_minima, frame_counts) + compression
    origins = {name: _compute_masked_median(projections[name], is_closed) for name in names}
    return origins | {"La": float(min_aperture + compression)}, True


def detect_open_mouth(audio: Audio | None, frame_count: int) -> np.ndarray:
    """Return a mask (frame_count,) of frames with more treble than closed lips can radiate."""
    is_open = np.zeros(frame_count, bool)
    if audio is not None:
        samples = audio.resampled(SPEECH_RATE).samples
        treble_db = compute_loudness_db(np.diff(samples, prepend=0))[:frame_count]
        is_open[: len(treble_db)] = treble_db > max(treble_db.max() - 20, treble_db.min() + 10)
    return is_open


def estimate_jaw_origins(projections: Projections) -> dict[str, float]:
    """Return the jaw projections at the jaw's highest position."""
    if "J_y" not in projections:
        return {}
    is_highest = projections["J_y"] >= np.nanpercentile(projections["J_y"], 99)
    return {
        name: _compute_masked_median(projections[name], is_highest)
        for name in ("J_x", "J_y", "J_z")
    }


def estimate_tongue_origins(projections: Projections) -> dict[str, float]:
    """Return each tongue coil's projections at the top of its movement envelope."""
    origins = {}
    for prefix in TONGUE_CHANNEL_PREFIXES.values():
        if (heights := projections.get(f"{prefix}_y")) is None:
            continue
        frontness, is_tip = projections[f"{prefix}_z"], prefix == "TT"
        # The tip's origin is the alveolar ridge, although the tip goes higher behind the ridge.
        is_high = heights >= np.nanpercentile(heights, 50 if is_tip else 90)
        origin_z = _compute_masked_median(frontness, is_high)
        origin_y = np.nanpercentile(heights[frontness >= origin_z] if is_tip else heights, 98)
        origins |= {f"{prefix}_y": float(origin_y), f"{prefix}_z": origin_z}
    return origins


def raise_origins_to_palate(
    origins: Mapping[str, float], pose: CoilPositions, palate: np.ndarray
) -> dict[str, float]:
    """Return the tongue's height origins, raised to the `palate` trace, shape (point_count, 3)."""
    axes = compute_axes(pose)
    raised_origins = {}
    for role in TONGUE_CHANNEL_PREFIXES.keys() & pose.keys():
        y_name, z_name = (f"{TONGUE_CHANNEL_PREFIXES[role]}_{axis}" for axis in "yz")
        offsets = palate - pose[role]
        heights, frontness = offsets @ axes.tongue_y, offsets @ axes.tongue_z
        order = np.argsort(frontness)
        palate_height = np.interp(origins[z_name], frontness[order], heights[order], np.nan, np.nan)
        raised_origins[y_name] = float(np.fmax(origins[y_name], palate_height))
    return raised_origins


def _compute_masked_median(values: np.ndarray, mask: np.ndarray) -> float:
    """Return the median of the finite `values` in `mask`, or of all finite ones if it has none."""
    is_finite = np.isfinite(values)
    return float(np.median(values[mask & is_finite if (mask & is_finite).any() else is_finite]))
