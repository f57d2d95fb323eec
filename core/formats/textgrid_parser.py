"""Parser of Praat's TextGrid files: long, short and chronological text, and binary.

praatio opens neither of the last two, nor times such as `5e-05`. The text grammar is that of
"TextGrid file formats" in Praat's manual: only free-standing numbers and quoted strings count.
"""

import codecs
import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..base.errors import InputError
from ..base.files import translate_read_errors
from ..base.track import Label

_BINARY_SIGNATURE = b"ooBinaryFile\x08TextGrid"
_CHRONOLOGICAL_SIGNATURE = "Praat chronological TextGrid text file"
_TEXT_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|!.*|\[[^]\n]*\]|([-+.\d][^\s"!]*)|[^\s"=]+')
_UTF16_MARKER = 0xFFFF
_TIME_TOLERANCE_SECONDS = 1e-3


@dataclass(frozen=True)
class Tier:
    """A tier of a TextGrid. `number` counts from 1, and a point tier has no `labels`."""

    number: int
    name: str
    has_intervals: bool
    end: float
    labels: list[Label] = field(default_factory=list)


@dataclass(frozen=True)
class TextGrid:
    """The tiers of a TextGrid, and its time domain in seconds."""

    start: float
    end: float
    tiers: list[Tier]


class _TextGridSyntaxError(InputError):
    """The file breaks the grammar. The message is a clause that names the cause."""


class _TextReader:
    """Sequential access to the strings and numbers of a text file."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens: Iterator[re.Match[str]] = (
            token for token in _TEXT_TOKEN.finditer(text) if token.lastindex
        )
        self._next = next(self._tokens, None)

    def has_number(self) -> bool:
        return self._next is not None and self._next.lastindex == 2

    def has_string(self) -> bool:
        return self._next is not None and self._next.lastindex == 1

    def read_string(self) -> str:
        if not self.has_string():
            raise self._create_error()
        return self._advance()[1].replace('""', '"')

    def read_number(self) -> float:
        if not (
            self._next and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", self._next[0])
        ):
            raise self._create_error()
        return float(self._advance()[0])

    read_class_name, read_count = read_string, read_number

    def _advance(self) -> re.Match[str]:
        token, self._next = self._next, next(self._tokens, None)
        assert token is not None
        return token

    def _create_error(self) -> _TextGridSyntaxError:
        if self._next is None:
            return _TextGridSyntaxError("the file ends early")
        return _TextGridSyntaxError(
            "line {line} has the unexpected value {value}",
            line=self._text.count("\n", 0, self._next.start()) + 1,
            value=self._next[0].splitlines()[0][:40],
        )


class _BinaryReader:
    """Sequential access to the big-endian values of a binary file."""

    def __init__(self, content: bytes) -> None:
        self._stream = io.BytesIO(content)

    def read_bytes(self, count: int) -> bytes:
        if len(content := self._stream.read(count)) < count:
            raise _TextGridSyntaxError("the file ends early")
        return content

    def read_number(self) -> float:
        return struct.unpack(">d", self.read_bytes(8))[0]

    def read_count(self) -> int:
        return int.from_bytes(self.read_bytes(4))

    def read_class_name(self) -> str:
        return self.read_bytes(self.read_bytes(1)[0]).decode("latin-1")

    def read_string(self) -> str:
        length = int.from_bytes(self.read_bytes(2))
        if length != _UTF16_MARKER:
            return self.read_bytes(length).decode("latin-1")
        # The length counts characters, and one outside the BMP takes two code units.
        content = bytearray()
        for _ in range(int.from_bytes(self.read_bytes(2))):
            content += self.read_bytes(2)
            content += self.read_bytes(2 if 0xD8 <= content[-2] <= 0xDB else 0)
        return content.decode("utf-16-be", errors="replace")


def parse_textgrid(path: Path) -> TextGrid:
    """Return the content of the TextGrid at `path`, or raise `InputError`."""
    try:
        with translate_read_errors(path):
            content = path.read_bytes()
            if content.startswith(_BINARY_SIGNATURE):
                return _parse_binary(_BinaryReader(content.removeprefix(_BINARY_SIGNATURE)))
            is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            text = content.decode("utf-16" if is_utf16 else "utf-8-sig")
        return _parse_text(_TextReader(re.sub("\r\n?", "\n", text)))
    except _TextGridSyntaxError as error:
        raise InputError(
            "{path} is not a whole TextGrid: {reason}. Save it again from Praat.",
            path=path,
            reason=error.message,
        ) from error


def _parse_binary(reader: _BinaryReader) -> TextGrid:
    grid = TextGrid(reader.read_number(), reader.read_number(), [])
    has_tiers = reader.read_bytes(1)[0]
    for number in range(1, reader.read_count() + 1 if has_tiers else 0):
        grid.tiers.append(tier := _read_tier_header(reader, number))
        for _ in range(reader.read_count()):
            _read_entry(reader, tier)
    return grid


def _parse_text(reader: _TextReader) -> TextGrid:
    file_type = reader.read_string()
    is_chronological = file_type == _CHRONOLOGICAL_SIGNATURE
    if not is_chronological and (object_class := reader.read_string()) != "TextGrid":
        raise _TextGridSyntaxError("its object class is {name}", name=object_class[:40])
    grid = TextGrid(reader.read_number(), reader.read_number(), [])
    tier_count = reader.read_count()
    while len(grid.tiers) < tier_count or (reader.has_string() and not is_chronological):
        grid.tiers.append(tier := _read_tier_header(reader, len(grid.tiers) + 1))
        if not is_chronological:
            # Hand-edited files have stale counts, so the count only reveals a truncated tier.
            entry_count = reader.read_count()
            while reader.has_number():
                _read_entry(reader, tier)
            if len(tier.labels) < entry_count:
                _check_tier_complete(tier)
    if is_chronological:
        _read_chronological_entries(reader, grid)
    return grid


def _read_chronological_entries(reader: _TextReader, grid: TextGrid) -> None:
    while reader.has_number() or reader.has_string():
        number = reader.read_number()
        if number not in range(1, len(grid.tiers) + 1):
            raise _TextGridSyntaxError("there is no tier {number:g}", number=number)
        _read_entry(reader, grid.tiers[int(number) - 1])


def _read_tier_header(reader: _TextReader | _BinaryReader, number: int) -> Tier:
    class_name = reader.read_class_name()
    if class_name not in ("IntervalTier", "TextTier"):
        raise _TextGridSyntaxError("'{name}' is not a class of tier", name=class_name[:40])
    name, _, end = reader.read_string(), reader.read_number(), reader.read_number()
    return Tier(number, name.strip(), class_name == "IntervalTier", end)


def _read_entry(reader: _TextReader | _BinaryReader, tier: Tier) -> None:
    start = reader.read_number()
    end = reader.read_number() if tier.has_intervals else start
    text = reader.read_string().strip()
    if tier.has_intervals:
        tier.labels.append(Label(text, start, end))


def _check_tier_complete(tier: Tier) -> None:
    last_end = tier.labels[-1].end if tier.labels else 0
    if tier.has_intervals and last_end < tier.end - _TIME_TOLERANCE_SECONDS:
        raise _TextGridSyntaxError("the tier '{name}' ends early", name=tier.name)
