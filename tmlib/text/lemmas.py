"""A word's dictionary form, from the optional package simplemma."""

from collections.abc import Sequence

# simplemma's names for those of our languages that it knows.
_CODES = {
    "arabic": "ar", "bulgarian": "bg", "catalan": "ca", "czech": "cs", "danish": "da",
    "dutch": "nl", "english": "en", "finnish": "fi", "french": "fr", "german": "de",
    "greek": "el", "hebrew": "he", "hindi": "hi", "hungarian": "hu", "indonesian": "id",
    "italian": "it", "norwegian": "nb", "persian": "fa", "polish": "pl", "portuguese": "pt",
    "romanian": "ro", "russian": "ru", "slovak": "sk", "spanish": "es", "swedish": "sv",
    "turkish": "tr", "ukrainian": "uk",
}  # fmt: skip


def lemma(word: str, languages: Sequence[str]) -> str:
    """Return the dictionary form of a word that is in lower case, also in lower case.

    The languages are tried in order. A word that none of them knows, or that is in capitals,
    such as "US", comes back as it is.
    """
    lacking = [language for language in languages if language not in _CODES]
    if lacking or not languages:
        raise ValueError(
            f"There are no lemmas for {' or '.join(lacking) or 'text in no known language'}. Do "
            "without lemmas (--lemmas), or give as language (--language) one of "
            f"{', '.join(_CODES)}."
        )
    try:
        import simplemma
    except ImportError as error:
        raise ImportError(
            'Lemmas need the extra `lemmas`. In the project\'s folder, run: pip install ".[lemmas]"'
        ) from error
    if word.isupper():
        return word
    return simplemma.lemmatize(word, tuple(_CODES[language] for language in languages)).lower()
