"""Reading of any audio or video file as mono audio, in memory or on demand."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from av.error import FFmpegError

from ..base.errors import InputError, warn_user
from ..base.files import PathLike, translate_read_errors
from ..base.tasks import Progress, Task, run_task
from ..base.timing import MAX_DURATION_HOURS
from ..features.resampling import resample_blocks
from .buffer import Audio
from .containers import open_container
from .downmix import Downmixer
from .headers import is_container_truncated, is_index_missing
from .silence import is_silent, measure_window_ranges
from .streams import StreamDecoder, UnknownCodecError

_RECORDING_FORMATS = "wav,w64,flac,aiff,mp3,mov,aac,ogg,caf,amr,asf,au,nistsphere,matroska,avi,mpeg"
"""FFmpeg's formats that have a header. It mistakes many numeric tables for one of the others."""
_PROBE_FRAME_COUNT = 8

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RecordingInfo:
    """The facts about a recording that are known only after decoding all of it."""

    rate: int
    sample_count: int
    gain: float
    """The factor that is applied to the sum of the channels."""
    is_silent: bool
    is_incomplete: bool
    damage_time: float | None


class FileAudio(Audio):
    """The audio of the file at `path` from `first_sample` on, decoded whenever it is read.

    Only `samples` keeps the result in memory.
    """

    def __init__(self, path: Path, info: RecordingInfo, first_sample: int = 0) -> None:
        self._path, self._first_sample, self.info = path, first_sample, info
        self.rate, self.sample_count = info.rate, info.sample_count

    @cached_property
    def samples(self) -> np.ndarray:  # pyright: ignore[reportIncompatibleMethodOverride]
        """All samples, shape (sample_count,)."""
        samples, start = np.empty(self.sample_count, np.float32), 0
        for block in self.iterate_blocks():
            samples[start : start + len(block)] = block
            start += len(block)
        return samples

    def iterate_blocks(self) -> Iterator[np.ndarray]:
        """Decode the file, and yield its samples in consecutive blocks."""
        downmixer, block_start = Downmixer(), -self._first_sample
        with _open_file(self._path) as file, _open_decoder(file, self._path) as decoder:
            for block in map(downmixer.mix_block, decoder.iterate_blocks(self.rate)):
                selected = block[max(-block_start, 0) : self.sample_count - block_start]
                if len(selected):
                    yield selected * np.float32(self.info.gain)
                block_start += len(block)
                if block_start >= self.sample_count:
                    return
        raise InputError("{path} changed while it was in use. Try again.", path=self._path)

    def _cut_samples(self, start: int, stop: int) -> Audio:
        info = replace(self.info, sample_count=stop - start)
        return FileAudio(self._path, info, self._first_sample + start)


def read_audio(path: PathLike, rate: int | None = None) -> Audio:
    """Return the audio of the file at `path`, at `rate` in Hz or else at its own rate."""
    return run_task(load_audio(path, rate))


def load_audio(path: PathLike, rate: int | None = None) -> Task[Audio]:
    """Decode the file at `path` into memory as `read_audio` does, yielding progress."""
    return (yield from open_and_load_audio(path, rate))[1]


def open_audio(path: PathLike) -> Task[FileAudio]:
    """Check the file at `path`, and return its audio with no samples in memory."""
    with _open_file(path) as file:
        info, _ = yield from _scan_file(file, path, keeps_samples=False)
    _warn_of_defects(path, info)
    return FileAudio(Path(path).absolute(), info)


def open_and_load_audio(path: PathLike, rate: int | None) -> Task[tuple[FileAudio, Audio]]:
    """Return the results of `open_audio` and `load_audio` from one decoding pass."""
    with _open_file(path) as file:
        info, audio = yield from _scan_file(file, path, rate)
    _warn_of_defects(path, info)
    return FileAudio(Path(path).absolute(), info), audio


def decode_audio(file: BinaryIO, name: PathLike, rate: int | None = None) -> Audio:
    """Return the audio of the open `file`, with no warnings. Errors call the file `name`."""
    return run_task(_scan_file(file, name, rate))[1]


def is_recording(path: PathLike) -> bool:
    """Return True if the content of the file at `path` is a recording, whatever its suffix."""
    with suppress(OSError, FFmpegError, ValueError), Path(path).open("rb") as file:
        if is_index_missing(file):
            return True
        with open_container(file, format_whitelist=_RECORDING_FORMATS) as container:
            # Raw numbers can resemble a few MPEG frame headers, but do not decode.
            frames = container.decode(audio=0) if container.streams.audio else ()
            return bool(list(islice(frames, _PROBE_FRAME_COUNT)))
    return False


@contextmanager
def _open_file(path: PathLike) -> Iterator[BinaryIO]:
    with translate_read_errors(path) as file_path, file_path.open("rb") as file:
        yield file


@contextmanager
def _open_decoder(file: BinaryIO, name: PathLike) -> Iterator[StreamDecoder]:
    """Open the audio stream of `file`, and convert FFmpeg's errors into `InputError`."""
    if not file.seek(0, os.SEEK_END):
        raise InputError("{name} is empty. Record or copy it again.", name=name)
    try:
        with open_container(file) as container:
            if not container.streams.audio:
                _check_index_present(file, name)
                raise InputError("{name} has no audio track. Choose a file with sound.", name=name)
            yield StreamDecoder(container, file)
    except (FFmpegError, ValueError) as error:
        _check_index_present(file, name)
        if isinstance(error, UnknownCodecError):
            raise InputError(
                "{name} has its audio in an unknown codec. Save it as WAV or MP3.", name=name
            ) from error
        raise InputError(
            "{name} is not a recording that can be read. Save it as WAV or MP3.", name=name
        ) from error


def _check_index_present(file: BinaryIO, name: PathLike) -> None:
    if is_index_missing(file):
        raise InputError(
            "{name} is truncated before its index, without which it cannot be played. "
            "Copy or record it again.",
            name=name,
        )


def _scan_file(
    file: BinaryIO, name: PathLike, rate: int | None = None, keeps_samples: bool = True
) -> Task[tuple[RecordingInfo, Audio]]:
    """Decode all of `file`. The returned audio is at `rate`, and empty unless `keeps_samples`."""
    file_size, max_seconds = file.seek(0, os.SEEK_END), MAX_DURATION_HOURS * 3600
    duration_error = InputError(
        "{name} lasts over {hours} hours. Cut it into parts.", name=name, hours=MAX_DURATION_HOURS
    )
    downmixer, window_ranges, sample_count = Downmixer(), [], 0
    buffer = bytearray()  # Grows in place, whereas concatenation would double the peak memory.

    def measure_blocks(decoder: StreamDecoder) -> Iterator[np.ndarray]:
        nonlocal sample_count
        for block in map(downmixer.mix_block, decoder.iterate_blocks(decoder.rate)):
            sample_count += len(block)
            if sample_count > max_seconds * decoder.rate:
                raise duration_error
            window_ranges.append(measure_window_ranges(block))
            yield block

    with _open_decoder(file, name) as decoder:
        if decoder.has_audio_after(max_seconds):
            raise duration_error
        rate = rate or decoder.rate
        for block in resample_blocks(measure_blocks(decoder), decoder.rate, rate):
            if keeps_samples:
                buffer += block.data
            yield Progress("Reading", file.tell() / file_size)
    if not sample_count:
        _check_index_present(file, name)
        raise InputError("{name} holds no sound. Record or copy it again.", name=name)
    info = RecordingInfo(
        rate=decoder.rate,
        sample_count=sample_count,
        gain=downmixer.gain,
        is_silent=is_silent(np.concatenate(window_ranges) * downmixer.gain),
        is_incomplete=decoder.is_incomplete or is_container_truncated(file),
        damage_time=decoder.damage_time,
    )
    _logger.debug("Decoded %s: %s", name, info)
    samples = np.frombuffer(buffer, np.float32)
    samples *= np.float32(info.gain)
    return info, Audio(samples, rate)


def _warn_of_defects(path: PathLike, info: RecordingInfo) -> None:
    if info.is_incomplete:
        warn_user(
            "{path} is truncated or damaged: only {seconds:.2f} s of it can be read. "
            "Copy or record it again.",
            path=path,
            seconds=info.sample_count / info.rate,
        )
    elif info.damage_time is not None:
        warn_user(
            "{path} is damaged: silence replaces the parts that cannot be read, the first at "
            "{seconds:.2f} s. Copy or record it again.",
            path=path,
            seconds=info.damage_time,
        )
    if info.is_silent:
        warn_user("{path} is silent. Check the microphone and record it again.", path=path)
