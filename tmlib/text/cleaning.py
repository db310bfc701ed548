"""The steps of a recipe that look at a whole text: markup, addresses, hyphens and notices.

Many texts are cleaned in one call, with a NUL around each, which no pattern may cross. Each pattern
starts with a fixed character, which `in` finds quickly, and never goes back over what it has read.
"""

import html
import re
from collections import Counter
from collections.abc import Collection

Removed = Counter[tuple[str, str]]  # how often each thing went, by what it was and why

LINE_END_HYPHEN = "\u2027"  # may lie within one word or between two, which is decided later

# An entity may be escaped more than once, or lack its semicolon.
_ENTITY = re.compile(r"&(?:amp;)*+(?:#?\w{1,32};|(?:amp|nbsp|quot)\b)|&(?:amp;)++", re.ASCII)
_ESCAPED_CHARACTER = re.compile(r"\\u(?!0000)([0-9a-f]{4})")
_TEX_OR_PATH = r"(?:u|e|eq|eg|ot|otin|abla|ewline|oindent)\b|\w++\\(?![nr])"  # \nu, C:\new\file
_ESCAPED_LINE_BREAK = re.compile(rf"(\\(?:r\\)?n(?!{_TEX_OR_PATH}))")
_WITHIN_WORDS = "b|i|u|s|em|strong|sub|sup|mark|wbr"
_BLOCKS = "p|br|hr|div|li|ul|ol|dl|dt|dd|tr|td|th|table|h1|h2|h3|h4|h5|h6|blockquote|pre|title"
_OTHERS = "a|span|font|img|code|tt|small|big|center|html|head|body|tbody|thead|script|style"
_GAPS = dict.fromkeys(_WITHIN_WORDS.split("|"), "") | dict.fromkeys(_BLOCKS.split("|"), "\n\n")
_MARKUP = re.compile(
    rf"""<(?:
        (?P<unseen>script|style) \b (?:[^<\0]++|<(?!/?(?P=unseen)))*+ </(?P=unseen)>
      | !-- (?:[^<\0-]++|-(?!->)|<(?!!--))*+ -->
      | (?:!doctype|\?xml) [^<>\0]*+ >
      | /? (?P<known>{_WITHIN_WORDS}|{_BLOCKS}|{_OTHERS}|\w++:\w++)
        (?:\s++[\w:-]++=[^<>\0]*+)? \s*+/?>
      | / (?P<closing>\w++) >
      | (?P<other>\w++) \s (?=[^<>\0=]*+=\s*+["']) [^<>\0]*+ >  # not List<String>, nor a<b and c>d
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# An address does not end in punctuation. Chinese and Japanese go on after one without a space.
_IN_PATH = r'[^\s<>"\[\]\0.,;:!?)\u2e80-\uffef]'
PATH = rf"(?:[.,;:!?)]*+{_IN_PATH}++)*+"
_ADDRESS = re.compile(rf"(https?://(?:\.?[\w-]){{0,80}}){PATH}", re.ASCII)
# What is left of an address that was cut off or masked, but not "the http protocol".
_ADDRESS_STUB = re.compile(r"(htt(?<![\w.]...)(?:ps?+|(?=…)))(?!\w|://|[ -](?!http)[a-z]):?/?")
_RETWEET = re.compile(r"(RT)(?<!\w..)(?=:? @\w)")
_SOFT_HYPHEN = re.compile(r"\xad\s*+")
_HYPHEN = re.compile(
    r"-(?<=([^\W\d_]).)[ \t]*+\r?\n\s*+(?!(?:and|or|und|oder)\s)(?=([^\W\d_]{2}))"  # pre- and post-
)
_LACKED = "abstract|answer|comments?|content|description|response|summary|text|title"
_PLACEHOLDER = re.compile(
    rf"""\0 \s*+ ([\[(<\#]? (?:
        no\ (?:{_LACKED}) (?:\ is)? (?:\ (?:available|provided|given|found))?
      | (?:(?:{_LACKED})\ )? (?:not\ available|not\ applicable|unavailable)
      | n/?a | nan | null | (?<=[\[<]) (?:deleted|removed|media\ omitted)
    ) [\])>.]{{0,2}}) \s*+ (?=\0)""",
    re.VERBOSE | re.IGNORECASE,
)
# Each names its own year and publisher, so it would not be found by its repetition.
_COPYRIGHT = re.compile(r"(©(?<=[.!?]\s.)\s?(?:19|20)\d\d\b[^\0\n]{0,150}+)\s*+(?=\0)")


def clean(texts: list[str], steps: Collection[str], removed: Removed) -> list[str]:
    """Apply those of these steps that are named, and count what goes in `removed`."""
    text = "\0".join(["", *(each.replace("\0", " ") for each in texts), ""])
    if "markup" in steps:
        text = _without_markup(text, removed)
    if "addresses" in steps and "htt" in text:
        text = cut(_ADDRESS.split(text), "address", removed)
        text = cut(_ADDRESS_STUB.split(text), "address", removed)
    if "handles" in steps and "@" in text:
        text = cut(_RETWEET.split(text), "handle", removed)
    if "hyphens" in steps:
        text = text.replace(LINE_END_HYPHEN, " ")
        text = _SOFT_HYPHEN.sub("", text) if "\xad" in text else text
        if "\n" in text:
            text = _HYPHEN.sub(_mark_hyphen, text.replace("\u2010", "-"))
    if "boilerplate" in steps:
        text = cut(_PLACEHOLDER.split(text), "placeholder", removed, gap="\0")
        text = cut(_COPYRIGHT.split(text), "boilerplate", removed) if "©" in text else text
    return text.split("\0")[1:-1]


def cut(parts: list[str], why: str, removed: Removed, times: int = 1, gap: str = " ") -> str:
    """Join a text that a pattern has split, without what the pattern's one group matched."""
    for what, count in Counter(parts[1::2]).items():
        removed[what, why] += count * times
    return gap.join(parts[::2])


def _without_markup(text: str, removed: Removed) -> str:
    def unescape(match: re.Match[str]) -> str:
        character = html.unescape("&" + match[0][1:].replace("amp;", ""))
        if character != match[0]:
            removed[match[0], "markup"] += 1
        return character

    def untag(match: re.Match[str]) -> str:
        name = match[match.lastgroup].lower() if match.lastgroup else "!-- --"
        removed[f"<{name}>", "markup"] += 1
        return _GAPS.get(name, " ")

    if "\\" in text:
        text = _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), text)
        text = cut(_ESCAPED_LINE_BREAK.split(text), "markup", removed, gap="\n")
    if "_" in text:
        text = text.replace("_x000D_", " ")  # Excel's carriage return
    if "&" in text:
        text = _ENTITY.sub(unescape, text)
    return _MARKUP.sub(untag, text) if "<" in text else text


def _mark_hyphen(match: re.Match[str]) -> str:
    before, after = match.groups()
    begins_a_name = after[0].isupper() and not (before + after).isupper()  # Anglo-Saxon
    return "-" if begins_a_name else LINE_END_HYPHEN
