"""Tests of source file names, and the search for the audio that belongs to a file."""

from contextlib import suppress
from pathlib import Path

from ..base.recordings import AUDIO_SUFFIXES, EMA_SUFFIXES, RECORDING_SUFFIXES
from .track_files import TRACK_FORMATS


def get_movement_suffixes() -> tuple[str, ...]:
    """Return the suffixes of files that need no analysis: tracks, TextGrids and EMA recordings."""
    track_suffixes = (entry.suffix.lower() for entry in TRACK_FORMATS.values() if entry.readable)
    return (*track_suffixes, *EMA_SUFFIXES)


def has_recording_suffix(name: str) -> bool:
    """Return True if the file `name` ends in an audio or video suffix, in any letter case."""
    return name.casefold().endswith(RECORDING_SUFFIXES)


def find_sibling_audio(path: Path) -> Path | None:
    """Return the audio file with the stem and directory of `path`, if one exists.

    Videos are excluded, because a video with that stem is an output rendered from `path`.
    """
    suffixes = (variant for suffix in AUDIO_SUFFIXES for variant in (suffix, suffix.upper()))
    with suppress(OSError, ValueError):  # The file system refuses the name.
        return next(filter(Path.is_file, map(path.with_suffix, suffixes)), None)
