"""What a model says of its topics: their table, their names and their typical documents."""

import numpy as np
import pytest

import tmlib
from tmlib import evaluate

TEXTS = ["ship sail tide ship", "soup bread onion", "tide sail", "onion soup soup bread"] * 3
CORPUS = tmlib.Corpus.from_texts(TEXTS)
SETTINGS = {"n_iter": 30, "random_state": 0, "progress": False}


@pytest.fixture
def model():
    return tmlib.LDA(2, alpha=0.1, beta=0.1, **SETTINGS).fit(CORPUS)


def test_the_table_gathers_what_the_other_methods_give(model):
    table = model.topic_table(2)
    assert [table.index.name, *table] == (
        ["topic", "name", "prevalence", "top_words", "frex_words", "coherence"]
    )
    assert table["name"].tolist() == ["", ""]
    np.testing.assert_allclose(table["prevalence"], model.prevalence()["estimate"])
    assert [cell.split(", ") for cell in table["top_words"]] == model.top_words(2)
    assert [cell.split(", ") for cell in table["frex_words"]] == model.top_words(2, by="frex")
    np.testing.assert_allclose(table["coherence"], evaluate.coherence(model.top_words(), CORPUS))


@pytest.mark.parametrize("small", [False, True])
def test_names_are_saved(model, tmp_path, small):
    model.topic_names_[1] = "mine"
    model.save(tmp_path / "m.npz", small=small)
    table = tmlib.load(tmp_path / "m.npz").topic_table()
    assert table["name"].tolist() == ["", "mine"]
    assert (table[["prevalence", "coherence"]].isna() == small).all(axis=None)


def test_names_outlast_a_resume_but_not_a_fit(model):
    model.topic_names_ = ["a", "b"]
    assert model.resume(2).topic_names_ == ["a", "b"]
    assert model.fit(CORPUS).topic_names_ == ["", ""]


@pytest.mark.parametrize("names", [["a"], "ab", {0: "a", 1: "b"}])
def test_names_that_do_not_fit_are_refused(model, tmp_path, names):
    model.topic_names_ = names
    for call in model.topic_table, lambda: model.save(tmp_path / "m.npz"):
        with pytest.raises(ValueError, match="a name for each of the 2 topics"):
            call()


def test_an_hdp_loses_its_names_when_it_may_renumber():
    model = tmlib.HDP(**SETTINGS).fit(CORPUS)
    model.topic_names_[0] = "mine"
    assert model.resume().topic_names_[0] == "mine"
    with pytest.warns(UserWarning, match="names are cleared"):
        model.resume(1)
    assert model.topic_names_ == [""] * model.n_topics_


def test_typical_documents_are_different_texts(model):
    rows = model.typical_documents(5)
    assert np.sort(rows % 4).tolist() == [[0, 1, 2, 3]] * 2
    best = evaluate.typical_documents(model.doc_topic_, model.doc_lengths_, 1)
    assert model.typical_documents(1).tolist() == best.tolist() == rows[:, :1].tolist()
