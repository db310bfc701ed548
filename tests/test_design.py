"""Formulas: what they may hold, that they never run code, and how awkward covariates are met."""

import builtins
from dataclasses import asdict

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tmlib import formulas
from tmlib.design import Design, standardiser
from tmlib.models import archive

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "party": RNG.choice(["left", "mid", "right"], 90),
        "house": RNG.choice(["lower", "upper"], 90),
        "year": RNG.integers(1990, 2020, 90),
        "net worth": RNG.lognormal(10, 1, 90),
        "is_new": RNG.random(90) < 0.3,
    }
)
FORMULAS = [
    "party",
    "~ party * house + is_new",
    "party:house",
    "party / year",
    "party:cr(year, df=4)",
    "party * cr(year, df=4)",
    "bs(year, df=5) + cc(`net worth`, df=3)",
    "cr(year, knots=[2000, 2010], lower_bound=1990, upper_bound=2020)",
    "poly(year, 3) + np.log(`net worth`)",
    "scale(year):house + center(`net worth`)",
    "C(year // 10) + I(year % 2 == 0) + {-year / 2}",
    "C(party, Treatment('mid')) + I(house == 'upper')",
    "(party + house + is_new)**2",
]


def matrix(formula, table=TABLE):
    return Design.learn(formula, table).matrix(table)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("formula", FORMULAS)
def test_the_columns_span_what_formulaics_own_do(formula):
    ours, theirs = matrix(formula), np.asarray(formulaic.model_matrix(formula, TABLE), float)
    assert ours.shape[1] == np.linalg.matrix_rank(ours) == np.linalg.matrix_rank(theirs)
    np.testing.assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-6)


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_saved_design_codes_any_rows_alike_with_no_parser_or_eval(formula, tmp_path, monkeypatch):
    design = Design.learn(formula, TABLE)
    archive.write(tmp_path / "design.npz", asdict(design))
    saved, expected = archive.read(tmp_path / "design.npz"), design.matrix(TABLE)
    with monkeypatch.context() as patch:
        for module, name in (builtins, "eval"), (formulaic, "Formula"), (formulas, "parse"):
            patch.delattr(module, name)
        found = Design(**saved).matrix(TABLE.iloc[[7, 3]])
    np.testing.assert_allclose(found, expected[[7, 3]], atol=1e-12)


@pytest.mark.parametrize(
    "expression",
    [
        "open('made', 'w')",
        "I(open('made', 'w'))",
        "{__import__('os').mkdir('made')}",
        "np.save('made', year)",
        "year.to_csv('made')",
        "cr(year, df=open('made', 'w'))",
        "cr(year, **{'df': 3})",
        "cr(year, df=3, _state={})",
        "C(party, Treatment(open('made', 'w')))",
        "I([open('made', 'w') for _ in year])",
        "I((lambda: open('made', 'w'))())",
        "I(f'{year}')",
    ],
)
def test_code_in_a_formula_is_refused_and_not_run(expression, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="never run as code|cannot be read"):
        Design.learn(f"party + {expression}", TABLE)
    assert not list(tmp_path.iterdir())


def test_an_unknown_operation_in_a_saved_design_is_refused():
    design = Design.learn("log(year)", TABLE)
    design.factors["log(year)"]["op"] = "eval"
    with pytest.raises(ValueError, match="not an operation"):
        design.matrix(TABLE)


PIECES = [*"+-*:/()~|,01 `'{}", "party", "year", "cr(", "C(", "I(", "poly(", "log(", "df=3", "**2"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
@pytest.mark.filterwarnings("ignore")
def test_any_formula_gives_a_design_or_a_value_error(formula):
    try:
        X = matrix(formula)
    except ValueError as error:
        assert "formula" in str(error) or "column" in str(error) or "intercept" in str(error)
    else:
        assert np.isfinite(X).all() and (X[:, 0] == 1).all()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("prty", "no column 'prty'.*'party'"),
        ("C(`class`)", "reserves 'class'"),
        ("y ~ party", "nothing before ~"),
        ("party + (1 | house)", "clustered_by"),
        ("party - 1", "intercept"),
        ("s(year)", r"cr\(x, df"),
        ("cr(year)", "df=5"),
        ("cr(year, df=100000)", "from 1 to 500"),
        ("log(year - 2000)", "not a finite number in row"),
        ("log(party)", "neither a number nor a date"),
        ("log(cr(year, df=3))", "inside another"),
        ("C(party, 'green')", "not one of the levels"),
        ("year + I(2 * year)", r"I\(2 \* year\) is constant, or collinear"),
        ("C(`net worth`) * C(year)", "most is 500"),
        (["party"], "must be a string"),
    ],
)
def test_a_bad_formula_is_explained(formula, message):
    with pytest.raises(ValueError, match=message):
        Design.learn(formula, TABLE)


@pytest.mark.parametrize(
    ("name", "gap", "dtype"),
    [("party", None, object), ("party", " ", str), ("party", None, "category")]
    + [("year", np.nan, float), ("year", None, "Int64"), ("is_new", None, "boolean")],
)
def test_a_missing_value_is_located(name, gap, dtype):
    table = TABLE.astype({name: dtype})
    table.loc[5, name] = gap
    for call in lambda: Design.learn(name, table), lambda: Design.learn(name, TABLE).matrix(table):
        with pytest.raises(ValueError, match=f"'{name}' is missing for 1 of 90 .* row 5"):
            call()


def test_numbers_held_as_text_are_categories_unless_a_slip_made_them_text():
    table = TABLE.astype({"year": str})
    np.testing.assert_array_equal(matrix("year", table), matrix("C(year)"))
    np.testing.assert_array_equal(matrix("log(year)", table), matrix("log(year)"))
    table.loc[3, "year"] = "n/a"
    with pytest.raises(ValueError, match="'n/a' is neither"):
        matrix("year", table)


def test_levels_follow_a_categoricals_order_and_an_unseen_one_is_named():
    order = pd.CategoricalDtype(["right", "unused", "mid", "left"])
    design = Design.learn("party + C(year)", TABLE.astype({"party": order}))
    assert design.levels["party"] == ["right", "mid", "left"]
    np.testing.assert_array_equal(
        design.matrix(TABLE.astype({"year": float})), design.matrix(TABLE)
    )
    with pytest.raises(ValueError, match="level 'unused'"):
        design.matrix(TABLE.assign(party="unused"))


def test_a_collinear_design_serves_only_rows_that_it_identifies():
    table = TABLE.assign(speaker=TABLE["party"] + TABLE["house"])
    with pytest.warns(UserWarning, match="collinear"):
        design = Design.learn("party + speaker", table)
    assert design.matrix(table).shape == (90, 6)
    with pytest.raises(ValueError, match="say nothing of one with party=left, speaker="):
        design.matrix(table.assign(party="left"))


def test_a_tall_table_is_taken_in_blocks(monkeypatch):
    X = matrix("party * cr(year, df=4)")
    whole = standardiser(X)
    monkeypatch.setattr("tmlib.design.BLOCK_ROWS", 8)
    np.testing.assert_array_equal(matrix("party * cr(year, df=4)"), X)
    np.testing.assert_allclose(standardiser(X), whole, atol=1e-9)


def test_dates_count_in_years_however_they_are_held():
    dates = pd.Series(pd.date_range("1650-01-01", periods=90, freq="1500D"))
    expected = matrix("d", pd.DataFrame({"d": dates}))
    assert expected[0, 1] == pytest.approx(1650, abs=0.01)
    spelt = dates.dt.strftime("%Y-%m-%d"), dates.dt.strftime("%B %d, %Y"), dates.dt.date
    for form in *spelt, dates.dt.to_period("D"), dates.dt.tz_localize("UTC"):
        np.testing.assert_allclose(matrix("d", pd.DataFrame({"d": form})), expected, rtol=1e-12)
    after = matrix("I(d >= '1900-01-01')", pd.DataFrame({"d": dates}))[:, 1]
    np.testing.assert_array_equal(after, dates.dt.year >= 1900)


@pytest.mark.parametrize("formula", ["party * year", "year + I(year**2)", "house * cr(year, df=4)"])
def test_the_priors_columns_do_not_depend_on_units_or_origin(formula):
    tables = [
        TABLE.assign(year=(TABLE["year"] + a) * b) for a, b in [(0, 1), (-2000, 1e-9), (5, 1e12)]
    ]
    first, *others = (X @ standardiser(X) for X in (matrix(formula, table) for table in tables))
    assert np.abs(first).max(axis=0) == pytest.approx(1)
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-6)
