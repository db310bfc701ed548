"""Find words that belong together, and join them.

A pair of neighbours is scored by its normalised pointwise mutual information (Bouma, 2009),
log(p(ab) / (p(a) p(b))) / -log p(ab), which is 0 for independent words and 1 for words that only
occur together.
"""

from collections.abc import Sequence, Set

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib.arrays import tokens
from tmlib.text.stream import Block, Stream

MIN_NPMI, MIN_COUNT = 0.5, 5
N_ROUNDS = 2  # a second round joins new_york and times

Pair = tuple[str, str]


def find(stream: Stream, may_join: NDArray[np.bool_], n_words: int) -> list[Pair]:
    """List the pairs of the marked terms that are phrases, the strongest first."""
    counts, n_terms = stream.counts(), len(stream.terms)
    may_join = may_join & (counts >= MIN_COUNT)
    found = [_pairs(block, may_join, may_join)[1] for block in stream.blocks]
    codes, times = np.unique(np.concatenate(found), return_counts=True)
    codes, times = codes[times >= MIN_COUNT], times[times >= MIN_COUNT]
    left, right = np.divmod(codes, n_terms)
    pmi = np.log(times * (n_words / counts[left]) / counts[right])
    npmi = np.where(left != right, pmi / np.log(n_words / times), 0)
    order = np.argsort(-npmi, kind="stable")[: np.count_nonzero(npmi >= MIN_NPMI)]
    return [
        (stream.terms[a], stream.terms[b]) for a, b in zip(left[order], right[order], strict=True)
    ]


def join(stream: Stream, pairs: Sequence[Pair]) -> None:
    """Make each pair one token. Of two that overlap, the one listed first is joined."""
    names = ["_".join(pair) for pair in pairs]
    stream.terms = list(dict.fromkeys(stream.terms + names))  # the terms are distinct already
    n_terms, joined = len(stream.terms), tokens.positions(names, stream.terms)
    left, right = (
        tokens.positions([w for pair in pairs for w in pair], stream.terms).reshape(-1, 2).T
    )
    is_present = (left >= 0) & (right >= 0)
    left, right, joined = left[is_present], right[is_present], joined[is_present]
    ranks = pd.Index(left.astype(np.int64) * n_terms + right)
    is_left, is_right = (np.bincount(side, minlength=n_terms) > 0 for side in (left, right))
    for index, (words, offsets) in enumerate(stream.blocks):
        places, codes = _pairs((words, offsets), is_left, is_right)
        rank = ranks.get_indexer(codes)
        places, rank = places[rank >= 0], rank[rank >= 0]
        overlaps = np.diff(places) == 1
        loses = np.append(overlaps & (rank[1:] < rank[:-1]), False)
        loses[1:] |= overlaps & (rank[:-1] <= rank[1:])
        places, rank = places[~loses[: places.size]], rank[~loses[: places.size]]
        words = words.copy()
        words[places] = joined[rank]
        stream.blocks[index] = (
            np.delete(words, places + 1),
            offsets - np.searchsorted(places, offsets),
        )


def join_given(stream: Stream, phrases: Set[str]) -> None:
    """Join the words of each given phrase, such as bank_of_england, wherever all of them stand."""
    lists = sorted(phrase.split("_") for phrase in phrases)
    beginnings: dict[str, list[str]] = {}
    for n in range(1, max(map(len, lists), default=1)):
        longer = [words for words in lists if len(words) > n]
        join(stream, list(dict.fromkeys(("_".join(words[:n]), words[n]) for words in longer)))
        beginnings |= {"_".join(words[:n]): words[:n] for words in longer if n > 1}
    if unfinished := beginnings.keys() - phrases:
        stream.rewrite(beginnings[term] if term in unfinished else [term] for term in stream.terms)


def leading_to(terms: Set[str], rounds: Sequence[Sequence[Pair]]) -> list[list[Pair]]:
    """Keep, of each round's pairs, those that make one of these terms or a part of one."""
    wanted, kept = set(terms), []
    for pairs in reversed(rounds):
        kept.append([pair for pair in pairs if "_".join(pair) in wanted])
        wanted.update(*kept[-1])
    return kept[::-1]


def _pairs(
    block: Block, is_left: NDArray[np.bool_], is_right: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Give the places of marked neighbours within a document, and a number for each pair."""
    words, offsets = block
    may_follow = np.append(is_right.take(words), False)
    may_follow[offsets] = False
    places = np.flatnonzero(is_left.take(words) & may_follow[1:])
    return places, words[places].astype(np.int64) * is_left.size + words[places + 1]
