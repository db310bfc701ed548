import joblib
import numpy as np
import pandas as pd
import pytest
from joblib.parallel import ThreadingBackend

from tmlib import (
    HDP,
    LDA,
    SLDA,
    Corpus,
    LabeledLDA,
    SLDAClassifier,
    VariationalLDA,
    choose_n_topics,
    prepare,
    synthetic,
)
from tmlib.models import selection
from tmlib.models.several import side_by_side

BARS = synthetic.bars(200, side=4, alpha=0.2).counts
QUICK = LDA(n_iter=10)


def test_finds_the_bars_and_pairing_sharpens_the_comparison():
    model = LDA(n_iter=200)
    table = choose_n_topics(model, BARS, [8, 2, 6, 8]).set_index("n_topics")
    assert table.index.tolist() == [2, 6, 8]
    assert table["excess"].to_numpy() == pytest.approx(
        np.log(table["perplexity"] / table["perplexity"][8])
    )
    assert table["excess"][6] > 2 * table["excess_se"][6] > table["excess_se"][8] == 0
    assert table["excess_se"][6] < table["perplexity_se"][6] / table["perplexity"][6]
    assert model.get_params() == LDA(n_iter=200).get_params()


def test_the_callers_back_end_is_used_and_changes_nothing():
    class Counting(ThreadingBackend):
        uses = 0

        def configure(self, *args, **kwargs):
            Counting.uses += 1
            return super().configure(*args, **kwargs)

    with joblib.parallel_config(backend=Counting()):
        table = choose_n_topics(QUICK, BARS, [2, 3], n_jobs=2)
    assert Counting.uses
    pd.testing.assert_frame_equal(table, choose_n_topics(QUICK, BARS, [2, 3], n_jobs=1))
    assert choose_n_topics(QUICK, BARS, [3])["perplexity"][0] == table["perplexity"][1]
    assert not table.equals(choose_n_topics(QUICK, BARS, [2, 3], random_state=1))


def test_a_group_is_one_unit():
    # Copies of a document in its own group carry no more evidence than the document does.
    model = LDA(n_iter=2, beta=1e-9)
    single = choose_n_topics(model, BARS, [1])
    copies = choose_n_topics(model, BARS.repeat(3, axis=0), [1], groups=np.arange(600) // 3)
    pd.testing.assert_frame_equal(copies, single)


@pytest.fixture
def sides(monkeypatch):
    """The training and the held-out documents of the latest call."""
    seen = []

    def spy(work, models, n_jobs, train, y, test):
        seen[:] = train, test
        return side_by_side(work, models, n_jobs, train, y, test)

    monkeypatch.setattr(selection, "side_by_side", spy)
    return seen


@pytest.mark.parametrize("groups", [None, np.arange(400) // 4])
def test_no_copy_is_both_fitted_and_scored(sides, groups):
    counts = np.random.default_rng(0).permutation(np.vstack([BARS, BARS[:100], BARS[:100]]))
    choose_n_topics(QUICK, counts, [2], groups=groups)
    train, test = sides
    assert len(test) > 15 and (train.locate(test) < 0).all()
    assert groups is not None or len(train) + len(test) == 400


@pytest.mark.parametrize("has_groups", [False, True])
def test_passages_stay_with_their_text(sides, has_groups):
    rng, words = np.random.default_rng(0), [a + b + "x" for a in "bcdfg" for b in "aeiou"]
    texts = [" ".join(rng.choice(words, 80)) for _ in range(30)]
    corpus = prepare(texts, language="none", split=20)
    groups = np.arange(len(corpus)) // 6 if has_groups else None  # some cut through a text
    choose_n_topics(QUICK, corpus, [2], groups=groups)
    train, test = sides
    assert len(train) + len(test) == len(corpus) > 60
    assert not set(train.sources) & set(test.sources)


def test_the_measures_show_too_few_topics_and_too_many():
    counts = synthetic.lda(300, 6, 300, 80, alpha=0.2, beta=0.05, random_state=0).counts
    table = choose_n_topics(LDA(n_iter=200), counts, [1, 3, 6, 12], n_chains=3, n_jobs=1)
    one, few, right, many = (row for _, row in table.iterrows())
    assert one["exclusivity"] == 1 and one["stability"] == pytest.approx(1)
    assert few["excess"] > right["excess"] + 0.1 and few["npmi"] < right["npmi"]
    assert few["stability"] < right["stability"] - 0.1
    assert many["exclusivity"] < right["exclusivity"] - 0.1 and many["npmi"] < right["npmi"]


def test_chains_differ_even_if_the_model_has_a_seed():
    table = choose_n_topics(LDA(n_iter=10, random_state=0), BARS, [4], n_chains=2)
    assert table["stability"][0] < 0.95


def test_the_standard_error_matches_repeated_sampling():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 200, size=(2000, 100))
    totals = lengths * rng.normal(5, 1, lengths.shape)
    means, errors = np.hstack(
        list(map(selection._per_token, totals[:, None], lengths, strict=True))
    )
    assert errors.mean() == pytest.approx(means.std(), rel=0.06)


def test_a_formula_reads_the_metadata_on_both_sides():
    corpus = Corpus.from_counts(BARS, metadata=pd.DataFrame({"x": BARS[:, :4].sum(axis=1)}))
    plain, told = (choose_n_topics(LDA(n_iter=20, formula=f), corpus, [2]) for f in (None, "x"))
    assert told["perplexity"][0] == pytest.approx(plain["perplexity"][0], rel=0.2)
    assert not told.equals(plain)


def test_supervised_models():
    for model, y in (SLDA, np.arange(200.0)), (SLDAClassifier, ["no", "yes"] * 100):
        assert np.isfinite(choose_n_topics(model(n_iter=10), BARS, [2, 3], y=y)).all(axis=None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"candidates": []}, "candidates"),
        ({"candidates": [2, 0]}, "candidate"),
        ({"model": LDA}, "model"),
        ({"test_size": 1}, "test_size"),
        ({"test_size": 1.5}, "test_size"),
        ({"candidates": 5}, "candidates must be a list"),
        ({"groups": [1, 2]}, "groups"),
        ({"groups": np.zeros(200)}, "three or more documents or groups"),
        ({"groups": np.zeros((200, 2))}, "groups must be flat"),
        ({"n_chains": 0}, "n_chains"),
        ({"y": [1, 2]}, "y must"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        choose_n_topics(**{"model": QUICK, "X": BARS, "candidates": [2]} | change)


def test_variational_fits_are_compared_and_models_without_n_topics_refused(counts):
    table = choose_n_topics(VariationalLDA(n_iter=3), counts, [2, 3])
    assert len(table) == 2 and np.isfinite(table["perplexity"]).all()
    for model in LabeledLDA(), HDP():
        with pytest.raises(TypeError, match="with n_topics"):
            choose_n_topics(model, counts, [2, 3])
