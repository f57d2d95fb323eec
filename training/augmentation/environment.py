"""Simulated rooms, microphones, noise and codecs, applied cheaply to mel power spectra.

Every spectrogram here has the shape (frame_count, MEL_BAND_COUNT).
"""

from functools import cache

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from ...core.base.timing import SPEECH_RATE
from ...core.estimation.chunking import HOP_SAMPLES
from ...core.features.framing import get_context_windows
from ...core.features.log_mel import MEL_BAND_COUNT, MEL_FILTERS, compute_mel_power
from .vocoder import BIN_FREQUENCIES_HZ, sample_white_noise

_BAND_CENTRES_HZ = BIN_FREQUENCIES_HZ @ MEL_FILTERS / MEL_FILTERS.sum(axis=0)
_HUM_VARIANT_COUNT = 300


def simulate_environment(
    power: np.ndarray, babble: np.ndarray, is_noisy: bool, rng: np.random.Generator
) -> np.ndarray:
    """Pass `power` through a random room, noise, microphone, and codec or telephone channel."""
    is_speech, level = power.any(axis=1), max(power.sum(axis=1).mean(), 1e-12)
    power = power * _sample_coloration(rng, 3)
    if rng.random() < (0.15 if is_speech.any() else 0.6):
        power = power + _sample_beep(~is_speech, rng) * level * _db_to_power(rng.uniform(-15, 10))
    if rng.random() < 0.5:  # Reflections and cheap microphones cause narrow peaks and dips.
        power = power * _sample_ripple(rng)
    if rng.random() < 0.2:  # Reverberation.
        decay = 10 ** (-0.06 / rng.uniform(0.15, 0.8))
        tail = np.asarray(lfilter([0, 0, 1 - decay], [1, -decay], power, axis=0))
        tail = tail * _sample_fluctuation(len(power), rng)
        power = power + tail * _db_to_power(rng.uniform(-20, -2))
    if is_noisy or rng.random() < 0.87:
        snr_db = rng.triangular(-1, 8, 21) if is_noisy else rng.uniform(25, 60)
        noise = _sample_background_noise(len(power), rng)
        if rng.random() < 0.2 and 8 < snr_db < 25:
            noise = noise + 3 * babble / (babble.sum(axis=1).mean() + 1e-12)
        noise = noise * level * _db_to_power(-snr_db) / noise.sum(axis=1).mean()
        power = _mix_with_interference(power, noise, rng)
    power = _simulate_transmission(power, rng)
    if rng.random() < 0.15:  # A noise gate or an editor leaves digital silence.
        margin = int(rng.triangular(0, 0, 30))
        power = power * get_context_windows(is_speech, margin, margin).any(axis=1, keepdims=True)
    return power.astype(np.float32)


def _simulate_transmission(power: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.25:  # Codec pre-echo.
        power = power + np.pad(power[1:], [(0, 1), (0, 0)]) * _db_to_power(rng.uniform(-20, -3))
    if rng.random() < 0.06:  # Spectral holes of a low-bitrate codec.
        probabilities = np.linspace(0, 0.3, MEL_BAND_COUNT // 2)
        is_hole = rng.random((len(power) // 2, MEL_BAND_COUNT // 2)) < probabilities
        power = power * np.where(is_hole, 0.1, 1).repeat(2, axis=0).repeat(2, axis=1)
    if rng.random() < 0.18:  # The telephone band, with level-dependent mu-law noise.
        power = power * _sample_band_pass(rng.uniform(200, 380), rng.uniform(3200, 3900), rng)
        noise = power.sum(axis=1, keepdims=True) * _sample_fluctuation(len(power), rng)
        power = power + noise * _db_to_power(-55) * _sample_band_pass(30, 3800, rng)
    elif rng.random() < 0.4:
        power = power * _sample_band_pass(rng.uniform(30, 250), rng.uniform(3800, 10000), rng)
    return power


def _mix_with_interference(
    power: np.ndarray, noise: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Add two powers with a random cross term, which is largest in bands that span few bins."""
    cosine_stds = (2 * MEL_FILTERS.sum(axis=0) / MEL_FILTERS.max(axis=0)) ** -0.5
    cosines = rng.normal(0, cosine_stds, power.shape)
    return power + noise + 2 * np.sqrt(power * noise) * cosines.clip(-0.95, 0.95)


def _sample_background_noise(frame_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return white to brown noise of mean power 1, sometimes with hum, swells or clicks."""
    noise = _sample_fluctuation(frame_count, rng) * MEL_FILTERS.sum(axis=0)
    noise = noise * _sample_coloration(rng, rng.triangular(0, 0, 6))
    noise *= _BAND_CENTRES_HZ ** -(rng.triangular(-0.4, 0, 2.4) * (rng.random() < 0.45))
    if rng.random() < 0.2:
        hum = _create_hum(int(rng.integers(_HUM_VARIANT_COUNT)), frame_count)
        noise += hum * noise.sum(axis=1).mean() * _db_to_power(rng.uniform(-10, 45))
    if rng.random() < 0.3:
        knots_db = rng.normal(0, 4, rng.integers(2, 12))
        positions = np.linspace(0, len(knots_db) - 1, frame_count)
        noise *= _db_to_power(np.interp(positions, range(len(knots_db)), knots_db))[:, None]
    noise /= noise.sum(axis=1).mean()
    for frame in rng.integers(frame_count, size=rng.poisson(0.3)):
        noise[frame : frame + 2] += _sample_coloration(rng, 5) * _db_to_power(rng.uniform(-15, 5))
    return noise


@cache
def _create_hum(seed: int, frame_count: int) -> np.ndarray:
    """Return mains hum with harmonics, or a pure tone, of mean power 1."""
    rng = np.random.default_rng(seed)
    if rng.random() < 0.25:
        frequency_hz, harmonic_count = 2 ** rng.uniform(6.5, 12.5), 1
    else:
        frequency_hz, harmonic_count = rng.choice([50, 60, 100, 120]), rng.integers(1, 13)
    harmonics = np.arange(1, harmonic_count + 1)[:, None]
    seconds = np.arange(frame_count * HOP_SAMPLES) / SPEECH_RATE
    cycles = harmonics * frequency_hz * seconds + rng.random(harmonics.shape)
    amplitudes = rng.uniform(0.2, 1, harmonics.shape) / harmonics ** rng.uniform(0, 1.5)
    samples = (amplitudes * np.sin(2 * np.pi * cycles)).sum(axis=0)
    power = compute_mel_power(samples.astype(np.float32))
    return power / power.sum(axis=1).mean()


def _sample_beep(is_pause: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a pure tone of peak power 1 in some of the frames of `is_pause`."""
    offsets = np.arange(len(is_pause)) - rng.integers(len(is_pause))
    gate = (is_pause & (offsets >= 0) & (offsets < rng.integers(8, 110))).repeat(HOP_SAMPLES)
    cycles = 2 ** rng.uniform(8, 12) * np.arange(len(gate)) / SPEECH_RATE
    power = compute_mel_power((gate * np.sin(2 * np.pi * cycles)).astype(np.float32))
    return power / max(power.sum(axis=1).max(), 1)


def _sample_fluctuation(frame_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the variation of white noise about a mean of 1 in each band."""
    return sample_white_noise(frame_count, rng) @ (MEL_FILTERS / MEL_FILTERS.sum(axis=0))


def _sample_coloration(rng: np.random.Generator, std_db: float) -> np.ndarray:
    basis = np.cos(np.outer(np.arange(1, 6), np.linspace(0, np.pi, MEL_BAND_COUNT)))
    return _db_to_power(rng.normal(0, std_db * np.array([1.5, 1, 0.7, 0.5, 0.4])) @ basis)


def _sample_ripple(rng: np.random.Generator) -> np.ndarray:
    basis = np.cos(np.outer(np.arange(6, 22), np.linspace(0, np.pi, MEL_BAND_COUNT)))
    return _db_to_power(rng.normal(0, rng.uniform(0.2, 0.9), len(basis)) @ basis)


def _sample_band_pass(low_hz: float, high_hz: float, rng: np.random.Generator) -> np.ndarray:
    high_pass = expit(rng.uniform(6, 20) * np.log(_BAND_CENTRES_HZ / low_hz))
    return high_pass * expit(rng.uniform(25, 120) * np.log(high_hz / _BAND_CENTRES_HZ))


def _db_to_power(decibels: np.ndarray | float) -> np.ndarray:
    return 10 ** (np.asarray(decibels, np.float32) / 10)
