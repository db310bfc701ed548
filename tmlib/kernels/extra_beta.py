"""A beta for each topic, where only a few terms differ: beta_kv = beta_v + extra_kv."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.simd import SIZE, padded_table


class ExtraBeta(NamedTuple):
    """What some terms add to beta. A column is a topic; rows are padded to whole vectors."""

    row_of: NDArray[np.uint32]  # for each row of n_vk, its row of `by_term`
    by_term: NDArray[np.float32]  # row 0 is zeros, and serves all the other terms
    by_block: NDArray[np.float32]  # the sums over each term block


def lay_out(
    terms: NDArray[np.integer],
    amounts: NDArray[np.floating],
    term_row: NDArray[np.uint32],
    term_block: NDArray[np.uint32],
    n_blocks: int,
) -> ExtraBeta:
    """Arrange the `amounts` (S x K) of S different `terms` for a grid."""
    n_topics = amounts.shape[1]
    width = -(-n_topics // SIZE) * SIZE
    extra = ExtraBeta(
        row_of=np.zeros(term_row.size, np.uint32),
        by_term=padded_table(1 + terms.size, width, np.float32),
        by_block=padded_table(n_blocks, width, np.float32),
    )
    extra.row_of[term_row[terms]] = 1 + np.arange(terms.size)
    extra.by_term[1:, :n_topics] = amounts
    sums = np.zeros((n_blocks, n_topics))
    np.add.at(sums, term_block[terms], amounts)
    extra.by_block[:, :n_topics] = sums
    return extra
