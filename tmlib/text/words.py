"""Turn text into words, in any script."""

import unicodedata
import warnings
from collections.abc import Callable, Iterable

import regex

Tokenizer = Callable[[str], Iterable[str]]

_APOSTROPHE = regex.compile("[\u2018\u2019\u02bc]")
_ACUTE = regex.compile("[\u00b4\u1ffd]")
# A zero-width space parts words; the trade mark signs would otherwise become letters.
_SEPARATOR = regex.compile("[\u200b\u2122\u2120]")
NON_JOINER = "\u200c"  # part of Persian spelling
_INVISIBLE = regex.compile(r"[^\P{Default_Ignorable_Code_Point}\u200c]")
_DOTTED_I = regex.compile("i\u0307+")
# Unicode's normalisation sorts a run of marks in quadratic time, and no word has so many.
_PILED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{256})[\p{M}\uff9e\uff9f]*+")
# Too long for one word of Chinese or Japanese, or of Thai, Lao, Khmer or Burmese.
_UNSEGMENTED = regex.compile(r"[\p{Han}\p{Hiragana}]{10}|\p{Line_Break=Complex_Context}{25}")


def word_pattern(also_joined_by: str = "") -> str:
    """Give the verbose regular expression of a word."""
    return rf"""
    [\p{{L}}\p{{N}}] [\p{{L}}\p{{M}}\p{{N}}]*
    (?:
        (?: ['_\u05f3\u05f4{also_joined_by}]  # don't, new_york, Hebrew abbreviations
          | (?<=[lL]) \u00b7 (?=[lL])          # Catalan's double l
          | (?<=\d) [.,] (?=\d)                # 3.14, 1,000
        )
        [\p{{L}}\p{{N}}] [\p{{L}}\p{{M}}\p{{N}}]*
    )*
    """


_WORD = regex.compile(word_pattern(), regex.VERBOSE)


def normalize(text: str) -> str:
    """Give one spelling to text that differs only in case, encoding or invisible characters.

    This is Unicode's compatibility form (NFKC) with case folding, so "Straße" becomes "strasse".
    Apostrophes become straight. Soft hyphens and zero-width joiners and non-joiners are removed.

    Parameters
    ----------
    text : str
        A word or a whole text.

    Returns
    -------
    str
        Its normalised spelling.
    """
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", _visible(text.replace(NON_JOINER, ""))).casefold()
    text = _APOSTROPHE.sub("'", text)
    # Folding Turkish "İ" leaves a second dot above the "i".
    return unicodedata.normalize("NFKC", _DOTTED_I.sub("i", text))


def standardize(text: str) -> str:
    """Do what `normalize` does, but keep the capitals and the non-joiners."""
    return _APOSTROPHE.sub("'", unicodedata.normalize("NFKC", _visible(text)))


def _visible(text: str) -> str:
    text = _INVISIBLE.sub("", _SEPARATOR.sub(" ", text))
    # An acute accent typed for an apostrophe must go first: NFKD would make it a space and a mark.
    text = _ACUTE.sub("'", text)
    return _PILED_MARKS.sub(r"\1", text) if len(text) > 256 else text


def tokenize(text: str) -> list[str]:
    """Split text into normalised words: runs of letters and digits with their combining marks.

    Words of one character and numbers are kept. An apostrophe or underscore inside a word stays,
    and a hyphen parts words. Chinese, Japanese, Thai and other scripts written without spaces are
    split only at spaces and punctuation, because finding their words takes a dictionary, as
    `tmlib.prepare` has.

    Parameters
    ----------
    text : str
        One document.

    Returns
    -------
    list of str
        Its words, in order.

    Examples
    --------
    >>> from tmlib.text import tokenize
    >>> tokenize("The Nation’s well-being, in 1790")
    ['the', "nation's", 'well', 'being', 'in', '1790']
    """
    text = normalize(text)
    return [text] if text.isalpha() else _WORD.findall(text)


def warn_if_unsegmented(terms: Iterable[str]) -> None:
    """Warn when a term looks like a whole clause in a script written without spaces."""
    if clause := _UNSEGMENTED.search(" ".join(term for term in terms if not term.isascii())):
        warnings.warn(
            f"Text such as {clause[0]!r} has no spaces between its words, so whole clauses became "
            "tokens. Use tmlib.prepare, or pass a word segmenter as tokenizer=.",
            stacklevel=3,
        )
