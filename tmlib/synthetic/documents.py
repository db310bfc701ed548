"""Corpora drawn from LDA, with the truth that produced them, and responses to go with them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tmlib import checks, dirichlet
from tmlib.arrays.limits import check_limits
from tmlib.corpus import Corpus

Lengths = Literal["fixed", "poisson"]
RandomState = int | np.random.Generator | None
LARGEST = 1e300  # an argument need only be finite


@dataclass(frozen=True, eq=False)
class Simulation:
    """A simulated corpus and its hidden variables.

    Attributes
    ----------
    corpus : Corpus
        The documents, with their tokens in the order of `Corpus.from_counts(counts)`.
    topic_word : ndarray of shape (K, V)
        The true topics, phi.
    doc_topic : ndarray of shape (D, K)
        The true proportions, theta: those drawn, not the frequencies that the tokens realised.
    assignments : ndarray of shape (N,)
        The true topic of each token of `corpus`.
    """

    corpus: Corpus
    topic_word: NDArray[np.float64]
    doc_topic: NDArray[np.float64]
    assignments: NDArray[np.int32]

    @cached_property
    def counts(self) -> NDArray[np.int32]:
        """The dense D x V counts, made on first use. `corpus.to_counts()` gives them sparse."""
        return self.corpus.to_counts().toarray()

    @cached_property
    def zbar(self) -> NDArray[np.float64]:
        """The D x K topic frequencies that the tokens realised. An empty document has its theta."""
        n_dk = np.zeros_like(self.doc_topic)
        np.add.at(n_dk, (self.corpus.docs, self.assignments), 1)
        lengths = self.corpus.doc_lengths[:, None]
        return np.divide(n_dk, lengths, out=self.doc_topic.copy(), where=lengths > 0)


def bars(
    n_docs: int = 1000,
    doc_length: ArrayLike = 100,
    side: int = 5,
    alpha: ArrayLike = 1.0,
    random_state: RandomState = 0,
    *,
    lengths: Lengths = "fixed",
) -> Simulation:
    """Simulate the bars of Griffiths and Steyvers (2004).

    The terms are the pixels of a square image, row by row. Each topic is uniform on one bar: first
    come the rows, then the columns.

    Parameters
    ----------
    n_docs : int
        The number of documents, D.
    doc_length : float or array-like of shape (D,)
        The length of each document, or its mean length if `lengths="poisson"`.
    side : int
        The image's width and height. K is twice this, and V its square.
    alpha : float or array-like of shape (K,)
        The Dirichlet prior on a document's proportions, per component.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.
    lengths : "fixed" or "poisson"
        Poisson lengths can be zero, and an empty document keeps its row.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> from tmlib import synthetic
    >>> bars = synthetic.bars(n_docs=50, side=2)
    >>> bars.counts.shape
    (50, 4)
    >>> bars.topic_word
    array([[0.5, 0.5, 0. , 0. ],
           [0. , 0. , 0.5, 0.5],
           [0.5, 0. , 0.5, 0. ],
           [0. , 0.5, 0. , 0.5]])
    """
    checks.sizes(side=side)
    check_limits(terms=int(side) ** 2)
    one_bar = np.eye(side) / side
    topic_word = np.vstack([np.repeat(one_bar, side, axis=1), np.tile(one_bar, side)])
    return lda(
        n_docs,
        doc_length=doc_length,
        alpha=alpha,
        random_state=random_state,
        topic_word=topic_word,
        lengths=lengths,
    )


def lda(
    n_docs: int = 1000,
    n_topics: int | None = None,
    n_terms: int | None = None,
    doc_length: ArrayLike = 100,
    alpha: ArrayLike = 0.1,
    beta: ArrayLike | None = None,
    random_state: RandomState = 0,
    *,
    topic_word: ArrayLike | None = None,
    lengths: Lengths = "fixed",
) -> Simulation:
    """Simulate a corpus from LDA. Memory is linear in the tokens, in D x K and in K x V.

    Parameters
    ----------
    n_docs : int
        The number of documents, D.
    n_topics, n_terms : int, optional
        K and V: the shape of `topic_word` if that is given, and otherwise 10 and 1,000 by default.
    doc_length : float or array-like of shape (D,)
        The length of each document, or its mean length if `lengths="poisson"`.
    alpha : float or array-like of shape (K,)
        The Dirichlet prior on a document's proportions, per component.
    beta : float or array-like of shape (V,), optional
        The Dirichlet prior from which the topics are drawn, per component; 0.01 by default.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.
    topic_word : array-like of shape (K, V), optional
        Topics to use in place of draws from the prior.
    lengths : "fixed" or "poisson"
        Poisson lengths can be zero, and an empty document keeps its row.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> from tmlib import synthetic
    >>> truth = synthetic.lda(n_docs=20, n_topics=3, n_terms=50, doc_length=10)
    >>> truth.corpus.n_tokens, truth.doc_topic.shape, truth.topic_word.shape
    (200, (20, 3), (3, 50))
    """
    rng = np.random.default_rng(random_state)
    doc_lengths = draw_lengths(n_docs, doc_length, lengths, rng)
    if topic_word is None:
        n_topics = 10 if n_topics is None else n_topics
        n_terms = 1000 if n_terms is None else n_terms
        checks.sizes(n_topics=n_topics, n_terms=n_terms)
        check_limits(terms=n_terms)
        phi = draw_dirichlet("beta", 0.01 if beta is None else beta, (n_topics, n_terms), rng)
    else:
        phi = checks.distributions("topic_word", topic_word, 1e-5)
        if (
            beta is not None
            or n_topics not in (None, len(phi))
            or n_terms not in (None, phi[0].size)
        ):
            raise ValueError(f"topic_word {phi.shape} is given: omit n_topics, n_terms and beta")
    theta = draw_dirichlet("alpha", alpha, (n_docs, len(phi)), rng)
    words, assignments = draw_tokens(rng.multinomial(doc_lengths, theta), phi, rng)
    corpus = Corpus(words, np.append(0, np.cumsum(doc_lengths)), phi.shape[1])
    return Simulation(corpus, phi, theta, assignments)


def responses(
    simulation: Simulation,
    coef: ArrayLike,
    noise_var: ArrayLike = 1.0,
    random_state: RandomState = 0,
) -> NDArray[np.float64]:
    """Draw supervised LDA's responses, y_d ~ Normal(coef . zbar_d, noise_var).

    Parameters
    ----------
    simulation : Simulation
        The documents, with their true assignments.
    coef : array-like of shape (K,) or (F, K)
        The coefficients of one response, or of F.
    noise_var : float or array-like of shape (F,)
        The variance of the noise; 0 gives the responses' means.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.

    Returns
    -------
    ndarray of shape (D,) or (D, F)
    """
    eta, n_topics = np.asarray(coef, dtype=np.float64), len(simulation.topic_word)
    if eta.ndim not in (1, 2) or eta.shape[-1] != n_topics or eta.size == 0:
        raise ValueError(f"coef must have shape ({n_topics},) or (F, {n_topics}), got {eta.shape}")
    if not np.isfinite(eta).all():
        raise ValueError("coef must be finite")
    variance = checks.numbers("noise_var", noise_var, eta.size // n_topics, "response", 0, LARGEST)
    return np.random.default_rng(random_state).normal(simulation.zbar @ eta.T, np.sqrt(variance))


def labels(
    simulation: Simulation, coef: ArrayLike, random_state: RandomState = 0
) -> NDArray[np.intp]:
    """Draw classes, numbered from 0, from the probit model of `tmlib.SLDAClassifier`.

    Parameters
    ----------
    simulation : Simulation
        The documents, with their true assignments.
    coef : array-like of shape (K,) or (n_classes, K)
        With a row for each class, each has a utility Normal(coef_c . zbar_d, 1), and the largest
        wins. With K coefficients there is one utility, and the class is 1 where it is positive.
    random_state : int, Generator or None
        The seed. With None, every call gives a new result.

    Returns
    -------
    ndarray of shape (D,)
    """
    utilities = responses(simulation, coef, 1.0, random_state)
    if utilities.ndim == 1 or utilities.shape[1] == 1:
        return (utilities.ravel() > 0).astype(np.intp)
    return utilities.argmax(axis=1)


def draw_tokens(
    n_dk: NDArray[np.int64], phi: NDArray[np.float64], rng: np.random.Generator
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Draw every token's term. Return terms and topics, sorted by document and then by term."""
    n_topics, n_terms = phi.shape
    n_k = n_dk.sum(axis=0)
    topics = np.repeat(np.arange(n_topics, dtype=np.int32), n_k)
    # A token's cell, d * V + v, is its place in the flattened count matrix.
    row_starts = np.arange(len(n_dk), dtype=np.int64) * n_terms
    cells = np.concatenate(
        [
            np.repeat(row_starts, n_dk[:, k]) + rng.choice(n_terms, n_k[k], p=phi[k])
            for k in range(n_topics)
        ]
    )
    # Shuffle before sorting. Otherwise a cell's tokens would come in order of topic, and the
    # assignments would not be a draw from p(z | w).
    order = rng.permutation(cells.size)
    cells, topics = cells[order], topics[order]
    order = np.argsort(cells, kind="stable")
    return (cells % n_terms).astype(np.int32)[order], topics[order]


def draw_lengths(
    n_docs: int, doc_length: ArrayLike, lengths: Lengths, rng: np.random.Generator
) -> NDArray[np.int64]:
    checks.sizes(n_docs=n_docs)
    checks.either("lengths", lengths, "fixed", "poisson")
    check_limits(documents=n_docs)
    means = checks.numbers("doc_length", doc_length, n_docs, "document", 0, LARGEST)
    check_limits(tokens=means.sum())
    if lengths == "poisson":
        return rng.poisson(means)
    if np.any(means % 1):
        raise ValueError(f'doc_length must be whole unless lengths="poisson", got {doc_length!r}')
    return means.astype(np.int64)


def draw_dirichlet(
    name: str, prior: ArrayLike, shape: tuple[int, int], rng: np.random.Generator
) -> NDArray[np.float64]:
    """Draw rows of proportions, through logarithms so that a tiny prior cannot give 0 / 0."""
    weights = checks.numbers(name, prior, shape[1], "component", dirichlet.SMALLEST_ALPHA, LARGEST)
    return np.exp(dirichlet.sample_log(np.broadcast_to(weights, shape), rng))
