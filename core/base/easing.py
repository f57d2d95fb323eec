"""Smooth transitions."""

import numpy as np
from numpy.typing import ArrayLike


def smoothstep(values: ArrayLike, start: float = 0.0, end: float = 1.0) -> np.ndarray:
    """Return weights, shaped as `values`, that ease from 0 at `start` to 1 at `end`."""
    fraction = np.clip((np.asarray(values) - start) / (end - start), 0, 1)
    return fraction * fraction * (3 - 2 * fraction)
