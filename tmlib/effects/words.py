"""The words that set one group's use of a topic apart from the other groups'."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from tmlib import checks
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.effects.regression import add_rows
from tmlib.evaluate.ranking import largest
from tmlib.prevalence import group_name

COLUMNS = "topic", "word", "count", "estimate", "low", "high"
MIN_COUNT = 5  # a word is listed only for a group with this many of its tokens in the topic
MAX_GROUPS = 1000
BATCH = 2**20  # numbers held at a time


def words_by(
    corpus: Corpus,
    theta: Floats,
    phi: Floats,
    by: pd.Series,
    topic: int,
    n: int = 10,
    level: float = 0.9,
    clusters: Integers | None = None,
) -> pd.DataFrame:
    """Make the table that `LDA.words_by` describes.

    Parameters
    ----------
    corpus : Corpus
        The documents.
    theta : ndarray of shape (D, K)
        Their proportions.
    phi : ndarray of shape (K, V)
        The topics.
    by : Series of length D
        Each document's group.
    topic : int
        The topic whose words are compared.
    n : int
        The most words for a group.
    level : float
        The chance that all of a group's intervals cover the truth.
    clusters : ndarray of int of shape (D,), optional
        Each document's cluster. By default, documents are independent.

    Returns
    -------
    DataFrame
        A row for each group and word, with `count`, `estimate`, `low` and `high`.
    """
    topic = checks.whole_number("topic", topic, 0, len(phi) - 1)
    n, level = checks.whole_number("n", n, 1), checks.level(level)
    groups, values = pd.factorize(by, sort=True, use_na_sentinel=False)
    if not 2 <= len(values) <= MAX_GROUPS:
        raise ValueError(
            f"by must make 2 to {MAX_GROUPS:,} groups, not {len(values):,}. "
            "For periods, pass a value for each document, such as year // 50 * 50."
        )
    counts = _counts_in_topic(corpus, theta, phi, topic)
    terms = np.flatnonzero(counts.sum(axis=0) >= MIN_COUNT)
    units = _units(groups, corpus.sources, clusters)
    counts = add_rows(counts, units)
    counts, sizes = counts[:, terms], counts.sum(axis=1)
    unit_groups = np.zeros(len(sizes), int)
    unit_groups[units] = groups

    total, tables = _sums(counts, sizes), []
    for group in range(len(values)):
        members = np.flatnonzero(unit_groups == group)
        own = _sums(counts[members], sizes[members])
        estimate, error, freedom = _log_ratio(own, (total - own).clip(0))
        best = largest((estimate / error)[None], terms.size)[0]
        best = best[(estimate[best] > 0) & (own[0, best] >= MIN_COUNT)][:n]
        margin = stdtrit(freedom[best], 1 - (1 - level) / 2 / max(terms.size, 1)) * error[best]
        ends = (estimate[best] + side * margin for side in (0, -1, 1))
        words = pd.array([corpus.vocabulary[v] for v in terms[best]], "str")
        cells = topic, words, own[0, best], *(end / np.log(2) for end in ends)
        tables.append(pd.DataFrame(dict(zip(COLUMNS, cells, strict=True))))
    table = pd.concat(tables, ignore_index=True)
    table.insert(1, group_name(by, COLUMNS), values.repeat([len(rows) for rows in tables]))
    return table


def _counts_in_topic(corpus: Corpus, theta: Floats, phi: Floats, topic: int) -> sparse.csr_array:
    """Give D x V expected counts: a token is in topic k in proportion to theta_dk phi_kv."""
    counts, by_term = corpus.to_counts().astype(float).tocoo(), np.ascontiguousarray(phi.T)
    step = BATCH // len(phi) + 1
    for start in range(0, counts.nnz, step):
        batch = slice(start, start + step)
        weights = theta[counts.row[batch]] * by_term[counts.col[batch]]
        counts.data[batch] *= weights[:, topic] / weights.sum(axis=1).clip(1e-300)
    return counts.tocsr()


def _units(groups: Integers, *finest_first: Integers | None) -> Integers:
    """Number each group's clusters. If it has only one, number its texts, or else its documents."""
    units = np.arange(len(groups))
    for coarser in finest_first:
        if coarser is not None:
            is_lone = pd.Series(coarser).groupby(groups).transform("nunique") == 1
            units = np.where(is_lone, units, coarser)
    return pd.DataFrame({"group": groups, "unit": units}).groupby(["group", "unit"]).ngroup().values


def _sums(counts: sparse.csr_array, sizes: Floats) -> Floats:
    """Add up y, n, y y, y n and n n over units, for each word's count y and the units' sizes n."""
    sums = counts.sum(axis=0), sizes.sum(), counts.power(2).sum(axis=0), sizes @ counts
    return np.array(np.broadcast_arrays(*sums, sizes @ sizes))


def _log_ratio(own: Floats, rest: Floats) -> tuple[Floats, Floats, Floats]:
    """Give the log of the ratio of two rates, its standard error and its degrees of freedom.

    A count's variance is that of the units about their common rate, and never less than a Poisson
    count's. Variance over count is then the size of the bursts in which the word comes. Each word
    gains one burst, shared so as to favour neither side, so a lone burst proves nothing.
    """
    y, n, yy, yn, nn = np.stack([own, rest], axis=1) + 1e-12
    rate, freedom = y / n, (n**2 / nn - 1).clip(1)
    scatter = np.maximum(y, (yy - 2 * rate * yn + rate**2 * nn) * (1 + 1 / freedom))
    burst = scatter.sum(axis=0) / y.sum(axis=0)
    gain = burst * n / n.sum(axis=0)
    y += gain
    variance = (scatter + burst * gain) / y**2
    total = variance.sum(axis=0)
    welch = total**2 / (variance**2 / freedom).sum(axis=0)
    return np.log(y[0] / n[0]) - np.log(y[1] / n[1]), np.sqrt(total), welch
