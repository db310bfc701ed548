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

    The languages are tried in order. A word that none of them knows comes back as it is, and so
    does one in capitals or with digits, such as "US" or "1990s".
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
    if word.isupper() or any(map(str.isdigit, word)):
        return word
    # A German noun is known by its capital: "haus" would be taken for a form of "hausen".
    forms = [(word.capitalize() if name == "german" else word, _CODES[name]) for name in languages]
    form = next((form for form in forms if simplemma.is_known(*form)), forms[0])
    return simplemma.lemmatize(*form).replace("İ", "i").lower()
