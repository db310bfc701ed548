import joblib
import numpy as np
import pandas as pd
import pytest
from joblib.parallel import ThreadingBackend

from tmlib import (
    HDP,
    LDA,
    SLDA,
    LabeledLDA,
    SLDAClassifier,
    VariationalLDA,
    choose_n_topics,
    synthetic,
)
from tmlib.models import selection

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


def test_the_standard_error_matches_repeated_sampling():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 200, size=(2000, 100))
    totals = lengths * rng.normal(5, 1, lengths.shape)
    means, errors = np.hstack(
        list(map(selection._per_token, totals[:, None], lengths, strict=True))
    )
    assert errors.mean() == pytest.approx(means.std(), rel=0.06)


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
