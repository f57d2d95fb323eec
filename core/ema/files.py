"""Detection of EMA files and of their audio. This module imports no reader."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from ..base.channels import CHANNELS
from ..base.files import PathLike, translate_read_errors
from ..base.recordings import EMA_SUFFIXES
from ..formats.sources import find_sibling_audio
from .corpus import find_corpus_description

NDI_COUNTER_COLUMN = re.compile(r"\bmeas(urement)?[ _]?(id|index)\b", re.IGNORECASE)

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_AXIS_COLUMN_TEMPLATE = r"\b(\w{{1,30}})[. -]?{}(?:_(?:[mcu]?m))?\b"
_TRACK_CHANNEL_PREFIXES = {"tt", "tb", "td"}
_NUMERIC_ROW = re.compile(r'(?=.*\d)[-+−\d\s.,;"|ena]+', re.IGNORECASE)
_SNIFFED_CHARACTER_COUNT = 20_000


def is_ema_file(path: PathLike, corpus: PathLike | None = None) -> bool:
    """Return True if `path` has an EMA suffix, or is a table of coil positions.

    A table needs a header that names coils, or a corpus description that lists its columns.
    """
    path = Path(path)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return find_coil_header(path) is not None or _is_headerless_table(path, corpus)
    return path.suffix.lower() in EMA_SUFFIXES


def find_coil_header(path: PathLike) -> str | None:
    """Return the first line of `path` that names coil coordinates and precedes a line of digits.

    Without the digits, a transcript that contains "box" and "boy" would have a coil named "bo".
    """
    lines = _read_first_lines(path)
    numeric_indices = (index for index, line in enumerate(lines) if re.search(r"\d", line))
    return next(filter(_has_coordinate_names, lines[: max(numeric_indices, default=0)]), None)


def _is_headerless_table(path: Path, corpus: PathLike | None) -> bool:
    """Return True if `path` has numeric rows, no channel names, audio and described columns."""
    lines = _read_first_lines(path)
    words = set(re.findall(r"\w+", " ".join(lines)))
    if not any(map(_NUMERIC_ROW.fullmatch, lines)) or not words.isdisjoint(CHANNELS):
        return False
    return bool(find_audio_for_ema(path) and find_corpus_description(path, corpus).columns)


def _read_first_lines(path: PathLike) -> list[str]:
    with (
        translate_read_errors(path),
        Path(path).open(encoding="utf-8-sig", errors="replace") as file,
    ):
        return file.read(_SNIFFED_CHARACTER_COUNT).splitlines()


def _has_coordinate_names(line: str) -> bool:
    def find_sensors(axis: str) -> set[str]:
        names = re.findall(_AXIS_COLUMN_TEMPLATE.format(axis), line.casefold())
        return {name.rstrip("_") for name in names}

    x_sensors, y_sensors, z_sensors = map(find_sensors, "xyz")
    return bool(
        x_sensors & (y_sensors | z_sensors)
        or (y_sensors & z_sensors) - _TRACK_CHANNEL_PREFIXES
        or NDI_COUNTER_COLUMN.search(line)
    )


def list_ema_files(directory: Path, corpus: PathLike | None = None) -> list[Path]:
    """Return the sorted EMA recordings directly in `directory`, without hidden files or models."""
    paths = (path for path in directory.iterdir() if path.is_file() and path.name[0] != ".")
    return sorted(path for path in paths if is_ema_file(path, corpus) and not is_model_file(path))


def is_model_file(path: Path) -> bool:
    """Return True if `path` is a trained model, which shares the suffix .npz with recordings."""
    with (
        suppress(OSError, zipfile.BadZipFile, ValueError, RuntimeError),
        zipfile.ZipFile(path) as archive,
    ):
        return "method.npy" in archive.namelist()
    return False


def find_audio_for_ema(path: Path) -> Path | None:
    """Return the audio file with the stem of `path`: beside it, or in ../wav or ../audio."""
    parent = path.absolute().parent.parent
    directories = [path.parent, parent / "wav", parent / "audio"]
    return next(
        filter(None, (find_sibling_audio(directory / path.name) for directory in directories)), None
    )
