"""The record of how texts became a corpus, by which new texts are read in the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib.arrays import tokens
from tmlib.text import phrases
from tmlib.text.terms import Lexicon
from tmlib.text.words import normalize
lazy from tmlib.corpus import Corpus
lazy from tmlib.text.reading import read  # which needs Corpus, which holds a Recipe

STEPS = {
    "markup": "HTML tags and entities were removed",
    "addresses": "web and e-mail addresses were removed",
    "handles": "handles such as @name were removed",
    "hyphens": "words broken at a line's end were mended",
    "elisions": "articles and endings tied on by an apostrophe were removed",
    "variants": "the letter variants of a word were counted as one",
    "boilerplate": "placeholders and sentences repeated across documents were removed",
}


@dataclass(frozen=True)
class Recipe:
    """How raw text became tokens. It is plain data, and is saved with a model.

    `tmlib.prepare` and `Corpus.from_texts` write it. The latter uses only the first three fields.

    Parameters
    ----------
    stop_words : tuple of str
        The words that the caller asked to remove.
    custom_tokenizer : bool
        Whether the caller supplied the tokeniser, which is not kept.
    keep_numbers : bool
        Whether numbers and single letters stayed.
    is_prepared : bool
        Whether `tmlib.prepare` wrote the recipe.
    steps : tuple of str
        The cleaning steps that were on.
    languages : tuple of str
        The languages of the texts, as given or as found.
    function_words : tuple of str
        The words of their stop lists that were removed.
    keep : tuple of str
        The words that the caller protected.
    dotless_i : bool
        Whether I is the capital of ı, as in Turkish.
    lemmas : bool
        Whether words were replaced by their lemmas.
    phrases : tuple
        For each round of joining, the pairs of terms that became one.
    boilerplate : tuple of int
        A digest of each repeated sentence that was removed.
    split : int or None
        The number of words in a passage, if the texts were cut.
    min_df, max_df : int or float
        The bounds on the number, or the share, of documents that a term is in.
    too_common : tuple of str
        The terms that `max_df` removed.
    """

    stop_words: tuple[str, ...] = ()
    custom_tokenizer: bool = False
    keep_numbers: bool = True
    is_prepared: bool = False
    steps: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    function_words: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    dotless_i: bool = False
    lemmas: bool = False
    phrases: tuple[tuple[tuple[str, str], ...], ...] = ()
    boilerplate: tuple[int, ...] = ()
    split: int | None = None
    min_df: float = 1
    max_df: float = 1.0
    too_common: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        vars(self).update({name: _as_tuples(value) for name, value in vars(self).items()})

    def __repr__(self) -> str:
        return f"<Recipe: {self.describe()}>"

    def describe(self) -> str:
        """State the recipe, as the methods section of a paper would.

        Returns
        -------
        str
            A few sentences.
        """
        done = [f"texts were cut into passages of about {self.split} words"] * bool(self.split)
        done.append(
            "words were found by the user's own tokeniser"
            if self.custom_tokenizer
            else "words were put in lower case, without punctuation"
        )
        done += [STEPS[step] for step in self.steps]
        done += ["words were replaced by their lemmas (simplemma)"] * self.lemmas
        if self.phrases:
            done.append(
                f"neighbours seen together {phrases.MIN_COUNT} times or more, with a normalised "
                f"PMI of at least {phrases.MIN_NPMI}, were joined as phrases"
            )
        names = " and ".join(map(str.title, self.languages))
        gone = [f"the function words of {names}"] * bool(self.function_words)
        gone += [f"a list of stop words ({len(self.stop_words):,})"] * bool(self.stop_words)
        gone += ["numbers and single letters"] * (not self.keep_numbers)
        if self.min_df != 1 or isinstance(self.min_df, float):
            gone.append(f"terms in fewer than {_documents(self.min_df)}")
        if self.max_df != 1 or isinstance(self.max_df, int):
            gone.append(f"terms in more than {_documents(self.max_df)}")
        steps = "; ".join(done)
        return (
            f"{steps[0].upper()}{steps[1:]}. Left out: {'; '.join(gone) or 'no stop words'}."
            + f" A list of words ({len(self.keep):,}) was protected." * bool(self.keep)
        )

    def read(
        self,
        texts: Iterable[str],
        vocabulary: Sequence[str],
        *,
        metadata: pd.DataFrame | None = None,
        split: bool = False,
        keep_unknown: bool = False,
    ) -> Corpus:
        """Treat new texts as the first ones were. Nothing is learned from them.

        Parameters
        ----------
        texts : iterable of str
            The new documents.
        vocabulary : sequence of str
            The terms of the corpus or the model that this recipe belongs to.
        metadata : DataFrame, optional
            A row for each text.
        split : bool
            Whether to cut the texts into passages, if the first ones were cut.
        keep_unknown : bool
            Whether the words that `vocabulary` lacks stay, as further terms.

        Returns
        -------
        Corpus
            Its `removed` lists the words that `vocabulary` lacks as "unknown", and a warning gives
            their share.
        """
        recipe = self if split else replace(self, split=None)
        corpus = read(recipe, texts, vocabulary, metadata, keep_unknown)
        corpus.recipe = self
        return corpus

    def term_ids(self, words: Iterable[str], vocabulary: Sequence[str]) -> NDArray[np.int32]:
        """Look up words or phrases, whatever their capitals and letter variants.

        Parameters
        ----------
        words : iterable of str
            The words, as a user would type them.
        vocabulary : sequence of str
            The terms of the corpus or the model that this recipe belongs to.

        Returns
        -------
        ndarray of int, shape (n_words,)
            Each word's position in `vocabulary`, or -1.
        """
        words = list(words)
        if self.is_prepared:
            lexicon = Lexicon(self)
            terms, known = map(lexicon.term_of, words), map(lexicon.fold, vocabulary)
        else:
            terms, known = map(normalize, words), map(normalize, vocabulary)
        exact = tokens.positions(words, vocabulary)
        return np.where(exact >= 0, exact, tokens.positions(list(terms), list(known)))

    def _within(self, vocabulary: Sequence[str]) -> Recipe:
        """Leave out the words that `vocabulary` does not show. They may be people's names."""
        lexicon = Lexicon(self)
        known = set(map(lexicon.fold, vocabulary))

        def shown(entries: tuple[str, ...]) -> tuple[str, ...]:
            terms = zip(entries, map(lexicon.term_of, entries), strict=True)
            return tuple(e for e, term in terms if term in known or known >= set(term.split("_")))

        return replace(
            self, stop_words=shown(self.stop_words), keep=shown(self.keep), too_common=()
        )


def _documents(bound: float) -> str:
    return f"{bound:,} documents" if isinstance(bound, int) else f"{100 * bound:g}% of documents"


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
