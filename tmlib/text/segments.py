"""Find the words in scripts that are written without spaces."""

from unicodedata import normalize

import regex
from icu4py.breakers import WordBreaker

# Chinese and Japanese, and Thai, Lao, Khmer and Burmese.
_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_UNSPACED = regex.compile(f"[{_SCRIPTS}]")
_STRETCH = regex.compile(rf"([{_SCRIPTS}][{_SCRIPTS}ー\p{{M}}]*)")
# Unicode's compatibility forms take the vowel am of Thai and Lao apart. The dictionaries do not.
_WHOLE = {normalize("NFKC", letter): letter for letter in "\u0e33\u0eb3"}


def is_unspaced(run: str) -> bool:
    """Whether any of the characters is of a script that puts no spaces between words."""
    return bool(_UNSPACED.search(run))


def segment(run: str) -> list[str]:
    """Cut text at the word boundaries that ICU's dictionaries find. No character is lost.

    Whatever is in other scripts, punctuation included, stays in one piece.

    >>> segment("我们喜欢well-being。")
    ['我们', '喜欢', 'well-being。']
    """
    for parts, letter in _WHOLE.items():
        run = run.replace(parts, letter)
    pieces = []
    for part in filter(None, _STRETCH.split(run)):
        pieces += list(WordBreaker(part, "und")) if is_unspaced(part) else [part]
    return pieces
