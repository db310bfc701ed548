"""Choose the terms to keep, and account for those that go."""

import warnings
from collections.abc import Iterable, Sequence, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib.text.stream import Stream
from tmlib.text.words import normalize

Reasons = NDArray[np.object_]  # for each term, why it goes, or "" if it stays

# A bound that is set from the data is the strictest of these that takes little.
USUAL_MIN_DF, USUAL_MAX_DF = (5, 3, 2, 1), (0.5, 0.7, 0.9, 1.0)
MAX_PRUNED_SHARE, MAX_EMPTIED_SHARE = 0.2, 0.01  # of the tokens, and of the documents
MIN_DOCS, MIN_TERMS = 100, 1000  # a smaller corpus keeps all its terms


def why_no_word(term: str) -> str:
    """Give "number" or "single letter", or "" for a word."""
    if not (term.isalpha() or any(map(str.isalpha, term))):
        return "number"
    # A lone character of a script without capitals, such as Chinese, may well be a word.
    return "single letter" if len(term) == 1 and term.islower() else ""


def reasons(terms: Iterable[str], stop_set: Set[str], keep_numbers: bool) -> Reasons:
    """Mark the stop words and, without `keep_numbers`, the numbers and single letters."""
    why = (
        "stop word" if term in stop_set else "" if keep_numbers else why_no_word(term)
        for term in map(normalize, terms)
    )
    return np.fromiter(why, object)


def are_default_bounds(min_df: float, max_df: float) -> bool:
    """Whether the bounds are one document and the share 1.0, so that there is nothing to prune."""
    return (type(min_df), min_df, type(max_df), max_df) == (int, 1, float, 1.0)


def check_bound(name: str, bound: Any) -> None:
    """Refuse anything but a number of documents, which is an integer, or a share of them."""
    largest = np.inf if isinstance(bound, Integral) else 1
    if isinstance(bound, bool) or not (isinstance(bound, Real) and 0 <= float(bound) <= largest):
        raise ValueError(
            f"{name} must be a number of documents or a share from 0.0 to 1.0, not {bound!r}."
        )


def out_of_bounds(
    frequency: NDArray[np.int64], n_docs: int, min_df: float, max_df: float
) -> Reasons:
    """Mark the terms that are in too few documents, or in too many."""

    def on_scale_of(name: str, bound: float) -> NDArray[np.number]:
        check_bound(name, bound)
        return frequency if isinstance(bound, Integral) else frequency / max(n_docs, 1)

    why = np.full(frequency.size, "", object)
    why[on_scale_of("min_df", min_df) < min_df] = "rare"
    why[on_scale_of("max_df", max_df) > max_df] = "common"
    return why


def prune(stream: Stream, why: Reasons, min_df: float, max_df: float) -> Reasons:
    """Add to the reasons those of document frequency, and refuse to leave no term."""
    if why.size and all(why):
        raise ValueError("No vocabulary is left: every word is in stop_words (--stop-words).")
    if are_default_bounds(min_df, max_df):
        return why
    n_docs = stream.doc_lengths().size
    why = np.where(why == "", out_of_bounds(stream.doc_frequency(), n_docs, min_df, max_df), why)
    check_some_left(why, n_docs, min_df, max_df)
    return why


def check_some_left(why: Reasons, n_docs: int, min_df: float, max_df: float) -> None:
    """Refuse bounds that remove every term."""
    if why.size and all(why):
        raise ValueError(
            f"No vocabulary is left by min_df={min_df} and max_df={max_df} in {n_docs} documents. "
            "Lower min_df (--min-df) or raise max_df (--max-df)."
        )


def gentle_bounds(stream: Stream, frequency: NDArray[np.int64]) -> tuple[float, float]:
    """Choose the strictest of the usual bounds that spare most tokens and nearly all documents."""
    counts, lengths = stream.counts(), stream.doc_lengths()
    if lengths.size < MIN_DOCS or np.count_nonzero(counts) < MIN_TERMS:
        return 1, 1.0

    def is_gentle(is_kept: NDArray[np.bool_]) -> bool:
        if counts[~is_kept].sum() > MAX_PRUNED_SHARE * counts.sum():
            return False
        is_emptied = ~stream.by_document(np.logical_or, is_kept) & (lengths > 0)
        return bool(is_emptied.mean() <= MAX_EMPTIED_SHARE)

    return (
        next(n for n in USUAL_MIN_DF if is_gentle(frequency >= n)),
        next(share for share in USUAL_MAX_DF if is_gentle(frequency / lengths.size <= share)),
    )


def table(what: Sequence[str] = (), why: Any = (), count: Any = ()) -> pd.DataFrame:
    """Make the table of what was removed, the commonest first."""
    rows = pd.DataFrame({"what": np.array(what, object), "why": np.array(why, object)})
    rows["count"] = np.array(count, np.int64)
    rows = rows[(rows["why"] != "") & (rows["count"] > 0)].astype({"what": str, "why": str})
    return rows.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def warn_of_unknown(removed: pd.DataFrame, n_kept: int, stacklevel: int) -> None:
    """Say how many of the tokens that a model would use it does not know, and the commonest."""
    unknown = removed[removed["why"] == "unknown"]
    if n_dropped := unknown["count"].sum():
        n_tokens = n_dropped + n_kept
        warnings.warn(
            f"Dropped {n_dropped:,} of {n_tokens:,} tokens ({n_dropped / n_tokens:.1%}) "
            f"that are not in the vocabulary. The commonest: {_examples(unknown)}.",
            stacklevel=stacklevel + 1,
        )


def summary(removed: pd.DataFrame) -> list[str]:
    """Give a line for each reason: how much went, and the commonest of it."""
    groups = sorted(removed.groupby("why"), key=lambda group: -group[1]["count"].sum())
    return [f"{why} ({rows['count'].sum():,}): {_examples(rows)}" for why, rows in groups]


def _examples(rows: pd.DataFrame, n: int = 5, width: int = 40) -> str:
    printable = ("".join(filter(str.isprintable, what[: width + 1])) for what in rows["what"][:n])
    return ", ".join(what if len(what) <= width else what[:width] + "…" for what in printable)
