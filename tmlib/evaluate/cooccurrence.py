"""Coherence: whether a topic's top words occur together in reference texts."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tmlib import checks
from tmlib.corpus import Corpus, as_corpus
from tmlib.dirichlet import Floats, Integers

EPSILON = 1e-12  # added to a pair's probability, as in gensim, to keep its logarithm finite


def coherence(
    top_words: Iterable[Sequence[str]],
    reference: Any,
    measure: str = "npmi",
    *,
    window: int | None = None,
) -> Floats:
    """Score each topic by the mean over the pairs of its top words. Higher is better.

    Parameters
    ----------
    top_words : list of lists of str
        Each topic's words, likeliest first, as from a model's `top_words`. A word that is not in
        the reference is named in a warning, and its pairs get the lowest score.
    reference : Corpus or counts of shape (D, V)
        The texts in which to count. Counts may be dense, sparse or a DataFrame. Terms without words
        are called "0", "1", ...
    measure : "npmi" or "umass"
        Normalised pointwise mutual information runs from -1 to 1, and is 0 for independent words.
        UMass is the log probability of a word, given one that comes before it in the list.
    window : int, optional
        Count in each run of so many tokens, and not in whole documents; a shorter document is one
        run. This needs a `Corpus` with its tokens in their order. gensim's "c_npmi" uses 10, but it
        overlooks a word once one of its copies has left the window, so its scores differ.

    Returns
    -------
    ndarray of shape (K,)
        Each topic's score.

    Examples
    --------
    >>> from tmlib import Corpus, evaluate
    >>> texts = Corpus.from_texts(["cat dog", "cat dog bank", "bank loan", "loan rate"])
    >>> evaluate.coherence([["cat", "dog"], ["cat", "bank"]], texts).round(2)
    array([1., 0.])
    """
    checks.either("measure", measure, "npmi", "umass")
    if window is not None and not isinstance(reference, Corpus):
        raise ValueError("A window needs the order of the tokens, which counts do not have.")
    topics, corpus = [_word_list(words) for words in top_words], as_corpus(reference)
    if corpus.n_tokens == 0:
        raise ValueError("The reference holds no tokens.")
    wanted = {word for words in topics for word in words}
    is_wanted = np.array([word in wanted for word in corpus.vocabulary])
    at = np.flatnonzero(is_wanted[corpus.words])
    first, stop, n_windows = _windows(corpus, at, window)

    by_term = pd.Series(at).groupby(corpus.words[at]).indices
    tokens_of = {corpus.vocabulary[term]: tokens for term, tokens in by_term.items()}
    if absent := sorted(wanted - tokens_of.keys()):
        warnings.warn(
            "These words are not in the reference, so their pairs get the lowest score: "
            f"{', '.join(map(repr, absent))}.",
            stacklevel=2,
        )

    scores = []
    for words in topics:
        tokens = [tokens_of.get(word, at[:0]) for word in words]
        shared = _shared_windows([first[i] for i in tokens], [stop[i] for i in tokens])
        scores.append(_pair_scores(shared / n_windows, measure).mean())
    return np.array(scores)


def _word_list(words: Sequence[str]) -> list[str]:
    if isinstance(words, str) or not all(isinstance(word, str) for word in words):
        raise TypeError(f"top_words must hold a list of words for each topic, not {words!r:.60}.")
    if len(words) < 2 or len(set(words)) < len(words):
        raise ValueError(f"A topic needs two or more words, all different, not {words!r:.60}.")
    return list(words)


def _windows(corpus: Corpus, at: Integers, window: int | None) -> tuple[Integers, Integers, int]:
    """Number the windows. Token `at[i]` lies in those from `first[i]` to just before `stop[i]`."""
    size = (
        corpus.n_tokens
        if window is None
        else min(checks.whole_number("window", window, 1), corpus.n_tokens)
    )
    edges = np.append(0, np.maximum(corpus.doc_lengths - size + 1, 1).cumsum())
    docs = corpus.docs[at]
    own = edges[docs] + at - corpus.offsets[docs]  # starts at the token
    return np.maximum(own - size + 1, edges[docs]), np.minimum(own + 1, edges[docs + 1]), edges[-1]


def _shared_windows(firsts: list[Integers], stops: list[Integers]) -> Floats:
    """Count the windows that hold each pair of words, given each word's ranges of windows."""
    # Between two cuts, the same words are present. Each range opens at one and closes at another.
    cuts, places = np.unique(np.concatenate(firsts + stops), return_inverse=True)
    parts = np.split(places, np.cumsum([part.size for part in firsts + stops[:-1]]))
    opened, closed = np.split(np.array([np.bincount(p, minlength=cuts.size) for p in parts]), 2)
    present = (opened - closed).cumsum(axis=1)[:, :-1].clip(max=1).astype(float)
    return (present * np.diff(cuts)) @ present.T


def _pair_scores(probability: Floats, measure: str) -> Floats:
    """Score each pair, given the probabilities of the pairs and, on the diagonal, of the words."""
    earlier, later = np.triu_indices(len(probability), 1)
    both, single = probability[earlier, later], probability.diagonal()
    is_known = single[earlier] * single[later] > 0
    log_both, log_single = np.log(both + EPSILON), np.log(np.where(single > 0, single, 1))
    if measure == "umass":
        return np.where(is_known, log_both - log_single[earlier], np.log(EPSILON))
    npmi = (log_both - log_single[earlier] - log_single[later]) / -log_both
    return np.select([~is_known, both == 1], [-1.0, 1.0], npmi)  # when both is 1, npmi is 0 / 0
