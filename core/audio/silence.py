"""Detection of a recording that holds no signal."""

import numpy as np

_WINDOW_SAMPLE_COUNT = 1024
_DIGITAL_SILENCE_RANGE = 1e-6
_MAX_NOISE_RANGE = 0.01
"""The peak-to-peak range of noise at about -56 dBFS."""
_MIN_SIGNAL_TO_FLOOR_RATIO = 3


def measure_window_ranges(block: np.ndarray) -> np.ndarray:
    """Return the peak-to-peak range of each short window of `block`, shape (sample_count,)."""
    starts = np.arange(0, len(block), _WINDOW_SAMPLE_COUNT)
    return np.maximum.reduceat(block, starts) - np.minimum.reduceat(block, starts)


def is_silent(window_ranges: np.ndarray) -> bool:
    """Return True if `window_ranges` show a constant or faint steady noise, not quiet speech."""
    floor = float(np.sort(window_ranges)[len(window_ranges) // 10])
    threshold = min(_MIN_SIGNAL_TO_FLOOR_RATIO * floor, _MAX_NOISE_RANGE)
    return bool(window_ranges.max() < max(threshold, _DIGITAL_SILENCE_RANGE))
