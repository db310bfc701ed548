"""Seed words as a user meets them."""

import numpy as np
import pandas as pd
import pytest

from tmlib import LDA, SLDA, Corpus, SLDAClassifier, diagnostics, fit_chains, load, prepare

THEMES = {
    "food": "bread cheese soup onion butter",
    "sea": "ship anchor harbour sail tide",
    "sky": "cloud rain thunder wind snow",
}
SEEDS = {"weather": ["rain", "snow"], "boats": ["ship"]}
KINDS = np.resize([2, 1, 0], 60)  # the topic that each text should get
RNG = np.random.default_rng(0)
TEXTS = [" ".join(RNG.choice(words.split(), 12)) for words in [*THEMES.values()] * 20]
CORPUS = Corpus.from_texts(TEXTS)


def fit(seed_words=SEEDS, corpus=CORPUS, n_topics=3, **settings):
    settings = {"n_iter": 40, "random_state": 0} | settings
    return LDA(n_topics, seed_words=seed_words, **settings).fit(corpus)


@pytest.mark.parametrize("kind", [LDA, SLDA, SLDAClassifier])
@pytest.mark.parametrize("seed", range(3))
def test_seeded_topics_come_first_with_their_names(kind, seed):
    model = kind(3, seed_words=SEEDS, n_iter=100, random_state=seed).fit(CORPUS, KINDS)
    assert model.topic_names_ == ["weather", "boats", ""]
    assert np.array_equal(model.doc_topic_.argmax(axis=1), KINDS)
    assert model.transform(["cloud wind", "sail tide"]).argmax(axis=1).tolist() == [0, 1]


def test_the_table_gives_counts_and_ranks_and_a_warning_names_what_is_missing():
    with pytest.warns(UserWarning, match=r"hail, sleet \(weather\); yacht \(boats\)"):
        model = fit({"weather": ["hail", "rain", "sleet"], "boats": ["ship", "yacht", "soup"]})
    table, ranked = model.seed_table(), model.top_words(15)
    assert table["name"].tolist() == ["weather"] * 3 + ["boats"] * 3
    for topic, _, word, count, rank in table.itertuples(index=False):
        assert count == " ".join(TEXTS).split().count(word)
        assert ranked[topic][rank - 1] == word if count else rank is pd.NA


def test_words_are_looked_up_as_the_corpus_spells_them_and_count_once():
    texts = ["The White House and NASA", "l'école et une École", "NASA will fly"] * 2
    corpus = prepare(texts, keep=["white house"], language=["english", "french"])
    typed = fit({"a": ["White House", "NASA", "nasa"], "b": ("ÉCOLE",)}, corpus)
    assert typed.seed_table()["count"].tolist() == [2, 4, 4, 4]
    spelt = fit({"a": ["white_house", "nasa"], "b": ["école"]}, corpus)
    assert np.array_equal(typed.topic_word_, spelt.topic_word_)


def test_a_document_starts_in_the_topics_of_its_seed_tokens():
    documents = [["rain", "x", "x", "x"], [], ["x", "ship", "both", "x", "x", "x"], ["x"] * 200]
    corpus = Corpus.from_texts(map(" ".join, documents))
    model = fit({"a": ["rain"], "b": ["both"], "c": ["ship", "both"]}, corpus, 4, n_iter=0)
    first, _, mixed, unseeded = np.split(model.assignments_, corpus.offsets[1:-1])
    assert first.tolist() == [0] * 4
    assert sorted(mixed) == [1, 1, 2, 2, 2, 2]
    assert set(unseeded) == {0, 1, 2, 3}
    given = np.arange(corpus.n_tokens) % 4
    assert np.array_equal(model.fit(corpus, assignments=given).assignments_, given)


@pytest.mark.parametrize("container", [set, tuple, np.array, pd.Series, pd.Index])
def test_any_collection_of_words_is_saved(container, tmp_path):
    model = fit({name: container(words) for name, words in SEEDS.items()})
    model.save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    assert {name: sorted(words) for name, words in loaded.seed_words.items()} == SEEDS
    pd.testing.assert_frame_equal(loaded.seed_table(), model.seed_table())
    assert np.array_equal(loaded.fit(CORPUS).topic_word_, fit().topic_word_)


def test_a_small_file_holds_no_word_that_the_vocabulary_lacks(tmp_path):
    seeds = SEEDS | {"boats": ["smithers", "ship"]}
    with pytest.warns(UserWarning, match="smithers"):
        model = fit(seeds)
    model.save(tmp_path / "small.npz", small=True)
    assert b"smithers" not in (tmp_path / "small.npz").read_bytes()
    pd.testing.assert_frame_equal(
        load(tmp_path / "small.npz").seed_table(), model.seed_table().dropna()
    )
    assert model.seed_words["boats"] == ["smithers", "ship"]


def test_auto_alpha_is_small_and_fixed_only_in_lda_with_most_topics_seeded():
    assert len(set(fit(n_topics=4).alpha_)) > 1
    assert fit().alpha_ == pytest.approx([0.05 / 12] * 3)
    for length, alpha in (2, 0.01), (200, 0.002):
        texts = Corpus.from_texts(["rain snow " * (length // 2), "ship " * length])
        assert fit(corpus=texts).alpha_.tolist() == [alpha] * 3
    assert fit(alpha=0.5).alpha_.tolist() == [0.5] * 3
    assert SLDA(3, seed_words=SEEDS, n_iter=0).fit(CORPUS, KINDS).alpha_.tolist() == [1] * 3


def test_a_fit_without_seeds_forgets_the_old_ones():
    model = fit().set_params(seed_words=None).fit(CORPUS)
    assert model.topic_names_ == [""] * 3
    with pytest.raises(ValueError, match="without seed_words"):
        model.seed_table()


def test_several_chains_keep_the_seeded_topics_in_place():
    chains = fit_chains(LDA(3, seed_words=SEEDS, n_iter=100, random_state=0), CORPUS, n_chains=2)
    assert np.array_equal(chains.orders, [[0, 1, 2]] * 2)


def test_only_free_topics_are_matched_so_a_name_on_another_subject_shows():
    topics, draws = np.eye(4), np.random.default_rng(0).normal(size=(2, 50))
    swapped, is_free = [topics, topics[[1, 0, 3, 2]]], [False, False, True, True]
    comparison = diagnostics.compare(draws, swapped, np.zeros((2, 4)), align=is_free)
    assert comparison.orders[1].tolist() == [0, 1, 3, 2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed_words": ["rain"]}, "must be a dict"),
        ({"seed_words": {}}, "must be a dict"),
        ({"seed_words": {0: ["rain"]}}, "by a string, not 0"),
        ({"seed_words": {" ": ["rain"]}}, "by a string"),
        ({"seed_words": {"a": "rain"}}, "give 'a' a list"),
        ({"seed_words": {"a": []}}, "give 'a' a list"),
        ({"seed_words": {"a": ["rain", None]}}, "give 'a' a list"),
        ({"seed_words": {"a": {"rain": 2}}}, "give 'a' a list"),
        ({"seed_words": {"a": ["rain*"]}}, "no wildcards"),
        ({"seed_words": {"a": ["rain"], "b": ["yak", "gnu"]}}, r"none .* 'b' \(yak, gnu\)"),
        ({"n_topics": 1}, "for 2 topics"),
        ({"seed_weight": 0}, "seed_weight"),
        ({"seed_weight": 1e8}, "seed_weight times"),
        ({"term_groups": [0] * 10 + [1] * 5}, "seed_words and term_groups"),
    ],
)
def test_bad_settings_are_refused_and_leave_the_old_fit_whole(settings, message):
    model = fit()
    with pytest.raises(ValueError, match=message):
        model.set_params(**settings).fit(CORPUS)
    pd.testing.assert_frame_equal(model.seed_table(), fit().seed_table())


def test_counts_without_words_are_refused_for_that_reason():
    with pytest.raises(ValueError, match="vocabulary.*only numbers"):
        fit(corpus=CORPUS.to_counts())


@pytest.mark.parametrize(("field", "value"), [("terms", [0, 1, 15]), ("terms", [0, 1, 1])])
def test_a_file_with_impossible_seeds_is_refused(tmp_path, field, value):
    model = fit()
    setattr(model._sampler.term_prior, field, np.array(value))
    model.save(tmp_path / "model.npz")
    with pytest.raises(ValueError, match="seeds must be different terms"):
        load(tmp_path / "model.npz")
