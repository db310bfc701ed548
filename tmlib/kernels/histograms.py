"""How often each count occurs, which is all that the log joint and the priors need of a table."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import digamma, gammaln

from tmlib.dirichlet import Floats, Integers
from tmlib.kernels.counting import Marks, tally_table

MOST_MARKS, WIDEST = 2**20, 256  # entries in the table of small counts, and in one of its rows


class Tally(NamedTuple):
    """Among the entries of kind `kinds[i]`, `frequencies[i]` have the positive `counts[i]`."""

    kinds: Integers
    counts: Integers
    frequencies: Integers

    def log_rising(self, prior: ArrayLike) -> float:
        """Sum lgamma(n + prior) - lgamma(prior) over the entries, given a prior for each kind."""
        prior = np.atleast_1d(prior)
        terms = gammaln(self.counts + prior[self.kinds]) - gammaln(prior)[self.kinds]
        return float(np.sum(self.frequencies * terms))

    def slope(self, prior: Floats) -> Floats:
        """Differentiate `log_rising` by each kind's prior."""
        terms = digamma(self.counts + prior[self.kinds]) - digamma(prior)[self.kinds]
        return np.bincount(self.kinds, self.frequencies * terms, prior.size).astype(float)


def collect(mark_all: Callable[[Marks], int], n_kinds: int, total: int) -> Tally:
    """Run a kernel that marks counts, whose sum is at most `total`, and tally them."""
    width = min(max(MOST_MARKS // n_kinds, 2), WIDEST)
    marks = Marks(np.zeros((n_kinds, width), np.int64), np.empty((total // width, 2), np.int64))
    large = marks.large[: mark_all(marks)]
    marks.small[:, 0] = 0
    kinds, counts = np.nonzero(marks.small)
    frequencies = np.append(marks.small[kinds, counts], np.ones(len(large), np.int64))
    return Tally(np.append(kinds, large[:, 0]), np.append(counts, large[:, 1]), frequencies)


def merge(parts: list[Tally], n_kinds: int) -> Tally:
    """Join the tallies of a table's successive parts. Even the order is that of the whole's."""
    kinds, counts, frequencies = map(np.concatenate, zip(*parts, strict=True))

    def mark_all(marks: Marks) -> int:
        small = counts < marks.small.shape[1]
        np.add.at(marks.small, (kinds[small], counts[small]), frequencies[small])
        large = np.column_stack([kinds, counts])[~small]
        marks.large[: len(large)] = large
        return len(large)

    return collect(mark_all, n_kinds, int(counts @ frequencies))


def tally(table: NDArray[Any], kind_of_row: NDArray[np.intp] | None = None) -> Tally:
    """Tally a table of counts for each column, or for each kind of row."""
    table = np.ascontiguousarray(table, np.uint16 if table.dtype == np.uint16 else np.int32)
    n_kinds = table.shape[1] if kind_of_row is None else int(kind_of_row.max()) + 1
    return collect(lambda marks: tally_table(table, kind_of_row, marks), n_kinds, int(table.sum()))
