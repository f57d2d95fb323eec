"""Writes frames in any output format. Both backends end here."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import av
from av.error import FFmpegError

from ..base.choices import Quality
from ..base.errors import OutputError
from ..base.files import write_atomically
from ..base.output_formats import OUTPUT_FORMATS
from ..base.tasks import Progress, Task
from ..scene.display_list import DisplayList
from ..scene.sheets import count_sheet_columns, crop_stills
from .codecs import VIDEO_CODECS
from .encoder import AudioEncoder, VideoEncoder, open_output_container
from .frame_sequence import FrameEncoder, FrameSequence
from .gif import open_gif_encoder
from .png_frames import PngFrameEncoder, replace_images
from .rasterizer import Rasterizer
from .stills import encode_stills


def write_video(
    sequence: FrameSequence,
    path: Path,
    format: str,
    quality: str | None = None,
    thread_count: int = 0,
) -> Task[None]:
    """Rasterize and encode `sequence`. `path` is replaced only when the video is complete.

    `thread_count` limits the codec's threads; 0 lets the codec choose.
    """
    width, height = sequence.size
    if format in VIDEO_CODECS and "420" in VIDEO_CODECS[format].pixel_format:
        width, height = width + width % 2, height + height % 2
    rasterizer, quality = Rasterizer(width, height), Quality(quality or Quality.STANDARD)
    with (
        translate_encoder_errors(path),
        _open_encoder(sequence, rasterizer, path, format, quality, thread_count) as encoder,
    ):
        for frame_count, display_list in enumerate(sequence.display_lists, 1):
            encoder.encode_frame(rasterizer.draw(display_list))
            yield Progress("Rendering", frame_count / sequence.frame_count)
        for fraction in encoder.flush():
            yield Progress("Finishing", fraction)


def concatenate_segments(
    segment_paths: Sequence[Path], sequence: FrameSequence, path: Path
) -> Task[None]:
    """Copy the video packets of silent MP4 files into `path`, with the audio of `sequence`."""
    codec, frame_count = VIDEO_CODECS["mp4"], 0
    with (
        translate_encoder_errors(path),
        write_atomically(path) as temporary_path,
        open_output_container(temporary_path, codec.container, codec.container_options) as output,
    ):
        with av.open(segment_paths[0]) as segment:
            stream = output.add_stream_from_template(segment.streams.video[0])
        audio_encoder = AudioEncoder(output, codec, sequence)
        for segment_path in segment_paths:
            with av.open(segment_path) as segment:
                for packet in filter(lambda packet: packet.size, segment.demux()):
                    packet.stream, packet.time_base = stream, 1 / sequence.fps
                    packet.pts, packet.dts, packet.duration = frame_count, frame_count, 1
                    output.mux(packet)
                    frame_count += 1
                    audio_encoder.encode_until(frame_count)
                    yield Progress("Finishing", frame_count / sequence.frame_count)
        audio_encoder.flush()


def write_stills(stills: Sequence[DisplayList], path: Path, format: str) -> None:
    """Write `stills` as one PNG or SVG file, in a grid if there are several."""
    content = encode_stills(stills, OUTPUT_FORMATS[format].suffix, count_sheet_columns(stills))
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def write_key_poses(
    display_lists: Iterable[DisplayList], symbols: Sequence[str], path: Path, format: str
) -> Task[None]:
    """Write the pose of each of `symbols`, cropped, as a sheet or as a directory of images."""
    stills = []
    for display_list in display_lists:
        stills.append(display_list)
        yield Progress("Rendering", len(stills) / len(symbols))
    stills = crop_stills(stills)
    if OUTPUT_FORMATS[format].suffix:
        write_stills(stills, path, format)
        return
    suffix = OUTPUT_FORMATS[format].image_suffix
    with replace_images(path, OUTPUT_FORMATS[format].image_pattern) as directory:
        for number, (symbol, still) in enumerate(zip(symbols, stills, strict=True), 1):
            (directory / f"{number:02}-{symbol}{suffix}").write_bytes(
                encode_stills([still], suffix)
            )
            yield Progress("Writing", number / len(symbols))


def check_transparency(path: Path, format: str, is_transparent: bool) -> None:
    """Raise `OutputError` if transparency is requested and `format` has no alpha channel."""
    if is_transparent and not OUTPUT_FORMATS[format].has_alpha:
        raise OutputError(
            "{path} cannot be transparent. Write a .mov, a .webm or PNG frames instead.", path=path
        )


@contextmanager
def translate_encoder_errors(path: Path) -> Iterator[None]:
    """Raise FFmpeg's errors as an `OutputError` that names `path`."""
    try:
        yield
    except FFmpegError as error:
        reason = error.strerror
        raise OutputError("Cannot write {path}: {reason}.", path=path, reason=reason) from error


@contextmanager
def _open_encoder(
    sequence: FrameSequence,
    rasterizer: Rasterizer,
    path: Path,
    format: str,
    quality: Quality,
    thread_count: int,
) -> Iterator[FrameEncoder]:
    if format == "frames":
        with replace_images(path, OUTPUT_FORMATS[format].image_pattern) as directory:
            yield PngFrameEncoder(directory, rasterizer)
        return
    with write_atomically(path) as temporary_path:
        if format == "gif":
            with open_gif_encoder(temporary_path, rasterizer, sequence.fps) as encoder:
                yield encoder
            return
        codec = VIDEO_CODECS[format]
        with open_output_container(
            temporary_path, codec.container, codec.container_options
        ) as file:
            yield VideoEncoder(file, codec, quality, rasterizer, sequence, thread_count)
