"""Read lists of seed words: a JSON object of lists, or lines such as `space: nasa, orbit`."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

from tmlib.formats.files import FilePath, decode, naming, read_bytes

COLON, COMMA = "[:\uff1a]", "[,;\t\u060c\u3001\uff0c\uff1b]"  # with the Arabic and CJK marks
FORMS = 'Write a line for each topic, as in "space: nasa, orbit", or a JSON object of lists.'


def read_seed_words(path: FilePath) -> dict[str, list[str]]:
    """Read a file of seed words, as `tmlib fit --seed-words` does.

    Parameters
    ----------
    path : str or Path
        A JSON object of lists, or a line for each topic, such as ``space: nasa, orbit``. In a line
        without commas, spaces part the words. A line that begins with # is a comment. The
        encoding is UTF-8 or UTF-16.

    Returns
    -------
    dict of str to list of str
        Each topic's name and its words, in the file's order: the `seed_words` of `tmlib.LDA`.
    """
    with naming(path):
        text = _decode(read_bytes(Path(path)))
        pairs = _from_json(text) if text.lstrip().startswith(("{", "[")) else _from_lines(text)
        lists: dict[str, list[str]] = {}
        for name, words in pairs:
            if name in lists:
                raise ValueError(f"The topic {name!r} is named twice.")
            if not (isinstance(words, list) and words and all(isinstance(w, str) for w in words)):
                raise ValueError(f"The topic {name!r} has no list of words. {FORMS}")
            lists[name] = words
        if not lists:
            raise ValueError(f"It names no topic. {FORMS}")
        return lists


def _decode(data: bytes) -> str:
    """A few words are too few to guess an encoding from."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return decode(data, "utf-16" if is_wide else "utf-8")
    except ValueError:
        raise ValueError("Save this file as plain text, in the encoding UTF-8.") from None


def _from_json(text: str) -> Any:
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)  # a dict would hide a repeated name
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"This is not valid JSON ({error}).") from None
    if not isinstance(pairs, tuple):
        raise ValueError(f"Its lists have no names. {FORMS}")
    return pairs


def _from_lines(text: str) -> list[tuple[str, list[str]]]:
    pairs = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        name, *rest = map(str.strip, re.split(COLON, line, maxsplit=1))
        if not (name and rest):
            raise ValueError(f"Line {number:,} does not begin with a name and a colon. {FORMS}")
        listed = re.sub(r"(^|\s)#\s.*", "", rest[0])  # a comment, unlike c# and #metoo
        entries = re.split(COMMA, listed) if re.search(COMMA, listed) else listed.split()
        pairs.append((name, [entry.strip() for entry in entries if entry.strip()]))
    return pairs
