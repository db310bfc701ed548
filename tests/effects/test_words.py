import numpy as np
import pandas as pd
import pytest

from tmlib import LDA, Corpus, effects, prepare, synthetic

PHI = np.full((1, 40), 1 / 40)


def one_topic(counts, by, **settings):
    corpus, theta = Corpus.from_counts(counts), np.ones((len(counts), 1))
    return effects.words_by(corpus, theta, PHI, pd.Series(by, name="party"), 0, **settings)


def test_a_favoured_word_leads_and_a_rare_or_repeated_one_does_not():
    rng, party = np.random.default_rng(0), np.arange(400) % 2
    rates = np.ones((400, 40))
    rates[party == 1, 7], rates[:, :2] = 2, 0
    counts = rng.poisson(rates)
    counts[1:11:2, 0] = 1  # five times in all, by party 1 alone
    counts[1, 1] = 300  # by one of its documents
    rows = one_topic(counts, party, n=40).query("party == 1")
    assert rows.query("low > 0")["word"].tolist() == ["7"] == rows["word"][:1].tolist()
    assert rows["low"].iloc[0] < 1 < rows["high"].iloc[0]
    assert rows["count"].iloc[0] == counts[party == 1, 7].sum()


def test_saying_more_of_a_topic_does_not_favour_its_words():
    party = np.arange(600) % 2
    truth = synthetic.with_covariates(np.c_[np.ones(600), party], [[-1, 2], [0, 0]], beta=0.5)
    known = truth.corpus, truth.doc_topic, truth.topic_word
    rows = effects.words_by(*known, pd.Series(party), 0)
    assert len(rows) == 20 and (rows["low"] < 0).all()


def test_clusters_habits_are_not_taken_for_their_groups():
    rng, author, found = np.random.default_rng(0), np.arange(200) // 10, []
    for _ in range(40):
        counts = rng.poisson(rng.gamma(2, 1, (20, 40))[author])
        tables = (one_topic(counts, author % 2, clusters=units) for units in (author, None))
        found.append([(rows.query("party == 0")["low"] > 0).any() for rows in tables])
    with_clusters, without = np.mean(found, axis=0)
    assert with_clusters <= 0.1 and without > 0.9


def test_a_model_names_its_groups_and_refuses_bad_arguments():
    metadata = pd.DataFrame({"party": ["a", "b", None] * 10})
    corpus = Corpus.from_texts(["tax cut", "tax fair", "tax form"] * 10, metadata=metadata)
    model = LDA(1, n_iter=2).fit(corpus)
    rows = model.words_by("party", 0, n=1)
    assert list(rows) == ["topic", "party", "word", "count", "estimate", "low", "high"]
    assert rows["word"].tolist() == ["cut", "fair", "form"] and pd.isna(rows["party"][2])
    with pytest.raises(ValueError, match="2 to 1,000 groups, not 1"):
        model.words_by([0] * 30, 0)
    with pytest.raises(ValueError, match="topic"):
        model.words_by("party", 1)
    assert LDA(1, n_iter=2).fit(corpus[:3]).words_by("party", 0).empty


def test_a_group_within_one_cluster_has_its_texts_for_units():
    texts = [f"tea {'milk ' * (d % 5)} sugar {'lemon ' * (d % 3)}. " * 30 for d in range(12)]
    corpus = prepare(texts, split=10, language="none")
    theta, phi = np.ones((len(corpus), 1)), np.full((1, 4), 1 / 4)
    author = corpus.sources % 2
    found, expected = (
        effects.words_by(corpus, theta, phi, pd.Series(author), 0, clusters=clusters)
        for clusters in (author, corpus.sources)
    )
    pd.testing.assert_frame_equal(found, expected)
