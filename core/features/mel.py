"""Power spectra and mel filter banks."""

from functools import cache

import numpy as np

_FFT_BATCH_FRAMES = 128
"""A batch of this size fits in the CPU cache."""


@cache
def build_mel_filters(
    rate: int, fft_size: int, band_count: int, low_hz: float, high_hz: float
) -> np.ndarray:
    """Return triangular filters, (fft_size // 2 + 1, band_count), for `power @ filters`."""
    edges = np.linspace(_hz_to_mel(low_hz), _hz_to_mel(high_hz), band_count + 2)
    distances = abs(_hz_to_mel(np.fft.rfftfreq(fft_size, 1 / rate))[:, None] - edges[1:-1])
    return np.maximum(0, 1 - distances / (edges[1] - edges[0])).astype(np.float32)


def compute_power_spectrum(frames: np.ndarray, fft_size: int) -> np.ndarray:
    """Return the power, (frame_count, fft_size // 2 + 1), of `frames` that are already windowed."""
    power = np.empty((len(frames), fft_size // 2 + 1), np.float32)
    for start in range(0, len(frames), _FFT_BATCH_FRAMES):
        batch = slice(start, start + _FFT_BATCH_FRAMES)
        spectrum = np.fft.rfft(frames[batch], fft_size).astype(np.complex64, copy=False)
        np.add(spectrum.real**2, spectrum.imag**2, out=power[batch])
    return power


def _hz_to_mel(frequency_hz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(frequency_hz) / 700)
