"""Sampling of new documents' assignments, with the topics held fixed. Each lane runs a chain."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tmlib.kernels.draw import HEADROOM, draw, random_bits, scramble, uniform
from tmlib.kernels.jit import inline, kernel
from tmlib.kernels.lanes import consecutive, exp, lane_max, lane_sum, place, take
from tmlib.kernels.simd import (
    LANES,
    WIDTH,
    Vector,
    add_to,
    gather,
    keep_rolled,
    load,
    maximum,
    splat,
    store,
)


class Fixed(NamedTuple):
    """The topics and the prior. A column is a topic, and rows are padded to whole lanes."""

    term_row: NDArray[np.int64]
    phi: NDArray[np.float32]  # term v's probabilities, up to a factor, are in row term_row[v]
    log_phi: NDArray[np.float32]  # with one more row, of zeros
    alpha: NDArray[np.float32]  # one row, or one for each document
    loose_alpha: NDArray[np.float32]  # in its place for the first half of burn-in


class State(NamedTuple):
    """One thread's chains, and its working space."""

    z: NDArray[np.uint16]  # tokens x LANES
    n_k: NDArray[np.int32]  # whole vectors
    sums: NDArray[np.float32]  # whole vectors
    members: NDArray[np.uint32]  # LANES x tokens
    sizes: NDArray[np.int64]  # one a lane


@inline
def fingerprint(words: NDArray[np.int64], seed: np.uint64) -> np.uint64:
    """Start a stream of random numbers that depends on the seed and these words alone."""
    for word in words:
        seed = scramble(seed + np.uint64(word + 1))
    return seed


@inline
def seat(
    i: int,
    v: int,
    phi: NDArray[np.float32],
    alpha: NDArray[np.float32],
    z: NDArray[np.uint16],
    n_k: NDArray[np.int32],
    sums: NDArray[np.float32],
    counter: np.uint64,
) -> Vector:
    """Draw a topic for token i in each lane. Give the totals, with which the running `sums` end."""
    totals = splat(0)
    for k in range(0, phi.shape[1], WIDTH):
        keep_rolled()
        doc_factor = load(n_k, k) + gather(alpha, (0, 0, 0, 0), k)
        totals = totals + doc_factor * gather(phi, (v, v, v, v), k)
        store(sums, k, totals)
    new = draw(totals, sums, random_bits(counter, consecutive(0)))
    for lane in range(LANES):
        z[i, lane] = new[lane]
        n_k[place(lane, new[lane])] += 1
    return totals


@inline
def add_conditionals(
    tally: NDArray[np.float64], row: int, sums: NDArray[np.float32], totals: Vector
) -> None:
    """Add the probabilities that a token was just drawn from, which vary less than the draw."""
    scale, before = splat(1) / lane_sum(totals), splat(0)
    for k in range(0, sums.size // LANES, WIDTH):
        keep_rolled()
        add_to(tally, row, k, (load(sums, k) - before) * scale)
        before = load(sums, k)


@inline
def find_group(
    length: int, lane: int, alpha: NDArray[np.float32], state: State, counter: np.uint64
) -> np.uint64:
    """List the group of a random token in `members[lane]`, and give its size.

    A group is the copies of one fresh draw from the urn (see `partitions`). Given the assignments,
    the other tokens of the same topic belong to it with a common chance, which is Beta(1, alpha_k).
    """
    anchor = int(uniform(counter - np.uint64(1)) * length)
    topic, members = state.z[anchor, lane], state.members[lane]
    chance = 1 - uniform(counter - np.uint64(2)) ** (1 / alpha[0, topic])
    n_alike = size = np.uint64(0)
    for i in range(length):  # overwriting those that do not belong is quicker than a branch
        members[n_alike] = i
        n_alike += np.uint64(state.z[i, lane] == topic)
    for i in members[:n_alike]:
        members[size] = i
        size += np.uint64((i == anchor) | (uniform(counter + i) < chance))
    return size


@inline
def move_groups(
    document: NDArray[np.int64],
    fixed: Fixed,
    alpha: NDArray[np.float32],
    state: State,
    counter: np.uint64,
) -> None:
    """Draw a new topic for one whole group in each lane.

    Under a small alpha no token would leave the others, however much better another topic is.
    """
    z, n_k, sums, members, sizes = state
    for lane in range(LANES):
        stream = scramble(counter - np.uint64(lane + 1))
        sizes[lane] = find_group(document.size, lane, alpha, state, stream)

    def row(lane: int, j: int) -> Any:
        word = document[members[lane, min(j, sizes[lane] - 1)]]
        return fixed.term_row[word] if j < sizes[lane] else len(fixed.phi)

    sums[:] = 0  # at first, the log probability of the group's words under each topic
    for j in range(max(take(sizes, consecutive(0)))):
        rows = row(0, j), row(1, j), row(2, j), row(3, j)
        for k in range(0, alpha.size, WIDTH):
            keep_rolled()
            store(sums, k, load(sums, k) + gather(fixed.log_phi, rows, k))
    best, totals = splat(-np.inf), splat(0)
    for k in range(0, alpha.size, WIDTH):
        best = maximum(best, load(sums, k))
    for k in range(0, alpha.size, WIDTH):
        fit = exp(load(sums, k) - lane_max(best)) * splat(HEADROOM)
        totals = totals + gather(alpha, (0, 0, 0, 0), k) * fit
        store(sums, k, totals)
    new = draw(totals, sums, random_bits(counter, consecutive(0)))
    for lane in range(LANES):
        n_k[place(lane, z[members[lane, 0], lane])] -= sizes[lane]
        n_k[place(lane, new[lane])] += sizes[lane]
        for i in members[lane, : sizes[lane]]:
            z[i, lane] = new[lane]


@kernel
def sample_documents(
    words: NDArray[np.int64],
    offsets: NDArray[np.int64],
    chosen: NDArray[np.int64],
    fixed: Fixed,
    burn_in: int,
    n_kept: int,
    move_every: NDArray[np.int64],
    seed: np.uint64,
    tally_row: NDArray[np.int64],
    tally: NDArray[np.float64],
    samples: NDArray[np.int32] | None,
    state: State,
) -> None:
    """Run the chosen documents' chains, whose random numbers depend on the seed and words alone.

    After burn-in, token i's conditionals are added to the whole vectors of `tally[tally_row[i]]`,
    and the counts after each sweep go to `samples[d, s, lane]`.
    """
    z, n_k, sums = state.z, state.n_k, state.sums
    for d in chosen:
        document = words[offsets[d] : offsets[d + 1]]
        counter = fingerprint(document, seed)
        n_k[:] = 0
        own = min(d, len(fixed.alpha) - 1)
        for sweep in range(burn_in + n_kept):
            alpha = (fixed.loose_alpha if sweep < burn_in // 2 else fixed.alpha)[own : own + 1]
            if sweep > 0 and sweep % move_every[own] == 0:
                counter += np.uint64(2 * LANES)
                move_groups(document, fixed, alpha, state, counter)
            for i, word in enumerate(document):
                if sweep > 0:  # the first sweep seats the tokens one by one
                    for lane in range(LANES):
                        n_k[place(lane, z[i, lane])] -= 1
                counter += np.uint64(LANES)
                totals = seat(i, fixed.term_row[word], fixed.phi, alpha, z, n_k, sums, counter)
                if sweep >= burn_in:
                    add_conditionals(tally, tally_row[offsets[d] + i], sums, totals)
            if samples is not None and sweep >= burn_in:
                for lane in range(LANES):
                    for k in range(samples.shape[3]):
                        samples[d, sweep - burn_in, lane, k] = n_k[place(lane, k)]
