import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.base.errors import InputError
from articulens.core.formats.table import read_number_columns, read_table

COLUMNS = ["time", "La", "Lw"]


def test_number_columns_are_streamed_with_their_lines(tmp_path):
    (path := tmp_path / "a.csv").write_text("Title\nnote;la;Time\nx;0,5;0\n\ny;;0.01")
    columns, lines = read_number_columns(path, COLUMNS)
    np.testing.assert_equal(columns, {"time": [0, 0.01], "La": [0.5, np.nan]})
    assert lines.tolist() == [3, 5]


def test_streaming_agrees_with_the_table_on_any_text(tmp_path):
    @given(st.text('01.,;"\n\r -einf', max_size=30))
    def compare_readers(text):
        (path := tmp_path / "a.csv").write_text(f"time,La\n{text}", newline="")
        try:
            table = read_table(path, COLUMNS)
            expected = {name: table.parse_numbers(name) for name in COLUMNS[:2]}
        except InputError:
            with pytest.raises(InputError):
                read_number_columns(path, COLUMNS)
        else:
            np.testing.assert_equal(read_number_columns(path, COLUMNS)[0], expected)

    compare_readers()
