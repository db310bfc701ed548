"""Each language's function words, and the languages that they show a corpus to be in."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

from tmlib.text.words import normalize

_FOLDER = files("tmlib.text") / "stop_words"  # a word a line, the commonest first
LANGUAGES = tuple(sorted(file.name.removesuffix(".txt") for file in _FOLDER.iterdir()))

N_MARKERS = 40  # a language is known by this many of its commonest function words
N_CHANCE = 3  # so many may be other languages' words, as German "die", "war" and "hat" are
MIN_SHARE = 0.004  # of all tokens, for the rest of the markers
PLAIN_SHARE = 0.05  # or, in a few lines of one language, for all markers but the commonest
ENGLISH_SHARE = 0.01  # or, in headings and key words, for four English words
# A corpus of many words uses a third of its own markers, and fewer of a related language's.
MANY_WORDS, MIN_IN_USE, IN_USE = 2000, 14, 0.002  # the last is a share of the markers' tokens


def function_words(language: str) -> frozenset[str]:
    """Give a language's stop list.

    Parameters
    ----------
    language : str
        One of `tmlib.text.LANGUAGES`, such as "german".

    Returns
    -------
    frozenset of str
        Its function words, in lower case and as the language spells them.
    """
    return frozenset(_listed(language.lower()))


def stop_word_set(stop_words: str | Iterable[str] | None) -> frozenset[str]:
    """Give stop words as `Corpus.from_texts` compares them.

    Parameters
    ----------
    stop_words : str, collection of str or None
        A language such as "german", the words themselves, or none.

    Returns
    -------
    frozenset of str
        The words, after `normalize`.
    """
    if stop_words is None:
        return frozenset()
    if isinstance(stop_words, str):
        if stop_words.lower() not in LANGUAGES:
            raise ValueError(
                f"stop_words must be None, a collection of words or a language, not {stop_words!r}."
                f" The languages are {', '.join(LANGUAGES)}."
            )
        stop_words = function_words(stop_words)
    words = list(stop_words)
    if not all(isinstance(word, str) for word in words):
        raise TypeError("stop_words must hold only strings.")
    return frozenset(normalize(word).strip() for word in words)


def detect(counts: Mapping[str, int]) -> tuple[str, ...]:
    """Name the languages of a corpus, the commonest first, from the counts of its normalised words.

    The language whose function words cover the most tokens is taken first. Its function words
    then count for no other, so that Danish text is not found to be Norwegian too.
    """
    n_tokens = sum(counts.values())
    found: list[str] = []
    explained: set[str] = set()

    def tally(words: Iterable[str]) -> list[int]:
        return sorted(counts.get(word, 0) for word in words if word not in explained)

    def is_present(language: str) -> bool:
        own = tally(_telling(language)[:N_MARKERS])
        is_common = sum(own[:-N_CHANCE]) > MIN_SHARE * n_tokens
        if found:
            return is_common
        if len(counts) >= MANY_WORDS:
            return is_common and sum(n > IN_USE * sum(own) for n in own) >= MIN_IN_USE
        return is_common or sum(own[:-1]) > PLAIN_SHARE * n_tokens

    while present := list(filter(is_present, LANGUAGES)):
        found.append(max(present, key=lambda language: sum(tally(_telling(language)))))
        explained.update(_telling(found[-1]))
    if not found and sum(tally(["the", "and", "of", "with"])) > ENGLISH_SHARE * n_tokens:
        return ("english",)
    return tuple(found)


@cache
def _listed(language: str) -> list[str]:
    if language not in LANGUAGES:
        raise ValueError(
            f"There is no stop list for {language!r}. The languages are {', '.join(LANGUAGES)}."
        )
    return (_FOLDER / f"{language}.txt").read_text(encoding="utf-8").split()


@cache
def _telling(language: str) -> list[str]:
    """The normalised list, without single Latin letters, which turn up in any text."""
    return [normalize(word) for word in _listed(language) if len(word) > 1 or not word.isascii()]
