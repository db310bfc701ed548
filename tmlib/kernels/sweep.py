"""The collapsed Gibbs update on the block grid.

Given each topic's share `pi` of its mass on term block b, a token of term v in document d has

    p(z = k | rest)  ~  (n_dk + alpha_k) * (n_kv + beta_v) * pi_kb / (n_kb + beta_b)

with the token removed from the counts, and beta_b the sum of beta over the block. Cells that share
no document and no term block are independent, so one vector carries a token from each of LANES
such cells. Names such as d, v and i hold a number for each lane.

If the terms fall into groups, with a distribution for each topic and group, then b stands for a
*piece*, the terms of one group in one block, and pi is the piece's share of its group.

With `doc_alpha`, a table shaped like n_dk, alpha_dk takes the place of alpha_k. With `extra`, each
topic has its own beta_kv and beta_kb. An option that is None is left out when the kernel compiles.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.draw import HEADROOM, draw, random_bits
from tmlib.kernels.extra_beta import ExtraBeta
from tmlib.kernels.jit import inline, kernel
from tmlib.kernels.lanes import consecutive, place, take
from tmlib.kernels.layout import Tokens
from tmlib.kernels.response import Responses, tilt, update_residuals
from tmlib.kernels.simd import (
    CACHE_LINE,
    LANES,
    WIDTH,
    PerLane,
    Vector,
    gather,
    keep_rolled,
    load,
    padded_table,
    prefetch,
    splat,
    spread,
    store,
)


class Tables(NamedTuple):
    """What the conditional needs. A column is a topic; rows are padded to whole lanes."""

    n_dk: NDArray[Any]  # uint16, unless a document is too long for that
    n_vk: NDArray[np.int32]  # n_kv transposed, so that a term's counts lie together
    n_bk: NDArray[np.int32]
    log_share: NDArray[np.float32]  # log pi, transposed; -inf in the padding
    alpha: NDArray[np.float32]  # one row
    beta: NDArray[np.float32]  # one number a term
    block_beta: NDArray[np.float32]  # one number a term block


class Pieces(NamedTuple):
    """Groups of terms, never with responses or `extra`. The blocks' tables have a row a piece."""

    of_term: NDArray[np.uint32]  # the piece of each row of n_vk
    share: NDArray[np.float32]  # HEADROOM times pi, transposed


class Work(NamedTuple):
    """One thread's working space: the rows of its LANES term blocks, arranged as vectors."""

    n_bk: NDArray[np.int32]
    log_share: NDArray[np.float32]
    share: NDArray[np.float32]
    sums: NDArray[np.float32]
    extra_beta: NDArray[np.float32]


def new_work(width: int) -> Work:
    """Make working space for tables of this width."""
    n_bk, *others = padded_table(len(Work._fields), LANES * width, np.float32)
    return Work(n_bk.view(np.int32), *others)


@inline
def open_blocks(
    tables: Tables, first_block: int, work: Work, extra: ExtraBeta | None = None
) -> None:
    """Copy the term blocks' rows into the working space."""
    for lane in range(LANES):
        for k in range(tables.n_bk.shape[1]):
            log_share = tables.log_share[first_block + lane, k]
            work.n_bk[place(lane, k)] = tables.n_bk[first_block + lane, k]
            work.log_share[place(lane, k)] = log_share
            work.share[place(lane, k)] = HEADROOM * np.exp(np.float64(log_share))
            if extra is not None:
                work.extra_beta[place(lane, k)] = extra.by_block[first_block + lane, k]


@inline
def close_blocks(tables: Tables, first_block: int, work: Work) -> None:
    """Copy the term blocks' counts back."""
    for lane in range(LANES):
        for k in range(tables.n_bk.shape[1]):
            tables.n_bk[first_block + lane, k] = work.n_bk[place(lane, k)]


@inline
def recount(
    tables: Tables,
    responses: Responses | None,
    work: Work,
    lane: int,
    token: tuple[Any, Any, Any],
    change: int,
    pieces: Pieces | None = None,
) -> None:
    """Add one lane's token to the counts (change 1), or remove it (change -1)."""
    d, v, k = token
    tables.n_dk[d, k] += change
    tables.n_vk[v, k] += change
    if pieces is None:
        work.n_bk[place(lane, k)] += change
    else:
        tables.n_bk[pieces.of_term[v], k] += change
    if responses is not None:  # decided at compile time, so plain LDA pays nothing
        update_residuals(responses, d, k, change)


@inline
def weigh(
    tables: Tables,
    responses: Responses | None,
    work: Work,
    d: PerLane,
    v: PerLane,
    beta_b: Vector,
    pieces: Pieces | None = None,
    doc_alpha: NDArray[np.float32] | None = None,
    extra: ExtraBeta | None = None,
) -> Vector:
    """Compute removed tokens' weights, as the totals and running sums that `draw` takes."""
    if responses is not None:
        tilt(responses, d, work.log_share, work.share)
    if pieces is not None:
        b = take(pieces.of_term, v)
        beta_b = spread(take(tables.block_beta, b))
    if extra is not None:
        extra_rows = take(extra.row_of, v)
    beta_v, totals = spread(take(tables.beta, v)), splat(0)
    for k in range(0, tables.n_dk.shape[1], WIDTH):
        keep_rolled()
        if doc_alpha is None:
            alpha = gather(tables.alpha, (0, 0, 0, 0), k)
        else:
            alpha = gather(doc_alpha, d, k)
        beta_kv, beta_kb = beta_v, beta_b
        if extra is not None:
            beta_kv = beta_v + gather(extra.by_term, extra_rows, k)
            beta_kb = beta_b + load(work.extra_beta, k)
        doc_factor = gather(tables.n_dk, d, k) + alpha
        term_factor = gather(tables.n_vk, v, k) + beta_kv
        if pieces is None:
            block_factor = load(work.share, k) / (load(work.n_bk, k) + beta_kb)
        else:
            block_factor = gather(pieces.share, b, k) / (gather(tables.n_bk, b, k) + beta_kb)
        totals = totals + doc_factor * term_factor * block_factor
        store(work.sums, k, totals)
    return totals


@inline
def fetch_rows(table: NDArray[Any], rows: PerLane, itemsize: int) -> None:
    """Ask for a row for each lane. Unlike `table.itemsize`, a literal is known when compiling."""
    for k in range(0, table.shape[1], CACHE_LINE // itemsize):
        keep_rolled()
        for lane in range(LANES):
            prefetch(table, rows[lane], k)


@inline
def positions(starts: PerLane, step: int, last: int) -> PerLane:
    """Find each lane's token. A lane past its cell's end weighs some other token, to no effect."""

    def position(lane: int) -> np.uint64:
        return np.uint64(min(starts[lane] + step, last))

    return position(0), position(1), position(2), position(3)


@kernel
def resample_tile(
    tables: Tables,
    responses: Responses | None,
    tokens: Tokens,
    bounds: NDArray[np.uint32],
    first_block: int,
    counter: np.uint64,
    work: Work,
    pieces: Pieces | None = None,
    doc_alpha: NDArray[np.float32] | None = None,
    extra: ExtraBeta | None = None,
) -> None:
    """Resample a square of LANES x LANES cells, one diagonal after another.

    Cell c holds tokens `bounds[c]` to `bounds[c + 1]`, of term block `first_block + c % LANES`.
    Token i takes random number `counter + i`, whichever thread runs it.
    """
    beta_b, last = splat(0), tokens.z.size - 1
    if pieces is None:
        open_blocks(tables, first_block, work, extra)
        beta_b = spread(take(tables.block_beta, consecutive(first_block)))
    for first in range(0, LANES * LANES, LANES):
        starts, stops = take(bounds, consecutive(first)), take(bounds, consecutive(first + 1))
        longest = np.int64(0)
        for lane in range(LANES):
            longest = max(longest, np.int64(stops[lane] - starts[lane]))
        for step in range(longest):
            i = positions(starts, step, last)
            d, v, old = take(tokens.docs, i), take(tokens.words, i), take(tokens.z, i)
            for lane in range(LANES):
                if starts[lane] + step < stops[lane]:
                    token = d[lane], v[lane], old[lane]
                    recount(tables, responses, work, lane, token, -1, pieces)
            coming = positions(starts, step + 2, last)
            fetch_rows(tables.n_vk, take(tokens.words, coming), 4)
            if tables.n_dk.strides[0] > CACHE_LINE:  # narrow rows come soon enough unasked
                fetch_rows(tables.n_dk, take(tokens.docs, coming), 2)
            if doc_alpha is not None:
                fetch_rows(doc_alpha, take(tokens.docs, coming), 4)
            totals = weigh(tables, responses, work, d, v, beta_b, pieces, doc_alpha, extra)
            new = draw(totals, work.sums, random_bits(counter, i))
            for lane in range(LANES):
                if starts[lane] + step < stops[lane]:
                    tokens.z[i[lane]] = new[lane]
                    token = d[lane], v[lane], new[lane]
                    recount(tables, responses, work, lane, token, 1, pieces)
    if pieces is None:
        close_blocks(tables, first_block, work)
