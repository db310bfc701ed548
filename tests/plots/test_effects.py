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


@pytest.fixture(scope="module")
def model():
    days = pd.date_range("2020-01-01", periods=20).repeat(3)
    metadata = pd.DataFrame({"party": ["$a", "b$"] * 30, "day": days})
    corpus = Corpus.from_counts(synthetic.bars(60, 30, side=2).counts, metadata=metadata)
    return LDA(3, formula="party * day", n_iter=20, random_state=0).fit(corpus)


def test_a_forest_is_sorted_and_shows_each_interval(model):
    ax = plots.contrast(model, "party", "$a", "b$", level=0.5, topics=dict(enumerate("xyz")))
    rows = model.contrast("party", "$a", "b$", 0.5).sort_values("estimate", ascending=False)
    assert texts(ax.get_yticklabels()) == [f"{k}: {'xyz'[k]}" for k in rows["topic"]]
    bars, dots = ax.collections
    np.testing.assert_allclose(np.array(bars.get_segments())[..., 0], rows[["low", "high"]])
    is_hollow = (dots.get_facecolors() == 1).all(axis=1)
    assert is_hollow.tolist() == (rows["low"] * rows["high"] <= 0).tolist()


def test_a_formulas_column_is_drawn_adjusted(model):
    ax, rows = (
        plots.prevalence(model, "day", topics=[2]),
        model.prevalence("day").query("topic == 2"),
    )
    np.testing.assert_allclose(ax.lines[0].get_ydata(), rows["estimate"])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (rows["low"].min(), rows["high"].max())
    assert texts(plots.prevalence(model, "party").get_xticklabels()) == ["$a", "b$"]


def test_each_group_has_its_curve_in_each_topics_panel(model):
    figure = plots.prevalence_by_group(model, "day", "party", topics=[2, 0])
    rows = model.prevalence(["day", "party"]).set_index(["topic", "party"]).sort_index()
    for ax, topic in zip(figure.axes, [2, 0], strict=True):
        for line, party in zip(ax.lines, texts(figure.legends[0].get_texts()), strict=True):
            np.testing.assert_allclose(line.get_ydata(), rows.loc[(topic, party), "estimate"])
