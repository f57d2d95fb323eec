"""Reader of text tables, with a header (CSV, NDI Wave) or without (X-ray microbeam, MOCHA)."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...base.errors import InputError
from ...base.files import read_text
from ...formats.table import Table, read_table
from ..corpus import CorpusDescription
from ..files import NDI_COUNTER_COLUMN, find_coil_header
from .ndi import has_translation_columns, parse_ndi_table
from .sensors import SensorData, group_sensor_columns

_SEPARATOR = re.compile(r"[,\t;|]")
_NUMERIC_ROW_START = re.compile(r'[\s"]*[-+]?[.,]?\d[-+\d.,eE]*"?(\s*[,;]|\s+"?[-+.\dnN]|\s*$)')


def read_coil_table(path: Path, description: CorpusDescription) -> SensorData:
    """Read a table whose columns are named by its header, or else by `description.columns`."""
    header = find_coil_header(path)
    if header is None:
        return _read_headerless_table(path, description)
    cells = _SEPARATOR.split(header) if _SEPARATOR.search(header) else header.split(" ")
    name_counts = Counter(cell.strip(' "') for cell in cells)
    table = read_table(path, [name for name, count in name_counts.items() if name and count == 1])
    read_column = partial(_parse_column, table)
    if NDI_COUNTER_COLUMN.search(header) or has_translation_columns(table.header):
        return parse_ndi_table(table, read_column)
    return group_sensor_columns(path, table.header, read_column)


def _parse_column(table: Table, index: int) -> np.ndarray:
    """Return column `index` as floats. Its name is ambiguous, because NDI repeats names."""
    name = table.header[index]
    header = tuple(name if other == index else "\0" for other in range(len(table.header)))
    return replace(table, header=header).parse_numbers(name)


def _read_headerless_table(path: Path, description: CorpusDescription) -> SensorData:
    rows = parse_numeric_rows(read_text(path), path)
    if rows.shape[1] != len(description.columns):
        raise InputError(
            "{path} has {column_count} columns and no header that names coils (such as TT_x, "
            "TT_y). Name its preset with --corpus, or list all its `columns` in a corpus.toml.",
            path=path,
            column_count=rows.shape[1],
        )
    return group_sensor_columns(path, description.columns, lambda index: rows[:, index])


def parse_numeric_rows(text: str, path: Path) -> np.ndarray:
    """Parse lines of numbers, after any title lines, to shape (row_count, column_count)."""
    rows: list[list[float]] = []
    for line_number, line in enumerate(text.splitlines(), 1):
        if not line.strip(' \t,;"') or (not rows and not _NUMERIC_ROW_START.match(line)):
            continue
        line = line.replace('"', "").replace("−", "-").strip(" \t,;")
        # In a line with another separator, a comma is a decimal separator.
        has_other_separator = re.search(r";|[^,\s]\s+[^,\s]", line)
        cells = re.split(r"\s*;\s*|\s+" if has_other_separator else ",", line)
        try:
            rows.append([float(cell.replace(",", ".") or "nan") for cell in cells])
        except ValueError:
            raise InputError(
                "{path}, line {line}: a value is not a number. Correct it.",
                path=path,
                line=line_number,
            ) from None
        if len(cells) != len(rows[0]):
            raise InputError(
                "{path}, line {line}: there are {count} numbers, and the lines above have "
                "{expected_count}. Correct the line or copy the file again.",
                path=path,
                line=line_number,
                count=len(cells),
                expected_count=len(rows[0]),
            )
    if not rows:
        raise InputError("{path} has no rows of numbers. Export it again.", path=path)
    return np.array(rows)
