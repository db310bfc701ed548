"""From words as they are written to terms, as a recipe directs.

A term is the folded form of a word, which all its variants share. It is shown by a spelling.
"""

from collections import defaultdict
from collections.abc import Iterable, Set

import numpy as np

from tmlib.text import phrases, spelling
from tmlib.text.cleaning import LINE_END_HYPHEN, Removed
from tmlib.text.lemmas import lemma
from tmlib.text.scanning import PUNCTUATION, tokens_of
from tmlib.text.selection import Reasons, why_no_word
from tmlib.text.stream import Stream
from tmlib.text.words import standardize
lazy from tmlib.text.recipe import Recipe


class Lexicon:
    """What a recipe makes of each word. It remembers how the texts spell the terms."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._spellings = recipe, dict[str, str]()
        self._function_words = {self.fold(word) for word in recipe.function_words}
        self._given = set(map(self._entry, recipe.keep + recipe.stop_words))
        self.protected = {self.fold(self._entry(entry)) for entry in recipe.keep}
        self._stop_words = set(map(self.term_of, recipe.stop_words))

    def term_of(self, entry: str) -> str:
        """Give the term for a word or a phrase that a user has typed."""
        return self.fold(self._lemma(self._entry(entry)))

    def fold(self, word: str) -> str:
        """Give the term of a word in lower case, such as one of a vocabulary."""
        if word.isascii() or "variants" not in self._recipe.steps:
            return word
        return spelling.fold(word, "french" in self._recipe.languages)

    def show(self, term: str) -> str:
        """Give a term as the texts most often spell it."""
        if term in self._spellings or "_" not in term:
            return self._spellings.get(term, term)
        return "_".join(map(self.show, term.split("_")))

    def rewrite(self, stream: Stream, removed: Removed) -> None:
        """Turn words into terms. Those with a line-end hyphen wait for `mend_hyphens`."""
        spelling.lower_shouted_acronyms(stream)
        # Capitals lose ß and accents, so they have little say in how a term is spelt.
        discounts: dict[str, float] = defaultdict(float)

        def spell(word: str, times: int) -> tuple[str]:
            spelt, elided = self._spell(word)
            if elided:
                removed[elided, "elision"] += times
            if not word.islower():
                discounts[spelt] += times * (1 - (1e-6 if word.isupper() else 1e-3))
            return (spelt,)

        stream.rewrite(map(spell, stream.terms, stream.counts().tolist(), strict=True))
        phrases.join_given(stream, self._given)
        if self._recipe.lemmas:
            stream.rewrite([self._lemma(word)] for word in stream.terms)
        words, terms = stream.terms, list(map(self.fold, stream.terms))
        if varied := {term for term, word in zip(terms, words, strict=True) if term != word}:
            votes = [
                (count - discounts[word], word, term)
                for count, word, term in zip(stream.counts().tolist(), words, terms, strict=True)
                if term in varied
            ]
            self._spellings = {term: word for _, word, term in sorted(votes)}  # the last one stays
            stream.rewrite(zip(terms))

    def mend_hyphens(self, stream: Stream, known: Iterable[str]) -> None:
        """Join the halves of each broken word, unless they are known words and the whole is not."""
        if not any(LINE_END_HYPHEN in term for term in stream.terms):
            return
        words = self._function_words.union(*(term.split("_") for term in known))

        def mend(term: str) -> list[str]:
            if LINE_END_HYPHEN not in term:
                return [term]
            halves = self.show(term).split(LINE_END_HYPHEN)
            spelt = self._lemma("".join(halves))
            whole, parts = self.fold(spelt), [self.fold(self._lemma(half)) for half in halves]
            if whole in words:
                return [whole]
            if words.issuperset(parts):
                return parts
            self._spellings.setdefault(whole, spelt)
            return [whole]

        stream.rewrite(map(mend, stream.terms))

    def reasons(self, terms: Iterable[str]) -> Reasons:
        """Say why each term goes, however frequent it is."""
        fixed = (
            dict.fromkeys(self._stop_words, "stop word")
            | dict.fromkeys(self._function_words, "function word")
            | dict.fromkeys(self.protected, "")
            | dict.fromkeys([*PUNCTUATION, ""], "punctuation")  # a tatweel alone leaves ""
        )
        if self._recipe.keep_numbers:
            return np.fromiter((fixed.get(term, "") for term in terms), object)
        return np.fromiter((fixed[t] if t in fixed else why_no_word(t) for t in terms), object)

    def _spell(self, word: str) -> tuple[str, str]:
        """Give a word in lower case, and the article or ending that an apostrophe had tied on."""
        recipe, elided = self._recipe, ""
        if "'" in word and "elisions" in recipe.steps and word.lower() not in self._function_words:
            word, elided = spelling.part_elision(word, recipe.dotless_i)
        word = spelling.lower(word, recipe.dotless_i)
        if "variants" in recipe.steps:
            word = spelling.without_vowel_marks(word)
        return word, elided

    def _entry(self, entry: str) -> str:
        words = (word for word in tokens_of(standardize(entry)) if word not in PUNCTUATION)
        return "_".join(self._spell(part)[0] for word in words for part in word.split("_"))

    def _lemma(self, word: str) -> str:
        if not (self._recipe.lemmas and word.isalpha()) or word in spelling.ACRONYMS:
            return word
        if self._is_listed(word, self._function_words) or self._is_listed(word, self.protected):
            return word
        found = spelling.without_vowel_marks(lemma(word, self._recipe.languages))
        # "Cans" are not the verb.
        return word if self._is_listed(found, self._function_words) else found

    def _is_listed(self, word: str, terms: Set[str]) -> bool:
        return self.fold(word) in terms
