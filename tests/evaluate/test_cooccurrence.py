import itertools

import numpy as np
import pytest

from tmlib import Corpus
from tmlib.evaluate import coherence

WORDS = [f"w{v}" for v in range(40)]
TOPICS = [WORDS[:6], WORDS[30:20:-1], ["w3", "w39", "w12"]]


def texts(repeats):
    rng, p = np.random.default_rng(0), 1 / np.arange(1, 41)
    lengths = rng.integers(1, 25, size=60)
    return [rng.choice(WORDS, n, replace=repeats, p=p / p.sum()).tolist() for n in lengths]


# These are the scores of gensim 4.4's CoherenceModel: u_mass, and c_npmi with windows of 100 and 5.
# It forgets a word when one of its copies leaves a sliding window, though another remains. So its
# small windows are compared on texts without repeats.
@pytest.mark.parametrize(
    ("measure", "window", "expected"),
    [
        ("umass", None, [-0.68555758818, -14.60431496527, -1.60834971833]),
        ("npmi", None, [0.14702787131, -0.38499803717, 0.10461884278]),
        ("npmi", 5, [-0.00587030946, -0.13982948476, -0.57505198197]),
    ],
)
def test_agrees_with_gensim(measure, window, expected):
    corpus = Corpus.from_tokens(texts(repeats=window is None))
    assert coherence(TOPICS, corpus, measure, window=window) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("size", [1, 2, 7])
def test_windows_against_a_list_of_them(size):
    tokens = [[], *texts(repeats=True)]
    runs = [text[i : i + size] for text in tokens for i in range(max(len(text) - size + 1, 1))]
    for measure in "npmi", "umass":
        found = coherence(TOPICS, Corpus.from_tokens(tokens), measure, window=size)
        assert found == pytest.approx(coherence(TOPICS, Corpus.from_tokens(runs), measure))


def test_npmi_of_inseparable_and_independent_words():
    independent = np.array(list(itertools.product([0, 3], repeat=2)))
    assert coherence([["0", "1"]], independent) == pytest.approx([0], abs=1e-9)
    for inseparable in [[1, 1], [0, 0]], [[1, 1]]:
        assert coherence([["0", "1"]], inseparable) == pytest.approx([1])


@pytest.mark.parametrize("measure", ["npmi", "umass"])
def test_an_absent_word_is_named_and_never_helps(measure):
    reference = Corpus.from_tokens([["a", "b"], ["a"], ["c"]], ["a", "b", "c", "unused"])
    topics = [["a", "c"], ["a", "yak"], ["unused", "a"], ["yak", "unused"]]
    with pytest.warns(UserWarning, match="'unused', 'yak'") as caught:
        scores = coherence(topics, reference, measure)
    assert len(caught) == 1
    assert np.isfinite(scores).all()
    assert (scores[1:] < scores[0]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"measure": "c_v"}, "measure"),
        ({"window": 0}, "window"),
        ({"window": 3, "reference": [[1, 1]]}, "order"),
        ({"top_words": ["ant", "bee"]}, "list of words"),
        ({"top_words": [[0, 1]]}, "list of words"),
        ({"top_words": [["ant"]]}, "two or more"),
        ({"top_words": [["ant", "ant"]]}, "different"),
        ({"reference": [[0, 0]]}, "no tokens"),
    ],
)
def test_bad_input_is_named(change, message):
    arguments = {"top_words": [["ant", "bee"]], "reference": Corpus.from_texts(["ant bee"])}
    with pytest.raises((TypeError, ValueError), match=message):
        coherence(**arguments | change)
