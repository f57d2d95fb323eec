"""Analysis in overlapping chunks, which bounds its memory and lets it use several cores."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from ..base.tasks import Progress, Task
from ..base.timing import FRAME_RATE, SPEECH_RATE
from ..base.track import Label, Track, concatenate_tracks

T = TypeVar("T")

HOP_SAMPLES = SPEECH_RATE // FRAME_RATE
_MAX_CHUNK_FRAMES = 3000
_CONTEXT_FRAMES = 100
_THREAD_COUNT = min(os.cpu_count() or 1, 4)
_get_threadpool_controller = cache(ThreadpoolController)


@dataclass(frozen=True)
class AudioChunk:
    """16 kHz samples, whose frames outside `start_frame` up to `stop_frame` are only context."""

    samples: np.ndarray
    start_frame: int
    stop_frame: int
    offset_frames: int
    """The position of `samples` in the recording."""

    @property
    def recording_frames(self) -> slice:
        """The frames of the recording that this chunk's result covers."""
        return slice(self.offset_frames + self.start_frame, self.offset_frames + self.stop_frame)


def count_sample_frames(samples: np.ndarray) -> int:
    """Return the number of frames whose centre lies within the 16 kHz `samples`."""
    return -(-len(samples) // HOP_SAMPLES)


def map_chunks(
    samples: np.ndarray, process_chunk: Callable[[AudioChunk], T], stage: str
) -> Task[list[T]]:
    """Return the result of `process_chunk` for each chunk of 16 kHz `samples`, in order.

    Each step processes one chunk on each of several threads, and joins them before it yields:
    Blender does not support Python threads that run between the ticks of a modal operator.
    """
    frame_count = count_sample_frames(samples)
    chunk_count = -(-frame_count // _MAX_CHUNK_FRAMES)
    # Chunks start on even frames, because the network has a stride of 2.
    starts = [frame_count * index // chunk_count // 2 * 2 for index in range(chunk_count)]
    chunks = [_cut_chunk(samples, *bounds) for bounds in pairwise([*starts, frame_count])]
    results = []
    for index in range(0, chunk_count, _THREAD_COUNT):
        with limit_blas_threads(), ThreadPoolExecutor(_THREAD_COUNT) as executor:
            results += executor.map(process_chunk, chunks[index : index + _THREAD_COUNT])
        yield Progress(stage, len(results) / chunk_count)
    return results


def limit_blas_threads() -> AbstractContextManager[object]:
    """Limit BLAS to one thread. More compete with the chunks' threads, and spin while idle."""
    return _get_threadpool_controller().limit(limits=1, user_api="blas")


def _cut_chunk(samples: np.ndarray, start_frame: int, stop_frame: int) -> AudioChunk:
    offset = max(start_frame - _CONTEXT_FRAMES, 0)
    samples = samples[offset * HOP_SAMPLES : (stop_frame + _CONTEXT_FRAMES) * HOP_SAMPLES]
    return AudioChunk(samples, start_frame - offset, stop_frame - offset, offset)


def merge_chunk_tracks(tracks: Sequence[Track]) -> Track:
    """Concatenate the `tracks` of successive chunks, and merge the phones that a boundary cut."""
    merged = concatenate_tracks(tracks)
    phones = merge_cut_phones(merged.phones)
    return replace(merged, phones=phones, language=find_majority_language(tracks))


def merge_cut_phones(phones: Iterable[Label]) -> tuple[Label, ...]:
    """Merge each pair of adjacent `phones` that have the same text."""
    merged = list[Label]()
    for phone in phones:
        if merged and merged[-1].text == phone.text and phone.start - merged[-1].end < 1e-3:
            merged[-1] = replace(merged[-1], end=phone.end)
        else:
            merged.append(phone)
    return tuple(merged)


def find_majority_language(tracks: Sequence[Track]) -> str | None:
    """Return the language that has the most phones in `tracks`, or None if there are no phones."""
    phone_counts = Counter(track.language for track in tracks for _ in track.phones)
    return phone_counts.most_common(1)[0][0] if phone_counts else None
