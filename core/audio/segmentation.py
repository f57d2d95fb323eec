"""Segmentation of a recording into runs of speech, and of those into words."""

import numpy as np

from ..base.tasks import Progress, Task
from ..base.timing import SPEECH_RATE
from ..features.framing import compute_loudness_db, find_true_runs
from ..features.pitch import estimate_pitch
from ..features.voice_activity import detect_speech
from .buffer import Audio

MARGIN_FRAMES = 20
"""The silence that is kept around speech, in which the mouth leaves and regains its rest pose."""

_MIN_PAUSE_FRAMES = 25
_BLOCK_FRAMES, _OVERLAP_FRAMES = 6000, 100
_MIN_SNR_DB, _DYNAMIC_RANGE_DB = 6, 35
_MIN_VOWEL_FRAMES = 6


def find_speech_runs(audio: Audio) -> Task[np.ndarray]:
    """Return the start and stop frame of each run of speech in `audio`, (run_count, 2)."""
    masks = []
    block_count = max(1, round(audio.frame_count / _BLOCK_FRAMES))
    for index in range(block_count):
        yield Progress("Finding the speech", index / block_count)
        start = index * _BLOCK_FRAMES
        stop = start + _BLOCK_FRAMES if index < block_count - 1 else audio.frame_count
        # The overlap keeps a word on the boundary between two blocks whole.
        context_start = max(start - _OVERLAP_FRAMES, 0)
        block = audio.cut_frames(context_start, stop + _OVERLAP_FRAMES).resampled(SPEECH_RATE)
        mask = _detect_speech_and_soft_vowels(block.samples)
        masks.append(mask[start - context_start : stop - context_start])
    return find_true_runs(np.concatenate(masks))


def _detect_speech_and_soft_vowels(samples: np.ndarray) -> np.ndarray:
    """Extend `detect_speech`, which relies on high frequencies that a hiss can mask."""
    loudness_db = compute_loudness_db(samples)
    noise_db = np.percentile(loudness_db, 10)
    threshold_db = max(noise_db + _MIN_SNR_DB, loudness_db.max() - _DYNAMIC_RANGE_DB)
    is_speech = detect_speech(samples)
    for start, stop in find_true_runs((loudness_db > threshold_db) & (estimate_pitch(samples) > 0)):
        is_speech[start:stop] |= stop - start >= _MIN_VOWEL_FRAMES
    return is_speech


def group_into_words(speech_runs: np.ndarray, frame_count: int) -> np.ndarray:
    """Join the `speech_runs` that no pause separates, and add margins: (word_count, 2) frames."""
    pause_lengths = speech_runs[1:, 0] - speech_runs[:-1, 1]
    pause_indices = np.flatnonzero(pause_lengths >= _MIN_PAUSE_FRAMES)
    starts = speech_runs[np.append(0, pause_indices + 1), 0]
    stops = speech_runs[np.append(pause_indices, -1), 1]
    limits = np.concatenate([[0], (stops[:-1] + starts[1:]) // 2, [frame_count]])
    starts = np.maximum(starts - MARGIN_FRAMES, limits[:-1])
    return np.column_stack([starts, np.minimum(stops + MARGIN_FRAMES, limits[1:])])
