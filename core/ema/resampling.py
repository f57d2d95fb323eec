"""Dropout detection, and resampling of coil positions to the frame rate of a track."""

import numpy as np

from ..base.timing import FRAME_RATE, frames_to_seconds, seconds_to_frames
from ..features.smoothing import apply_low_pass

_MAX_INTERPOLATED_GAP_SECONDS = 0.06
_CUTOFF_HZ = 15
_MAX_DEVIATION_MM = 100
_EPSILON = 1e-6


def mask_dropouts(positions: np.ndarray) -> np.ndarray:
    """Return `positions`, (sample_count, 3) in mm, with NaN for zeros and far outliers."""
    is_dropout = ~np.isfinite(positions).all(axis=1) | ~positions.any(axis=1)
    if not is_dropout.all():
        deviations_mm = np.abs(positions - np.median(positions[~is_dropout], axis=0)).max(axis=1)
        is_dropout |= deviations_mm > _MAX_DEVIATION_MM
    return np.where(is_dropout[:, None], np.nan, positions)


def resample_positions(
    times: np.ndarray, positions: np.ndarray, period_seconds: float
) -> np.ndarray:
    """Interpolate short gaps, low-pass at 15 Hz, and resample to 100 Hz.

    `times` is (sample_count,) in seconds, and `positions` is (sample_count, 3). The result is
    (frame_count, 3), with NaN in gaps longer than 60 ms.
    """
    frame_count = int(seconds_to_frames(times[-1] + period_seconds / 2) + _EPSILON) + 1
    frame_times = frames_to_seconds(np.arange(frame_count))
    is_valid = np.isfinite(positions).all(axis=1)
    times, positions = times[is_valid], positions[is_valid]
    # Filter at an integer multiple of the frame rate before decimating, to avoid aliasing.
    factor = int(np.ceil(1 / seconds_to_frames(period_seconds) - 0.01))
    uniform_times = frames_to_seconds(np.arange(frame_count * factor), factor * FRAME_RATE)
    interpolated = np.column_stack([np.interp(uniform_times, times, axis) for axis in positions.T])
    frames = apply_low_pass(interpolated, _CUTOFF_HZ, factor * FRAME_RATE)[::factor]
    edges = np.concatenate([[-period_seconds], times, [frame_times[-1] + period_seconds]])
    gap_seconds = np.diff(edges) - period_seconds
    for index in np.flatnonzero(gap_seconds > _MAX_INTERPOLATED_GAP_SECONDS + _EPSILON):
        start, stop = np.searchsorted(
            frame_times, [edges[index] + _EPSILON, edges[index + 1] - _EPSILON]
        )
        frames[start:stop] = np.nan
    return frames
