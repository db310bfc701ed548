"""Labeled LDA's labels and its credit."""

import json
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from tests.models.cases import assert_same_fit
from tmlib import Corpus, LabeledLDA, load, synthetic
from tmlib.families.labeled import sampler as labeled_sampler
from tmlib.models import archive

TEXTS = ["river bank river", "money bank loan", "river money bank", "", "loan river"]
CORPUS = Corpus.from_texts(TEXTS)
LABELS = [["water"], ["cash"], ["water", "cash"], ["cash"], None]
SAVED = Path(__file__).parents[1] / "saved" / "version-2"


def make(**settings):
    return LabeledLDA(**{"n_iter": 40, "burn_in": 20, "n_blocks": 6, "random_state": 0} | settings)


def fit(labels=LABELS, **settings):
    return make(**settings).fit(CORPUS, labels)


def for_new_documents(model):
    credit = model.credit(TEXTS, LABELS).to_numpy()
    return [model.topic_names_, model.topic_word_, model.transform(TEXTS), credit]


def test_documents_keep_to_their_labels_and_the_background():
    model = fit(
        [["water"], [], ["water", "cash"], ["cash"], None], n_background=2, alpha=[1, 2, 3, 4]
    )
    assert model.topic_names_ == ["cash", "water", "background 0", "background 1"]
    allowed = np.array([[0, 1, 1, 1], [0, 0, 1, 1], [1, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1, 1]])
    np.testing.assert_array_equal(model.doc_topic_ > 0, allowed)
    np.testing.assert_array_equal(model.credit() > 0, allowed[CORPUS.docs])
    assert model.doc_topic_[3] == pytest.approx([1 / 8, 0, 3 / 8, 4 / 8])
    assert model.transform([""])[0] == pytest.approx([0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize(
    "labels",
    [
        ["water", "cash", {"cash", "water"}, "cash", np.nan],
        [("water", "water"), np.array(["cash"]), ["cash", "water", "cash"], ["cash"], pd.NA],
        pd.Series(LABELS, index=[9, 7, 5, 3, 1]),
        np.array(LABELS, dtype=object),
    ],
)
def test_every_form_of_labels_gives_one_fit(labels):
    assert_same_fit(fit(labels), fit(), for_new_documents)


def test_numbers_are_sorted_as_numbers():
    for labels in [10, 2, [2, 10], 2, None], pd.Series([10, 2, 2, 2, None]):
        classes = fit(labels).classes_
        assert classes.tolist() == [2, 10] and classes.dtype.kind == "i"


def test_a_document_may_have_the_labels_0_and_1():
    model = fit([0, 1, [0, 1], 2, None])
    assert (model.credit(["river loan"], [[0, 1]]).sum() > 0).tolist() == [True, True, False]


def test_no_label_and_no_background_warns_and_is_unknown():
    with pytest.warns(UserWarning, match="first row 4") as caught:
        model = fit([*LABELS[:4], []])
    assert [warning.filename for warning in caught] == [__file__]
    assert_same_fit(model, fit(), for_new_documents)


@pytest.mark.parametrize(
    ("labels", "error", "message"),
    [
        (None, ValueError, "requires y"),
        ("water", TypeError, "for each document"),
        (dict(enumerate(LABELS)), TypeError, "for each document"),
        (LABELS[:3], ValueError, "3 rows.*5 documents"),
        ([[], None, [], [], []], ValueError, "no document a label"),
        ([[1], ["1"], [1], [1], [1]], TypeError, "mixes text and numbers"),
        (["a", ["a", None], "a", "a", "a"], TypeError, "row 1"),
        (["a", "a", [["a"]], "a", "a"], TypeError, "row 2"),
        (["a", "a", ["a", np.nan], "a", "a"], TypeError, "row 2"),
        (["a", "a", "a", [""], "a"], ValueError, "Row 3.*blank"),
        ([[1, 0], [0, 1], [1, 1], None, [0, 1]], ValueError, "indicators"),
        (np.array([[0, 1]] * 5), ValueError, "indicators"),
        ([1, 1, 1, 0.5, 1], ValueError, "row 3"),
        ([1, 1, 1, 1, np.inf], ValueError, "row 4"),
        (np.eye(5), ValueError, "indicators"),
        (np.eye(5, dtype=int).tolist(), ValueError, "indicators"),
        (pd.DataFrame(np.eye(5, dtype=bool)), ValueError, "indicators"),
        (sparse.eye_array(5), ValueError, "indicators"),
        ([range(70_000), 1, 1, 1, 1], ValueError, "65535"),
    ],
)
def test_bad_labels_are_named_and_leave_the_old_fit_whole(labels, error, message):
    model = fit()
    with pytest.raises(error, match=message):
        model.fit(CORPUS, labels)
    assert_same_fit(model, fit(), for_new_documents)


def test_credit_beyond_memory_is_refused():
    with pytest.raises(ValueError, match="GB"):
        fit(n_background=60_000, n_iter=0).credit([[10**7, 0, 0, 0]])


@pytest.mark.parametrize(
    "settings",
    [{"alpha": 1e-12, "beta": 1e-12}, {"alpha": 1e8, "beta": 1e8}, {"n_background": 500}, {}],
)
@pytest.mark.parametrize("labels", [["a", "a", "a"], ["a", ["a", "b"], None]])
def test_extremes_give_finite_proportions(labels, settings):
    corpus = synthetic.lda(3, 4, 30, doc_length=[1, 2000, 3]).corpus
    model = make(transform_iter=4, **settings).fit(corpus, labels)
    credit = model.credit(n_iter=2), model.credit(corpus, n_iter=2)
    for table in model.doc_topic_, model.topic_word_, model.transform(corpus), *credit:
        assert np.sum(np.asarray(table), axis=1) == pytest.approx(1)
    assert np.isfinite(model.log_joint_).all()


def test_credit_has_a_row_for_each_token_in_order_and_leaves_the_chain_alone():
    model = fit()
    for table in model.credit(), model.credit(TEXTS, LABELS):
        tokens = [(d, word) for d, text in enumerate(TEXTS) for word in text.split()]
        assert table.index.tolist() == tokens
        assert table.loc[2].idxmax(axis=1)[["river", "money"]].tolist() == ["water", "cash"]
    assert model.credit(["", ""]).shape == (0, 2)
    assert_same_fit(model.resume(10), fit(n_iter=50), for_new_documents)


def test_a_new_documents_credit_depends_on_its_words_alone():
    alone = fit().credit(["bank money river"]).loc[0]
    pd.testing.assert_frame_equal(fit().credit(TEXTS).loc[2][::-1], alone, check_exact=True)


def test_credit_refuses_what_it_cannot_use():
    with pytest.raises(NotFittedError):
        LabeledLDA().credit()
    for message, arguments in {
        "'fire'": {"X": ["bank"], "y": ["fire"]},
        "y needs X": {"y": LABELS},
        "n_iter": {"n_iter": 0},
    }.items():
        with pytest.raises(ValueError, match=message):
            fit().credit(**arguments)


def test_score_counts_the_known_labels():
    texts = ["river river river"] * 5
    assert fit().score(texts, ["water", ["cash", "fire"], "fire", [], None]) == (1 + 1 / 2) / 2
    with pytest.raises(ValueError, match="none of the labels"):
        fit().score(texts, ["fire"] * 5)


def test_pandas_output_names_the_labels():
    model = fit().set_output(transform="pandas")
    assert model.transform(["river river"]).idxmax(axis=1).tolist() == ["water"]
    assert model.score(["river river"], ["water"]) == 1


def test_threads_never_change_the_credit():
    truth = synthetic.labeled_lda(200, 5, 100)
    one, four = (make(n_blocks=16, n_jobs=n).fit(truth.corpus, truth.label_lists) for n in (1, 4))
    np.testing.assert_array_equal(one.assignments_, four.assignments_)
    np.testing.assert_array_equal(one.credit(n_iter=3), four.credit(n_iter=3))


def test_a_small_file_serves_new_documents(tmp_path):
    fit().save(tmp_path / "model.npz", small=True)
    small = load(tmp_path / "model.npz")
    np.testing.assert_equal(for_new_documents(small), for_new_documents(fit()))
    with pytest.raises(NotFittedError, match="saved small"):
        small.credit()


def test_ctrl_c_in_mid_sweep_leaves_a_checkpoint_that_resumes_exactly(tmp_path, monkeypatch):
    real, calls = labeled_sampler.resample_allowed, []

    def interrupting(*arguments):
        calls.append(real(*arguments))
        if len(calls) == 4 * 25 + 2:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(labeled_sampler, "resample_allowed", interrupting)
    with pytest.raises(KeyboardInterrupt):
        make(n_jobs=1).fit(CORPUS, LABELS, checkpoint=tmp_path / "model.npz")
    stopped = load(tmp_path / "model.npz")
    assert stopped.n_iter_ == 25
    assert_same_fit(stopped.resume(), fit(), for_new_documents)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("allowed", np.ones((4, 2), bool)),
        ("allowed", np.ones((5, 3), bool)),
        ("allowed", np.ones((5, 2))),
        ("allowed", np.arange(10).reshape(5, 2) // 2 != 3),
        ("assignments", np.zeros(CORPUS.n_tokens, np.uint16)),
        ("classes_", np.arange(3)),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, value):
    fit().save(path := tmp_path / "model.npz")
    tree = archive.read(path)
    sampler = tree["chain"]["sampler"]
    owner = {"classes_": tree["fitted"], "assignments": sampler, "allowed": sampler["doc_prior"]}
    owner[name][name] = value
    archive.write(path, tree)
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_files_of_version_2_open_whole():
    """Never write these files again: they stand for the files that users keep."""
    model, small = load(SAVED / "LabeledLDA.npz"), load(SAVED / "LabeledLDA.small.npz")
    expected = json.loads((SAVED / "LabeledLDA.json").read_text())
    assert model.topic_names_ == expected.pop("topic_names_")
    for name, values in expected.items():
        np.testing.assert_allclose(getattr(model, name), values, rtol=1e-12, err_msg=name)
    np.testing.assert_equal(for_new_documents(small), for_new_documents(model))
    assert model.resume(10).n_iter_ == 50


def test_in_a_grid_search():
    pipeline = make_pipeline(CountVectorizer(), make())
    search = GridSearchCV(pipeline, {"labeledlda__alpha": [0.1, 1]}, cv=2)
    assert search.fit(TEXTS[:3] * 4, LABELS[:3] * 4).best_score_ == 1
