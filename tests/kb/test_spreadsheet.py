import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb.spreadsheet import csv_file, guard, to_csv, unguard


@given(st.text("'=-01.:e%a", max_size=5), st.booleans())
def test_a_guard_is_taken_back_exactly(text, is_name):
    assert unguard(guard(text, is_name)) == text


@pytest.mark.parametrize(
    "name", ["A", "12", "0", "C30/37", "1A", "Mark 1", "Mayer2020", "CEM I 42.5"]
)
def test_an_ordinary_name_is_written_as_it_is(name):
    assert csv_file(pd.DataFrame({"mix": [name]})).decode("utf-8-sig") == f"mix\n{name}\n"


@pytest.mark.parametrize("sign", ";\t\r\n,")
def test_a_cell_that_a_spreadsheet_could_split_is_quoted(sign):
    text = to_csv(pd.DataFrame({"note": [f"a{sign}=1+1"], "value": -1.5}))
    assert text == f'note,value\n"a{sign}=1+1",-1.5\n'
    assert [*csv.reader(io.StringIO(text, newline=""))][1] == [f"a{sign}=1+1", "-1.5"]
