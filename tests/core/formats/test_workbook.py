from datetime import datetime, time

import pytest
from openpyxl import Workbook

from articulens.core.base.options import ClipOptions
from articulens.core.batch.spreadsheet import read_spreadsheet
from articulens.core.formats.workbook import read_workbook


def save_row(path, header, values, number_format):
    workbook = Workbook()
    sheet = workbook.worksheets[0]
    sheet.append(header)
    sheet.append(values)
    sheet.cell(2, len(values)).number_format = number_format
    workbook.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (time(9, 30), "h:mm", "9:30"),
        (time(12, 5), "h:mm AM/PM", "12:05 PM"),
        (datetime(2024, 3, 4), "mm-dd-yy", "2024-03-04"),
        (0.07, "0%", "7%"),
        (3.5, '"$"#,##0.00', "$3.50"),
        (12, "[$£-809]#,##0.00", "£12"),
        (12, "[$-409]General", "12"),
        (7, "000", "007"),
        (0.125, "0.0", "0.125"),
    ],
)
def test_a_formatted_number_is_read_as_it_was_typed(tmp_path, value, number_format, expected):
    path = save_row(tmp_path / "a.xlsx", ["words"], [value], number_format)
    assert read_workbook(path)["Sheet"][1] == (2, [expected])


def test_a_percentage_in_an_option_column_is_a_fraction(tmp_path):
    path = save_row(tmp_path / "a.xlsx", ["words", "speed"], ["ship", 0.5], "0%")
    [request] = read_spreadsheet(path, "mp4", ClipOptions(), False, [])
    assert request.options.speed == 0.5
