"""Settle the languages of a corpus, and the function words that it loses."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tmlib.text import stop_lists
from tmlib.text.scanning import PUNCTUATION
from tmlib.text.stream import Stream
from tmlib.text.words import normalize

# In documents of other languages: the share of a word's tokens, and how many times its list's.
MIN_SHARE_ELSEWHERE, MIN_EXCESS = 0.25, 5


def detect(stream: Stream) -> tuple[str, ...]:
    """Name the languages of the texts, the commonest first."""
    counts: Counter[str] = Counter()
    for word, count in zip(stream.terms, stream.counts().tolist(), strict=True):
        if word not in PUNCTUATION:
            counts[normalize(word)] += count
    return stop_lists.detect(counts)


def function_words(stream: Stream, languages: Sequence[str]) -> list[str]:
    """Unite the languages' lists, but spare a word that another language uses, such as "war"."""
    lists = [stop_lists.function_words(language) for language in languages]
    united = frozenset[str]().union(*lists)
    if len(lists) < 2:
        return sorted(united)
    words = stream.copy()
    words.rewrite([word.lower()] if word.lower() in united else [] for word in stream.terms)
    is_in = np.array([[word in each for word in words.terms] for each in lists], np.int32)
    language_of = np.argmax([words.by_document(np.add, row) for row in is_in], axis=0)
    counts = np.zeros(is_in.shape)
    np.add.at(counts, (np.repeat(language_of, words.doc_lengths()), words.take_all()[0]), 1)
    total, elsewhere = counts.sum(axis=0), (counts * (1 - is_in)).sum(axis=0)
    # Where each document has both languages, the whole list is found elsewhere.
    usual = (is_in @ elsewhere) / np.maximum(is_in @ total, 1)
    least = np.maximum(MIN_SHARE_ELSEWHERE, MIN_EXCESS * (is_in.T * usual).max(axis=1))
    spared = {word for word, n in zip(words.terms, elsewhere - least * total, strict=True) if n > 0}
    return sorted(united - spared)
