"""Turn words into flat arrays of term ids with offsets, and select from those arrays."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from tmlib.arrays.limits import check_limits

# These iterate, but over characters, keys or column names, or in no fixed order.
_NOT_LISTS = (str, bytes, Mapping, set, frozenset, pd.DataFrame)


def _check_ordered(name: str, items: Any) -> None:
    if isinstance(items, _NOT_LISTS) or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list or the like, not a single {type(items).__name__}.")


def are_texts(items: Any) -> bool:
    """Whether this is a list or the like whose first item that is not missing is a string."""
    if isinstance(items, _NOT_LISTS) or not isinstance(items, Iterable):
        return False
    if getattr(items, "ndim", 1) != 1:
        return False
    return isinstance(next((item for item in items if pd.isna(item) is not True), None), str)


def check_texts(texts: Iterable[str], may_be_missing: bool = False) -> Iterator[str]:
    """Yield the texts, refusing any that is not a string. A missing one may count as empty."""
    _check_ordered("texts", texts)
    for row, document in enumerate(texts):
        if may_be_missing and not isinstance(document, str) and pd.isna(document) is True:
            document = ""
        if not isinstance(document, str):
            raise TypeError(
                f"Text {row} is {document!r:.40}, not a string. "
                'Write a missing text as "", and pass lists of words to Corpus.from_tokens.'
            )
        yield document


def check_lists(token_lists: Iterable[Iterable[str]]) -> Iterator[Iterable[str]]:
    """Yield each document's tokens, refusing any that are not in a list or the like."""
    _check_ordered("token_lists", token_lists)
    for row, tokens in enumerate(token_lists):
        _check_ordered(f"The tokens of document {row}", tokens)
        yield tokens


def _check_strings(name: str, terms: Iterable[Any]) -> list[str]:
    terms = list(terms)
    if set(map(type, terms)) <= {str}:
        return terms
    for term in terms:
        if not isinstance(term, str):
            raise TypeError(f"Every {name} must be a string, but one is {term!r:.40}.")
    return list(map(str, terms))


def check_vocabulary(vocabulary: Iterable[str]) -> list[str]:
    """Check that words can be a vocabulary, or say why not.

    Parameters
    ----------
    vocabulary : sequence of str
        One or more distinct words, in a fixed order.

    Returns
    -------
    list of str
        The same words.
    """
    _check_ordered("vocabulary", vocabulary)
    terms = _check_strings("vocabulary entry", vocabulary)
    if not terms:
        raise ValueError("The vocabulary is empty: there are no words to model.")
    if len(set(terms)) < len(terms):
        [(term, times)] = Counter(terms).most_common(1)
        raise ValueError(f"The vocabulary has duplicates: {term!r} appears {times} times.")
    return terms


def number_tokens(
    token_lists: Iterable[Iterable[str]],
) -> tuple[NDArray[np.int32], NDArray[np.int64], list[str]]:
    """Return words, offsets and terms, with the terms numbered as they first appear."""
    term_ids: dict[str, int] = defaultdict(count().__next__)
    words, offsets = array("I"), array("q", [0])  # unsigned items are quicker to add
    for tokens in token_lists:
        words.fromlist([term_ids[token] for token in tokens])
        offsets.append(len(words))
    check_limits(tokens=len(words))
    return np.asarray(words).view(np.int32), np.asarray(offsets), _check_strings("token", term_ids)


def take(
    words: NDArray[np.int32], offsets: NDArray[np.int64], rows: NDArray[np.integer]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Return the words and offsets of the chosen rows."""
    sources, new_offsets = join_ranges(offsets[rows], offsets[1:][rows])
    return words[sources], new_offsets


def join_ranges(
    starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Return the positions from each start to its stop, end to end, and the ranges' offsets."""
    lengths = stops - starts
    offsets = np.append(0, lengths.cumsum())
    check_limits(tokens=offsets[-1])
    # A token's old position is its new one plus the distance that its range has moved.
    positions = np.repeat((starts - offsets[:-1]).astype(np.int32), lengths)
    positions += np.arange(positions.size, dtype=np.int32)
    return positions, offsets


def positions(terms: Sequence[str], vocabulary: Sequence[str]) -> NDArray[np.int32]:
    """Find each term in the vocabulary; -1 marks one that is absent."""
    position = {term: index for index, term in enumerate(vocabulary)}
    return np.array([position.get(term, -1) for term in terms], dtype=np.int32)


def renumber(
    words: NDArray[np.int32], offsets: NDArray[np.int64], new_ids: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Replace each term id by its new one, dropping the tokens whose new id is -1."""
    words = new_ids[words]
    dropped_before = np.searchsorted(np.flatnonzero(words < 0), offsets)
    return words[words >= 0], offsets - dropped_before


def count_matrix(
    words: NDArray[np.int32], offsets: NDArray[np.int64], n_terms: int
) -> sparse.csr_array:
    """Count each term in each document."""
    entries = np.ones(words.size, np.int32), words.copy(), offsets.astype(np.int32)
    counts = sparse.csr_array(entries, shape=(offsets.size - 1, n_terms))
    counts.sum_duplicates()
    return counts
