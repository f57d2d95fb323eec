"""Live analysis of a microphone for a program that polls from its own timer."""

from collections import deque

import numpy as np

from ..audio.buffer import Audio
from ..audio.microphone import Microphone
from ..base.errors import InputError
from ..base.timing import seconds_to_frames
from .live import Live

MAX_RECORDING_SECONDS = 3600
# Frames come in groups. A constant delay plays them evenly, so that no closure is skipped.
_PLAYBACK_DELAY_SECONDS = 0.15
_MAX_BACKLOG_SECONDS = 0.3
_MAX_BLOCKS_PER_POLL = 1000


class CaptureSession:
    """A microphone with its analysis. All work happens in `poll`, on the caller's thread.

    After a late `poll` the pose skips ahead, while the recording keeps every sample. With
    `keep_audio` the session keeps the recording. It ends by itself after `max_seconds`.
    """

    def __init__(
        self,
        microphone: Microphone,
        live: Live,
        keep_audio: bool = False,
        max_seconds: float = np.inf,
    ) -> None:
        self.captured_seconds = 0.0
        self.pose: dict[str, float] = {}
        """The current value of each channel; empty until the first frame."""
        self.error: InputError | None = None
        """The failure of the microphone, if that ended the session."""
        self._microphone, self._live, self._keep_audio = microphone, live, keep_audio
        self._max_seconds = min(max_seconds, MAX_RECORDING_SECONDS) if keep_audio else max_seconds
        self._blocks = list[Audio]()
        self._pending_poses = deque[dict[str, float]]()
        self._analyzed_seconds = 0.0

    @property
    def is_active(self) -> bool:
        """Whether neither an error nor `max_seconds` has ended the session."""
        return self.error is None and self.captured_seconds < self._max_seconds

    def poll(self) -> None:
        """Read the audio that has arrived since the last call, and update `pose`."""
        backlog = list[tuple[float, Audio]]()
        try:
            while self.is_active and len(backlog) < _MAX_BLOCKS_PER_POLL:
                if (block := self._microphone.read_block()) is None:
                    break
                self._capture_block(block)
                backlog.append((self.captured_seconds, block))
        except InputError as error:
            self.error = error
        for end_seconds, block in backlog:
            if self.captured_seconds - end_seconds <= _MAX_BACKLOG_SECONDS:
                self._analyze_block(block)

    def close(self) -> Audio | None:
        """Stop the microphone, and return the recording if any was kept."""
        for block in self._microphone.close():
            if self.is_active:
                self._capture_block(block)
        if not self._blocks:
            return None
        return Audio(np.concatenate([b.samples for b in self._blocks]), self._blocks[0].rate)

    def _capture_block(self, block: Audio) -> None:
        self.captured_seconds += block.duration
        if self._keep_audio:
            self._blocks.append(block)

    def _analyze_block(self, block: Audio) -> None:
        track, poses = self._live.feed(block.samples, block.rate), self._pending_poses
        rows = track.to_array(track.channels).tolist()
        poses.extend(dict(zip(track.channels, row, strict=True)) for row in rows)
        self._analyzed_seconds += block.duration
        playback_frame = seconds_to_frames(self._analyzed_seconds - _PLAYBACK_DELAY_SECONDS)
        while poses and self._live.frames - len(poses) <= playback_frame:
            self.pose = poses.popleft()
