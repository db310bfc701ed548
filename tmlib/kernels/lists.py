"""n_kv as a list for each term, of the topics that it is in and how often."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.counting import Marks, mark
from tmlib.kernels.jit import inline, kernel
from tmlib.kernels.simd import SIZE, prefetch, splat
from tmlib.kernels.wide import first_equal, read


class Lists(NamedTuple):
    """Row v's list is `length[v]` slots from `start[v]`, in no order. Every count is positive.

    A term has room for as many topics as it has tokens, or for all K if that is fewer. For the
    length of one call, a kernel may *spread* a long list over its room, and mark it with length 0.
    """

    start: NDArray[np.uint32]
    length: NDArray[np.uint16]
    topics: NDArray[np.uint16]  # with spare slots at the end, for whole vectors to be read
    counts: NDArray[np.int32]
    too_long: NDArray[np.uint16]  # beyond this length, spreading pays; K if it never does


@inline
def slots(lists: Lists, v: Any) -> Any:
    """Give the slots that row v uses."""
    return range(np.uint64(lists.start[v]), np.uint64(lists.start[v] + lists.length[v]))


@inline
def fetch(lists: Lists, v: Any) -> None:
    """Ask the processor to start fetching the first slots of row v."""
    prefetch(lists.length, v, 0)
    prefetch(lists.topics, lists.start[v], 0)
    prefetch(lists.counts, lists.start[v], 0)
    prefetch(lists.counts, lists.start[v], SIZE)


@inline
def add(lists: Lists, v: Any, k: Any) -> None:
    """Count one more token of topic k in row v."""
    slot = np.int64(lists.start[v])
    stop = slot + lists.length[v]
    while slot < stop:
        skipped = first_equal(read(lists.topics, slot), splat(k))
        slot += skipped
        if skipped < SIZE:
            break
    if slot < stop:
        lists.counts[np.uint64(slot)] += 1
    else:
        lists.topics[np.uint64(stop)], lists.counts[np.uint64(stop)] = k, 1
        lists.length[v] += 1


@inline
def remove(lists: Lists, v: Any, slot: np.uint64) -> None:
    """Count one token fewer in a slot of row v. If that empties it, the last slot moves there."""
    lists.counts[slot] -= 1
    emptied = np.uint64(lists.counts[slot] == 0)
    lists.length[v] -= emptied
    source = slot + emptied * (np.uint64(lists.start[v] + lists.length[v]) - slot)  # no branch
    lists.topics[slot], lists.counts[slot] = lists.topics[source], lists.counts[source]


@inline
def spread_out(lists: Lists, v: Any, n_k: NDArray[np.int32]) -> None:
    """Put the count of each topic k in row v's slot k. `n_k` is K zeros, to work in."""
    for slot in slots(lists, v):
        n_k[lists.topics[slot]] = lists.counts[slot]
    start, lists.length[v] = np.uint64(lists.start[v]), 0
    for k in range(np.uint64(n_k.size)):
        lists.counts[start + k], n_k[k] = n_k[k], 0


@inline
def close_up(lists: Lists, v: Any, n_topics: int) -> None:
    """Undo `spread_out`."""
    start = slot = np.uint64(lists.start[v])
    for k in range(np.uint64(n_topics)):
        lists.topics[slot], lists.counts[slot] = k, lists.counts[start + k]
        slot += np.uint64(lists.counts[slot] > 0)
    lists.length[v] = slot - start


@kernel
def fill(lists: Lists, words: NDArray[Any], z: NDArray[np.uint16], n_k: NDArray[np.int32]) -> None:
    """Count every token. `n_k` is K zeros, to work in."""
    for v in range(lists.start.size):
        if lists.too_long[v] < n_k.size:
            spread_out(lists, v, n_k)
    for i in range(z.size):
        fetch(lists, words[min(i + 4, z.size - 1)])
        if lists.too_long[words[i]] < n_k.size:
            lists.counts[np.uint64(lists.start[words[i]] + z[i])] += 1
        else:
            add(lists, words[i], z[i])
    for v in range(lists.start.size):
        if lists.too_long[v] < n_k.size:
            close_up(lists, v, n_k.size)


@kernel
def add_blocks(lists: Lists, first_rows: NDArray[np.int64], n_bk: NDArray[np.int32]) -> None:
    """Add up the rows of each block."""
    for block in range(first_rows.size - 1):
        for v in range(first_rows[block], first_rows[block + 1]):
            for slot in slots(lists, v):
                n_bk[block, lists.topics[slot]] += lists.counts[slot]


@kernel
def add_lists(
    sums: NDArray[Any], lists: Lists, row_of: NDArray[np.uint32], scale: NDArray[np.float64]
) -> None:
    """Add each term's counts to its row of the sums, times their topics' scales."""
    for term in range(row_of.size):
        for slot in slots(lists, row_of[term]):
            k = lists.topics[slot]
            sums[term, k] += lists.counts[slot] * scale[k]


@kernel
def tally_lists(lists: Lists, kind_of_row: NDArray[np.intp], marks: Marks) -> int:
    """Mark each count under its row's kind."""
    n_large = 0
    for v in range(kind_of_row.size):
        for slot in slots(lists, v):
            n_large = mark(marks, n_large, kind_of_row[v], lists.counts[slot])
    return n_large
