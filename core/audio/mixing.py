"""Mixing of audio clips into a video's soundtrack, block by block and exact to the sample."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
from av.error import FFmpegError

from ..base.errors import InputError
from ..features.resampling import resample_blocks
from .buffer import Audio
from .containers import open_container
from .streams import StreamDecoder

MIX_RATE_HZ = 48000
_MIX_BLOCK_SAMPLE_COUNT = MIX_RATE_HZ // 2


@dataclass(frozen=True, eq=False)
class AudioClip:
    """One audio source in a video. Times are seconds from the video's first frame."""

    name: str
    source: Audio | bytes | Path
    """Mono audio, or the content or path of an audio file."""
    start: float
    """The time of the source's first sample."""
    audible_range: tuple[float, float]
    volumes: np.ndarray = field(default_factory=lambda: np.ones(1))
    """Linear gains, evenly spaced over `audible_range`."""
    pan: float = 0
    """From -1 for only the left channel to 1 for only the right."""
    is_mono: bool = True


def get_channel_layout(clips: Sequence[AudioClip]) -> str:
    """Return FFmpeg's name of the smallest channel layout that plays all `clips`."""
    return "mono" if all(clip.is_mono and not clip.pan for clip in clips) else "stereo"


def mix_clips(clips: Sequence[AudioClip], seconds: float) -> Iterator[av.AudioFrame]:
    """Yield the first `seconds` of the mix of `clips`, as planar float frames at `MIX_RATE_HZ`."""
    layout, sample_count = av.AudioLayout(get_channel_layout(clips)), round(seconds * MIX_RATE_HZ)
    readers = [_ClipReader(clip) for clip in clips]
    for first_sample in range(0, sample_count, _MIX_BLOCK_SAMPLE_COUNT):
        block_length = min(_MIX_BLOCK_SAMPLE_COUNT, sample_count - first_sample)
        mix = np.zeros((layout.nb_channels, block_length), np.float32)
        for reader in readers:
            reader.add_to_mix(mix, first_sample)
        frame = av.AudioFrame.from_ndarray(mix.clip(-1, 1), "fltp", layout.name)
        # Timestamps that start at 0 let the container trim the encoder's delay.
        frame.sample_rate, frame.pts = MIX_RATE_HZ, first_sample
        yield frame


class _ClipReader:
    """A sequential reader of one clip, which holds one block of its source at a time."""

    def __init__(self, clip: AudioClip) -> None:
        self._volumes, self._blocks = clip.volumes, _decode_clip(clip)
        self._block, self._block_start = np.zeros((1, 0)), round(clip.start * MIX_RATE_HZ)
        self._start, self._stop = (round(time * MIX_RATE_HZ) for time in clip.audible_range)
        self._volume_positions = np.linspace(self._start, self._stop, len(clip.volumes))
        self._channel_gains = np.clip([[1 - clip.pan], [1 + clip.pan]], 0, 1).astype(np.float32)

    def add_to_mix(self, mix: np.ndarray, first_sample: int) -> None:
        """Add the clip to `mix`, shape (channel_count, sample_count), from `first_sample` on."""
        start = max(first_sample, self._start, self._block_start)
        stop = min(first_sample + mix.shape[1], self._stop)
        while start < stop:
            samples = self._block[:, start - self._block_start : stop - self._block_start]
            if count := samples.shape[1]:
                gains = self._get_volumes(start, count) * self._channel_gains[: len(mix)]
                mix[:, start - first_sample :][:, :count] += samples * gains
                start += count
            elif (block := next(self._blocks, None)) is None:
                return
            else:
                self._block_start += self._block.shape[1]
                self._block = block

    def _get_volumes(self, start: int, count: int) -> np.ndarray:
        if len(self._volumes) == 1:
            return self._volumes.astype(np.float32)
        return np.interp(start + np.arange(count), self._volume_positions, self._volumes)


def _decode_clip(clip: AudioClip) -> Iterator[np.ndarray]:
    """Yield the source of `clip` at `MIX_RATE_HZ`, in blocks of (channel_count, sample_count)."""
    source = clip.source
    if isinstance(source, Audio):
        blocks = resample_blocks(source.iterate_blocks(), source.rate, MIX_RATE_HZ)
        yield from (block[None] for block in blocks)
        return
    try:
        with (
            io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file,
            open_container(file) as container,
        ):
            decoder, layout = StreamDecoder(container, file), "mono" if clip.is_mono else "stereo"
            yield from (block.T for block in decoder.iterate_blocks(MIX_RATE_HZ, layout))
    except (FFmpegError, OSError, ValueError) as error:
        raise InputError(
            "The sound {name} cannot be played. Replace it or mute its strip.", name=clip.name
        ) from error
