"""Delimited text tables, as spreadsheet programs save them and as people type them."""

import csv
import math
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..base.errors import InputError, warn_user
from ..base.files import PathLike, translate_read_errors
from ..base.messages import Message
from ..base.names import find_nearest_name, fold_name

NumberedRow = tuple[int, list[str]]
"""The line on which a row ends, and its stripped cells, of which at least one is not empty."""

_DELIMITERS = ",\t;| "
_MAX_HEADER_ROW_INDEX = 50
_HEADER_SEARCH_CHARACTER_COUNT = 100_000
_MISSING_VALUES = ("", "na", "n/a", "#n/a", "null")
_SENTINEL = "end"
"""An appended last row. It does not come back as a row of its own if a quote is left open."""


@dataclass(frozen=True)
class Table:
    """The rows under a header."""

    path: Path
    header: tuple[str, ...]
    """Expected columns in their expected spelling, and the others as written."""
    rows: Sequence[Sequence[str]]
    """As wide as the header, and none empty."""
    lines: Sequence[int]
    """The line of the file on which each row ends."""

    def get_column(self, name: str) -> list[str]:
        """Return the cells of the column `name`."""
        index = self.header.index(name)
        return [row[index] for row in self.rows]

    def parse_numbers(self, name: str) -> np.ndarray:
        """Return a column as floats, shape (row_count,). An empty cell is NaN."""
        cells = zip(self.get_column(name), self.lines, strict=True)
        return np.array([_parse_number(cell, self.path, line, name) for cell, line in cells], float)


def read_table(path: PathLike, expected_columns: Collection[str]) -> Table:
    """Read the rows under the header, which is the line that names most of `expected_columns`."""
    with _open_table(path, expected_columns) as (header, body):
        rows = list(body)
    return Table(Path(path), header, [cells for _, cells in rows], [line for line, _ in rows])


def read_number_columns(
    path: PathLike, expected_columns: Collection[str]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Stream the `expected_columns` that are present into floats, as `read_table` finds them.

    Returns the columns by name and the line of each row, all of shape (row_count,).
    """
    values, lines = array("d"), array("q")
    with _open_table(path, expected_columns) as (header, body):
        indices = {name: header.index(name) for name in expected_columns if name in header}
        missing_names = [name for name in expected_columns if name not in header]
        for name in (name for name in header if name not in indices):
            warn_if_misspelt(name, missing_names, path)
        for line, cells in body:
            try:
                numbers = [float(cells[index]) for index in indices.values()]
            except ValueError:
                numbers = None
            if numbers is None or not math.isfinite(sum(numbers)):
                numbers = [_parse_number(cells[i], path, line, name) for name, i in indices.items()]
            values.extend(numbers)
            lines.append(line)
    matrix = np.frombuffer(values).reshape(len(lines), len(indices))
    return dict(zip(indices, matrix.T, strict=True)), np.frombuffer(lines, np.int64)


def warn_if_misspelt(name: str, known_names: Iterable[str], location: PathLike) -> bool:
    """Warn and return True if the column `name` resembles one of `known_names`."""
    if nearest := find_nearest_name(name, known_names):
        warn_user(
            "{path}: the column `{name}` is unknown and was not applied. Did you mean `{nearest}`?",
            path=location,
            name=name,
            nearest=nearest,
        )
    return nearest is not None


def find_header(rows: Iterable[NumberedRow], expected_columns: Collection[str]) -> tuple[int, int]:
    """Return the highest number of `expected_columns` in a leading row, and that row's line."""
    names = set(map(fold_name, expected_columns))
    candidates = (
        (sum(fold_name(cell) in names for cell in cells), line)
        for line, cells in islice(rows, _MAX_HEADER_ROW_INDEX)
    )
    return max(candidates, key=lambda candidate: candidate[0], default=(0, 0))


def normalize_header(
    cells: Sequence[str], expected_columns: Collection[str], location: PathLike
) -> tuple[str, ...]:
    """Return `cells` with expected columns in their expected spelling; refuse a duplicate."""
    spellings = {fold_name(name): name for name in expected_columns}
    header = tuple(spellings.get(fold_name(cell), cell) for cell in cells)
    for name in expected_columns:
        if header.count(name) > 1:
            raise InputError(
                "{path} has two columns named {name}. Remove one.", path=location, name=name
            )
    return header


@contextmanager
def _open_table(
    path: PathLike, expected_columns: Collection[str]
) -> Iterator[tuple[tuple[str, ...], Iterator[NumberedRow]]]:
    """Yield the header of a table and an iterator over the rows under it."""
    with translate_read_errors(path) as file, file.open(encoding="utf-8-sig") as text:
        try:
            leading_lines = text.readlines(_HEADER_SEARCH_CHARACTER_COUNT)
            delimiter, header_line = _detect_layout(leading_lines, expected_columns, path)
            rows = _check_quotes(chain(leading_lines, text), delimiter, path)
            names = next(cells for line, cells in rows if line >= header_line)
            header = normalize_header(names, expected_columns, path)
            yield header, _pad_rows(rows, names, delimiter, path)
        except csv.Error as error:
            raise InputError(
                "{path} is not a table ({reason}). Save it as CSV.", path=path, reason=str(error)
            ) from error


def _detect_layout(
    lines: Sequence[str], expected_columns: Collection[str], path: PathLike
) -> tuple[str, int]:
    """Return the delimiter and the line of the header."""
    headers = {
        delimiter: find_header(_split_rows(lines, delimiter), expected_columns)
        for delimiter in _DELIMITERS
    }
    delimiter = max(headers, key=lambda delimiter: headers[delimiter][0])
    match_count, header_line = headers[delimiter]
    if not match_count:
        raise InputError(
            "{path} has no header row. Add one that names its columns, such as {examples}.",
            path=path,
            examples=", ".join(islice(expected_columns, 3)),
        )
    return delimiter, header_line


def _split_rows(lines: Iterable[str], delimiter: str) -> Iterator[NumberedRow]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _check_quotes(lines: Iterable[str], delimiter: str, path: PathLike) -> Iterator[NumberedRow]:
    """Yield the rows of `lines`, and raise `InputError` at a row whose quote is never closed."""
    rows = _split_rows(chain(lines, [_SENTINEL]), delimiter)
    previous_line, row = 0, next(rows)
    for next_row in rows:
        yield row
        previous_line, row = row[0], next_row
    if row[1] != [_SENTINEL]:
        raise InputError(
            "{location}: a quote opens and never closes. Close it or remove it.",
            location=describe_line(path, previous_line + 1),
        )


def _pad_rows(
    rows: Iterable[NumberedRow], names: list[str], delimiter: str, path: PathLike
) -> Iterator[NumberedRow]:
    """Yield `rows` at the width of the header `names`, without repetitions of the header."""
    width = len(names)
    for line, cells in rows:
        if any(cells[width:]):
            raise InputError(
                "{location}: there are more cells than column names. "
                "Put quotes around any cell that contains {delimiter!r}.",
                location=describe_line(path, line),
                delimiter=delimiter,
            )
        if cells != names:
            yield line, cells if len(cells) == width else (cells + [""] * width)[:width]


def describe_line(location: PathLike, line: int) -> Message:
    """Return the position of `line` in a file or worksheet, for use in a message."""
    return Message("{path}, line {line}", path=location, line=line)


def _parse_number(cell: str, path: PathLike, line: int, name: str) -> float:
    """Return `cell` as a float. The decimal separator is a point or a comma."""
    if cell.casefold() in _MISSING_VALUES:
        return math.nan
    with suppress(ValueError):
        if not math.isinf(number := float(cell.replace(",", ".").replace("−", "-"))):
            return number
    raise InputError(
        "{location}: {name} is {value!r}. Change it to a number.",
        location=describe_line(path, line),
        name=name,
        value=cell[:40],
    )
