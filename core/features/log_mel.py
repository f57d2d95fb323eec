"""The input of the convolutional network: 64 log mel bands, relative to the local peak."""

import numpy as np

from ..base.timing import SPEECH_RATE
from .framing import compute_local_peak_db, frame_signal, power_to_db
from .mel import build_mel_filters, compute_power_spectrum

MEL_BAND_COUNT, FFT_SIZE, FRAME_SECONDS = 64, 512, 0.025
MEL_FILTERS = build_mel_filters(SPEECH_RATE, FFT_SIZE, MEL_BAND_COUNT, 60, 7600)
HANN_WINDOW = np.hanning(round(FRAME_SECONDS * SPEECH_RATE)).astype(np.float32)

_RUMBLE_BAND_COUNT = 3
_POWER_FLOOR = np.float32(3e-7)


def compute_mel_power(samples: np.ndarray) -> np.ndarray:
    """Return the mel band power, (frame_count, MEL_BAND_COUNT), of 16 kHz `samples`."""
    frames = frame_signal(samples, FRAME_SECONDS)
    frames *= HANN_WINDOW
    return compute_power_spectrum(frames, FFT_SIZE) @ MEL_FILTERS


def compute_reference_level_db(mel_power: np.ndarray) -> np.ndarray:
    """Return the local peak of `mel_power` without its lowest bands, (frame_count,)."""
    return compute_local_peak_db(power_to_db(mel_power[:, _RUMBLE_BAND_COUNT:].sum(axis=1)))


def compute_log_mel(mel_power: np.ndarray) -> np.ndarray:
    """Scale `mel_power` logarithmically, from about -2 at the floor to 2 at the local peak."""
    gain = (10 ** (-compute_reference_level_db(mel_power) / 10)).astype(np.float32)
    return np.log(mel_power * gain[:, None] + _POWER_FLOOR) / 4 + 2
