"""From texts to a stream of words as they are written, with the punctuation between them."""

import re
from collections.abc import Collection, Iterable

import regex

from tmlib.text import segments
from tmlib.text.cleaning import LINE_END_HYPHEN, PATH, Removed, cut
from tmlib.text.stream import Stream
from tmlib.text.words import NON_JOINER, standardize, word_pattern

SENTENCE_ENDS = ".!?¶。؟।"
PUNCTUATION = frozenset(SENTENCE_ENDS + ',;:()[]"/|“”«»—–、،「」')  # no phrase runs across these

_LINE_BREAK = re.compile(
    r"\n(?<!,\n)(?![ \t]{0,80}+[a-zß-ÿα-ωа-џ])"
)  # and not a line that is wrapped
_TOKEN = regex.compile(
    rf"""
    (?<![\p{{L}}.]) (?: \p{{Lu}} (?:\.\p{{Lu}})++ | u\.s ) (?!\p{{L}})  # U.S.
  | [CFcf] (?:\+\+|\#) (?!\w)  # C++ and C#
  | \p{{Lu}}{{1,2}} & \p{{Lu}}{{1,2}} (?!\w)  # R&D
  | {word_pattern(also_joined_by=LINE_END_HYPHEN + NON_JOINER)}
  | \. (?<!\b\p{{Lu}}\p{{Ll}}{{0,2}}\.) (?=[^\w.]{{0,3}}$)  # a full stop, but not Mr.'s
  | [{regex.escape("".join(sorted(PUNCTUATION - {"."})))}]
    """,
    regex.VERBOSE,
)
_ADDRESS = re.compile(
    rf"""(
        (?<![\w.+-]) (?:
            (?i:www\.|(?:https?|ftp)://|mailto:) {PATH}
          | [\w.+-]++ @ [\w-]++ (?:\.[\w-]++)++
          | (?:[a-z0-9-]++\.)++ (?:(?:com|org|gov|edu)\b (?:/{PATH})?
                                 | (?:co|ly|me|be|gl|io|uk|de|fr|es|it|ru|jp|cn|eu)/{PATH})
        )
      | \.(?<=\w\.) (?:com|org)\b (?:/{PATH})?  # Amazon.com keeps its name
    )""",
    re.VERBOSE | re.ASCII,
)
_HEBREW_QUOTE = re.compile(r'["“”](?<=[א-ת].)(?=[א-ת](?![א-ת]))')  # within an abbreviation
_HANDLE = re.compile(r"((?<![A-Za-z0-9])(?:@|/u/|^u/)[\w\xc0-\u024f]++(?:@[\w.-]++)?)", re.ASCII)


def scan(cleaned: Iterable[list[str]], steps: Collection[str], removed: Removed) -> Stream:
    """Find the words and punctuation in batches of cleaned texts."""
    stream = Stream.of_pieces([_mark_lines(text) for text in batch] for batch in cleaned)

    def read(piece: str, times: int) -> list[str]:
        if not piece.isascii():
            piece = standardize(piece)
            if len(parts := piece.split()) > 1:  # it held a no-break space or the like
                return [token for part in parts for token in read(part, times)]
            piece = piece.strip()
        elif piece.isalpha():
            return [piece]
        if "addresses" in steps and ("." in piece[:-1] or ":/" in piece):
            piece = cut(_ADDRESS.split(piece), "address", removed, times)
        if "handles" in steps and ("@" in piece or "u/" in piece):
            piece = cut(_HANDLE.split(piece), "handle", removed, times)
        return tokens_of(piece)

    stream.rewrite(map(read, stream.terms, stream.counts().tolist(), strict=True))
    return stream


def tokens_of(text: str) -> list[str]:
    """Find the words and punctuation in a standardised text."""
    if not text.isascii():
        text = _HEBREW_QUOTE.sub("\u05f4", text)
        if segments.is_unspaced(text):
            text = " ".join(segments.segment(text))
    return _TOKEN.findall(text)


def _mark_lines(text: str) -> str:
    return _LINE_BREAK.sub(" ¶ ", text) if "\n" in text else text
