"""Classification of the sources that users give."""

import re
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from ..audio.decoding import is_recording
from ..base.files import PathLike
from ..base.recordings import EMA_SUFFIXES
from ..base.track import Track
from ..ema.files import is_ema_file
from ..formats.sources import has_recording_suffix
from ..formats.track_files import is_track_file

FILE_COLUMNS = (
    *("file", "files", "file name", "path", "recording", "audio"),
    *("文件", "文件名", "录音"),
)
"""The headings of a sheet's column of files."""
WORD_COLUMNS = ("words", "word", "text", "caption", "词", "词语")
"""The headings of a sheet's column of words."""
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_BLEND_SIGNATURES = (b"BLEN", b"\x28\xb5\x2f\xfd")
"""Uncompressed, and Zstandard."""
_BLEND_SIGNATURE_BYTE_COUNT = 4
_HEADER_CHARACTER_COUNT = 4000


class SourceKind(StrEnum):
    """What a source holds, which decides how it is loaded."""

    TEXT = "text"
    RECORDING = "recording"
    TRACK = "track"
    TEXTGRID = "textgrid"
    EMA = "ema"
    SHEET = "sheet"
    SCENE = "scene"
    DIRECTORY = "directory"


def classify_source(source: PathLike | Track | None, corpus: PathLike | None = None) -> SourceKind:
    """Return the kind of `source`. None is text alone, and `corpus` describes EMA tables.

    Audio is a recording under any suffix. So is a file of no other kind, which decoding refuses.
    """
    if source is None:
        return SourceKind.TEXT
    if isinstance(source, Track):
        return SourceKind.TRACK
    path = Path(source)
    with suppress(OSError):  # Reading the file reports an invalid name.
        if path.is_dir():
            return SourceKind.DIRECTORY
    kind = _classify_file(path, corpus)
    # Probing compressed data for every audio format is slow.
    if kind is SourceKind.RECORDING or (kind is SourceKind.SCENE and _has_blend_signature(path)):
        return kind
    return SourceKind.RECORDING if is_recording(path) else kind


def _has_blend_signature(path: Path) -> bool:
    with suppress(OSError, ValueError), path.open("rb") as file:
        return file.read(_BLEND_SIGNATURE_BYTE_COUNT) in _BLEND_SIGNATURES
    return False


def _classify_file(path: Path, corpus: PathLike | None) -> SourceKind:
    suffix = path.suffix.lower()
    if suffix == ".blend":
        return SourceKind.SCENE
    if suffix == ".textgrid":
        return SourceKind.TEXTGRID
    if suffix in WORKBOOK_SUFFIXES:
        return SourceKind.SHEET
    if suffix in EMA_SUFFIXES:
        return SourceKind.EMA
    if suffix in _TABLE_SUFFIXES and (cells := _read_leading_cells(path)):
        if not cells.isdisjoint(("filename", *FILE_COLUMNS)):
            return SourceKind.SHEET
        if is_ema_file(path, corpus):
            return SourceKind.EMA
        lists_items = not cells.isdisjoint(WORD_COLUMNS) or any(map(has_recording_suffix, cells))
        if lists_items and "time" not in cells:
            return SourceKind.SHEET
    return SourceKind.TRACK if is_track_file(path) else SourceKind.RECORDING


def _read_leading_cells(path: Path) -> set[str]:
    """Return the case-folded cells at the start of a table, or none if it is unreadable."""
    # A sheet in another encoding is still a sheet, whose reader names the encoding as the cause.
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_HEADER_CHARACTER_COUNT).casefold().replace("\0", "")
    except (OSError, ValueError):
        return set()
    return {cell.strip(' "\ufffd').replace("_", " ") for cell in re.split(r"[,;\t|\n]", text)}
