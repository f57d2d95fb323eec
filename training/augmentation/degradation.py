"""Waveform degradations for training and testing. All samples are at 16 kHz."""

import numpy as np
from scipy.signal import fftconvolve, firwin

from ...core.audio.buffer import Audio
from ...core.base.timing import SPEECH_RATE
from ...core.estimation.chunking import HOP_SAMPLES
from ...core.features.voice_activity import find_speech_span

_TELEPHONE_RATE_HZ, _MU = 8000, 255


def simulate_telephone(samples: np.ndarray) -> np.ndarray:
    """Band-limit `samples` to 300-3400 Hz, and pass them through 8-bit mu-law at 8 kHz."""
    band_pass = firwin(401, [300, 3400], pass_zero=False, fs=SPEECH_RATE)
    narrowband = fftconvolve(samples, band_pass, "same")[:: SPEECH_RATE // _TELEPHONE_RATE_HZ]
    gain = 0.7 / max(abs(narrowband).max(), 1e-12)
    codes = np.round(127 * np.log1p(_MU * gain * abs(narrowband)) / np.log1p(_MU))
    decoded = np.sign(narrowband) * np.expm1(codes / 127 * np.log1p(_MU)) / _MU / gain
    return Audio(decoded, _TELEPHONE_RATE_HZ).resampled(SPEECH_RATE).samples[: len(samples)]


def add_white_noise(samples: np.ndarray, snr_db: float = 10) -> np.ndarray:
    """Add reproducible white noise at `snr_db` below the level of the speech."""
    span = find_speech_span(samples)
    speech_std = samples[span.start * HOP_SAMPLES : span.stop * HOP_SAMPLES].std()
    rng = np.random.default_rng(len(samples))
    noise = rng.normal(0, speech_std / 10 ** (snr_db / 20), len(samples))
    return (samples + noise).astype(np.float32)


def perturb_speed(samples: np.ndarray, speed: float) -> Audio:
    """Resample to `speed` times the tempo and pitch, which simulates another vocal tract length."""
    return Audio(samples, round(SPEECH_RATE * speed)).resampled(SPEECH_RATE)
