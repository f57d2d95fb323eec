import random
from contextlib import suppress
from pathlib import Path

import pytest
from openpyxl import Workbook

from articulens.core.base.errors import ArticulensWarning, InputError
from articulens.core.base.options import ClipOptions
from articulens.core.batch.spreadsheet import read_spreadsheet


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_requests(name, format="mp4"):
    failures = []
    return read_spreadsheet(Path(name), format, ClipOptions(), False, failures), failures


def save_workbook(**sheets):
    workbook = Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save("words.xlsx")


def test_a_workbook_gives_the_rows_of_each_visible_sheet_with_a_header():
    save_workbook(
        Notes=[["Bring a mirror"]],
        First=[
            ["Week 3"],
            [],
            [None, "File", "Words", "Speed", "Repeat", "Name"],
            [None, "a.wav", "鱼", 0.5, True, 7.0],
            [],
            [None, "b.wav", 12, 1, False],
            [None, "c.wav", "#REF!"],
        ],
        Hidden=[["words"], ["old"]],
        Second=[["words"], ["sheep"]],
    )
    with pytest.warns(ArticulensWarning, match="sheet Notes has no `file`"):
        requests, [failure] = read_requests("words.xlsx")
    assert [
        (str(r.name), r.options.caption, r.options.speed, r.options.repeat) for r in requests
    ] == [
        ("7", "鱼", 0.5, True),
        ("b", "12", 1, False),
        ("sheep", "sheep", 1, False),
    ]
    assert failure.startswith("words.xlsx, sheet First, line 7: `words` is the error #REF!")


def test_a_formula_without_a_stored_value_is_refused():
    save_workbook(First=[["words", "speed"], ["ship", "=1/2"]])
    with pytest.raises(InputError, match="formula in cell B2"):
        read_requests("words.xlsx")


def test_a_damaged_workbook_is_read_right_or_refused():
    save_workbook(First=[["words"], ["ship"]])
    contents, rng = Path("words.xlsx").read_bytes(), random.Random(0)
    for _ in range(30):
        index = rng.randrange(len(contents))
        Path("words.xlsx").write_bytes(contents[:index] + rng.randbytes(4) + contents[index + 4 :])
        with suppress(InputError):
            assert [request.options.text for request in read_requests("words.xlsx")[0]] == ["ship"]


def test_unknown_and_inapplicable_columns_are_reported():
    Path("words.csv").write_text("file,Metod,remark,speed,correct\na.wav,gmm,hard,1,1=s\n")
    with pytest.warns(ArticulensWarning) as caught:
        [request], _ = read_requests("words.csv", "csv")
    misspelt, unknown, inapplicable = (str(entry.message) for entry in caught)
    assert "`Metod`" in misspelt and "Did you mean `method`?" in misspelt
    assert "`remark`" in unknown and "line 2: the column `speed`" in inapplicable
    assert request.options.correct == "1=s"
