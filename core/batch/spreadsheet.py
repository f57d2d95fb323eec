"""Reads a spreadsheet of files and words, in which any option may have a column too."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..base.errors import InputError, warn_user
from ..base.messages import Message
from ..base.options import ClipOptions, OptionSpec
from ..formats.sources import find_sibling_audio, has_recording_suffix
from ..formats.table import (
    NumberedRow,
    Table,
    describe_line,
    find_header,
    normalize_header,
    read_table,
    warn_if_misspelt,
)
from ..formats.workbook import read_workbook
from ..timeline.sources import FILE_COLUMNS, WORD_COLUMNS, WORKBOOK_SUFFIXES
from .applicability import OptionContext, find_inapplicable_options
from .jobs import JobRequest

_FALLBACK_WORD_COLUMNS = (
    *("transcript", "transcription", "sentence", "phrase"),
    *("单词", "汉字", "文本", "句子"),
)
_NAME_COLUMN = "name"
# A column named "text" holds captions. As the option `text` it would hide a learner's errors.
_OPTION_COLUMNS = {s.name: s for s in ClipOptions.get_specs() if s.name not in WORD_COLUMNS}
_CONTENT_COLUMNS = (*FILE_COLUMNS, *WORD_COLUMNS, *_FALLBACK_WORD_COLUMNS)
_KNOWN_COLUMNS = dict.fromkeys(["file", "words", _NAME_COLUMN, *_CONTENT_COLUMNS, *_OPTION_COLUMNS])
_TRUE_CELLS = ("yes", "y", "true", "1", "x", "是")
_FALSE_CELLS = ("no", "n", "false", "0", "否")
_EXCEL_SUFFIXES = (".xlsx", ".xlsm")
_CELL_ERRORS = ("#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!")


def read_spreadsheet(
    path: Path, format: str, options: ClipOptions, align: bool, failures: list[Message]
) -> list[JobRequest]:
    """Return a request for each valid row, and append the errors of the others to `failures`.

    Warns of columns that are unknown, or that do not apply to a row's source or to `format`.
    """
    requests = []
    for location, table in _read_tables(path):
        try:
            table = _validate_columns(table, location)
        except InputError as error:
            failures.append(error.message)
        else:
            requests += _parse_rows(table, location, format, options, align, failures)
    return requests


def _read_tables(path: Path) -> list[tuple[str, Table]]:
    """Return each table of files or words in `path`, with its location for messages."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return [(str(path), read_table(path, _KNOWN_COLUMNS))]
    if path.suffix.lower() not in _EXCEL_SUFFIXES:
        raise InputError("{path} cannot be read. Save it as .xlsx or as CSV UTF-8.", path=path)
    tables, skipped_locations = [], []
    for title, rows in read_workbook(path).items():
        location = Message("{path}, sheet {title}", path=path, title=title)
        if table := _build_worksheet_table(path, rows, location):
            tables.append((location, table))
        else:
            skipped_locations.append(location)
    if not tables:
        raise _create_header_error(str(path))
    for location in skipped_locations:
        warn_user("{path} has no `file` or `words` column, so it was skipped.", path=location)
    return tables


def _build_worksheet_table(path: Path, rows: Sequence[NumberedRow], location: str) -> Table | None:
    """Return the table under a worksheet's header, or None if it lists no files or words."""
    match_count, header_line = find_header(rows, _KNOWN_COLUMNS)
    if not match_count:
        return None
    width = max(len(cells) for _, cells in rows)
    (_, names), *body = (
        (line, (cells + [""] * width)[:width]) for line, cells in rows if line >= header_line
    )
    body = [(line, cells) for line, cells in body if cells != names]
    header = normalize_header(names, _KNOWN_COLUMNS, location)
    table = Table(path, header, [cells for _, cells in body], [line for line, _ in body])
    has_content = not set(header).isdisjoint(_CONTENT_COLUMNS) or _find_recording_columns(table)
    return table if has_content else None


def _validate_columns(table: Table, location: str) -> Table:
    """Return `table` with its column of recordings named `file`, and warn of unknown columns."""
    if any(map(has_recording_suffix, table.header)):
        raise _create_header_error(location)
    if set(FILE_COLUMNS).isdisjoint(table.header):
        indices = _find_recording_columns(table)
        if len(indices) > 1:
            raise InputError(
                "{path} has several columns of recordings. Name one of them `file`.", path=location
            )
        header = ("file" if index in indices else name for index, name in enumerate(table.header))
        table = replace(table, header=tuple(header))
    for synonyms in (FILE_COLUMNS, WORD_COLUMNS):
        if len(names := [name for name in table.header if name in synonyms]) > 1:
            raise InputError(
                "{path} has the columns {names}, which mean the same. Keep only one.",
                path=location,
                names=", ".join(names),
            )
    if not table.rows:
        raise InputError("{path} has no rows under its header. Add some.", path=location)
    for index, name in enumerate(table.header):
        if name not in _KNOWN_COLUMNS and any(row[index] for row in table.rows):
            _warn_of_unknown_column(name or str(index + 1), location)
    return table


def _create_header_error(location: str) -> InputError:
    return InputError(
        "{path} has no header row. Add one that names its columns, such as {examples}.",
        path=location,
        examples="file, words",
    )


def _warn_of_unknown_column(name: str, location: str) -> None:
    if not warn_if_misspelt(name, _KNOWN_COLUMNS, location):
        warn_user(
            "{path}: the column `{name}` is unknown and was not applied. "
            "A column is `file`, `words`, `name`, or an option such as `speed`.",
            path=location,
            name=name,
        )


def _find_recording_columns(table: Table) -> list[int]:
    """Return the indices of the unknown columns that name recordings."""

    def is_recording_name(cell: str) -> bool:
        path = table.path.parent / cell
        return has_recording_suffix(cell) or bool(cell and find_sibling_audio(path))

    return [
        index
        for index, name in enumerate(table.header)
        if name not in _KNOWN_COLUMNS and any(is_recording_name(row[index]) for row in table.rows)
    ]


def _parse_rows(
    table: Table,
    location: str,
    format: str,
    options: ClipOptions,
    align: bool,
    failures: list[Message],
) -> Iterator[JobRequest]:
    unapplied_lines = defaultdict[tuple[str, Message], list[int]](list)
    for line, cells in zip(table.lines, table.rows, strict=True):
        row = {name: cell for name, cell in zip(table.header, cells, strict=True) if cell}
        try:
            request = _parse_row(row, options, align, table.path.parent)
            context = OptionContext(request.source, format, request.options)
            requirements = find_inapplicable_options(context)
        except InputError as error:
            position = describe_line(location, line)
            failures.append(Message("{path}: {reason}", path=position, reason=error.message))
            continue
        for name in (name for name in row if name in _OPTION_COLUMNS and name in requirements):
            unapplied_lines[name, requirements[name]].append(line)
        yield request
    for (name, requirement), lines in unapplied_lines.items():
        warn_user(
            "{path}: the column `{name}` was not applied in {count} of {row_count} rows. "
            "It applies only to {requirement}.",
            path=describe_line(location, lines[0]),
            name=name,
            count=len(lines),
            row_count=len(table.rows),
            requirement=requirement,
        )


def _parse_row(
    row: dict[str, str], options: ClipOptions, align: bool, directory: Path
) -> JobRequest:
    for name, cell in row.items():
        if name in _KNOWN_COLUMNS and cell in _CELL_ERRORS:
            raise InputError(
                "`{name}` is the error {value}. Correct its formula.", name=name, value=cell
            )
    file_name = _get_first_cell(row, FILE_COLUMNS)
    words = _get_first_cell(row, (*WORD_COLUMNS, *_FALLBACK_WORD_COLUMNS))
    if not (file_name or words):
        raise InputError("The row has neither a file nor words. Add one of them.")
    specs = (_OPTION_COLUMNS[name] for name in row if name in _OPTION_COLUMNS)
    options = options.override({s.name: _parse_cell(s, row[s.name], directory) for s in specs})
    if words:
        options = replace(options, caption=words)
    if words and (align or not file_name):
        options = replace(options, text=words, text_file=None)
    source = _resolve_path(file_name, directory) if file_name else None
    if source and not source.suffix and not source.exists():
        source = find_sibling_audio(source) or source
    return JobRequest.from_source(source, options, row.get(_NAME_COLUMN, ""))


def _get_first_cell(row: dict[str, str], names: Iterable[str]) -> str | None:
    return next((row[name] for name in names if name in row), None)


def _parse_cell(spec: OptionSpec, cell: str, directory: Path) -> Any:
    if spec.is_file(cell):
        return str(_resolve_path(cell, directory))
    # A Chinese keyboard types full-width digits and letters.
    folded = unicodedata.normalize("NFKC", cell).casefold()
    if spec.choices:
        return {label.casefold(): key for key, label in spec.choices.items()}.get(folded, folded)
    if spec.kind is str:
        return cell
    if spec.kind is bool and folded in _TRUE_CELLS + _FALSE_CELLS:
        return folded in _TRUE_CELLS
    number = folded.replace(",", ".")
    try:
        if spec.kind is float and number.endswith("%"):
            return float(number.removesuffix("%")) / 100
        if spec.kind is not bool:
            return int(number.removesuffix(".0")) if spec.kind is int else float(number)
    except ValueError:
        pass
    raise InputError(
        "`{name}` must be {expected}, got {value!r}.",
        name=spec.name,
        expected=_CELL_DESCRIPTIONS[spec.kind],
        value=cell,
    )


_CELL_DESCRIPTIONS = {
    bool: Message("yes or no"),
    int: Message("a whole number in digits alone"),
    float: Message("a number"),
}


def _resolve_path(cell: str, directory: Path) -> Path:
    """Return `cell` relative to the spreadsheet's `directory`. Windows separators are accepted."""
    if "\0" in cell:
        raise InputError("A file name contains a null character. Type it again.")
    return directory / cell.replace("\\", "/")
