"""Analysis of a 16 kHz stream in short overlapping chunks."""

import numpy as np

from ..base.track import Track
from .chunking import HOP_SAMPLES, count_sample_frames, limit_blas_threads, merge_chunk_tracks
from .registry import Estimator

_HISTORY_FRAMES, _STEP_FRAMES, _LOOKAHEAD_FRAMES = 44, 8, 7
"""The three parts of a chunk. Only the frames of the middle part are returned."""


class StreamingAnalyzer:
    """An analyzer of 16 kHz mono blocks, whose sizes do not change the result.

    A frame is returned 70 to 150 ms after its samples. Memory use is constant.
    """

    def __init__(self, estimator: Estimator, language: str | None = None) -> None:
        self._estimator, self._language = estimator, language
        self.frame_count = 0
        """The number of frames returned so far."""
        self._samples = np.zeros(0, np.float32)
        self._start_frame = 0
        """The first frame of `_samples` that has not been returned."""

    @property
    def missing_sample_count(self) -> int:
        """The number of samples that the next chunk still needs."""
        chunk_frames = self._start_frame + _STEP_FRAMES + _LOOKAHEAD_FRAMES
        return chunk_frames * HOP_SAMPLES - len(self._samples)

    def feed(self, samples: np.ndarray) -> Track:
        """Return the frames that `samples` complete, often none. The track's times start at 0."""
        self._samples = np.append(
            self._samples, np.nan_to_num(samples, posinf=0, neginf=0).astype(np.float32)
        )
        tracks = []
        while self.missing_sample_count <= 0:
            tracks.append(self._analyze_frames(_STEP_FRAMES))
        self._samples = self._samples.copy()  # A view would keep all of a long block in memory.
        return merge_chunk_tracks(tracks) if tracks else Track.at_rest(0)

    def close(self) -> Track:
        """Return the last frames, which were waiting for their lookahead."""
        remaining_frames = count_sample_frames(self._samples) - self._start_frame
        return self._analyze_frames(remaining_frames) if remaining_frames > 0 else Track.at_rest(0)

    def _analyze_frames(self, frame_count: int) -> Track:
        stop_frame = self._start_frame + frame_count
        chunk = self._samples[: (stop_frame + _LOOKAHEAD_FRAMES) * HOP_SAMPLES]
        with limit_blas_threads():
            track = self._estimator.estimate(chunk, self._language)
        track = track.cut(self._start_frame, stop_frame)
        self._start_frame = min(stop_frame, _HISTORY_FRAMES)
        self._samples = self._samples[(stop_frame - self._start_frame) * HOP_SAMPLES :]
        self.frame_count += frame_count
        return track
