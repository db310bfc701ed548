"""Topics' prevalence in groups of documents: the mean of their proportions, with an interval."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from tmlib import checks
from tmlib.dirichlet import Floats, Integers
from tmlib.formats import find_column

__all__ = ["Doubt", "doubt", "table"]

COLUMNS = "topic", "estimate", "low", "high", "n_docs"
TINY = 1e-12  # keeps divisions finite for an empty document, an unused topic or a lone one


class Doubt(NamedTuple):
    """How estimated proportions stand to the true ones.

    Parameters
    ----------
    centre : ndarray of shape (D, K)
        Each document's prior mean.
    kept : ndarray of shape (D, K)
        The share of the truth's distance from it that an estimate keeps.
    variance : ndarray of shape (K,)
        The variance of an error that all documents share.
    """

    centre: Floats
    kept: Floats
    variance: Floats


def as_column(by: Any, n_docs: int, metadata: pd.DataFrame | None = None) -> pd.Series:
    """Give a value for each document: the metadata's column `by`, or else `by`, by position."""
    if isinstance(by, str):
        if metadata is None:
            raise ValueError(f"There are no columns of metadata, so there is no {by!r}.")
        metadata = metadata.rename(columns=str)
        by = metadata[find_column(metadata, by)]
    if np.ndim(by) != 1:
        raise ValueError("by must be the name of one column, or one value for each document.")
    if len(by) != n_docs:
        raise ValueError(f"by has {len(by):,} values for {n_docs:,} documents.")
    return pd.Series(by).reset_index(drop=True)


def group_name(by: pd.Series, taken: tuple[str, ...]) -> Any:
    """Name a table's column of groups."""
    return "group" if by.name is None or by.name in taken else by.name


def table(
    theta: Floats,
    by: pd.Series | None = None,
    level: float = 0.9,
    doubt: Doubt | None = None,
    sources: Integers | None = None,
) -> pd.DataFrame:
    """Make the table that `LDA.prevalence` describes.

    Parameters
    ----------
    theta : ndarray of shape (D, K)
        The documents' proportions.
    by : Series of length D, optional
        Each document's group.
    level : float
        The share of such intervals that should cover the truth.
    doubt : Doubt, optional
        Without it, the intervals take the proportions to be known.
    sources : ndarray of int of shape (D,), optional
        The text that each document is a passage of. The texts are then the independent units,
        unless each group is one text, when it is those very texts that are compared.

    Returns
    -------
    DataFrame
        A row for each topic and group, with `estimate`, `low`, `high` and `n_docs`.
    """
    level = checks.level(level)
    column = pd.Series(np.zeros(len(theta))) if by is None else by
    groups, values = pd.factorize(column, sort=True, use_na_sentinel=False)
    sizes = np.bincount(groups)[:, None]

    def means(rows: Floats) -> Floats:
        return pd.DataFrame(rows, copy=False).groupby(groups).mean().to_numpy()

    estimate = means(theta)
    if sources is None or pd.Series(sources).groupby(groups).nunique().max() == 1:
        squares, n_units = means(theta**2), sizes.astype(float)
    else:
        variance, n_units = _between_texts(theta - estimate[groups], groups, sources)
        squares = estimate**2 + variance
    low, high = _interval(estimate, squares, n_units, level, doubt.variance if doubt else 0)
    if doubt:  # reach from no correction of the prior's pull to the whole of it
        centre, kept = means(doubt.centre), means(doubt.kept).clip(TINY)
        low = np.minimum(low, centre + (low - centre) / kept)
        high = np.maximum(high, centre + (high - centre) / kept)
    low = estimate if theta.shape[1] == 1 else low  # a lone topic is all of every document
    low, high = low.clip(0, estimate), high.clip(estimate, 1)

    topic, group = np.indices(estimate.T.shape).reshape(2, -1)
    cells = topic, estimate.T.ravel(), low.T.ravel(), high.T.ravel(), sizes[group, 0]
    rows = pd.DataFrame(dict(zip(COLUMNS, cells, strict=True)))
    if by is not None:
        rows.insert(1, group_name(by, COLUMNS), values.take(group))
    return rows


def doubt(theta: Floats, doc_lengths: Integers, alpha: Floats, phi: Floats) -> Doubt:
    """Work out how far a model's proportions are pulled towards its prior, and how unsure they are.

    If a document's N tokens showed their topics, its estimate would keep N / (N + sum of alpha) of
    its distance from the prior mean. They show only their words, so each is worth less than 1: the
    share of the variance of "this token is in topic k" that its word explains.

    The topics are learned from the same tokens, and an error in them moves all documents together.
    The allowance for that is a rule of thumb, checked by simulation: it divides the variance of the
    corpus's mean by both shares.

    Parameters
    ----------
    theta : ndarray of shape (D, K)
        The documents' estimated proportions.
    doc_lengths : ndarray of int of shape (D,)
        Their numbers of tokens.
    alpha : ndarray of shape (K,)
        The prior on proportions.
    phi : ndarray of shape (K, V)
        The topics.

    Returns
    -------
    Doubt
        What `table` needs to widen its intervals.
    """
    mean = theta.mean(axis=0)
    agreement = mean * (phi**2 @ (1 / (mean @ phi)))  # the mean of p(k | word) over k's tokens
    worth = ((agreement - mean) / (1 - mean).clip(TINY)).clip(TINY, 1)
    tokens = np.outer(doc_lengths, worth)
    prior = alpha * (theta > 0)  # Labeled LDA rules some topics out
    total = prior.sum(axis=1, keepdims=True)
    kept = tokens / (tokens + total)
    inflation = 1 / (worth * kept.mean(axis=0)).clip(TINY)
    return Doubt(prior / total, kept, (inflation - 1) * theta.var(axis=0) / len(theta))


def _between_texts(errors: Floats, groups: Integers, sources: Integers) -> tuple[Floats, Floats]:
    """Give the variance of each group's texts, and how many texts of one length they are worth.

    A text of n passages has weight n in the group's mean, and so n squared in the mean's variance.
    """
    by_text = pd.DataFrame(errors).groupby([groups, sources])
    lengths = by_text.size()
    weights = (lengths**2).groupby(level=0).sum().to_numpy()[:, None]
    variance = (by_text.sum() ** 2).groupby(level=0).sum().to_numpy() / weights
    return variance, np.bincount(groups)[:, None] ** 2 / weights


def _interval(
    mean: Floats, squares: Floats, sizes: Floats, level: float, more_variance: Floats | float
) -> Floats:
    """Give both ends of an interval for the mean of values from 0 to 1, however few or skewed.

    For the lower end a group gains one value of 0, and for the upper end one of 1. The end is a
    quantile of the group's mean under uniform Dirichlet weights, approximated by the Beta with the
    same two moments. For values that are all 0 or 1, this is Clopper and Pearson's interval.
    """
    extra = np.reshape([0, 1], (2, 1, 1))
    mean, squares = ((sizes * moment + extra) / (sizes + 1) for moment in (mean, squares))
    mean = mean.clip(TINY, 1 - TINY)
    variance = (squares - mean**2).clip(TINY**2) / (sizes + 2) + more_variance
    weight = (mean * (1 - mean) / variance - 1).clip(1, 1 / TINY)
    return betaincinv(weight * mean, weight * (1 - mean), (1 - level) / 2 + level * extra)
