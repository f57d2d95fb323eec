"""The features of Li, Yang and Tao (2013, section 3.1): amplitude and 16 line spectral pairs."""

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly

from .framing import compute_local_peak_db, compute_loudness_db, frame_signal

LPC_ORDER = 16
FRAME_SECONDS = 0.02

_PRE_EMPHASIS = 0.97
_MIN_LEVEL_DB = -50
_NOISE_FLOOR = 1e-4
"""White noise at -40 dB keeps a band that a codec has removed from shifting every frequency."""
_LAGUERRE_ITERATION_COUNT = 5


def compute_lsp_features(samples: np.ndarray) -> np.ndarray:
    """Return the RMS amplitude in dB below the local peak and the LSPs, (frame_count, 17)."""
    loudness_db = compute_loudness_db(samples)
    level_db = np.maximum(loudness_db - compute_local_peak_db(loudness_db), _MIN_LEVEL_DB)
    emphasized = samples - _PRE_EMPHASIS * np.append(samples[:1], samples[:-1])
    frames = frame_signal(emphasized, FRAME_SECONDS)
    frames *= np.hamming(frames.shape[1]).astype(frames.dtype)
    frequencies = compute_line_spectral_pairs(compute_lpc_coefficients(frames, _NOISE_FLOOR))
    return np.column_stack([level_db, frequencies]).astype(np.float32)


def compute_lpc_coefficients(windowed_frames: np.ndarray, noise_floor: float = 0.0) -> np.ndarray:
    """Return the coefficients of A(z), (frame_count, LPC_ORDER + 1), by Levinson-Durbin."""
    length = windowed_frames.shape[1]
    autocorrelation = np.array(
        [
            np.einsum("ts,ts->t", windowed_frames[:, lag:], windowed_frames[:, : length - lag])
            for lag in range(LPC_ORDER + 1)
        ],
        np.float64,
    )
    error = autocorrelation[0] * (1 + noise_floor) + 1e-30
    coefficients = np.zeros_like(autocorrelation)
    coefficients[0] = 1
    for order in range(1, LPC_ORDER + 1):
        reflection = (
            -np.einsum("kt,kt->t", coefficients[:order], autocorrelation[order:0:-1]) / error
        )
        coefficients[1 : order + 1] += reflection * coefficients[order - 1 :: -1]
        error *= 1 - reflection**2
    return coefficients.T


def compute_line_spectral_pairs(coefficients: np.ndarray) -> np.ndarray:
    """Return ascending frequencies in radians, (frame_count, LPC_ORDER), for LPC `coefficients`.

    They are the roots of A(z) ± z^-17 A(1/z), which lie on the unit circle and alternate.
    """
    half_order = LPC_ORDER // 2
    forward = coefficients.T[: half_order + 1]
    backward = np.vstack([np.zeros(len(coefficients)), coefficients.T[:half_order:-1]])
    signs = (-1.0) ** np.arange(half_order + 1)[:, None]
    # Running sums divide out the fixed roots at z = -1 and z = 1.
    symmetric = np.hstack(
        [signs * np.cumsum(signs * (forward + backward), 0), np.cumsum(forward - backward, 0)]
    )
    symmetric[half_order] /= 2
    cosines = _find_descending_roots(_CHEBYSHEV_TO_POWERS @ symmetric)
    return np.arccos(cosines.clip(-1, 1)).reshape(LPC_ORDER, -1).T


_CHEBYSHEV_TO_POWERS = np.array(
    [
        np.pad(cheb2poly([0] * degree + [1]), (0, LPC_ORDER // 2 - degree))[::-1]
        for degree in range(LPC_ORDER // 2, -1, -1)
    ]
).T


def _find_descending_roots(polynomials: np.ndarray) -> np.ndarray:
    """Return the roots, (degree, n), of `polynomials`, (degree + 1, n), highest power first.

    All roots are real and below 1. From above, Laguerre's method converges monotonically to the
    largest root, so unlike a grid search it cannot miss two roots that are close together.
    """
    roots = []
    x = np.ones(polynomials.shape[1])
    for degree in range(len(polynomials) - 1, 0, -1):
        for _ in range(_LAGUERRE_ITERATION_COUNT if degree > 2 else 1):
            value, slope, half_curvature = polynomials[0], 0.0, 0.0
            for coefficient in polynomials[1 : degree + 1]:
                half_curvature = half_curvature * x + slope
                slope = slope * x + value
                value = value * x + coefficient
            discriminant = (degree - 1) * (
                (degree - 1) * slope**2 - 2 * degree * value * half_curvature
            )
            x = x - degree * value / (slope + np.sqrt(np.abs(discriminant)))
        roots.append(x)
        for power in range(1, degree):
            polynomials[power] += polynomials[power - 1] * x
    return np.array(roots)
