"""Decoding of one audio stream, which continues past damage and records it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from typing import BinaryIO, cast

import av
import numpy as np
from av.container import InputContainer
from av.error import FFmpegError

from .buffer import BLOCK_SAMPLE_COUNT
from .headers import (
    has_mp3_frame_count,
    is_big_endian_wav,
    is_wide_little_endian_aiff,
)

_EXACT_DURATION_FORMATS = ("flac", "aiff", "au", "nistsphere", "caf", "ogg")
"""The demuxers whose duration comes from the file, and is no estimate."""
_DURATION_TOLERANCE_SECONDS = 0.1
_MATROSKA_TOLERANCE_SECONDS = 0.5
_MAX_GAP_SECONDS = 60
_MAX_DELAY_SECONDS = 3600
_MAX_SAMPLE_VALUE = 2.0**31
"""Some programs store floats on the scale of integers. A larger sample is damage, as NaN is."""


class UnknownCodecError(ValueError):
    """The file has no audio stream that FFmpeg decodes correctly."""


class StreamDecoder:
    """The decoder of the first decodable audio stream of `container`, which reads from `file`.

    `damage_time` and `is_incomplete` are final once `iterate_blocks` is exhausted.
    """

    def __init__(self, container: InputContainer, file: BinaryIO) -> None:
        # PyAV gives a stream no context where FFmpeg has no decoder for it.
        stream = next((stream for stream in container.streams.audio if stream.codec_context), None)
        position = file.tell()
        if stream is None or is_wide_little_endian_aiff(file):
            raise UnknownCodecError
        self._container, self._stream, self._codec = container, stream, stream.codec_context
        self.rate: int = self._codec.sample_rate
        if is_big_endian_wav(file) and self._codec.name.endswith("le"):
            codec = av.CodecContext.create(self._codec.name.removesuffix("le") + "be", "r")
            self._codec = cast(av.AudioCodecContext, codec)
            self._codec.sample_rate, self._codec.layout = self.rate, stream.codec_context.layout
        self._format = container.format.name
        self._has_exact_duration = self._format in _EXACT_DURATION_FORMATS or (
            self._format == "mp3" and has_mp3_frame_count(file)
        )
        self.is_incomplete = False
        """Whether audio is missing that no silence replaces, usually at the end."""
        self.damage_time: float | None = None
        """The second of the first audio that was replaced by silence."""
        file.seek(position)

    def has_audio_after(self, seconds: int) -> bool:
        """Return True if frames exist past `seconds`. The header's duration alone may be wrong."""
        if (self._container.duration or 0) <= seconds * av.time_base:
            return False
        start = self._container.start_time or 0
        with suppress(FFmpegError):
            self._container.seek(start + seconds * av.time_base)
            frames = islice(self._container.decode(self._stream), 100)
            if any(_get_end_time(frame) > start / av.time_base + seconds for frame in frames):
                return True
        self._container.seek(start)
        return False

    def iterate_blocks(self, rate: int, layout: str | None = None) -> Iterator[np.ndarray]:
        """Yield float32 blocks of shape (sample_count, channel_count) at `rate` in Hz.

        With no `layout`, the channels are the file's own.
        """
        sample_count = 0
        # Concatenated recordings may change their format midway, which one resampler refuses.
        for _, frames in groupby(self._decode_frames(), _get_frame_format):
            resampler = av.AudioResampler("flt", layout, rate, BLOCK_SAMPLE_COUNT, threads=1)
            for output in chain.from_iterable(map(resampler.resample, chain(frames, [None]))):
                block = output.to_ndarray().reshape(output.samples, -1)
                if not -_MAX_SAMPLE_VALUE <= block.min() <= block.max() <= _MAX_SAMPLE_VALUE:
                    is_valid = abs(block) <= _MAX_SAMPLE_VALUE
                    self._record_damage((sample_count + is_valid.all(axis=1).argmin()) / rate)
                    block = np.where(is_valid, block, np.float32(0))
                sample_count += len(block)
                yield block

    def _decode_frames(self) -> Iterator[av.AudioFrame]:
        """Yield the frames, with silence for lost ones so that later audio keeps its time."""
        container_start = (self._container.start_time or 0) / av.time_base
        expected_time, decoded_seconds, has_failed = container_start, 0.0, False
        for frame in self._decode_packets():
            if frame is None:
                has_failed = True
                continue
            gap = 0.0 if frame.time is None else frame.time - expected_time
            if not decoded_seconds:
                # Audio that starts after the picture of a video keeps that delay.
                is_filled = bool(self._container.streams.video) and gap < _MAX_DELAY_SECONDS
            else:
                # The FLAC and Ogg demuxers drop data that fails its checksum, with no error.
                has_failed |= self._has_exact_duration and gap > _DURATION_TOLERANCE_SECONDS / 2
                is_filled = has_failed and gap < _MAX_GAP_SECONDS
            if has_failed:
                self._record_damage(decoded_seconds)
            if is_filled and gap > 0:
                yield from _generate_silence(frame, round(gap * frame.sample_rate))
                decoded_seconds += gap
            frame_seconds, has_failed = frame.samples / frame.sample_rate, False
            expected_time += gap + frame_seconds
            decoded_seconds += frame_seconds
            yield frame
        if self._has_exact_duration:
            duration = (self._stream.duration or 0) * float(self._stream.time_base or 0)
            self.is_incomplete |= decoded_seconds < duration - _DURATION_TOLERANCE_SECONDS
        elif self._format != "mp3":  # A tag at the end of an intact MP3 fails to decode too.
            self.is_incomplete |= has_failed
        if self._format.startswith("matroska") and len(self._container.streams) == 1:
            # Only the container has a duration, and a paused recording has gaps in its times.
            duration = (self._container.duration or 0) / av.time_base
            self.is_incomplete |= expected_time < duration - _MATROSKA_TOLERANCE_SECONDS

    def _decode_packets(self) -> Iterator[av.AudioFrame | None]:
        """Yield the decoded frames, and None for each packet that fails."""
        mp3_frame_sizes: dict[bytes, int] = {}
        is_mp3_frame_partial = False
        try:
            for packet in self._container.demux(self._stream):
                # A short read sets the flag, also in an intact WAV that declares no length.
                self.is_incomplete |= packet.is_corrupt and self._format != "wav"
                if self._format == "mp3" and packet.size:
                    # Three header bytes determine a frame's size. A partial frame still decodes.
                    header = bytes(packet)[:3]
                    expected_size = mp3_frame_sizes.get(header, packet.size)
                    is_mp3_frame_partial = packet.size < expected_size
                    mp3_frame_sizes[header] = min(packet.size, expected_size)
                try:
                    yield from self._codec.decode(packet)
                except FFmpegError:
                    yield None
        except FFmpegError:
            yield None
        self.is_incomplete |= is_mp3_frame_partial

    def _record_damage(self, seconds: float) -> None:
        if self.damage_time is None or seconds < self.damage_time:
            self.damage_time = float(seconds)


def _get_frame_format(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.layout.name, frame.format.name


def _get_end_time(frame: av.AudioFrame) -> float:
    return (frame.time or 0) + frame.samples / frame.sample_rate


def _generate_silence(template: av.AudioFrame, sample_count: int) -> Iterator[av.AudioFrame]:
    """Yield `sample_count` silent samples in the format of `template`."""
    zero_byte = b"\x80" if template.format.name.startswith("u8") else b"\0"
    for start in range(0, sample_count, BLOCK_SAMPLE_COUNT):
        frame_length = min(BLOCK_SAMPLE_COUNT, sample_count - start)
        frame = av.AudioFrame(template.format, template.layout, frame_length)
        frame.sample_rate = template.sample_rate
        for plane in frame.planes:
            plane.update(zero_byte * plane.buffer_size)
        yield frame
