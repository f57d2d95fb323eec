"""The search for sources in a directory."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..base.errors import InputError
from ..base.manifest import read_manifest_entry
from ..base.options import ClipOptions
from ..base.recordings import VIDEO_SUFFIXES
from ..ema.files import find_audio_for_ema, is_model_file
from ..formats.sources import has_recording_suffix
from ..timeline.sources import SourceKind, classify_source


def find_sources(directory: Path, options: ClipOptions) -> list[Path]:
    """Return the audio and EMA recordings under `directory`, or else its tracks and scenes."""
    paths = list(_iterate_candidates(directory))
    recordings = [path for path in paths if has_recording_suffix(path.name)]
    if recordings and (options.method or options.model) and not options.estimate:
        return recordings
    kinds = {
        path: _classify_candidate(path, options)
        for path in paths
        if not has_recording_suffix(path.name)
    }
    ema_paths = [path for path, kind in kinds.items() if kind is SourceKind.EMA]
    # An EMA recording replaces its audio. If none has audio, they are unrelated data files.
    if audio_ids := {get_file_id(path) for path in map(find_audio_for_ema, ema_paths) if path}:
        return sorted(ema_paths + [p for p in recordings if get_file_id(p) not in audio_ids])
    saved_kinds = (SourceKind.TRACK, SourceKind.TEXTGRID, SourceKind.SCENE, SourceKind.EMA)
    if sources := recordings or sorted(p for p, kind in kinds.items() if kind in saved_kinds):
        return sources
    raise InputError("{path} contains no recordings. Choose another directory.", path=directory)


def get_file_id(path: Path) -> tuple[int, int] | None:
    """Return the device and inode of `path`, or None if it does not exist."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _classify_candidate(path: Path, options: ClipOptions) -> SourceKind | None:
    with suppress(InputError):  # An unreadable file of notes must not stop the search.
        kind = classify_source(path, options.corpus)
        return None if kind is SourceKind.EMA and is_model_file(path) else kind
    return None


def _iterate_candidates(top: Path) -> Iterator[Path]:
    """Yield the files under `top`, except hidden ones and the videos of earlier runs."""
    for directory, subdirectories, names in os.walk(top):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        for path in (Path(directory, name) for name in sorted(names) if not name.startswith(".")):
            if not (path.suffix.lower() in VIDEO_SUFFIXES and read_manifest_entry(path)):
                yield path
