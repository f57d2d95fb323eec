"""Blocks of live audio: their validation, and reading them from a pipe."""

import struct
from collections.abc import Callable, Iterator
from io import BufferedIOBase, BytesIO

import av
import numpy as np
from av.error import FFmpegError

from ..base.errors import InputError
from .buffer import Audio

_MIN_RATE_HZ, _MAX_RATE_HZ = 4000, 384_000
_MAX_CHANNEL_COUNT = 64
_MAX_HEADER_BYTES = 1 << 20


def check_sample_rate(rate: int) -> None:
    """Raise `InputError` if live audio cannot have the sample `rate`, in Hz."""
    if not _MIN_RATE_HZ <= rate <= _MAX_RATE_HZ:
        raise InputError(
            "The audio has {rate} samples a second. `rate` must be between {low} and {high}.",
            rate=rate,
            low=_MIN_RATE_HZ,
            high=_MAX_RATE_HZ,
        )


def convert_to_mono(samples: np.ndarray) -> np.ndarray:
    """Convert (sample_count,) or (sample_count, channel_count) to float32 with full scale 1."""
    samples = np.asarray(samples)
    is_multichannel = samples.ndim == 2 and 0 < samples.shape[1] <= _MAX_CHANNEL_COUNT
    if samples.dtype.kind not in "if" or not (samples.ndim == 1 or is_multichannel):
        raise InputError(
            "`samples` must be floats or signed integers of shape (samples,) or (samples, "
            "channels), got {dtype} of shape {shape}.",
            dtype=str(samples.dtype),
            shape=samples.shape,
        )
    full_scale = -float(np.iinfo(samples.dtype).min) if samples.dtype.kind == "i" else 1
    floats = np.nan_to_num(samples.astype(np.float32) / full_scale, posinf=0, neginf=0)
    return floats.mean(axis=1) if is_multichannel else floats


def read_pipe_blocks(
    pipe: BufferedIOBase,
    rate: int | None = None,
    get_block_seconds: Callable[[], float] = lambda: 0.01,
) -> Iterator[Audio]:
    """Yield the audio in `pipe`: WAV, or raw 16-bit mono samples at `rate` Hz.

    Each read waits for `get_block_seconds()` of audio, because every block has a fixed cost.
    FFmpeg only decodes: if it read `pipe` itself, it would buffer the first 64 kB.
    """
    if not (data := pipe.read(12)):
        raise InputError("No sound came through the pipe. Check the program that writes to it.")
    if data.startswith(b"RIFF"):
        header, data = _read_wav_header(pipe, data), b""
    elif rate is not None:
        check_sample_rate(rate)
        header = struct.pack(
            "<4sI4s4sIHHIIHH4sI", b"RIFF", 0, b"WAVE", b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16,
            b"data", 0,
        )  # fmt: skip
    else:
        raise _create_format_error()
    try:
        with av.open(BytesIO(header), "r", "wav") as container:
            codec = container.streams.audio[0].codec_context
            if not (codec and codec.name.startswith("pcm_")):
                raise _create_format_error()
            check_sample_rate(codec.sample_rate)
            if rate not in (None, codec.sample_rate):
                raise InputError(
                    "The input is WAV at {wav_rate} Hz, but `rate` is {rate}. Omit `rate`, which "
                    "is for raw samples.",
                    wav_rate=codec.sample_rate,
                    rate=rate,
                )
            yield from _decode_blocks(pipe, data, codec, get_block_seconds)
    except (FFmpegError, ValueError) as error:
        raise _create_format_error() from error


def _read_wav_header(pipe: BufferedIOBase, header: bytes) -> bytes:
    """Read up to the samples, and return the chunks that decoding needs after `header`.

    The data chunk's length is ignored, because a recorder cannot know it in advance.
    """
    byte_count = 0
    while len(chunk_header := pipe.read(8)) == 8:
        name, length = struct.unpack("<4sI", chunk_header)
        if name == b"data":
            return header + chunk_header
        if (byte_count := byte_count + 8 + length) > _MAX_HEADER_BYTES:
            break
        body = pipe.read(length + length % 2)
        if name == b"fmt ":  # Other chunks may hold tags in an encoding that PyAV refuses.
            header += chunk_header + body
    raise _create_format_error()


def _decode_blocks(
    pipe: BufferedIOBase,
    data: bytes,
    codec: av.AudioCodecContext,
    get_block_seconds: Callable[[], float],
) -> Iterator[Audio]:
    """Decode `data` and then the rest of `pipe`."""
    converter, rate = av.AudioResampler("flt", threads=1), codec.sample_rate
    bytes_per_sample = max((codec.bit_rate or 0) // (8 * rate), 1)
    while new_data := pipe.read(max(round(get_block_seconds() * rate), 1) * bytes_per_sample):
        data += new_data
        if byte_count := len(data) - len(data) % bytes_per_sample:
            for frame in codec.decode(av.Packet(data[:byte_count])):
                for block in converter.resample(frame):
                    samples = block.to_ndarray().reshape(block.samples, -1)
                    yield Audio(convert_to_mono(samples), rate)
            data = data[byte_count:]


def _create_format_error() -> InputError:
    return InputError(
        "The input is not uncompressed WAV. Send that, or give the rate of raw 16-bit mono samples."
    )
