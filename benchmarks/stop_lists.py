"""Check each stop list, and the detection of languages, against text that linguists have tagged.

The treebanks of Universal Dependencies go in the folder `treebanks` of TMLIB_DATA.
"""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tmlib.text import LANGUAGES, normalize, stop_word_set, tokenize
from tmlib.text.segments import segment
from tmlib.text.stop_lists import detect

FUNCTION_TAGS = {"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"}
NOUN_TAGS = {"NOUN", "PROPN"}
MIN_REMOVED, MAX_LOST = 0.85, 0.02  # of function words, and of nouns and names
SAMPLE = 50  # sentences
# These treebanks give a function word's tag to content: suffixes such as 市 (city) in Chinese, and
# in Korean any word that ends in "and".
NOT_FUNCTION_TAGS = {"chinese": {"PART"}, "korean": {"CCONJ", "SCONJ"}}
# Tagged as nouns, but they name no subject: classifiers, nominalisers, and words for "before" or
# "self". Model-labelled, from the nouns that the lists removed.
GRAMMATICAL_NOUNS = {
    "arabic": "أجل بشأن بسبب بشكل نفسه",
    "chinese": "一个 一個 个 個 一种 一種 这个 這個 一座 一位 一名 一次 等 其中 同时 同時 "
    "之后 之後 后来 後來 此外 时候 時候",
    "hindi": "तरह वहां यहां अभी अब बाद तौर",
    "japanese": "こと ことに もの ため よう お さん たち ら 第 事 等 その後 中 方",
    "korean": "수 것 것은 것이 것을 것도 게 데 때 등 등의 등을 등이 중 뿐 자신의 자신이 자신을 "
    "동안 후 전 뒤 이후 경우",
    "thai": "การ ความ ผู้ สิ่ง ที่ แบบ อย่าง ทาง ส่วน ตน ตนเอง เป็นการ พวก เหล่า ตอน ขณะ แห่ง ภาย",
    "turkish": "şey var vardır yok yoksa arasında tarafından içinde nedeniyle üzerine hakkında",
    "vietnamese": "khi lúc sau trước trong ngoài trên dưới mình nhau sự",
}


class Word(NamedTuple):
    """A word as it is written. It has several tags if it joins several words, as "zum" does."""

    form: str
    tags: set[str]
    space: str


def sentences(path: Path) -> Iterator[list[Word]]:
    """Read a CoNLL-U file."""
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        words, joined_until = [], 0
        for line in block.split("\n"):
            if line.startswith("#"):
                continue
            number, form, _, tag, *_, notes = line.split("\t")
            space = "" if "SpaceAfter=No" in notes else " "
            if "-" in number:
                joined_until = int(number.split("-")[1])
                words.append(Word(form, set(), space))
            elif "." in number:  # a word that is only implied
                continue
            elif int(number) <= joined_until:
                words[-1].tags.add(tag)
            else:
                words.append(Word(form, {tag}, space))
        yield words


def tokens_by_word(sentence: list[Word]) -> list[list[str]]:
    """Tokenise a sentence's text, and give each of its words the tokens that overlap it."""
    written = [normalize(word.form) + word.space for word in sentence]
    owner = [i for i, word in enumerate(written) for _ in word]
    text, end = "".join(written), 0
    found: list[list[str]] = [[] for _ in sentence]
    for token in tokenize(" ".join(segment(text))):
        start = text.index(token, end)
        end = start + len(token)
        for i in set(owner[start:end]):
            found[i].append(token)
    return found


def check(language: str, treebank: Path) -> dict[str, object]:
    """Measure what a list removes from a treebank's test file, and how its language is detected."""
    stop_words = stop_word_set(language)
    (test_file,) = treebank.glob("*-test.conllu")
    rows: list[dict[str, object]] = []
    counts = []
    for sentence in sentences(test_file):
        tokens = tokens_by_word(sentence)
        counts.append(Counter(token for of_word in tokens for token in of_word))
        rows += judged(sentence, tokens, stop_words, NOT_FUNCTION_TAGS.get(language, set()))
    words = pd.DataFrame(rows)
    shares = words.groupby("kind")["is_removed"].mean()
    is_grammar = words["word"].isin(GRAMMATICAL_NOUNS.get(language, "").split())
    lost = words.loc[(words["kind"] == "noun") & ~is_grammar, "is_removed"].mean()
    samples = [sum(counts[at : at + SAMPLE], Counter()) for at in range(0, len(counts), SAMPLE)]
    n_right = sum(detect(sample) == (language,) for sample in samples)
    return {
        "Language": language,
        "Treebank": treebank.name.split("-")[1],
        "Words listed": len(stop_words),
        "Function words removed": f"{shares['function']:.0%}",
        "Nouns removed": f"{shares['noun']:.1%}",
        "Without grammatical nouns": f"{lost:.1%}",
        "Samples detected": f"{n_right} of {len(samples)}",
        "Passes": shares["function"] >= MIN_REMOVED and lost <= MAX_LOST,
    }


def judged(
    sentence: list[Word], tokens: list[list[str]], stop_words: frozenset[str], ignored: set[str]
) -> Iterator[dict[str, object]]:
    """Say of each noun, and of each function word that is written apart, whether it is removed."""
    pairs = list(zip(sentence, tokens, strict=True))
    of_others = {token for word, own in pairs if not word.tags <= FUNCTION_TAGS for token in own}
    for word, own in pairs:
        is_noun = bool(word.tags & NOUN_TAGS)
        is_apart = word.tags <= FUNCTION_TAGS - ignored and of_others.isdisjoint(own)
        if own and (is_noun or is_apart):
            kind = "noun" if is_noun else "function"
            yield {"kind": kind, "word": " ".join(own), "is_removed": stop_words.issuperset(own)}


def run() -> pd.DataFrame:
    folder = Path(os.environ.get("TMLIB_DATA", ""), "treebanks")
    found = {name: sorted(folder.glob(f"UD_{name.title()}-*")) for name in LANGUAGES}
    if missing := [name for name in LANGUAGES if not found[name]]:
        print(f"Not checked, for want of a treebank in {folder}: {', '.join(missing)}.")
    return pd.DataFrame(check(name, treebank) for name in LANGUAGES for treebank in found[name])
