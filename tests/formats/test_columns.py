import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tmlib.formats import column_as_numbers, find_column, read_table


@pytest.fixture(scope="session")
def table_of(save):
    def table_of(cells, name="Rating"):
        return read_table(save("a.csv", f"{name};text\n" + "".join(f"{c};a\n" for c in cells)))[0]

    return table_of


def test_a_column_is_found_in_any_case_unless_that_is_ambiguous():
    table = pd.DataFrame(columns=["Größe", "id", "ID"])
    assert find_column(table, " GRÖSSE") == "Größe" and find_column(table, "ID") == "ID"
    with pytest.raises(ValueError, match="any of the columns 'id', 'ID'"):
        find_column(table, "Id")


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "8"],
        ["NA", "1"],
        ["1.1", "1.10"],
        ["1.9", "1.10"],
        ["+44", "1"],
        ["1" * 25],
        ["1e5"],
        ["1.234"],
    ],
)
def test_what_would_lose_by_being_a_number_stays_as_written(table_of, cells):
    assert table_of(cells)["Rating"].tolist() == cells


def test_plain_numbers_are_numbers(table_of):
    assert table_of(["1999", "", "-3"])["Rating"].tolist() == [1999, pd.NA, -3]
    assert table_of(["4.50", "3"])["Rating"].tolist() == [4.5, 3]
    assert table_of(["4.50", "3"], "doc_id")["doc_id"].tolist() == ["4.50", "3"]


@pytest.mark.parametrize(
    "cells, numbers",
    [
        (["1", "", "3"], [1, np.nan, 3]),
        (["4,5", "NA", "1,234"], [4.5, np.nan, 1.234]),
        (["4.5", "1,234"], [4.5, 1234]),
        (["1.234,5", "1\u00a0000", "−,5", "２"], [1234.5, 1000, -0.5, 2]),
        (["0,125", "1E3"], [0.125, 1000]),
        (["-$1.50", "$-2", "($1,234.50)", "$ (4)", "5", "NA"], [-1.5, -2, -1234.5, -4, 5, np.nan]),
        (["1,50 EUR", "EUR 2", "(3,5) EUR", "(4 EUR)"], [1.5, 2, -3.5, -4]),
        (["1.234,50\u00a0€", "−2 €", "+€,5"], [1234.5, -2, 0.5]),
        (["(1.50)", "2", "3.50- EUR"], [-1.5, 2, -3.5]),
        (["12%", "-0.5 %", "0", ""], [12, -0.5, 0, np.nan]),
    ],
)
def test_numbers_as_people_write_them(table_of, cells, numbers):
    assert_array_equal(column_as_numbers(table_of(cells), "rating"), numbers)


@pytest.mark.parametrize("cell", ["1,234", "1.234"])
def test_an_ambiguous_number_needs_its_decimal_mark(table_of, cell):
    table = table_of(["5", cell])
    with pytest.raises(ValueError, match=f"line 3: '{cell}' could mean.*--decimal"):
        column_as_numbers(table, "rating")
    readings = [column_as_numbers(table, "rating", decimal=mark)[1] for mark in ".,"]
    assert readings == ([1234, 1.234] if "," in cell else [1.234, 1234])


@pytest.mark.parametrize(
    "cell", ["good", "inf", "1e999", "4,5", "1.2.3", "10²", "-", "1$50", "(1", "(-1)", "$", "CVE 2"]
)
def test_anything_else_is_refused_by_line(table_of, cell):
    with pytest.raises(ValueError, match=re.escape(f"'Rating', line 4: '{cell}' is not")):
        column_as_numbers(table_of(["1.5", "2.5", cell]), "rating")


@pytest.mark.parametrize("cells", [["$1", "€2"], ["US$1", "A$2"], ["12%", "0.5"]])
def test_units_are_never_mixed(table_of, cells):
    with pytest.raises(ValueError, match="line 3: .* one unit"):
        column_as_numbers(table_of(cells), "rating")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_grouped_numbers_round_trip(hundredths, marks):
    numbers = [n / 100 for n in hundredths]
    cells = [f"{n:,.2f}".translate(str.maketrans(",.", marks)) for n in numbers]
    assert column_as_numbers(pd.DataFrame({"y": cells}), "Y").tolist() == numbers
