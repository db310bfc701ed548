"""Which terms and which documents show a topic best."""

from collections.abc import Callable, Hashable, Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from tmlib import checks
from tmlib.dirichlet import Floats, Integers


def exclusivity(topic_word: ArrayLike) -> Floats:
    """Divide each probability by the term's total over all topics. 1 means only this topic.

    Parameters
    ----------
    topic_word : array-like of shape (K, V)
        The topics. Rows sum to 1.

    Returns
    -------
    ndarray of shape (K, V)
        The share of each term that falls to each topic.
    """
    phi = checks.distributions("topic_word", topic_word)
    return np.divide(phi, phi.sum(axis=0), out=np.zeros_like(phi), where=phi > 0)


def frex(topic_word: ArrayLike, weight: float = 0.6) -> Floats:
    """Score each topic's terms by frequency and exclusivity, after Bischof and Airoldi (2012).

    This is the harmonic mean of a term's two ranks within the topic, each scaled to end at 1.

    Parameters
    ----------
    topic_word : array-like of shape (K, V)
        The topics. Rows sum to 1.
    weight : float
        From 0 to 1. It goes to the rank by probability, and the rest to the rank by `exclusivity`.

    Returns
    -------
    ndarray of shape (K, V)
        Scores of up to 1. Higher is better.

    Examples
    --------
    Term 0 leads both topics, but says nothing about either.

    >>> from tmlib import evaluate
    >>> topics = [[0.5, 0.4, 0.06, 0.04], [0.5, 0.04, 0.06, 0.4]]
    >>> evaluate.frex(topics, weight=0.3).argmax(axis=1)
    array([1, 3])
    """
    phi, weight = checks.distributions("topic_word", topic_word), _as_weight(weight)
    frequent, exclusive = (rankdata(x, "max", axis=1) / x.shape[1] for x in (phi, exclusivity(phi)))
    return 1 / (weight / frequent + (1 - weight) / exclusive)


def relevance(
    topic_word: ArrayLike, weight: float = 0.6, topic_sizes: ArrayLike | None = None
) -> Floats:
    """Score each topic's terms as Sievert and Shirley (2014) do: log phi - (1 - weight) log p.

    Here p is the term's probability in the corpus.

    Parameters
    ----------
    topic_word : array-like of shape (K, V)
        The topics. Rows sum to 1.
    weight : float
        A weight of 1 ranks by probability, and 0 by the ratio of phi to p.
    topic_sizes : array-like of shape (K,), optional
        The tokens in each topic, from which p is found. They are equal by default.

    Returns
    -------
    ndarray of shape (K, V)
        Scores. Higher is better.
    """
    phi, weight = checks.distributions("topic_word", topic_word), _as_weight(weight)
    sizes = _as_sizes("topic_sizes", np.ones(len(phi)) if topic_sizes is None else topic_sizes, phi)
    if not sizes.all():
        raise ValueError("topic_sizes must be positive.")
    overall = sizes @ phi / sizes.sum()
    with np.errstate(divide="ignore"):
        return np.log(phi) - (1 - weight) * np.log(np.where(overall > 0, overall, 1))


def typical_documents(doc_topic: ArrayLike, doc_lengths: ArrayLike, n: int = 5) -> Integers:
    """Give, for each topic, the row numbers of the `n` documents most surely devoted to it.

    Documents are ranked by their share of the topic less two standard errors, so that a few
    tokens on one subject do not beat a whole page on it. Those with no share come last.

    Parameters
    ----------
    doc_topic : array-like of shape (D, K)
        The documents' proportions.
    doc_lengths : array-like of shape (D,)
        The tokens in each document.
    n : int
        The documents to give for each topic, or all D if they are fewer.

    Returns
    -------
    ndarray of shape (K, n)
        Row numbers, the most typical first.
    """
    theta = checks.distributions("doc_topic", doc_topic)
    lengths = _as_sizes("doc_lengths", doc_lengths, theta)[:, None]
    sure_share = theta - 2 * np.sqrt(theta * (1 - theta) / (lengths + 1))
    is_in_topic = (lengths > 0) & (theta > 0)
    return largest(np.where(is_in_topic, sure_share, -np.inf).T, checks.whole_number("n", n, 1))


def largest(scores: Floats, n: int) -> Integers:
    """Give the columns of each row's `n` largest scores, largest first. Ties go by position."""
    return np.array([np.argsort(-row, kind="stable")[:n].copy() for row in scores])


def first_distinct(rows: Iterable[int], key: Callable[[int], Hashable], n: int) -> list[int]:
    """Take rows in order, passing over those whose key was met before, until there are `n`."""
    first: dict[Hashable, int] = {}
    for row in rows:
        first.setdefault(key(row), row)
        if len(first) == n:
            break
    return list(first.values())


def _as_weight(weight: float) -> float:
    if not (isinstance(weight, Real) and 0 <= weight <= 1):
        raise ValueError(f"weight must be a number from 0 to 1, not {weight!r}.")
    return weight


def _as_sizes(name: str, values: ArrayLike, rows: Floats) -> Floats:
    sizes = np.asarray(values, dtype=float)
    if sizes.shape != (len(rows),) or not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise ValueError(f"{name} must be {len(rows)} finite numbers, none of them negative.")
    return sizes
