"""The estimands, on proportions that are known and so need no sampler."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from tmlib import effects
from tmlib.effects import regression as module
from tmlib.effects.adjusted import Adjusted

WEIGHTS = np.array([[0, 1, 1, -1], [0, 0, -1, 0], [-1, 0, 0, 0]])
CATEGORIES = {"party"}


def design(table):
    late, right = (table["year"] - 1950) / 50, table["party"] == "right"
    return np.column_stack([np.ones(len(table)), right, late, right * late])


def expected(table, **setting):
    return softmax(design(table.assign(**setting)) @ WEIGHTS.T, axis=1).mean(axis=0)


@pytest.fixture(scope="module")
def table():
    """The left speaks from 1900 to 1980, and the right from 1940 to 2000."""
    years = [*range(1900, 1981), *range(1940, 2001)]
    return pd.DataFrame({"party": ["left"] * 81 + ["right"] * 61, "year": years})


@pytest.fixture(scope="module")
def exact(table):
    theta = softmax(design(table) @ WEIGHTS.T, axis=1)
    return effects.MeanRegression(theta, table, design, np.zeros((1, 3, 4)))


def prevalence(regression, by, **settings):
    return Adjusted(regression, list(by), CATEGORIES).prevalence(**settings)


def test_other_covariates_stay_as_observed(table, exact):
    rows = prevalence(exact, table[["party"]])
    assert list(rows) == ["topic", "party", "estimate", "low", "high", "n_docs"]
    assert rows["n_docs"].tolist() == [81, 61] * 3
    for party, own in rows.groupby("party"):
        np.testing.assert_allclose(own["estimate"], expected(table, party=party), atol=1e-4)
    change = Adjusted(exact, ["year"], CATEGORIES).contrast(1900, 1999.5)
    truth = expected(table, year=1999.5) - expected(table, year=1900)
    assert list(change) == ["topic", "estimate", "low", "high"]
    np.testing.assert_allclose(change["estimate"], truth, atol=1e-4)


def test_curves_keep_to_each_groups_years(table, exact):
    whole, rows = prevalence(exact, table[["year"]]), prevalence(exact, table[["year", "party"]])
    assert (
        whole["year"].nunique() == 50 and whole["n_docs"].sum() == rows["n_docs"].sum() == 3 * 142
    )
    spans = rows.groupby("party")["year"].agg(["min", "max"])
    np.testing.assert_allclose(spans, [[1900, 1980], [1940, 2000]], atol=1)
    assert spans["min"]["right"] >= 1940 and spans["max"]["left"] <= 1980
    np.testing.assert_allclose(rows.groupby(["year", "party"])["estimate"].sum(), 1)
    chosen = prevalence(exact, table[["year", "party"]], at=[1990, 1950]).query("topic == 0")
    cells = [[1950, "left"], [1950, "right"], [1990, "right"]]
    assert chosen[["year", "party"]].to_numpy().tolist() == cells
    assert chosen["n_docs"].tolist() == [3, 3, 3]


def test_a_groups_own_curve_is_not_carried_far_beyond_its_documents(table, exact):
    party, year = (Adjusted(exact, [name], CATEGORIES, [["party", "year"]]) for name in table)
    shared = table[table["year"].between(1940 - 6, 1980 + 8)]
    with pytest.warns(UserWarning, match=f"{len(shared)} of 142 documents"):
        change = party.contrast("left", "right")
    truth = expected(shared, party="right") - expected(shared, party="left")
    np.testing.assert_allclose(change["estimate"], truth, atol=1e-4)
    assert year.prevalence()["year"].agg(["min", "max"]).tolist() == [1935, 1988]
    with pytest.raises(ValueError, match="do not overlap enough"):
        year.contrast(1950, 2000)
    with pytest.raises(ValueError, match="Add party to by"):
        year.prevalence(at=[1900])


def test_an_interaction_is_contrasted_where_the_groups_overlap(table, exact):
    rows = Adjusted(exact, list(table), CATEGORIES).contrast("left", "right", at=[1910, 1945, 1975])
    assert rows["year"].tolist() == [1945, 1975] * 3
    for year, own in rows.groupby("year"):
        truth = expected(table, party="right", year=year) - expected(table, party="left", year=year)
        np.testing.assert_allclose(own["estimate"], truth, atol=1e-4)
    with pytest.raises(ValueError, match="do not overlap"):
        Adjusted(exact, list(table), CATEGORIES).contrast("left", "right", at=[1910])


@pytest.mark.parametrize(
    "by, at, message",
    [
        (["year"], [1899], "runs from 1900 to 2000"),
        (["year"], [np.nan], "runs from 1900 to 2000"),
        (["year"], ["soon"], "holds numbers"),
        (["year"], [], "no value"),
        (["year"], {"party": "left"}, "not in by"),
        (["party"], "whig", "The values are 'left', 'right'"),
        (["year", "party"], {"year": 1900, "party": "right"}, "No documents"),
    ],
)
def test_values_outside_the_data_are_refused(table, exact, by, at, message):
    with pytest.raises(ValueError, match=message):
        prevalence(exact, table[by], at=at)


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_dates_make_a_grid_and_may_be_given_as_text(zone):
    days = pd.DataFrame({"topic": pd.date_range("2020", "2021-06-30", tz=zone)})

    def matrix(rows):
        return np.column_stack(
            [np.ones(len(rows)), (rows["topic"] - days["topic"][0]).dt.days / 99]
        )

    theta = softmax(matrix(days) * [0, 1], axis=1)
    fit = effects.MeanRegression(theta, days, matrix, np.zeros((1, 2, 2)))
    grid = prevalence(fit, days)["topic_"]
    assert grid.nunique() == 50 and grid.isin(days["topic"]).all()
    change = Adjusted(fit, list(days), set()).contrast(2020, "2020-02-01")
    np.testing.assert_allclose(change["estimate"], theta[31] - theta[0], atol=1e-4)


def test_a_sample_of_documents_widens_the_interval_by_its_error(table, exact, monkeypatch):
    monkeypatch.setattr(module, "MAX_ROWS", 0)
    monkeypatch.setattr(module, "MIN_ROWS", 30)
    rows = prevalence(exact, table[["party"]], at="left", level=0.99)
    truth = expected(table, party="left")
    assert (rows["low"] < truth).all() and (truth < rows["high"]).all()
    assert abs(rows["estimate"] - truth).max() > 1e-3


@pytest.mark.parametrize("size", [1, 15])
def test_the_sandwich_alone_covers_means_that_no_dirichlet_has(size):
    """A group dwells longer on a topic, but raises it no more often. The draws say nothing."""
    rng, clusters, covered = np.random.default_rng(0), np.arange(24).repeat(size), []
    table = pd.DataFrame({"party": clusters % 2})
    for _ in range(150):
        share = rng.beta(2, 3, 24)[clusters] * rng.uniform(0.5, 1, len(table)) * (1 + clusters % 2)
        theta, draws = np.column_stack([share / 2, 1 - share / 2]), np.zeros((1, 2, 2))
        fit = effects.MeanRegression(theta, table, lambda t: np.eye(2)[t["party"]], draws, clusters)
        estimate, low, high = fit.means([{"party": 1}], 0.9, [{"party": 0}])[:, 0, 0]
        assert estimate == pytest.approx(
            np.diff(table.assign(x=share / 2).groupby("party").mean().x)[0], abs=1e-4
        )
        covered.append(low < 0.15 < high)
    assert 0.85 < np.mean(covered) < 0.95


def test_the_draws_set_the_interval_when_they_are_the_less_sure():
    """The groups' proportions are the same in every document, so the sandwich sees no error."""
    table, rng = pd.DataFrame({"party": np.arange(40) % 2}), np.random.default_rng(0)
    theta = np.tile([0.5, 0.5 - 1e-4, 1e-4], (40, 1))
    draws = rng.normal(0, 3, (500, 1, 2)) + rng.normal(size=(500, 3, 2)) * [[0.1], [0], [4]]
    fit = effects.MeanRegression(theta, table, lambda t: np.eye(2)[t["party"]], draws)
    _, low, high = fit.means([{"party": 0}], 0.9)[..., 0]
    assert high[0] - low[0] == pytest.approx(2 * 1.645 * 0.1 / 4, rel=0.15)
    assert high[2] < 1e-3  # an absent topic's logarithm is unsure, but its prevalence is not


def test_the_sandwich_puts_back_the_scatter_that_the_prior_hid():
    table = pd.DataFrame({"party": np.arange(400) % 2})
    theta, draws = np.random.default_rng(0).dirichlet([1, 1], 400), np.zeros((1, 2, 2))
    known, shrunk = (
        effects.MeanRegression(
            0.5 + kept * (theta - 0.5), table, lambda t: np.eye(2)[t["party"]], draws, kept=kept
        ).means([{"party": 1}], 0.9, [{"party": 0}])
        for kept in (1, 0.7)
    )
    np.testing.assert_allclose(shrunk[2] - shrunk[1], known[2] - known[1], rtol=0.01)
