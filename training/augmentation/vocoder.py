"""Source-filter analysis and synthesis on power spectra of shape (frame_count, bin_count).

Slowed or shifted spectra have frozen noise and uneven harmonics. A network could use those to
distinguish them from real speech, and fail to generalize, so they get a new excitation.
"""

from functools import cache

import numpy as np
from scipy.special import expit

from ...core.base.timing import SPEECH_RATE
from ...core.features.framing import frame_signal
from ...core.features.log_mel import FFT_SIZE, FRAME_SECONDS, HANN_WINDOW
from ...core.features.mel import compute_power_spectrum

BIN_FREQUENCIES_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / SPEECH_RATE).astype(np.float32)
_TABLE_PITCHES_HZ = np.geomspace(55, 650, 900)
_WIDTH_STEP_HZ = 12


def compute_spectral_envelope(spectra: np.ndarray, pitch_hz: np.ndarray) -> np.ndarray:
    """Remove the harmonics by averaging each frame over a band as wide as its `pitch_hz`."""
    widths, envelope = np.rint(pitch_hz / _WIDTH_STEP_HZ), np.empty_like(spectra)
    for width in np.unique(widths):
        smoothing_matrix = _create_smoothing_matrix(width * _WIDTH_STEP_HZ)
        envelope[widths == width] = spectra[widths == width] @ smoothing_matrix
    return envelope + np.float32(1e-12)


def synthesize_excitation(
    pitch_hz: np.ndarray, voicing: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return harmonics of mean power 1 that fade into noise at high frequencies."""
    jittered_pitch_hz = pitch_hz * rng.normal(1, 0.004, len(pitch_hz))
    rows = np.searchsorted(_TABLE_PITCHES_HZ, jittered_pitch_hz)
    harmonics = _create_harmonics_table().take(rows, axis=0, mode="clip")
    breathiness = expit(rng.uniform(3.5, 8) * (BIN_FREQUENCIES_HZ / rng.uniform(2500, 7000) - 1))
    weights = (voicing[:, None] * (1 - breathiness)).astype(np.float32)
    return weights * harmonics + (1 - weights) * sample_white_noise(len(pitch_hz), rng)


def sample_white_noise(frame_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the spectra of white noise with a mean power of 1."""
    table = _create_noise_table()
    start = rng.integers(len(table) - frame_count)
    return table[start : start + frame_count]


@cache
def _create_smoothing_matrix(width_hz: float) -> np.ndarray:
    distances_hz = abs(BIN_FREQUENCIES_HZ[:, None] - BIN_FREQUENCIES_HZ)
    weights = expit((width_hz / 2 - distances_hz) / (0.07 * width_hz))
    weights[weights < 1e-3] = 0
    return (weights / weights.sum(axis=0)).astype(np.float32)


@cache
def _create_harmonics_table() -> np.ndarray:
    """Return the spectrum of a pulse train at each of `_TABLE_PITCHES_HZ`."""
    starts = np.random.default_rng(0).random((len(_TABLE_PITCHES_HZ), 1))
    times = starts + np.arange(len(HANN_WINDOW)) / SPEECH_RATE
    pulse_trains = [
        np.cos(2 * np.pi * np.outer(np.arange(hz, BIN_FREQUENCIES_HZ[-1], hz), seconds)).sum(axis=0)
        for hz, seconds in zip(_TABLE_PITCHES_HZ, times, strict=True)
    ]
    power = compute_power_spectrum(np.array(pulse_trains) * HANN_WINDOW, FFT_SIZE)
    return power / power.mean(axis=1, keepdims=True)


@cache
def _create_noise_table() -> np.ndarray:
    samples = np.random.default_rng(0).normal(size=60 * SPEECH_RATE)
    power = compute_power_spectrum(frame_signal(samples, FRAME_SECONDS) * HANN_WINDOW, FFT_SIZE)
    return power / power.mean()
