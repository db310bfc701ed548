"""Building, validating and indexing a Corpus."""

import copy
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import KFold, cross_val_score, train_test_split

from tmlib.corpus import Corpus, as_corpus
from tmlib.text import Recipe

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
seeded = settings(derandomize=True, deadline=None, database=None)
token_lists = st.lists(st.lists(st.sampled_from("abcdef"), max_size=6), min_size=1, max_size=6)

TEXTS = ["The war, the peace", "", "Peace and trade", "the TRADE of the war"]


def spelt(corpus):
    return [" ".join(corpus.vocabulary[v] for v in document.words) for document in corpus]


@pytest.fixture
def corpus():
    metadata = pd.DataFrame({"row": range(4)}, index=[9, 7, 5, 3])
    return Corpus.from_texts(TEXTS, metadata=metadata)


def test_defaults_keep_every_token_in_order(corpus):
    assert spelt(corpus) == ["the war the peace", "", "peace and trade", "the trade of the war"]
    assert corpus.vocabulary == ["and", "of", "peace", "the", "trade", "war"]
    assert (corpus.words.dtype, corpus.docs.dtype, corpus.offsets.dtype) == ("i4", "i4", "i8")
    assert repr(corpus) == "<Corpus: 4 documents, 6 terms, 12 tokens; metadata: row>"
    assert as_corpus(corpus) is corpus


@pytest.mark.parametrize("container", [tuple, iter, np.array, pd.Series])
def test_texts_in_any_sequence(container, corpus):
    assert spelt(Corpus.from_texts(container(TEXTS))) == spelt(corpus)


@pytest.mark.parametrize(
    "options",
    [{"stop_words": "english"}, {"min_df": 2}, {"max_df": 1}, {"min_df": 0.5}, {"max_df": 0.25}],
)
def test_pruning_agrees_with_scikit_learn(options):
    vectorizer = CountVectorizer(**options)
    counts = vectorizer.fit_transform(TEXTS)
    corpus = Corpus.from_texts(TEXTS, **options)
    assert corpus.vocabulary == list(vectorizer.get_feature_names_out())
    assert_array_equal(corpus.to_counts().toarray(), counts.toarray())


def test_a_share_is_met_exactly():
    texts = ["rare"] * 7 + ["common"] * 93  # 0.07 * 100 is above 7 in floating point
    assert Corpus.from_texts(texts, min_df=0.07).vocabulary == ["common", "rare"]


def test_stop_words_are_normalised_like_the_text():
    corpus = Corpus.from_texts(["Don't stop café"], stop_words={"DON’T", "cafe\u0301"})
    assert spelt(corpus) == ["stop"]


def test_own_tokenizer_sees_raw_text_and_keeps_its_spelling():
    corpus = Corpus.from_texts(["The C++ way"], tokenizer=str.split, stop_words="english")
    assert spelt(corpus) == ["C++ way"]


def test_given_vocabulary_keeps_order_and_spelling_and_warns_of_unknown_words_only():
    with pytest.warns(UserWarning, match="Dropped 2 of 6 .* trade") as caught:
        corpus = Corpus.from_texts(TEXTS, stop_words="english", vocabulary=["War", "zoo", "peace"])
    assert len(caught) == 1
    assert corpus.vocabulary == ["War", "zoo", "peace"]
    assert spelt(corpus) == ["War peace", "", "peace", "War"]


def test_document_of_unseen_words_keeps_its_row():
    with pytest.warns(UserWarning, match="100.0%"):
        corpus = Corpus.from_texts(["zebra"], vocabulary=["war"])
    assert (corpus.n_docs, corpus.n_tokens) == (1, 0)
    assert Corpus.from_texts([""], vocabulary=["war"]).to_counts().shape == (1, 1)


def test_with_vocabulary_warns_once_and_only_if_tokens_are_dropped(corpus):
    assert spelt(corpus.with_vocabulary(corpus.vocabulary[::-1])) == spelt(corpus)
    with pytest.warns(UserWarning, match=r"8 of 12 tokens \(66.7%\)") as caught:
        narrowed = corpus.with_vocabulary(["war", "peace"])
    assert len(caught) == 1
    assert narrowed.metadata.equals(corpus.metadata)


@seeded
@given(token_lists, st.lists(st.sampled_from("abcxyz"), min_size=1, unique=True))
def test_renumbering_keeps_the_known_tokens_in_order(documents, vocabulary):
    expected = [" ".join(token for token in tokens if token in vocabulary) for tokens in documents]
    whole = Corpus.from_tokens(documents, [*"fedcba"])
    with warnings.catch_warnings(action="ignore"):
        assert spelt(Corpus.from_tokens(documents, vocabulary)) == expected
        assert spelt(whole.with_vocabulary(vocabulary)) == expected


@pytest.mark.parametrize(
    ("texts", "options", "error", "message"),
    [
        ("one text", {}, TypeError, "single str"),
        (pd.DataFrame({"text": TEXTS}), {}, TypeError, "single DataFrame"),
        (["a", None], {}, TypeError, "Text 1 is None"),
        (pd.Series(["a", np.nan]), {}, TypeError, "Text 1 is nan"),
        ([["a", "b"]], {}, TypeError, "from_tokens"),
        ([], {}, ValueError, "empty"),
        (["", "?!"], {}, ValueError, "empty"),
        (["the of"], {"stop_words": "english"}, ValueError, "stop_words"),
        (TEXTS, {"stop_words": "klingon"}, ValueError, "stop_words"),
        (TEXTS, {"stop_words": [1]}, TypeError, "stop_words"),
        (TEXTS, {"min_df": 5}, ValueError, "min_df=5"),
        (TEXTS, {"max_df": 0.1}, ValueError, "max_df=0.1"),
        (TEXTS, {"min_df": -1}, ValueError, "min_df must"),
        (TEXTS, {"max_df": 1.5}, ValueError, "max_df must"),
        (TEXTS, {"max_df": np.nan}, ValueError, "max_df must"),
        (TEXTS, {"vocabulary": ["war", "war"]}, ValueError, "duplicates: 'war'"),
        (TEXTS, {"vocabulary": "war"}, TypeError, "single str"),
        (TEXTS, {"vocabulary": {"war": 1, "peace": 0}}, TypeError, "single dict"),
        (TEXTS, {"vocabulary": []}, ValueError, "empty"),
        (TEXTS, {"tokenizer": str.lower}, TypeError, "tokens of document 0"),
        (TEXTS, {"metadata": pd.DataFrame({"year": [1]})}, ValueError, "1 rows for 4"),
    ],
)
def test_from_texts_refusals(texts, options, error, message):
    with pytest.raises(error, match=message):
        Corpus.from_texts(texts, **options)


@pytest.mark.parametrize("documents", [["war", "peace"], [["war"], None], [["war", 1]]])
def test_from_tokens_refusals(documents):
    with pytest.raises(TypeError, match="token"):
        Corpus.from_tokens(documents)


@pytest.mark.parametrize(
    ("words", "offsets"),
    [
        ([2], [0, 1]),
        ([-1], [0, 1]),
        ([2**32], [0, 1]),
        ([0.5], [0, 1]),
        ([[0]], [0, 1]),
        ([0], [0, 2]),
        ([0], [1, 1]),
        ([0], [0, 0]),
        ([0], []),
        ([0, 1], np.array([0, 2, 1, 2], np.uint8)),
    ],
)
def test_invalid_ids_and_offsets_are_refused(words, offsets):
    with pytest.raises(ValueError, match="words|offsets"):
        Corpus(words, offsets, ["a", "b"])


def test_nothing_the_caller_does_later_invalidates_the_ids():
    words, offsets, vocabulary = np.array([0, 1], np.int32), np.array([0, 2]), ["a", "b"]
    corpus = Corpus(words, offsets, vocabulary)
    words[:] = offsets[:] = 99
    vocabulary.clear()
    corpus.vocabulary.clear()
    corpus.to_counts().indices[:] = 99
    assert (list(corpus.words), list(corpus.offsets), corpus.n_terms) == ([0, 1], [0, 2], 2)
    for name in ("words", "offsets"):
        with pytest.raises(ValueError, match="WRITEABLE"):
            getattr(corpus, name).flags.writeable = True
        with pytest.raises(AttributeError):
            setattr(corpus, name, words)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (2, [2]),
        (np.int64(-1), [3]),
        (slice(None, None, -2), [3, 1]),
        ([3, 1, 3], [3, 1, 3]),
        ([], []),
        (np.array([2, -4]), [2, 0]),
        ([True, False, False, True], [0, 3]),
        (pd.Series([False, True, True, False], index=[9, 7, 5, 3]), [1, 2]),
        (pd.Series([2, 0]), [2, 0]),
    ],
)
def test_indexing_is_by_position(corpus, rows, expected):
    subset = corpus[rows]
    assert spelt(subset) == [spelt(corpus)[row] for row in expected]
    assert list(subset.metadata["row"]) == expected
    assert subset.vocabulary == corpus.vocabulary


@pytest.mark.parametrize("rows", [4, [4], [True], 0.5, "war", (0, 1), [[0]], None])
def test_bad_index(corpus, rows):
    with pytest.raises(IndexError):
        corpus[rows]


def test_numpy_is_pointed_to_the_counts(corpus):
    with pytest.raises(TypeError, match="to_counts"):
        np.asarray(corpus)


def test_scikit_learn_can_split_a_corpus(corpus):
    train, test, train_rows, test_rows = train_test_split(corpus, range(4), random_state=0)
    assert spelt(train) == spelt(corpus[train_rows])
    assert list(test.metadata["row"]) == test_rows

    class TokenCounter(BaseEstimator):
        def fit(self, X, y=None):
            return self

        def score(self, X, y=None):
            return X.n_tokens

    assert list(cross_val_score(TokenCounter(), corpus, cv=KFold(2))) == [4, 8]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda item: pickle.loads(pickle.dumps(item))])
def test_copies_are_equal_and_read_only(corpus, clone):
    twin = clone(corpus)
    assert spelt(twin) == spelt(corpus)
    assert twin.metadata.equals(corpus.metadata)
    assert not twin.words.flags.writeable
    assert not clone(as_corpus([[1, 2]])).has_words


def test_recipe_follow_the_corpus():
    corpus = Corpus.from_texts(["The war", "OF war"], stop_words=["The", "of"])
    copies = [corpus[1:], corpus.with_vocabulary(["a", "war"]), pickle.loads(pickle.dumps(corpus))]
    for each in [corpus, *copies]:
        assert each.recipe == Recipe(("of", "the"), custom_tokenizer=False)
    assert Corpus.from_texts(["a"], tokenizer=str.split).recipe == Recipe((), True)
    assert Corpus.from_tokens([["a"]]).recipe is None


def test_stop_words_of_other_languages():
    assert spelt(Corpus.from_texts(["Daß der Hund ÜBER uns"], stop_words="German")) == ["hund"]
    with pytest.raises(ValueError, match="'deutsch'.*french, german"):
        Corpus.from_texts(["der Hund"], stop_words="deutsch")


def test_documents_are_located_by_word_and_copy_by_copy():
    corpus = Corpus.from_texts(["a b", "c", "a b", "b a", ""])
    found = corpus.locate(Corpus.from_texts(["b a", "a b", "c c", "0 a b", "a b", "c", ""]))
    assert found.tolist() == [3, 0, -1, 2, 0, 1, 4]
    counts = Corpus.from_counts([[0, 1, 1]] * 3 + [[1, 0, 0], [1, 1, 0]], ["c", "b", "a"])
    assert corpus.locate(counts).tolist() == [0, 2, 3, 1, -1]  # counts have no order
    assert corpus.locate(Corpus.from_counts([[0, 0, 1]])).tolist() == [1]  # nor these, words


def test_a_column_tells_copies_apart():
    corpus = Corpus.from_texts(["a"] * 3, metadata=pd.DataFrame({"id": [7, 8, 9]}))
    assert corpus[:2].locate(corpus[::-1], by="id").tolist() == [-1, 1, 0]
    with pytest.raises(ValueError, match="column 'id'"):
        corpus.locate(Corpus.from_texts(["a"]), by="id")
