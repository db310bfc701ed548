import numpy as np
import pandas as pd
import pytest

from tmlib import LDA, Corpus, plots, synthetic


@pytest.fixture(scope="module")
def plain():
    metadata = pd.DataFrame({"party": ["$a", "b$"] * 30})
    corpus = Corpus.from_counts(synthetic.bars(60, 30, side=2).counts, metadata=metadata)
    model = LDA(3, n_iter=10, random_state=0).fit(corpus)
    model.topic_names_ = ["", "$war$", ""]
    return model


def texts(labels):
    return [label.get_text() for label in labels]


def test_each_groups_words_are_drawn_at_their_estimates(plain):
    figure, rows = plots.words_by(plain, "party", 1), plain.words_by("party", 1)
    assert figure.get_suptitle() == "1: $war$"
    for ax, (party, words) in zip(figure.axes, rows.groupby("party"), strict=True):
        assert (ax.get_title(), texts(ax.get_yticklabels())) == (party, words["word"].tolist())
        np.testing.assert_allclose(ax.collections[1].get_offsets()[:, 0], words["estimate"])


def test_correlations_fill_a_labelled_triangle(plain):
    ax, r = plots.correlations(plain), np.corrcoef(plain.doc_topic_.T)
    cells = ax.collections[0].get_array().filled(np.nan)
    np.testing.assert_allclose(cells, [[r[1, 0], np.nan], [r[2, 0], r[2, 1]]])
    assert texts(ax.get_yticklabels())[0] == "1: $war$" and texts(ax.get_xticklabels()) == [
        "0",
        "1",
    ]


def test_prevalence_uses_the_topics_names(plain):
    assert texts(plots.prevalence(plain, "party").get_legend().get_texts()) == [
        "0",
        "1: $war$",
        "2",
    ]


def test_a_contrast_needs_a_formula(plain):
    with pytest.raises(ValueError, match="needs a formula"):
        plots.contrast(plain, "party", "$a", "b$")
