"""Cut a long text into passages of about equal length, between sentences where it can."""

from itertools import pairwise

import numpy as np
import pandas as pd
import regex

from tmlib.text.cleaning import LINE_END_HYPHEN

# In order of preference.
_GAPS = [
    regex.compile(r"\n[ \t\r]*+\n|[.!?؟।](?<!\b\p{Lu}\p{Ll}{0,2}\.)[\"'”’»)]?\s|[。！？]」?"),
    regex.compile(r"[\s、，]"),
]
# Two characters of Chinese or Japanese, or five of Thai, make about one word.
_UNSPACED_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{2}|\p{Line_Break=SA}{5}")


def split(text: str, n_words: int) -> list[str]:
    """Return one passage or more, which together hold all of the text."""
    length = len(text.split()) + (0 if text.isascii() else len(_UNSPACED_WORD.findall(text)))
    n_passages = max(1, round(length / n_words))
    step = len(text) / n_passages
    cuts = [_gap_near(text, round(i * step), int(0.4 * step)) for i in range(1, n_passages)]
    return [
        text[start:stop].strip() for start, stop in pairwise([0, *filter(None, cuts), len(text)])
    ]


def table(
    passages: list[list[str]], texts: list[str], metadata: pd.DataFrame | None
) -> pd.DataFrame:
    """Give each passage its text's row of the metadata, but for any column of the whole texts."""
    rows = pd.DataFrame(index=range(len(texts))) if metadata is None else pd.DataFrame(metadata)
    if len(rows) != len(texts):
        raise ValueError(f"metadata has {len(rows)} rows for {len(texts)} documents.")
    sources = np.repeat(np.arange(len(texts)), list(map(len, passages)))
    added = {
        "source_row": sources,
        "passage": [number for each in passages for number in range(len(each))],
        "passage_text": [p.replace(LINE_END_HYPHEN, "-\n") for each in passages for p in each],
    }
    if taken := [name for name in added if name in rows]:
        raise ValueError(f"Splitting adds a column {taken[0]!r}. Rename the one that you have.")
    differs = [
        [cell if isinstance(cell, str) else "" for cell in column] != texts
        for _, column in rows.items()
    ]
    return rows.iloc[sources, np.flatnonzero(differs)].reset_index(drop=True).assign(**added)


def _gap_near(text: str, place: int, reach: int) -> int | None:
    for gap in _GAPS:
        if ends := [match.end() for match in gap.finditer(text, place - reach, place + reach)]:
            return min(ends, key=lambda end: abs(end - place))
    return place if _UNSPACED_WORD.match(text, place) else None
