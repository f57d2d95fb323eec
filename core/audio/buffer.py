"""Mono audio, which is read whole or block by block."""

import wave
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from ..base.timing import FRAME_RATE
from ..features.resampling import concatenate_blocks, resample_blocks

BLOCK_SAMPLE_COUNT = 1 << 18


class Audio:
    """Mono `samples`, float32 of shape (sample_count,) with a full scale of 1, at `rate` in Hz.

    A subclass may decode `samples` on demand, so the methods read through `iterate_blocks`.
    """

    def __init__(self, samples: np.ndarray, rate: int) -> None:
        self._samples = samples
        self.rate = rate
        self.sample_count = len(samples)

    @property
    def samples(self) -> np.ndarray:
        """All samples, shape (sample_count,)."""
        return self._samples

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return self.sample_count / self.rate

    @property
    def frame_count(self) -> int:
        """The number of track frames whose centre lies within the audio."""
        return -(-self.sample_count * FRAME_RATE // self.rate)

    def iterate_blocks(self) -> Iterator[np.ndarray]:
        """Yield all samples in consecutive blocks."""
        for start in range(0, self.sample_count, BLOCK_SAMPLE_COUNT):
            yield self.samples[start : start + BLOCK_SAMPLE_COUNT]

    def cut_frames(self, first_frame: int, stop_frame: int) -> "Audio":
        """Return the samples from track frame `first_frame` up to `stop_frame`, and no others."""
        start, stop = (
            min(-(-frame * self.rate // FRAME_RATE), self.sample_count)
            for frame in (first_frame, stop_frame)
        )
        return self if (start, stop) == (0, self.sample_count) else self._cut_samples(start, stop)

    def resampled(self, rate: int) -> "Audio":
        """Return the audio at `rate` in Hz."""
        if rate == self.rate:
            return self
        blocks = resample_blocks(self.iterate_blocks(), self.rate, rate)
        return Audio(concatenate_blocks(blocks), rate)

    def write_wav(self, file: BinaryIO) -> None:
        """Write the audio to `file` as a 16-bit WAV."""
        with wave.open(file, "wb") as wav:
            wav.setparams((1, 2, self.rate, self.sample_count, "NONE", ""))
            for block in self.iterate_blocks():
                wav.writeframesraw((block.clip(-1, 1) * 32767).round().astype(np.int16))

    def _cut_samples(self, start: int, stop: int) -> "Audio":
        return Audio(self.samples[start:stop], self.rate)
