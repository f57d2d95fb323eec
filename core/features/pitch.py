"""Pitch estimation from the autocorrelation of the band below 1.2 kHz."""

from functools import cache

import numpy as np

from ..base.timing import SPEECH_RATE
from .framing import frame_signal, get_context_windows
from .resampling import resample_samples

_RATE_HZ, _FRAME_SECONDS = 4000, 0.05
_CANDIDATES_HZ = np.geomspace(62, 700, 200)
_MIN_VOICED_PERIODICITY = 0.55
_OCTAVE_COST = 0.06
"""Twice the period correlates as well as the period, so each octave down is penalized."""


def estimate_pitch(samples: np.ndarray) -> np.ndarray:
    """Return the pitch in Hz, (frame_count,), of 16 kHz `samples`. Unvoiced frames are 0."""
    pitch_hz, periodicity = estimate_pitch_and_periodicity(samples)
    return np.where(periodicity > _MIN_VOICED_PERIODICITY, pitch_hz, 0)


def estimate_pitch_and_periodicity(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the best pitch candidate in Hz and its periodicity (up to about 1) for each frame."""
    correlations = _correlate_candidates(samples)
    scores = correlations + (_OCTAVE_COST * np.log2(_CANDIDATES_HZ)).astype(np.float32)
    best_indices = scores.argmax(axis=1)
    periodicity = correlations[np.arange(len(correlations)), best_indices]
    return _apply_median_filter(_CANDIDATES_HZ[best_indices]), _apply_median_filter(periodicity)


def _correlate_candidates(samples: np.ndarray) -> np.ndarray:
    """Return the autocorrelation at each candidate's period, (frame_count, candidate_count)."""
    to_spectrum, to_correlations = _build_transforms()
    samples = resample_samples(samples, SPEECH_RATE, _RATE_HZ)
    real, imaginary = np.hsplit(frame_signal(samples, _FRAME_SECONDS, _RATE_HZ) @ to_spectrum, 2)
    # Compression keeps a strong first formant from being taken for the pitch.
    spectrum = np.exp(0.65 * np.log(real**2 + imaginary**2 + 1e-30))
    return spectrum / (spectrum.sum(axis=1, keepdims=True) + 1e-30) @ to_correlations


def _apply_median_filter(values: np.ndarray) -> np.ndarray:
    return np.sort(get_context_windows(values, 2, 2), axis=1)[:, 2].astype(np.float32)


@cache
def _build_transforms() -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices from a frame to its DFT, and from power to candidates' correlations."""
    window = np.hanning(round(_FRAME_SECONDS * _RATE_HZ))
    bins_hz = np.arange(70, 1200, 12.5)
    phases = 2 * np.pi * np.outer(np.arange(len(window)) / _RATE_HZ, bins_hz)
    to_spectrum = window[:, None] * np.hstack([np.cos(phases), np.sin(phases)])
    # Divide by the window's autocorrelation, which attenuates long lags (Boersma 1993).
    attenuation = np.correlate(window, window, "full")[len(window) - 1 :] / (window @ window)
    attenuation = np.interp(_RATE_HZ / _CANDIDATES_HZ, np.arange(len(window)), attenuation)
    to_correlations = np.cos(2 * np.pi * bins_hz[:, None] / _CANDIDATES_HZ) / attenuation
    return to_spectrum.astype(np.float32), to_correlations.astype(np.float32)
