"""The worksheets of an Excel workbook as rows of text."""

import re
import warnings
import zipfile
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any, BinaryIO

from ..base.errors import InputError
from ..base.files import translate_read_errors
from .table import NumberedRow

_MAX_UNPACKED_BYTES = 200 << 20
_MAX_ROW_COUNT = 1_048_576
_FORMULA = "f"


def read_workbook(path: Path) -> dict[str, list[NumberedRow]]:
    """Return the non-empty rows of each visible worksheet that has any, by its title."""
    with translate_read_errors(path), path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED_BYTES:
                    raise InputError("{path} unpacks to over 200 MB. Split it.", path=path)
            values, formulas = _read_cells(file, data_only=True), _read_cells(file, data_only=False)
        except InputError:
            raise
        except Exception as error:  # openpyxl has no error class for a damaged workbook.
            raise InputError(
                "{path} is damaged, has a password, or is not an Excel workbook. "
                "Save it again as .xlsx or as CSV UTF-8.",
                path=path,
            ) from error
    sheets = {}
    for title, rows in values.items():
        numbered_rows = []
        for line, (row, formula_row) in enumerate(zip(rows, formulas[title], strict=True), 1):
            for cell, formula_cell in zip(row, formula_row, strict=True):
                _check_computed(cell, formula_cell, path)
            if any(cells := [_format_cell(cell) for cell in row]):
                numbered_rows.append((line, cells))
        if numbered_rows:
            sheets[title] = numbered_rows
    return sheets


def _read_cells(file: BinaryIO, data_only: bool) -> dict[str, list[Any]]:
    from openpyxl import load_workbook

    sheets = {}
    # openpyxl warns of styles and extensions that it drops, which do not affect the values.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(file, read_only=True, data_only=data_only)) as workbook,
    ):
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                # Some programs store dimensions that leave out cells.
                sheet.reset_dimensions()  # pyright: ignore[reportAttributeAccessIssue]
                sheets[sheet.title] = list(sheet.iter_rows(max_row=_MAX_ROW_COUNT))
    return sheets


def _check_computed(cell: Any, formula_cell: Any, path: Path) -> None:
    """Raise `InputError` for a formula with no stored result, which would read as empty."""
    if formula_cell.data_type == _FORMULA and cell.value is None and cell.data_type == "n":
        raise InputError(
            "{path} has no value for the formula in cell {cell}. "
            "Open it in a spreadsheet program and save it again.",
            path=path,
            cell=formula_cell.coordinate,
        )


def _format_cell(cell: Any) -> str:
    """Return the text of `cell`. Excel stores typed text such as 10:30 or $5 as a number."""
    value = cell.value
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, time):
        return _format_time(value, cell.number_format)
    if type(value) in (int, float):
        return _format_number(value, cell.number_format)
    return "" if value is None else str(value).strip()


def _format_time(value: time, number_format: str) -> str:
    seconds = f":{value.second:02}" if value.second else ""
    if "AM/PM" in number_format.upper():
        suffix = "AM" if value.hour < 12 else "PM"
        return f"{value.hour % 12 or 12}:{value.minute:02}{seconds} {suffix}"
    return f"{value.hour}:{value.minute:02}{seconds}"


def _format_number(value: float, number_format: str) -> str:
    """Return `value` unrounded, with its format's percent sign, currency sign or leading zeros."""
    if number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    text = f"{value:.15g}"  # Excel keeps 15 significant digits.
    # [$-409] is a locale, and [$£-809] is a currency sign with a locale.
    if currency := re.search("[$£€¥￥]", number_format.replace("[$", "[")):
        return currency[0] + (text if value % 1 == 0 else f"{value:.2f}")
    return text.zfill(len(number_format)) if set(number_format) == {"0"} else text
