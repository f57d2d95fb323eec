"""Zero-phase filters along the time axis."""

import numpy as np

from ..base.timing import FRAME_RATE
from .framing import get_context_windows


def apply_low_pass(
    values: np.ndarray, cutoff_hz: float = 15, rate: float = FRAME_RATE
) -> np.ndarray:
    """Filter `values`, (frame_count, ...), with a windowed sinc of gain 0.5 at `cutoff_hz`."""
    radius = round(1.5 * rate / cutoff_hz)
    offsets = np.arange(-radius, radius + 1)
    taps = np.sinc(2 * cutoff_hz / rate * offsets) * np.hamming(len(offsets))
    taps = (taps / taps.sum()).astype(np.result_type(values, np.float32))
    return np.einsum("...w,w->...", get_context_windows(values, radius, radius), taps)
