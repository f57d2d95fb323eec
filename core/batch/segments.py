"""Writes a video, and divides a long MP4 among worker processes in segments."""

import math
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ..base.files import create_temporary_directory
from ..base.tasks import Progress, Task, run_task
from ..scene.description import SceneDescription
from ..scene.evaluation import slice_scene
from ..video.codecs import count_frames_per_keyframe
from ..video.frame_sequence import FrameSequence
from ..video.writer import concatenate_segments, write_video

_MAX_DEFAULT_WORKER_COUNT = 8
_MIN_FRAMES_PER_WORKER = 150
"""Starting a worker takes as long as about 50 frames."""
_FRAMES_PER_SEGMENT = 600

_Frames = SceneDescription | FrameSequence
_Segment = tuple[range, Path]
"""Frame indices, and the file for them."""


def write_video_in_workers(
    frames: _Frames, path: Path, format: str, quality: str | None, max_workers: int | None
) -> Task[None]:
    """Write `frames` to `path`. An MP4 uses up to `max_workers` processes; None is all cores."""
    sequence = _get_sequence(frames)
    worker_count = _count_workers(sequence.frame_count, max_workers) if format == "mp4" else 1
    if worker_count == 1:
        yield from write_video(sequence, path, format, quality)
        return
    with create_temporary_directory() as directory:
        segments = [
            (indices, Path(directory, f"{indices.start}.mp4"))
            for indices in _divide_frames(sequence, worker_count)
        ]
        if isinstance(frames, SceneDescription):
            yield from _write_scene_segments(frames, segments, quality, worker_count)
        else:
            yield from _write_sequence_segments(sequence, segments, quality, worker_count)
        yield from concatenate_segments([file for _, file in segments], sequence, path)


def _get_sequence(frames: _Frames) -> FrameSequence:
    return FrameSequence.from_scene(frames) if isinstance(frames, SceneDescription) else frames


def _count_workers(frame_count: int, max_workers: int | None) -> int:
    worker_count = frame_count // _MIN_FRAMES_PER_WORKER
    if worker_count > 1 and max_workers is None:
        from .worker_pools import count_cores

        max_workers = min(count_cores(), _MAX_DEFAULT_WORKER_COUNT)
    return max(1, min(worker_count, max_workers or 1))


def _divide_frames(sequence: FrameSequence, worker_count: int) -> list[range]:
    """Return equally many ranges for each worker, each of which starts at a keyframe."""
    indices, group_length = range(sequence.frame_count), count_frames_per_keyframe(sequence.fps)
    segment_count = worker_count * math.ceil(len(indices) / worker_count / _FRAMES_PER_SEGMENT)
    length = group_length * math.ceil(len(indices) / segment_count / group_length)
    return [indices[start : start + length] for start in indices[::length]]


def _write_scene_segments(
    scene: SceneDescription, segments: Sequence[_Segment], quality: str | None, worker_count: int
) -> Task[None]:
    items = [(slice_scene(scene, indices), path) for indices, path in segments]
    with _start_workers(items, quality, worker_count) as results:
        for finished_count, _ in enumerate(results, 1):
            yield Progress("Rendering", finished_count / len(segments))


def _write_sequence_segments(
    sequence: FrameSequence, segments: Sequence[_Segment], quality: str | None, worker_count: int
) -> Task[None]:
    """Evaluate all frames here, where Blender is, and encode one segment of each round here too."""
    display_lists, items = iter(sequence.display_lists), []
    for indices, path in segments:
        remaining, evaluated = islice(display_lists, len(indices)), []
        segment = replace(sequence, frame_count=len(indices), audio_clips=())
        if len(items) < worker_count - 1 and indices.stop < sequence.frame_count:
            for display_list in remaining:
                evaluated.append(display_list)
                if display_list.pixels is not None:  # An engine's frames are too large to hold.
                    break
                yield Progress("Rendering", indices.start / sequence.frame_count)
            else:
                items.append((replace(segment, display_lists=evaluated), path))
                continue
        segment = replace(segment, display_lists=chain(evaluated, remaining))
        # The workers start at the first request for a result, which the empty item answers at once.
        with _start_workers([None, *items] if items else [], quality, worker_count) as results:
            next(results, None)
            for count, _ in enumerate(write_video(segment, path, "mp4", quality, thread_count=1)):
                yield Progress("Rendering", indices[:count].stop / sequence.frame_count)
            deque(results, maxlen=0)
        items = []


def _start_workers(
    items: Sequence[tuple[_Frames, Path] | None], quality: str | None, worker_count: int
) -> closing[Generator[tuple[int, None], None, None]]:
    from .worker_pools import map_in_workers

    return closing(map_in_workers(partial(_write_segment, quality), items, worker_count))


def _write_segment(quality: str | None, item: tuple[_Frames, Path] | None) -> None:
    if item:
        frames, path = item
        run_task(write_video(_get_sequence(frames), path, "mp4", quality, thread_count=1))
