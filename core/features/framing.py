"""Overlapping frames of a signal, their loudness, and operations on per-frame arrays."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..base.timing import FRAME_RATE, SPEECH_RATE

_SILENCE_DB = -200.0


def frame_signal(samples: np.ndarray, seconds: float, rate: int = SPEECH_RATE) -> np.ndarray:
    """Cut `samples` into frames of `seconds`, (frame_count, frame_length), with no DC offset.

    Frame i is centred on i x 10 ms.
    """
    length, hop = round(seconds * rate), rate // FRAME_RATE
    padded = np.pad(samples, (length // 2, length - length // 2 - 1), "reflect")
    frames = sliding_window_view(padded, length)[::hop]
    return frames - frames.mean(axis=1, keepdims=True)


def power_to_db(power: np.ndarray) -> np.ndarray:
    """Convert `power` to decibels, with a floor of -200 dB."""
    return 10 * np.log10(power + 10 ** (_SILENCE_DB / 10))


def compute_loudness_db(samples: np.ndarray, rate: int = SPEECH_RATE) -> np.ndarray:
    """Return the mean power of 20 ms frames in dB, (frame_count,)."""
    frames = frame_signal(samples, 0.02, rate)
    return power_to_db(np.einsum("ts,ts->t", frames, frames) / frames.shape[1])


def get_context_windows(values: np.ndarray, before: int, after: int) -> np.ndarray:
    """Return each frame with its context: (frame_count, ...) -> (frame_count, ..., window).

    A window has `before` + 1 + `after` frames. The first and last frame are repeated as padding.
    """
    # `np.pad` is ten times slower on the short chunks of live analysis.
    padded = np.concatenate([values[:1].repeat(before, 0), values, values[-1:].repeat(after, 0)])
    return sliding_window_view(padded, before + after + 1, axis=0)


def compute_local_peak_db(loudness_db: np.ndarray) -> np.ndarray:
    """Return the maximum of `loudness_db` from 0.4 s before to 0.15 s after each frame.

    Features that are relative to this level depend on neither the recording's gain nor an earlier,
    louder speaker, and are the same in live analysis as in a file.
    """
    return get_context_windows(loudness_db, 40, 15).max(axis=1)


def find_nearest_true_frames(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the previous and of the next True frame, for each frame of `mask`.

    Where there is none, the index is at least a second outside `mask`.
    """
    indices, sentinel = np.arange(len(mask)), len(mask) + FRAME_RATE
    previous = np.maximum.accumulate(np.where(mask, indices, -sentinel))
    return previous, np.minimum.accumulate(np.where(mask, indices, 2 * sentinel)[::-1])[::-1]


def find_true_runs(mask: np.ndarray) -> np.ndarray:
    """Return the start and stop index of each run of True in `mask`, (run_count, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
