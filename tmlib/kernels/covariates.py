"""The loops of Dirichlet-multinomial regression. Document d has the prior `alpha[row_of[d]]`."""

from math import lgamma
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.draw import uniform
from tmlib.kernels.jit import inline, kernel

Floats = NDArray[np.float64]


@kernel
def count_tables(
    n_dk: NDArray[Any], row_of: NDArray[np.intp], alpha: Floats, counter: np.uint64, tables: Floats
) -> None:
    """Seat n_dk customers in a Chinese restaurant, and add its tables to the document's row.

    A customer joins those seated with chance seated / (alpha + seated). One uniform serves a whole
    run of them: a new table opens when the product of their chances falls below it.
    """
    for d in range(len(n_dk)):
        row = row_of[d]
        for k in range(n_dk.shape[1]):
            a, n = alpha[row, k], int(n_dk[d, k])
            opened, chance, bar = min(n, 1), 1.0, uniform(counter)
            for seated in range(1, n):
                chance *= seated / (a + seated)
                if chance < bar:
                    opened, chance, bar = opened + 1, 1.0, uniform(counter + np.uint64(seated))
            counter += np.uint64(n)
            tables[row, k] += opened


@kernel
def log_rising(n_dk: NDArray[Any], row_of: NDArray[np.intp], alpha: Floats) -> float:
    """Add up log Gamma(n_dk + alpha_dk) - log Gamma(alpha_dk)."""
    total = 0.0
    for d in range(len(n_dk)):
        for k in range(n_dk.shape[1]):
            if n_dk[d, k]:
                a = alpha[row_of[d], k]
                total += lgamma(n_dk[d, k] + a) - lgamma(a)
    return total


@kernel
def add_proportions(
    n_dk: NDArray[Any], row_of: NDArray[np.intp], alpha: Floats, sums: Floats
) -> None:
    """Add each document's posterior mean of theta."""
    for d in range(len(n_dk)):
        row, total = row_of[d], 0.0
        for k in range(n_dk.shape[1]):
            total += n_dk[d, k] + alpha[row, k]
        scale = 1 / total
        for k in range(n_dk.shape[1]):
            sums[d, k] += (n_dk[d, k] + alpha[row, k]) * scale


@kernel
def information(
    rows: Floats,
    weights: Floats,
    cluster_of: NDArray[np.intp],
    parent: NDArray[np.intp],
    cluster_var: Floats,
    work: Floats,
    result: Floats,
) -> None:
    """Add X' W X to each topic's lower triangle, less what the clusters' effects could explain.

    That is the precision of the coefficients in a Gaussian model with the effects integrated out.
    A cluster comes before its parent, and -1 stands for none. `work` is C x P. The first column of
    X is ones, so that of `work` is a cluster's total weight.
    """
    for k in range(weights.shape[1]):
        work[:] = 0
        for row in range(len(rows)):
            weight = weights[row, k]
            if weight > 0:
                _add_square(result, k, weight, rows, row)
                if cluster_of[row] >= 0:
                    for j in range(rows.shape[1]):
                        work[cluster_of[row], j] += weight * rows[row, j]
        for c in range(len(work)):
            if work[c, 0] > 0:
                left = 1 / (1 + work[c, 0] * cluster_var[c, k])  # for the parent to explain
                _add_square(result, k, -left * cluster_var[c, k], work, c)
                if parent[c] >= 0:
                    for j in range(rows.shape[1]):
                        work[parent[c], j] += left * work[c, j]


@inline
def _add_square(result: Floats, k: int, weight: float, rows: Floats, row: int) -> None:
    for i in range(rows.shape[1]):
        scale = weight * rows[row, i]
        for j in range(i + 1):
            result[k, i, j] += scale * rows[row, j]
