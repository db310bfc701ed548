"""Prevalence: its table, and whether its intervals hold under default settings."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.stats import binomtest

import tmlib
from tmlib import prevalence

PARTY = ["b", "a", None, "a"] * 5


@pytest.fixture(scope="module")
def corpus():
    counts = tmlib.synthetic.bars(20, 10, side=2).counts
    counts[0] *= 100
    counts[1] = 0
    return tmlib.Corpus.from_counts(
        counts, metadata=pd.DataFrame({"Party": PARTY}, range(20, 0, -1))
    )


@pytest.fixture(scope="module")
def model(corpus):
    return tmlib.LDA(3, alpha=0.1, n_iter=20, random_state=0).fit(corpus)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("unfitted", "y"),
    [
        (tmlib.LDA(1), None),
        (tmlib.LDA(30, alpha=1e-12), None),
        (tmlib.HDP(), None),
        (tmlib.VariationalLDA(3), None),
        (tmlib.LabeledLDA(), [["x"], ["x", "y"]] * 10),
        (tmlib.SLDA(3), np.arange(20.0)),
        (tmlib.SLDAClassifier(3), np.arange(20) % 2),
        (tmlib.Admixture(2), None),
    ],
)
def test_every_model_gives_the_plain_mean_of_every_document(corpus, unfitted, y):
    alleles = np.random.default_rng(0).integers(-1, 3, (20, 4, 2))
    X = alleles if isinstance(unfitted, tmlib.Admixture) else corpus
    model = unfitted.set_params(n_iter=10, random_state=0).fit(X, y)
    theta, rows = model.doc_topic_, model.prevalence(PARTY)
    np.testing.assert_allclose(model.prevalence()["estimate"], theta.mean(axis=0))
    means = [theta[1::2].mean(axis=0), theta[::4].mean(axis=0), theta[2::4].mean(axis=0)]
    np.testing.assert_allclose(rows["estimate"], np.transpose(means).ravel())
    assert rows.eval("0 <= low <= estimate <= high <= 1").all()


def test_the_table(model):
    rows = model.prevalence("party")
    assert list(rows) == ["topic", "Party", "estimate", "low", "high", "n_docs"]
    assert rows["topic"].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert rows["Party"].fillna("missing").tolist() == ["a", "b", "missing"] * 3
    assert rows["n_docs"].tolist() == [10, 5, 5] * 3
    assert list(model.prevalence()) == ["topic", "estimate", "low", "high", "n_docs"]
    clashing = pd.Series(PARTY, range(19, -1, -1), name="topic")
    assert model.prevalence(clashing).equals(rows.rename(columns={"Party": "group"}))
    narrow = model.prevalence("party", level=0.5)
    assert (narrow["low"] >= rows["low"]).all() and (narrow["high"] <= rows["high"]).all()
    assert not narrow.equals(rows)


def test_an_empty_document_tells_nothing(model):
    rows = model.prevalence(np.arange(20) == 1).query("group")
    assert (rows["low"] == 0).all() and (rows["high"] == 1).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"by": "year"}, "no column 'year'"),
        ({"by": [1, 2]}, "2 values for 20"),
        ({"by": np.ones((20, 2))}, "one column"),
        ({"level": 90}, "between 0 and 1"),
    ],
)
def test_bad_input_is_named(model, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        model.prevalence(**arguments)


def test_a_small_model_has_no_prevalence(model, tmp_path):
    model.save(tmp_path / "small.npz", small=True)
    with pytest.raises(ValueError, match="saved small"):
        tmlib.load(tmp_path / "small.npz").prevalence()


@pytest.mark.parametrize(("ones", "n"), [(0, 1), (1, 1), (0, 7), (3, 7), (40, 100)])
def test_for_zeros_and_ones_the_interval_is_clopper_and_pearsons(ones, n):
    row = prevalence.table(np.eye(2)[(np.arange(n) < ones).astype(int)]).iloc[1]
    exact = binomtest(ones, n).proportion_ci(0.9)
    assert (row["low"], row["high"]) == pytest.approx(exact, abs=1e-9)


def coverage(seed, n_docs, length, n_terms=500, beta=0.05):
    """Fit two groups that differ in two of five topics, and say which 90% intervals hold."""
    rng = np.random.default_rng(seed)
    phi, side = rng.dirichlet(np.full(n_terms, beta), 5), np.arange(n_docs) % 2
    means = np.linspace(1, 2, 5) * [[1, 2, 1, 1, 1], [3, 1, 1, 1, 1]]
    means /= means.sum(axis=1, keepdims=True)
    theta = np.array([rng.dirichlet(1.5 * means[s]) for s in side])
    model = tmlib.LDA(5, random_state=seed, n_jobs=1).fit(rng.multinomial(length, theta @ phi))
    _, match = linear_sum_assignment(np.abs(model.topic_word_[:, None] - phi).sum(axis=2))
    truth = means[:, match]

    def covered(rows, truth):
        return ((rows["low"] <= truth) & (truth <= rows["high"])).mean()

    rows, naive = model.prevalence(side), prevalence.table(model.doc_topic_, pd.Series(side))
    found = {"halves": covered(rows, truth.T.ravel()), "naive": covered(naive, truth.T.ravel())}
    for size in 1, 5, 30:
        rows = model.prevalence(np.arange(n_docs) // (2 * size) * 2 + side)
        found[size] = covered(rows, truth[rows["group"] % 2, rows["topic"]])
    rows = model.prevalence(rng.integers(4, size=n_docs))
    return found | {"placebo": covered(rows, truth.mean(axis=0)[rows["topic"]])}


@pytest.mark.parametrize(("n_docs", "length"), [(1500, 8), (200, 100)])
def test_intervals_cover_planted_differences_and_a_placebo(n_docs, length):
    found = pd.DataFrame(coverage(seed, n_docs, length) for seed in range(15)).mean()
    # 150 intervals or more: at a true rate of 0.9, this is two standard errors below it.
    assert found.drop("naive").min() > 0.85
    assert found["placebo"] < 0.98  # and not by being of no use
    assert length > 8 or found["naive"] < 0.8


def test_a_placebo_on_real_text_finds_nothing():
    corpus = tmlib.Corpus.from_texts(tmlib.datasets.state_of_the_union()["text"][::20], max_df=0.2)
    model, rng = tmlib.LDA(random_state=0, n_jobs=1).fit(corpus), np.random.default_rng(0)
    overall = model.prevalence()["estimate"].to_numpy()
    for n_groups in 5, 100:
        rows = pd.concat(
            model.prevalence(rng.integers(n_groups, size=len(corpus))) for _ in range(10)
        )
        truth = overall[rows["topic"]]
        assert ((rows["low"] > truth) | (rows["high"] < truth)).mean() < 0.1


def test_a_lone_topic_is_certain():
    table = tmlib.LDA(1, n_iter=2).fit([[3, 1], [0, 2], [1, 1]]).prevalence(by=["a", "b", "b"])
    assert table[["estimate", "low", "high"]].to_numpy() == pytest.approx(1)


def test_texts_of_one_passage_each_are_just_documents():
    theta, by = np.random.default_rng(0).dirichlet([1, 2, 3], 20), pd.Series(PARTY)
    expected = prevalence.table(theta, by)
    pd.testing.assert_frame_equal(prevalence.table(theta, by, sources=np.arange(20)), expected)
    pd.testing.assert_frame_equal(prevalence.table(theta, by, sources=by.factorize()[0]), expected)


def test_passages_cover_the_truth_as_often_as_their_texts_allow():
    rng, alpha, covered = np.random.default_rng(0), np.array([0.5, 1, 2]), {True: [], False: []}
    for _ in range(200):
        sources = np.repeat(np.arange(150), rng.geometric(0.1, 150))
        theta = rng.gamma(20 * rng.dirichlet(alpha, 150)[sources])
        theta /= theta.sum(axis=1, keepdims=True)
        for knows, hits in covered.items():
            rows = prevalence.table(theta, sources=sources if knows else None)
            hits += list((rows["low"] <= alpha / 3.5) & (alpha / 3.5 <= rows["high"]))
    assert 0.87 < np.mean(covered[True]) < 0.97 and np.mean(covered[False]) < 0.5


def test_a_placebo_dealt_to_whole_speeches_shows_no_effect_in_their_passages():
    speeches = tmlib.datasets.state_of_the_union().groupby("year")["text"].agg(" ".join)[::2]
    corpus = tmlib.prepare(speeches, split=True)
    model, rng = tmlib.LDA(8, n_iter=40, random_state=0).fit(corpus), np.random.default_rng(0)
    overall, missed = model.doc_topic_.mean(axis=0), []
    for _ in range(30):
        rows = model.prevalence(rng.integers(4, size=len(speeches))[corpus.sources])
        missed += list(
            (rows["low"] > overall[rows["topic"]]) | (rows["high"] < overall[rows["topic"]])
        )
    assert np.mean(missed) < 0.1
