"""Turn text into words, in any script, and choose which words to keep."""

import unicodedata
import warnings
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import regex
from numpy.typing import NDArray

Tokenizer = Callable[[str], Iterable[str]]

_APOSTROPHE = regex.compile("[\u2018\u2019\u02bc]")
_ACUTE = regex.compile("[\u00b4\u1ffd]")
# A zero-width space parts words; the trade mark signs would otherwise become letters.
_SEPARATOR = regex.compile("[\u200b\u2122\u2120]")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_DOTTED_I = regex.compile("i\u0307+")
_WORD = regex.compile(
    r"""
    [\p{L}\p{N}] [\p{L}\p{M}\p{N}]*
    (?:
        (?: ['_\u05f3\u05f4]        # don't, new_york, Hebrew abbreviations
          | (?<=l) \u00b7 (?=l)     # Catalan's double l
          | (?<=\d) [.,] (?=\d)     # 3.14, 1,000
        )
        [\p{L}\p{N}] [\p{L}\p{M}\p{N}]*
    )*
    """,
    regex.VERBOSE,
)
# Too long for one word of Chinese or Japanese, or of Thai, Lao, Khmer or Burmese.
_UNSEGMENTED = regex.compile(r"[\p{Han}\p{Hiragana}]{10}|\p{Line_Break=Complex_Context}{25}")


@dataclass(frozen=True)
class TextSettings:
    """How raw text became tokens, so that new text can be treated in the same way.

    `stop_words` are normalised and sorted. `custom_tokenizer` says that the caller supplied the
    tokeniser, which is not kept. Without `keep_numbers`, numbers and single letters were removed.
    """

    stop_words: tuple[str, ...]
    custom_tokenizer: bool
    keep_numbers: bool = True


def normalize(text: str) -> str:
    """Give one spelling to text that differs only in case, encoding or invisible characters.

    This is Unicode's compatibility form (NFKC) with case folding, so "Straße" becomes "strasse".
    Apostrophes become straight. Soft hyphens and zero-width joiners and non-joiners are removed.
    """
    if text.isascii():
        return text.lower()
    text = _INVISIBLE.sub("", _SEPARATOR.sub(" ", text))
    # An acute accent typed for an apostrophe must go first: NFKD would make it a space and a mark.
    text = unicodedata.normalize("NFKD", _ACUTE.sub("'", text)).casefold()
    text = _APOSTROPHE.sub("'", text)
    # Folding Turkish "İ" leaves a second dot above the "i".
    return unicodedata.normalize("NFKC", _DOTTED_I.sub("i", text))


def tokenize(text: str) -> list[str]:
    """Split text into normalised words: runs of letters and digits with their combining marks.

    Words of one character and numbers are kept. An apostrophe or underscore inside a word stays,
    and a hyphen parts words. Chinese, Japanese, Thai and other scripts written without spaces are
    split only at spaces and punctuation, because finding their words takes a dictionary: give
    `Corpus.from_texts` a word segmenter as `tokenizer`.

    >>> tokenize("The Nation’s well-being, in 1790")
    ['the', "nation's", 'well', 'being', 'in', '1790']
    """
    text = normalize(text)
    return [text] if text.isalpha() else _WORD.findall(text)


def is_kept(terms: Iterable[str], stop_set: Set[str], keep_numbers: bool) -> NDArray[np.bool_]:
    """Mark the terms that are not stop words nor, without `keep_numbers`, numbers or letters."""

    def is_word(term: str) -> bool:
        # A lone character of a script without capitals, such as Chinese, may well be a word.
        return any(map(str.isalpha, term)) and not (len(term) == 1 and term.islower())

    spelt = map(normalize, terms)
    return np.array([t not in stop_set and (keep_numbers or is_word(t)) for t in spelt], bool)


def warn_if_unsegmented(terms: Iterable[str]) -> None:
    """Warn when a term looks like a whole clause in a script written without spaces."""
    if clause := _UNSEGMENTED.search(" ".join(term for term in terms if not term.isascii())):
        warnings.warn(
            f"Text such as {clause[0]!r} has no spaces between its words, so whole clauses became "
            "tokens. Pass a word segmenter for the language as tokenizer=.",
            stacklevel=3,
        )


def are_default_bounds(min_df: float, max_df: float) -> bool:
    """Whether the bounds are one document and the share 1.0, so that there is nothing to prune."""
    return (type(min_df), min_df, type(max_df), max_df) == (int, 1, float, 1.0)


def within_frequency_bounds(
    doc_frequency: NDArray[np.int64], n_docs: int, min_df: float, max_df: float
) -> NDArray[np.bool_]:
    """Mark the terms to keep. An integer bound is a number of documents, a float a share."""

    def on_scale_of(name: str, bound: float) -> NDArray[np.number]:
        if isinstance(bound, Integral) and bound >= 0:
            return doc_frequency
        if isinstance(bound, Real) and 0 <= bound <= 1:
            return doc_frequency / n_docs
        raise ValueError(
            f"{name} must be a number of documents or a share from 0.0 to 1.0, not {bound!r}."
        )

    return (on_scale_of("min_df", min_df) >= min_df) & (on_scale_of("max_df", max_df) <= max_df)
