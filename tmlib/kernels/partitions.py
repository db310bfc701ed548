"""The exact posterior of a short document, with the topics held fixed.

In Polya's urn a token either copies the topic of an earlier token or draws a fresh one. The copies
of one draw form a *group*. With its topic summed out, a group G has the weight

    weight(G) = (|G| - 1)! sum_k alpha_k prod_{i in G} phi_{k, w_i}

and a way to part the document into groups has the product of their weights. Summing over those ways
takes about 3^N / 2 + 2^N K steps, where summing over assignments takes K^N. A set of tokens is
written as the bits of an integer.
"""

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.jit import inline, kernel

SHORT = 9  # tokens; up to here, the sum is quicker than sampling
# The number of tokens in each set, and the number of orders in which they could have been copied.
SIZES = np.bitwise_count(np.arange(2**SHORT)).astype(np.float64)
ORDERS = np.cumprod([1.0, 1.0, *range(1, SHORT)])[SIZES.astype(int)]


@inline
def _products(
    rows: NDArray[np.int64], phi: NDArray[np.float32], k: int, product: NDArray[np.float64]
) -> None:
    """Given `product[0]`, multiply it by topic k's probabilities for every set of tokens."""
    for i, row in enumerate(rows):
        without, with_i = product[: 1 << i], product[1 << i :]
        for tokens in range(without.size):
            with_i[tokens] = without[tokens] * phi[row, k]


@kernel
def sum_partitions(
    rows: NDArray[np.int64],
    offsets: NDArray[np.int64],
    phi: NDArray[np.float32],
    alphas: NDArray[np.float64],
    counts: NDArray[np.float64],
    evidence: NDArray[np.float64],
    work: NDArray[np.float64],
) -> None:
    """Fill in each short document's expected topic counts, and its total weight as `evidence`.

    Token i has the probabilities `phi[rows[i]]`. `alphas` has one row, or one for each document.
    `work` is working space, 3 x 2^SHORT.
    """
    for d in range(offsets.size - 1):
        document = rows[offsets[d] : offsets[d + 1]]
        if document.size > SHORT:
            continue
        n_sets, alpha = 1 << document.size, alphas[min(d, len(alphas) - 1)]
        weight, total, product = work[0, :n_sets], work[1, :n_sets], work[2, :n_sets]
        weight[:] = 0
        for k in range(alpha.size):
            product[0] = alpha[k]
            _products(document, phi, k, product)
            for group in range(n_sets):
                weight[group] += ORDERS[group] * product[group]

        total[0] = 1  # over all the ways to part a set
        for tokens in range(1, n_sets):
            others = tokens & (tokens - 1)  # the first token's group leaves out some of these
            rest, ways = others, weight[tokens]
            while rest:
                ways += weight[tokens ^ rest] * total[rest]
                rest = (rest - 1) & others
            total[tokens] = ways
        evidence[d] = total[-1]

        for group in range(n_sets):  # times a product, this is a group's chance times its size
            weight[group] = SIZES[group] * ORDERS[group] * total[n_sets - 1 - group] / total[-1]
        for k in range(alpha.size):
            for group in range(n_sets):
                product[group] = weight[group]
            for i in range(document.size - 1, -1, -1):  # Horner's rule, a token at a time
                without, with_i = product[: 1 << i], product[1 << i :]
                for tokens in range(without.size):
                    without[tokens] += with_i[tokens] * phi[document[i], k]
            counts[d, k] = alpha[k] * product[0]
