"""Correlations between topics' proportions, with intervals from the jackknife."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tmlib import checks
from tmlib.dirichlet import Floats, Integers

MAX_PARTS = 100
NEARLY_ONE = 1 - 1e-12  # keeps Fisher's z finite


def correlations(
    theta: Floats, level: float = 0.9, clusters: Integers | None = None
) -> pd.DataFrame:
    """Make the table that `LDA.topic_correlations` describes.

    The clusters are dealt into at most 100 parts, and each part is left out in turn. The spread of
    Fisher's z over these repeats gives its standard error.

    Parameters
    ----------
    theta : ndarray of shape (D, K)
        The documents' proportions.
    level : float
        The share of such intervals that should cover the truth.
    clusters : ndarray of int of shape (D,), optional
        Each document's cluster. By default, documents are independent.

    Returns
    -------
    DataFrame
        A row for each pair of topics, with `estimate`, `low`, `high` and `baseline`.
    """
    level, mean = checks.level(level), theta.mean(axis=0)
    units = np.arange(len(theta)) if clusters is None else pd.factorize(clusters)[0]
    parts = np.random.default_rng(0).permutation(units.max() + 1)[units] % MAX_PARTS
    sizes, (topic, other) = np.bincount(parts), np.triu_indices(len(mean), 1)

    def moments(part: int) -> Floats:
        """Give the sums of products, with the plain sums and the count in the last column."""
        rows = np.column_stack([theta[parts == part] - mean, np.ones(sizes[part])])
        return rows.T @ rows

    def fisher_z(sums: Floats) -> Floats:
        products = sums[:-1, :-1] - np.outer(sums[-1, :-1], sums[-1, :-1]) / sums[-1, -1]
        norms = np.sqrt(products.diagonal())
        norms[norms < 1e-12] = np.nan  # a topic that does not vary has no correlations
        r = products[topic, other] / (norms[topic] * norms[other])
        return np.arctanh(r.clip(-NEARLY_ONE, NEARLY_ONE))

    with np.errstate(invalid="ignore", divide="ignore"):
        total = np.asarray(sum(map(moments, range(len(sizes)))))
        z = fisher_z(total)
        squares = sum((fisher_z(total - moments(part)) - z) ** 2 for part in range(len(sizes)))
        n_parts = sizes.sum() ** 2 / (sizes**2).sum()  # unequal parts are worth fewer
        margin = stdtrit(n_parts - 1, (1 + level) / 2) * np.sqrt(squares * (1 - 1 / len(sizes)))
        odds = mean / (1 - mean)
    margin = np.where(np.isnan(margin), np.inf, margin)  # too few parts to say anything
    estimate, low, high = np.tanh([z, z - margin, z + margin])
    table = {"topic": topic, "other": other, "estimate": estimate, "low": low, "high": high}
    return pd.DataFrame(table | {"baseline": -np.sqrt(odds[topic] * odds[other])})
