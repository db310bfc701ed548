"""Single passes over the count tables, with no temporary as large as a table."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.jit import inline, kernel


class Marks(NamedTuple):
    """A tally in the making. Most counts are small, and the few large ones are simply listed."""

    small: NDArray[np.int64]  # kinds x counts: how many entries have that count
    large: NDArray[np.int64]  # rows of kind and count


@inline
def mark(marks: Marks, n_large: int, kind: Any, n: Any) -> int:
    """Record one count, and give the new length of the list."""
    if n < marks.small.shape[1]:
        marks.small[np.uint32(kind), np.uint32(n)] += 1
        return n_large
    marks.large[n_large, 0], marks.large[n_large, 1] = kind, n
    return n_large + 1


@kernel
def tally_table(
    table: NDArray[np.int32], kind_of_row: NDArray[np.intp] | None, marks: Marks
) -> int:
    """Mark each count, under its row's kind or else under its column."""
    n_large = 0
    for row in range(table.shape[0]):
        for k in range(table.shape[1]):
            kind = k if kind_of_row is None else kind_of_row[row]
            n_large = mark(marks, n_large, kind, table[row, k])
    return n_large


@kernel
def count(rows: NDArray[Any], z: NDArray[np.uint16], table: NDArray[np.int32]) -> None:
    """Add each token to its row and topic."""
    for i in range(z.size):
        table[rows[i], z[i]] += 1


@kernel
def add_rows(
    sums: NDArray[Any],
    table: NDArray[np.int32],
    row_of: NDArray[np.uint32],
    scale: NDArray[np.float64] | None,
) -> None:
    """Add `table[row_of]` to the sums, with each column times its scale if there is one."""
    for i in range(sums.shape[0]):
        row = row_of[i]
        for k in range(sums.shape[1]):
            if scale is None:
                sums[i, k] += table[row, k]
            else:
                sums[i, k] += table[row, k] * scale[k]


@kernel
def add_documents(sums: NDArray[Any], offsets: NDArray[np.int64], z: NDArray[np.uint16]) -> None:
    """Add n_dk to the sums, from each document's assignments."""
    for d in range(offsets.size - 1):
        for k in z[offsets[d] : offsets[d + 1]]:
            sums[d, k] += 1


@kernel
def tally_documents(
    offsets: NDArray[np.int64], z: NDArray[np.uint16], n_k: NDArray[np.int32], marks: Marks
) -> int:
    """Mark each n_dk under its topic, from the assignments. `n_k` is zeros, to work in."""
    n_large = 0
    for d in range(offsets.size - 1):
        topics = z[offsets[d] : offsets[d + 1]]
        for k in topics:
            n_k[k] += 1
        for k in topics:
            n_large, n_k[k] = mark(marks, n_large, k, n_k[k]), 0
    return n_large
