"""The features of Öhman and Salvi (1999): 12 mel cepstra and energy from 8 kHz speech."""

import numpy as np

from ..base.timing import SPEECH_RATE
from .framing import compute_local_peak_db, frame_signal, get_context_windows, power_to_db
from .mel import build_mel_filters, compute_power_spectrum
from .resampling import resample_samples

_RATE_HZ = 8000
_FRAME_SECONDS = 0.025
_FFT_SIZE = 256
_BAND_COUNT = 22
# Little more than the telephone band, so that calls and studio recordings give similar features.
_LOW_HZ, _HIGH_HZ = 220, 3600
_DYNAMIC_RANGE_DB = 60
_PRE_EMPHASIS = 0.97

_DCT_BASIS = np.cos(np.pi / _BAND_COUNT * np.outer(np.arange(_BAND_COUNT) + 0.5, np.arange(1, 13)))
_DELTA_KERNEL = np.arange(-2, 3, dtype=np.float32) / 10


def compute_cepstra(samples: np.ndarray) -> np.ndarray:
    """Return 12 cepstra and the log energy, (frame_count, 13), of 16 kHz `samples`.

    The energy is relative to the local peak.
    """
    narrowband = resample_samples(samples, SPEECH_RATE, _RATE_HZ)
    emphasized = np.append(narrowband[0], narrowband[1:] - _PRE_EMPHASIS * narrowband[:-1])
    frames = frame_signal(emphasized, _FRAME_SECONDS, _RATE_HZ)
    window = np.hamming(frames.shape[1]).astype(np.float32)
    filters = build_mel_filters(_RATE_HZ, _FFT_SIZE, _BAND_COUNT, _LOW_HZ, _HIGH_HZ)
    band_power = compute_power_spectrum(frames * window, _FFT_SIZE) @ filters
    peak_db = compute_local_peak_db(power_to_db(band_power.sum(axis=1)))[:, None]
    # The floor gives digital silence the features of low background noise.
    relative_power = band_power / 10 ** (peak_db / 10) + 10 ** (-_DYNAMIC_RANGE_DB / 10)
    cepstra = np.log(relative_power) @ (_DCT_BASIS * np.sqrt(2 / _BAND_COUNT))
    return np.column_stack([cepstra, np.log(relative_power.sum(axis=1))]).astype(np.float32)


def append_dynamics(features: np.ndarray) -> np.ndarray:
    """Append deltas and accelerations over five frames: (frame_count, n) -> (frame_count, 3n)."""
    deltas = get_context_windows(features, 2, 2) @ _DELTA_KERNEL
    return np.hstack([features, deltas, get_context_windows(deltas, 2, 2) @ _DELTA_KERNEL])
