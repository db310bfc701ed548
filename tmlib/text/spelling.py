"""One term for a word, whatever its letter variants."""

from collections.abc import Iterable

import numpy as np
import regex
from numpy.typing import NDArray

from tmlib.text.stream import Stream
from tmlib.text.words import normalize

# In capitals these are names. Otherwise they are function words.
ACRONYMS = "US", "WHO", "IT"
ELIDING_LANGUAGES = frozenset({"catalan", "french", "italian"})

_ELIDED = regex.compile(
    r"(?:[cdjlmnstv]|(?:jus|lors|puis|quoi)?qu|(?:a|co|da|de|ne|su|que)ll|un|quest|anch|senz|com"
    r"|dov)'(?=[aeiouyhàâéèêëíìîïóòôúùûœæ\d])",
    regex.IGNORECASE,
)
# Arabic and Hebrew are mostly written without their vowel marks, and a tatweel is ornament.
_OPTIONAL = dict.fromkeys(
    [*range(0x591, 0x5BE), 0x5BF, 0x5C1, 0x5C2, 0x5C7, 0x640, *range(0x64B, 0x653), 0x670]
)
# Letters that are typed for one another: Arabic and Persian, Greek, Russian and Romanian.
_VARIANTS = str.maketrans("أإآٱىیکةάέήίόύώϊϋΐΰёșț", "ااااييكهαεηιουωιυιυеşţ") | {ord("œ"): "oe"}


def lower(word: str, dotless_i: bool) -> str:
    """Put a word in lower case, without the marks that are no part of its spelling."""
    if "." in word and word[0].isalpha() and word[1] == ".":  # U.S.
        word = word.upper().replace(".", "")
    if word in ACRONYMS:
        return word
    if dotless_i:
        word = word.replace("I", "ı")
    if word.isascii():
        return word.lower()
    return word.replace("İ", "i").lower()


def without_vowel_marks(word: str) -> str:
    """Drop the marks that Arabic and Hebrew writers add or leave out at will."""
    return word if word.isascii() else word.translate(_OPTIONAL)


def fold(word: str, is_french: bool) -> str:
    """Give the one spelling of all variants of a word that is in lower case."""
    if word.isascii():
        return word
    if "_" in word:
        return "_".join(fold(part, is_french) for part in word.split("_"))
    word = normalize(without_vowel_marks(word)).translate(_VARIANTS)
    # A capital É is often typed as E.
    return "e" + word[1:] if is_french and word.startswith("é") else word


def part_elision(word: str, is_turkish: bool) -> tuple[str, str]:
    """Part "l'école" into "école" and "l'", or Turkish "Ankara'da" into "Ankara" and "'da"."""
    if is_turkish:
        name, apostrophe, ending = word.partition("'")
        return name, apostrophe + ending.lower()
    match = _ELIDED.match(word)
    return (word[match.end() :], match[0].lower()) if match else (word, "")


def has_dotless_i(words: Iterable[str], counts: NDArray[np.int64]) -> bool:
    """Whether a hundredth of the tokens have Turkish letters, so that I is the capital of ı."""
    return bool(counts[["ı" in word for word in words]].sum() > counts.sum() / 100)


def lower_shouted_acronyms(stream: Stream) -> None:
    """Among other words in capitals, as in "I LOVE IT" and "WHO ARE YOU", these are not names."""
    present = [word for word in ACRONYMS if word in stream.terms]
    added = [False] * len(present)
    is_loud = np.array([w.isupper() and w.isalpha() and len(w) > 1 for w in stream.terms] + added)
    is_quiet = np.array([word.isalnum() and not word.isupper() for word in stream.terms] + added)
    for acronym in present:
        name, word = stream.terms.index(acronym), len(stream.terms)
        stream.terms.append(acronym.lower())
        is_loud[word] = True
        for words, offsets in stream.blocks:
            at = np.flatnonzero(words == name)
            document = np.searchsorted(offsets, at, "right")
            n_before, n_after = at - offsets[document - 1], offsets[document] - at - 1
            last, first, second = (words.take(at + step, mode="clip") for step in (-1, 1, 2))
            follows = (n_before > 0) & is_loud[last] & ~((n_after > 0) & is_quiet[first])
            leads = (n_after > 1) & is_loud[first] & is_loud[second] & (acronym != "US")
            words[at[follows | leads]] = word
