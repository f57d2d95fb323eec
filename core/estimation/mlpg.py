"""Maximum-likelihood parameter generation (Toda, Black and Tokuda 2004) in NumPy."""

import numpy as np


def append_deltas(values: np.ndarray) -> np.ndarray:
    """Append the central differences of `values`: (frame_count, n) -> (frame_count, 2n)."""
    padded = np.pad(values, ((1, 1), (0, 0)), "edge")
    return np.hstack([values, (padded[2:] - padded[:-2]) / 2])


def generate_mlpg_trajectory(means: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Solve W'PW y = W'P `means` for y, (frame_count, n), where W appends the deltas.

    `means` and the diagonal `precisions` P are (frame_count, 2n). A delta couples a frame only to
    those two frames away, so the system has three diagonals.
    """
    static_means, delta_means = np.hsplit(means.astype(float), 2)
    static_precision, delta_precision = np.hsplit(precisions.astype(float), 2)
    coupling = delta_precision / 4
    coupling[[0, -1]] = 0  # The first and the last frame have no delta.
    delta_terms = 2 * coupling * delta_means
    lower, upper = _shift_rows(coupling, 1), _shift_rows(coupling, -1)
    diagonal = static_precision + lower + upper
    rhs = (
        static_precision * static_means + _shift_rows(delta_terms, 1) - _shift_rows(delta_terms, -1)
    )
    lower, upper, rhs = lower / diagonal, upper / diagonal, rhs / diagonal

    # Cyclic reduction of y[t] = rhs + lower y[t - stride] + upper y[t + stride]: substituting the
    # neighbours' equations doubles the stride, until the off-diagonal terms vanish.
    stride = 2
    while max(lower.max(), upper.max()) > 1e-12:
        pivot = 1 - lower * _shift_rows(upper, stride) - upper * _shift_rows(lower, -stride)
        rhs = (rhs + lower * _shift_rows(rhs, stride) + upper * _shift_rows(rhs, -stride)) / pivot
        lower = lower * _shift_rows(lower, stride) / pivot
        upper = upper * _shift_rows(upper, -stride) / pivot
        stride *= 2
    return rhs


def _shift_rows(values: np.ndarray, offset: int) -> np.ndarray:
    """Return an array whose row t is row t - `offset` of `values`, padded with zeros."""
    padded = np.pad(values, ((max(offset, 0), max(-offset, 0)), (0, 0)))
    return padded[: len(values)] if offset > 0 else padded[-len(values) :]
