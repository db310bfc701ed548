"""Corpora drawn from Labeled LDA."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from tmlib import checks, dirichlet
from tmlib.corpus import Corpus
from tmlib.synthetic.documents import RandomState, Simulation, draw_tokens, lda


@dataclass(frozen=True, eq=False)
class LabeledSimulation(Simulation):
    """A `Simulation` with labels. Label k owns topic k.

    Attributes
    ----------
    label_lists : list of lists of int
        Each document's labels.
    """

    label_lists: list[list[int]]


def labeled_lda(
    n_docs: int = 1000,
    n_labels: int = 10,
    n_terms: int | None = None,
    doc_length: ArrayLike = 100,
    alpha: ArrayLike = 1.0,
    beta: ArrayLike | None = None,
    random_state: RandomState = 0,
    *,
    labels_per_doc: tuple[int, int] = (1, 3),
    n_background: int = 0,
    topic_word: ArrayLike | None = None,
) -> LabeledSimulation:
    """Simulate documents that use only their labels' topics and the `n_background` last ones.

    Parameters
    ----------
    n_docs : int
        The number of documents, D.
    n_labels : int
        The number of labels, which are all equally likely.
    n_terms : int, optional
        V: the width of `topic_word` if that is given, and otherwise 1,000 by default.
    doc_length : int or array-like of shape (D,)
        The length of each document.
    alpha : float or array-like of shape (K,)
        The Dirichlet prior on a document's proportions, per component.
    beta : float or array-like of shape (V,), optional
        The Dirichlet prior from which the topics are drawn, per component; 0.01 by default.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.
    labels_per_doc : tuple of int
        A document's number of labels is uniform between these two ends, but at most `n_labels`.
    n_background : int
        The topics that every document may use. K is this plus `n_labels`.
    topic_word : array-like of shape (K, V), optional
        Topics to use in place of draws from the prior.

    Returns
    -------
    LabeledSimulation
    """
    fewest, most = labels_per_doc
    checks.sizes(n_labels=n_labels)
    checks.whole_number("n_background", n_background, 0)
    if not 1 <= fewest <= most:
        raise ValueError(f"labels_per_doc must be a range from 1 or more, got {labels_per_doc}")
    rng, n_topics = np.random.default_rng(random_state), n_labels + n_background
    # LDA's simulator checks the other arguments, and supplies the topics and the lengths.
    plain = lda(n_docs, n_topics, n_terms, doc_length, alpha, beta, rng, topic_word=topic_word)
    ranks = rng.permuted(np.tile(np.arange(n_labels), (n_docs, 1)), axis=1)
    has_label = ranks < rng.integers(fewest, most + 1, (n_docs, 1))
    allowed = np.pad(has_label, ((0, 0), (0, n_background)), constant_values=True)
    # Some components of a Dirichlet draw, renormalised, are a draw from the smaller Dirichlet.
    log_theta = dirichlet.sample_log(np.full(allowed.shape, alpha), rng)
    theta = softmax(np.where(allowed, log_theta, -np.inf), axis=1)
    words, z = draw_tokens(rng.multinomial(plain.corpus.doc_lengths, theta), plain.topic_word, rng)
    corpus = Corpus(words, plain.corpus.offsets, plain.corpus.n_terms)
    label_lists = [np.flatnonzero(row).tolist() for row in has_label]
    return LabeledSimulation(corpus, plain.topic_word, theta, z, label_lists)
