"""The map from lesson time to source time, which keyframes, captions and audio all use."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base.timing import frames_to_seconds, seconds_to_frames
from ..base.track import Label, Track
from ..features.framing import find_true_runs

GAP_FRAME_COUNT = 50
"""Frames of silence between two passes."""
_MIN_SPAN_SECONDS = 1e-6


@dataclass(frozen=True, eq=False)
class TimeMap:
    """The source frame of each lesson frame. A pass is one playback of part of the source."""

    positions: np.ndarray
    """Fractional source frames, shape (lesson_frame_count,), with NaN between passes."""

    @classmethod
    def from_passes(cls, passes: Sequence[np.ndarray]) -> "TimeMap":
        """Join `passes`, each an array of non-decreasing source frames, with gaps between them."""
        gap = np.full(GAP_FRAME_COUNT, np.nan)
        return cls(np.concatenate([part for positions in passes for part in (gap, positions)][1:]))

    def __len__(self) -> int:
        return len(self.positions)

    def iterate_passes(self) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the first lesson frame and the positions of each pass."""
        for first, stop in find_true_runs(~np.isnan(self.positions)).tolist():
            yield first, self.positions[first:stop]

    def get_source_frame(self, frame: float) -> float:
        """Return the source frame at lesson `frame`. In a gap, it is the previous pass's last."""
        frame = min(max(frame, 0), len(self) - 1)
        nearby = np.arange(max(0, int(frame) - GAP_FRAME_COUNT), min(int(frame) + 2, len(self)))
        nearby = nearby[~np.isnan(self.positions[nearby])]
        return float(np.interp(frame, nearby, self.positions[nearby]))

    def is_identity(self, source_frame_count: int) -> bool:
        """Return True if a source of `source_frame_count` frames plays whole and unchanged."""
        return np.array_equal(self.positions, np.arange(source_frame_count))

    def retime_track(self, track: Track) -> Track:
        """Return `track` in lesson time."""
        if self.is_identity(len(track)):
            return track
        channels = {
            name: self._sample_nearest(values) if name == "pitch" else self._sample_linear(values)
            for name, values in track.channels.items()
        }
        phones, words = self._retime_labels(track.phones), self._retime_labels(track.words)
        return Track(channels, phones, words, track.language)

    def retime_spans(
        self, spans: Iterable[tuple[float, float]]
    ) -> Iterator[tuple[int, float, float]]:
        """Yield the index, start and end in lesson seconds of each playback of source `spans`."""
        source_frames = seconds_to_frames(np.array(list(spans)).reshape(-1, 2))
        for source_edges, lesson_seconds in self._inverse_maps:
            times = np.interp(source_frames, source_edges, lesson_seconds)
            for index in np.flatnonzero(times[:, 1] - times[:, 0] > _MIN_SPAN_SECONDS).tolist():
                yield index, float(times[index, 0]), float(times[index, 1])

    def map_change_to_source(self, change: np.ndarray, source_frame_count: int) -> np.ndarray:
        """Map `change`, shape (lesson_frame_count,), to (source_frame_count,).

        Where several passes change a source frame, the largest magnitude is kept.
        """
        source_frames, result = np.arange(source_frame_count), np.zeros(source_frame_count)
        for first, positions in self.iterate_passes():
            mapped = np.interp(source_frames, positions, change[first:][: len(positions)], 0, 0)
            result = np.where(abs(mapped) > abs(result), mapped, result)
        return result

    def _sample_linear(self, values: np.ndarray) -> np.ndarray:
        """Retime a continuous channel, interpolating across the gaps."""
        played_frames = np.flatnonzero(~np.isnan(self.positions))
        sampled = np.interp(self.positions[played_frames], np.arange(len(values)), values)
        return np.interp(np.arange(len(self)), played_frames, sampled).astype(np.float32)

    def _sample_nearest(self, values: np.ndarray) -> np.ndarray:
        """Retime a discontinuous channel, with 0 in the gaps."""
        indices = np.nan_to_num(self.positions).round().astype(int).clip(0, len(values) - 1)
        return np.where(np.isnan(self.positions), 0, values[indices])

    def _retime_labels(self, labels: Sequence[Label]) -> tuple[Label, ...]:
        spans = self.retime_spans((label.start, label.end) for label in labels)
        return tuple(replace(labels[index], start=start, end=end) for index, start, end in spans)

    @cached_property
    def _inverse_maps(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each pass, the source positions of its frame edges, and their lesson seconds."""
        maps = []
        for first, positions in self.iterate_passes():
            end = 2 * positions[-1] - positions[-2] if len(positions) > 1 else positions[-1] + 1
            lesson_frames = first + np.arange(len(positions) + 1)
            maps.append((np.append(positions, end), frames_to_seconds(lesson_frames)))
        return maps
