"""The collapsed Gibbs update for many topics, at a cost that follows the topics in use.

With c_k = (n_dk + alpha_k) * pi_kb / (n_kb + beta_b), the weight of `sweep` splits in two:

    (n_kv + beta_v) * c_k  =  n_kv * c_k  +  beta_v * c_k

The first part is zero outside the term's list. The second has a running total, and is seldom the
part that is drawn. Nothing is left out, so the conditional is the same. Sums are single
precision: a probability is right to about 1e-5 at K = 1,000, and 1e-4 at the largest K.

With `extra`, beta_b has a value for each topic, and the few terms that it concerns have a third
part, extra_kv * c_k. With `doc_alpha`, every c_k is computed afresh for each document.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.draw import scramble
from tmlib.kernels.extra_beta import ExtraBeta
from tmlib.kernels.jit import inline, kernel
from tmlib.kernels.lists import Lists, add, close_up, fetch, remove, spread_out
from tmlib.kernels.simd import SIZE, keep_rolled, prefetch, splat
from tmlib.kernels.wide import cumulative, element, first_above, read, write

HEADROOM = 2.0**24  # a factor in every weight, which keeps any priors within single precision
GROUP = 4 * SIZE  # topics that the draw from the second part steps over at once
CANCELLED = 1 / 8  # a running total this far below its peak has lost digits, and is summed afresh
AHEAD = 6  # tokens between asking for a list and using it
TOKENS_AHEAD = 512  # likewise for the tokens themselves


class Documents(NamedTuple):
    """Tokens document by document, each document's in the order of the term blocks."""

    offsets: NDArray[np.int64]
    words: NDArray[Any]  # rows of the lists
    z: NDArray[np.uint16]


class Factors(NamedTuple):
    """c_k and its parts, for one document and one term block. Arrays are padded to whole groups."""

    c: NDArray[np.float32]
    n_dk: NDArray[np.int32]
    n_bk: NDArray[np.int32]
    alpha: NDArray[np.float32]
    share: NDArray[np.float32]  # pi times HEADROOM
    ratio: NDArray[np.float32]  # share / (n_bk + beta_b)
    sums: NDArray[np.float32]  # running sums along a term's list
    block_beta: np.float32
    n_topics: int
    block: int


@inline
def ratio_with(f: Factors, k: Any, change: int, extra: ExtraBeta | None = None) -> np.float32:
    """Compute topic k's ratio, as it would be with `change` more tokens in the block."""
    beta_kb = f.block_beta
    if extra is not None:
        beta_kb += extra.by_block[f.block, k]
    return f.share[k] / (np.float32(f.n_bk[k] + change) + beta_kb)


@inline
def set_count(f: Factors, k: Any, n: Any) -> np.float64:
    """Set n_dk, and with it c_k. Give the change in the total."""
    before = f.c[k]
    f.n_dk[k], f.c[k] = n, (np.float32(n) + f.alpha[k]) * f.ratio[k]
    return np.float64(f.c[k]) - np.float64(before)


@inline
def recount(f: Factors, k: Any, change: int, extra: ExtraBeta | None) -> np.float64:
    """Add a token to topic k (change 1) or remove one (-1). Give the change in the total."""
    f.ratio[k] = ratio_with(f, k, change, extra)
    f.n_bk[k] += change
    return set_count(f, k, f.n_dk[k] + change)


@inline
def refresh(f: Factors) -> np.float64:
    """Compute every c_k, and their total."""
    totals = splat(0)
    for k in range(0, f.c.size, SIZE):
        keep_rolled()
        c = (read(f.n_dk, k) + read(f.alpha, k)) * read(f.ratio, k)
        write(f.c, k, c)
        totals = totals + c
    return np.float64(element(cumulative(totals), SIZE - 1))


@inline
def open_page(f: Factors, opened: Any) -> np.float64:
    """Count a document's assignments, and compute every c_k. Give their total."""
    for k in range(f.n_dk.size):
        f.n_dk[k] = 0
    for i in range(opened.size):
        f.n_dk[opened[i]] += 1
    return refresh(f)


@inline
def turn_page(f: Factors, total: np.float64, closed: Any, opened: Any) -> np.float64:
    """Replace one document's counts by another's, given their assignments. Give the new total."""
    if (closed.size + opened.size) * SIZE > f.c.size:  # then whole vectors are quicker
        return open_page(f, opened)
    for i in range(closed.size):
        keep_rolled()
        total += set_count(f, closed[i], 0)
    for i in range(opened.size):
        keep_rolled()
        total += set_count(f, opened[i], f.n_dk[opened[i]] + 1)
    return total


@inline
def find_block(docs: Documents, d: int, first_row: int, stop_row: int) -> tuple[int, int]:
    """Find document d's tokens of these rows, by counting. Ask for the documents after it too."""
    start, end = docs.offsets[d], docs.offsets[d + 1]
    for i in range(start, end, SIZE):
        keep_rolled()
        prefetch(docs.words, i, TOKENS_AHEAD)
        prefetch(docs.z, i, TOKENS_AHEAD)
    first = stop = np.uint32(0)
    for at in range(np.uint64(start), np.uint64(end)):
        first = np.uint32(first + (np.int32(docs.words[at]) < np.int32(first_row)))
        stop = np.uint32(stop + (np.int32(docs.words[at]) < np.int32(stop_row)))
    return start + first, start + stop


@inline
def weigh_list(f: Factors, lists: Lists, v: Any, old: Any) -> tuple[np.float32, np.uint64]:
    """Fill in the running sums of n_kv * c_k. Give their total, and the slot of topic `old`."""
    start, total, found = np.uint64(lists.start[v]), np.float32(0), np.uint64(0)
    for j in range(np.uint64(lists.length[v])):
        keep_rolled()
        k = lists.topics[start + j]
        total += np.float32(lists.counts[start + j]) * f.c[k]
        f.sums[j] = total
        found = np.uint64(j) if k == old else found
    return total, start + found


@inline
def weigh_spread(f: Factors, lists: Lists, v: Any, old: Any) -> tuple[np.float32, np.uint64]:
    """Do the same for a spread list, a vector at a time, but fill in the weights themselves."""
    start, totals = np.int64(lists.start[v]), splat(0)
    for first in range(0, f.c.size, GROUP):
        keep_rolled()
        columns = splat(0)
        for k in range(first, first + GROUP, SIZE):
            weights = read(lists.counts, start + k) * read(f.c, k)  # c is 0 past the list's end
            write(f.sums, k, weights)
            columns = columns + weights
        totals = totals + columns
    return element(cumulative(totals), SIZE - 1), np.uint64(start + old)


@inline
def weigh_extra(f: Factors, extra: ExtraBeta, v: Any) -> np.float32:
    """Give the total of extra_kv * c_k."""
    if extra.row_of[v] == 0:
        return np.float32(0)
    amounts, totals = extra.by_term[extra.row_of[v]], splat(0)
    for k in range(0, amounts.size, SIZE):
        keep_rolled()
        totals = totals + read(amounts, k) * read(f.c, k)
    return element(cumulative(totals), SIZE - 1)


@inline
def search_list(sums: NDArray[np.float32], target: np.float32) -> np.uint64:
    """Find the first running sum above the target. There must be one."""
    j, skipped = 0, 2 * SIZE
    while skipped == 2 * SIZE:  # two vectors cover most lists, so the branch is seldom a surprise
        skipped = first_above(read(sums, j), splat(target))
        skipped += skipped // SIZE * first_above(read(sums, j + SIZE), splat(target))
        j += skipped
    return np.uint64(j)


@inline
def search_all(c: NDArray[np.float32], target: np.float32, old: Any) -> np.uint16:
    """Find where the running sum of c passes the target: by group, then column, then row.

    If rounding carries the target past the end, the token stays in its `old` topic.
    """
    for first in range(0, c.size, GROUP):
        columns = read(c, first) + read(c, first + SIZE)
        columns = columns + (read(c, first + 2 * SIZE) + read(c, first + 3 * SIZE))
        sums = cumulative(columns)
        if target < element(sums, SIZE - 1):
            column = first_above(sums, splat(target))
            excess = element(sums, column) - target
            for k in range(first + column, first + GROUP, SIZE):
                excess -= c[np.uint64(k)]
                if excess <= 0:
                    return np.uint16(k)
            break
        target -= element(sums, SIZE - 1)
    return np.uint16(old)


@inline
def search_priors(
    f: Factors, beta_v: np.float32, extra: ExtraBeta | None, v: Any, target: np.float32, old: Any
) -> np.uint16:
    """Find the topic for a target past the term's list: in any third part, or else the second."""
    if extra is not None:
        row = extra.row_of[v]
        if row:
            for k in range(f.n_topics):
                weight = extra.by_term[row, k] * f.c[k]
                if target < weight:
                    return np.uint16(k)
                target -= weight
    return search_all(f.c, target / beta_v, old)


@inline
def sum_of(c: NDArray[np.float32]) -> np.float64:
    """Add up c."""
    totals = splat(0)
    for k in range(0, c.size, SIZE):
        keep_rolled()
        totals = totals + read(c, k)
    return np.float64(element(cumulative(totals), SIZE - 1))


@inline
def uniform(counter: np.uint64) -> np.float32:
    """Give an odd multiple of 2**-24: never 0, and never 1."""
    return np.float32(np.int32(scramble(counter) >> np.uint64(40)) | 1) * np.float32(2.0**-24)


@kernel
def resample_cell(
    docs: Documents,
    lists: Lists,
    beta: NDArray[np.float32],
    first_row: int,
    stop_row: int,
    counter: np.uint64,
    f: Factors,
    doc_alpha: NDArray[np.float32] | None = None,
    extra: ExtraBeta | None = None,
) -> None:
    """Resample those tokens of the documents whose rows are from `first_row` to `stop_row`.

    Token i takes random number `counter + i`, whichever thread runs it. `doc_alpha` has a row for
    each of these documents.
    """
    for row in range(first_row, stop_row):
        if lists.length[row] > lists.too_long[row]:
            spread_out(lists, row, f.n_dk[: f.n_topics])
    for k in range(f.n_topics):
        f.ratio[k] = ratio_with(f, k, 0, extra)
    total = peak = refresh(f)
    closed = docs.z[:0]
    for d in range(docs.offsets.size - 1):
        first, stop = find_block(docs, d, first_row, stop_row)
        if first == stop:
            continue
        for i in range(first, first + AHEAD):
            fetch(lists, docs.words[np.uint64(min(i, stop - 1))])
        opened = docs.z[docs.offsets[d] : docs.offsets[d + 1]]
        if doc_alpha is None:
            peak = max(peak, total)
            total, closed = turn_page(f, total, closed, opened), opened
        else:
            for k in range(f.n_topics):
                f.alpha[k] = doc_alpha[d, k]
            total = peak = open_page(f, opened)

        next_u = uniform(counter + np.uint64(first))  # drawn early, so that nothing waits for it
        stayed = -1  # the last token's term and topic, if it did not move
        for i in range(np.uint64(first), np.uint64(stop)):
            v, old = docs.words[i], docs.z[i]
            coming = docs.words[np.uint64(min(int(np.int64(i)) + AHEAD, stop - 1))]
            fetch(lists, coming)
            prefetch(beta, coming, 0)
            u, next_u = next_u, uniform(counter + i + np.uint64(1))
            # The old topic is weighed apart, with the token removed. It mostly wins again, and
            # then no count changes: so a twin of the last token needs no weighing at all.
            if np.int64(v) << 16 | old != stayed:
                own = (np.float32(f.n_dk[old] - 1) + f.alpha[old]) * ratio_with(f, old, -1, extra)
                kept, f.c[old] = f.c[old], 0
                others, peak = total - kept, max(peak, total)
                if others + own < CANCELLED * peak:
                    others = peak = sum_of(f.c)
                    total = others + kept
                if lists.length[v]:
                    listed, slot = weigh_list(f, lists, v, old)
                else:
                    listed, slot = weigh_spread(f, lists, v, old)
                stay = (np.float32(lists.counts[slot] - 1) + beta[v]) * own
                unlisted = beta[v] * np.float32(others)
                if extra is not None:
                    stay += extra.by_term[extra.row_of[v], old] * own
                    unlisted += weigh_extra(f, extra, v)
                whole, f.c[old] = listed + (stay + unlisted), kept
            target = u * whole - stay
            if target < 0:
                stayed = np.int64(v) << 16 | old
                continue
            stayed, f.c[old] = -1, 0
            if lists.length[v] == 0:
                if target < listed:
                    new = search_all(f.sums, target, old)
                else:
                    new = search_priors(f, beta[v], extra, v, target - listed, old)
                lists.counts[slot] -= 1
                lists.counts[np.uint64(lists.start[v] + new)] += 1
            elif target < listed:
                joined = np.uint64(lists.start[v]) + search_list(f.sums, target)
                new = lists.topics[joined]
                lists.counts[joined] += 1
                remove(lists, v, slot)
            else:
                new = search_priors(f, beta[v], extra, v, target - listed, old)
                remove(lists, v, slot)
                add(lists, v, new)
            docs.z[i] = new
            total = others + recount(f, old, -1, extra) + recount(f, new, 1, extra)
    for row in range(first_row, stop_row):
        if lists.length[row] == 0 and lists.too_long[row] < f.n_topics:
            close_up(lists, row, f.n_topics)
