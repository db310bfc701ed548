"""Effects through a fitted model: the columns that people have, and the mistakes that they make."""

import numpy as np
import pandas as pd
import pytest

import tmlib
from tmlib import LDA, Corpus, synthetic

DAYS = pd.Series(pd.date_range("2020-01-01", periods=120))
TABLE = pd.DataFrame(
    {
        "party": ["left", "right"] * 60,
        "day": DAYS,
        "author": np.arange(120) % 12,
        "odd": DAYS.index % 5,
    }
)
DESIGN = np.column_stack([np.ones(120), TABLE["party"] == "right"])
COUNTS = synthetic.with_covariates(DESIGN, [[-1, 2], [0, 0], [0, 0]], n_terms=60).counts


def fit(formula, table=TABLE, **settings):
    corpus = Corpus.from_counts(COUNTS, metadata=table)
    return LDA(3, formula=formula, **{"n_iter": 20, "random_state": 0} | settings).fit(corpus)


@pytest.fixture(scope="module")
def model():
    return fit("party * cr(day, df=3)", clustered_by="author")


def test_with_one_category_the_adjusted_means_are_the_plain_ones():
    model = fit("party")
    adjusted, plain = model.prevalence("Party"), model.prevalence(TABLE["party"])
    assert adjusted.attrs["adjusted"] and not plain.attrs["adjusted"]
    same = ["topic", "party", "estimate", "n_docs"]
    pd.testing.assert_frame_equal(adjusted[same], plain[same], atol=1e-4)
    difference = np.diff(plain["estimate"].to_numpy().reshape(3, 2))[:, 0]
    forth, back = model.contrast("party", "left", "right"), model.contrast("party", "right", "left")
    np.testing.assert_allclose(forth["estimate"], difference, atol=1e-4)
    np.testing.assert_allclose(forth[["low", "high"]], -back[["high", "low"]])


def test_a_column_outside_the_formula_gives_plain_means(model):
    for name in "author", "odd":
        rows = model.prevalence(name)
        means = pd.DataFrame(model.doc_topic_).groupby(TABLE[name]).mean()
        np.testing.assert_allclose(rows["estimate"], means.to_numpy().T.ravel())
    np.testing.assert_allclose(model.prevalence()["estimate"], model.doc_topic_.mean(axis=0))


@pytest.mark.parametrize(
    "days", [DAYS.astype(str), DAYS.dt.date, DAYS.dt.to_period("D"), DAYS.dt.strftime("%d/%m/%Y")]
)
def test_dates_may_be_written_in_any_way(days):
    written, typed = fit("day", TABLE.assign(day=days)), fit("day")
    columns = ["estimate", "low", "high", "n_docs"]
    rows = written.prevalence("day")
    np.testing.assert_allclose(rows[columns], typed.prevalence("day")[columns], atol=1e-4)
    assert rows["day"].dt.date.iloc[-1] == DAYS.dt.date.iloc[-1]


def test_a_numbers_units_and_origin_do_not_matter():
    small, huge = fit("odd"), fit("odd", TABLE.assign(odd=1e12 + 1e9 * TABLE["odd"]))
    np.testing.assert_allclose(
        small.contrast("odd", 0, 4), huge.contrast("odd", 1e12, 1.004e12), atol=1e-4
    )


def test_a_saved_model_gives_the_same_table_unless_it_is_small(model, tmp_path):
    model.save(tmp_path / "whole.npz")
    rows = tmlib.load(tmp_path / "whole.npz").prevalence(["day", "party"])
    pd.testing.assert_frame_equal(rows, model.prevalence(["day", "party"]), check_dtype=False)
    model.save(tmp_path / "small.npz", small=True)
    with pytest.raises(ValueError, match="saved small"):
        tmlib.load(tmp_path / "small.npz").contrast("party", "left", "right")


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda model: model.contrast("odd", 0, 1), "'odd' is not in the formula"),
        (lambda model: model.prevalence(["day", "odd"]), "'odd' is not in the formula"),
        (lambda model: model.prevalence("odd", at=[1]), "in the model's formula"),
        (lambda model: model.prevalence("parti"), "no column 'parti'"),
        (lambda model: model.prevalence(["day", "day"]), "named twice"),
        (lambda model: model.contrast("day", "2020", "2021"), "say nothing of 2021"),
        (lambda model: model.contrast("party", "left", ["right"]), "one value"),
        (lambda model: model.contrast("party", "left", "right", 90), "level must lie"),
        (lambda _: fit(None).contrast("party", "left", "right"), "needs a formula"),
        (lambda _: fit(None).prevalence(["day", "party"]), "needs a formula"),
        (lambda _: fit(None, clustered_by="author").contrast("author", 0, 1), "needs a formula"),
        (lambda _: fit("party", n_iter=0).prevalence("party"), "burn-in"),
    ],
)
def test_mistakes_are_named(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)
