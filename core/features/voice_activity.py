"""Voice activity detection."""

import numpy as np

from .framing import (
    compute_local_peak_db,
    compute_loudness_db,
    find_true_runs,
    frame_signal,
    get_context_windows,
)
from .pitch import estimate_pitch

_DIGITAL_SILENCE_DB = -130
_MAX_HUM_DB = -38
_MAX_CLOSURE_FRAMES = 16
_TONE_LAG_SAMPLES = 3
_MIN_TONE_SQUARED_CORRELATION = 0.995


def find_speech_span(samples: np.ndarray) -> slice:
    """Return the frames from the first to the last that is within 30 dB of the loudest."""
    loudness_db = compute_loudness_db(samples)
    loud_frames = np.flatnonzero(loudness_db >= loudness_db.max() - 30)
    return slice(int(loud_frames[0]), int(loud_frames[-1]) + 1)


def detect_speech(samples: np.ndarray) -> np.ndarray:
    """Return a mask, (frame_count,), of the speech in 16 kHz `samples`.

    Speech is a level above the noise floor near voicing, or far above the floor anywhere. Stop
    closures count as speech; pauses, background noise and pure tones do not.
    """
    loudness_db = compute_loudness_db(np.pad(samples[1:] - 0.9 * samples[:-1], (1, 0)))
    is_audible = loudness_db > _DIGITAL_SILENCE_DB
    if not is_audible.any():
        return is_audible
    snr_db = loudness_db - np.percentile(loudness_db[is_audible], 4)
    is_periodic = estimate_pitch(samples) > 0
    # A sustained vowel may fill all of `samples`, and then sets the noise floor.
    is_sustained = is_periodic & (compute_loudness_db(samples) > _MAX_HUM_DB) & (snr_db.max() < 20)
    is_voiced = _remove_short_runs(is_sustained | (is_periodic & (snr_db > 8)), 4)
    is_near_voicing = get_context_windows(is_voiced, 25, 25).any(axis=1)
    speech = is_sustained | (is_near_voicing & (snr_db > 6)) | _remove_short_runs(snr_db > 22, 12)
    speech &= loudness_db > compute_local_peak_db(loudness_db) - 38
    is_tone = _remove_short_runs(_detect_pure_tones(samples), 8)
    speech &= ~get_context_windows(is_tone, 3, 3).any(axis=1)
    for start, stop in find_true_runs(~speech):
        is_interior = start > 0 and stop < len(speech)
        speech[start:stop] = is_interior and stop - start <= _MAX_CLOSURE_FRAMES
    return _remove_short_runs(speech, 4)


def _detect_pure_tones(samples: np.ndarray) -> np.ndarray:
    """Return a mask of the frames that are a multiple of their second difference: sine waves."""
    frames, lag = frame_signal(samples, 0.005), _TONE_LAG_SAMPLES
    signal = frames[:, lag:-lag]
    difference = frames[:, 2 * lag :] + frames[:, : -2 * lag] - 2 * signal
    signal, difference = (x - x.mean(axis=1, keepdims=True) for x in (signal, difference))
    covariance, signal_energy, difference_energy = (
        np.einsum("ts,ts->t", *pair)
        for pair in ((signal, difference), (signal, signal), (difference, difference))
    )
    return covariance**2 > _MIN_TONE_SQUARED_CORRELATION * signal_energy * difference_energy


def _remove_short_runs(mask: np.ndarray, min_length: int) -> np.ndarray:
    """Return `mask` without its True runs of fewer than `min_length` frames."""
    starts_long_run = get_context_windows(mask, 0, min_length - 1).all(axis=1)
    return mask & get_context_windows(starts_long_run, min_length - 1, 0).any(axis=1)
