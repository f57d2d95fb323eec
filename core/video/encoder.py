"""Encodes video and audio into an MP4, WebM or QuickTime file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import av
from av.container import OutputContainer
from av.error import FFmpegError
from av.video.reformatter import ColorRange

from ..audio.mixing import MIX_RATE_HZ, get_channel_layout, mix_clips
from ..base.choices import Quality
from ..base.timing import frames_to_seconds
from .codecs import VideoCodec, count_frames_per_keyframe, get_max_bit_rate
from .color_conversion import Yuv420Buffer, convert_to_bt709
from .frame_sequence import FrameSequence
from .rasterizer import Rasterizer
from .rate_control import RateLimitedEncoder
from .skia_objects import skia

_H273_BT709, _H273_SRGB = 1, 13
_CONVERSION_THREAD_COUNT = 2


@contextmanager
def open_output_container(
    path: Path, format: str, options: Mapping[str, str]
) -> Iterator[OutputContainer]:
    """Open `path` for writing. A failure to close it does not hide an earlier error."""
    # Moving an MP4's index reopens the file, so it needs a name. "file:" allows colons in that.
    path.touch()
    container = av.open(f"file:{path}", "w", format, container_options=dict(options))
    try:
        yield container
    except BaseException:
        with suppress(FFmpegError):
            container.close()
        raise
    container.close()


class AudioEncoder:
    """Encodes the audio of a sequence on demand, so that it interleaves with the video."""

    def __init__(
        self, container: OutputContainer, codec: VideoCodec, sequence: FrameSequence
    ) -> None:
        self._container, self._fps, self._encoded_seconds = container, float(sequence.fps), 0.0
        self._packets: Iterator[av.Packet] = iter(())
        if clips := sequence.audio_clips:
            options, layout = dict(codec.audio_options), get_channel_layout(clips)
            stream = container.add_stream(codec.audio_codec, MIX_RATE_HZ, options, layout=layout)
            assert isinstance(stream, av.AudioStream)
            blocks = chain(mix_clips(clips, sequence.duration), [None])
            self._packets = chain.from_iterable(map(stream.encode, blocks))

    def encode_until(self, frame_count: int) -> None:
        """Encode the audio of the first `frame_count` video frames."""
        seconds = frames_to_seconds(frame_count, self._fps)
        while self._encoded_seconds < seconds and (packet := next(self._packets, None)):
            self._encoded_seconds = frames_to_seconds(packet.pts or 0, MIX_RATE_HZ)
            self._container.mux(packet)

    def flush(self) -> None:
        """Encode the remaining audio."""
        self._container.mux(list(self._packets))


class VideoEncoder:
    """Encodes the contents of a rasterizer frame by frame, with the audio of the sequence."""

    def __init__(
        self,
        container: OutputContainer,
        codec: VideoCodec,
        quality: Quality,
        rasterizer: Rasterizer,
        sequence: FrameSequence,
        thread_count: int,
    ) -> None:
        height, width, _ = rasterizer.pixels.shape
        options = codec.get_video_options(quality, width * height)
        options["g"] = str(count_frames_per_keyframe(sequence.fps))
        stream = container.add_stream(codec.video_codec, sequence.fps, options)
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = width, height, codec.pixel_format
        context.thread_type, context.thread_count = "AUTO", thread_count
        context.color_range = ColorRange.MPEG
        context.colorspace = context.color_primaries = _H273_BT709
        context.color_trc = _H273_SRGB
        self._codec: av.VideoCodecContext | RateLimitedEncoder = context
        if codec.video_codec == "libx264":
            max_bit_rate = get_max_bit_rate(quality, width * height)
            self._codec = RateLimitedEncoder(context, options, sequence.fps, max_bit_rate)

        self._container, self._stream, self._rasterizer = container, stream, rasterizer
        self._pixel_format, self._time_base = codec.pixel_format, 1 / sequence.fps
        self._yuv = None
        if codec.pixel_format == "yuv420p":
            self._yuv = Yuv420Buffer(rasterizer.pixels, thread_count or _CONVERSION_THREAD_COUNT)
        self._audio_encoder = AudioEncoder(container, codec, sequence)
        self._frame_count = 0
        container.start_encoding()

    def encode_frame(self, dirty_regions: list[skia.IRect]) -> None:
        """Append the rasterizer's pixels, which changed only within `dirty_regions`."""
        if self._yuv:
            frame = self._yuv.update_frame(dirty_regions)
        else:
            rgba = av.VideoFrame.from_numpy_buffer(self._rasterizer.to_rgba(), "rgba")
            frame = convert_to_bt709(rgba, self._pixel_format)
        frame.pts, frame.time_base = self._frame_count, self._time_base
        self._frame_count += 1
        self._write_packets(frame)
        self._audio_encoder.encode_until(self._frame_count)

    def flush(self) -> Iterator[float]:
        """Write the frames and the audio that the codecs still hold."""
        self._write_packets(None)
        self._audio_encoder.flush()
        yield 1

    def _write_packets(self, frame: av.VideoFrame | None) -> None:
        for packet in self._codec.encode(frame):
            packet.stream = self._stream
            self._container.mux(packet)
