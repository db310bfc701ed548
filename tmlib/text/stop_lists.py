"""Each language's function words."""

from collections.abc import Iterable

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from stop_words import AVAILABLE_LANGUAGES, get_stop_words

from tmlib.text.words import normalize


def stop_word_set(stop_words: str | Iterable[str] | None) -> frozenset[str]:
    """Return normalised stop words: none, those given, or those of a language such as "german".

    The list for "english" is scikit-learn's, and the others are the `stop-words` package's.
    """
    if stop_words is None:
        return frozenset()
    if isinstance(stop_words, str):
        language = stop_words.lower()
        if language not in AVAILABLE_LANGUAGES:
            raise ValueError(
                f"stop_words must be None, a collection of words or a language, not {stop_words!r}."
                f" The languages are {', '.join(sorted(AVAILABLE_LANGUAGES))}."
            )
        stop_words = ENGLISH_STOP_WORDS if language == "english" else get_stop_words(language)
    words = list(stop_words)
    if not all(isinstance(word, str) for word in words):
        raise TypeError("stop_words must hold only strings.")
    return frozenset(normalize(word).strip() for word in words)
