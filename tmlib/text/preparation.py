"""`prepare`: learn a recipe from raw texts, and make their corpus by it."""

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from tmlib.corpus import Corpus
from tmlib.defaults import PASSAGE_WORDS
from tmlib.text import languages, reading, selection, spelling, stop_lists
from tmlib.text import phrases as collocations
from tmlib.text.boilerplate import Sentences
from tmlib.text.cleaning import Removed
from tmlib.text.recipe import STEPS, Recipe
from tmlib.text.stream import Stream
from tmlib.text.terms import Lexicon

BOOK_LENGTH = 10_000  # words


def prepare(
    texts: Iterable[str],
    *,
    metadata: pd.DataFrame | None = None,
    language: str | Iterable[str] | None = "auto",
    stop_words: Iterable[str] = (),
    keep: Iterable[str] = (),
    phrases: bool = False,
    lemmas: bool = False,
    split: int | bool | None = None,
    min_df: float | Literal["auto"] = "auto",
    max_df: float | Literal["auto"] = "auto",
    skip: Iterable[str] = (),
) -> Corpus:
    """Turn raw texts into a corpus that is fit for a topic model.

    Markup, web addresses, handles, boilerplate, function words, numbers and the rarest and
    commonest terms go. Broken words are mended, and the variants of a word become one term.
    Chinese, Japanese and Thai are cut into words. Every text keeps its row, even if it is empty.

    Parameters
    ----------
    texts : iterable of str
        The documents. A missing one, None or NaN, counts as empty.
    metadata : DataFrame, optional
        A row for each text, matched by position.
    language : str or list of str
        Whose function words to remove: "auto" finds the languages, and "none" removes none.
        `tmlib.text.LANGUAGES` has the names.
    stop_words : collection of str
        Further words or phrases to remove.
    keep : collection of str
        Words that no stop list, lemma or bound may take. A phrase among them becomes one term.
    phrases : bool
        Whether to join words that belong together, as in white_house: neighbours that are seen 5
        times or more, with a normalised pointwise mutual information of at least 0.5.
    lemmas : bool
        Whether to replace words by their dictionary forms. It needs the extra `lemmas`.
    split : int or bool, optional
        Cut the texts into passages of about this many words, or 200 if True. Each passage is a
        document with its text's metadata, and `source_row`, `passage` and `passage_text`.
    min_df, max_df : int, float or "auto"
        Keep the terms found in at least `min_df` and at most `max_df` documents. An integer is a
        number of documents, and a float a share. "auto" is 5 documents and half of them, or as
        much looser as it takes for each to spare 80% of the tokens and to empty at most 1% of the
        documents. It removes nothing from under 100 documents or 1,000 terms.
    skip : collection of str
        Steps to turn off: "markup", "addresses", "handles", "hyphens", "elisions", "variants",
        "boilerplate" or "numbers".

    Returns
    -------
    Corpus
        Its `removed` says what went and why, and `n_copies` counts the documents that repeat an
        earlier one. A model fitted to it keeps its `recipe`, and reads new texts by that.

    Examples
    --------
    >>> from tmlib import prepare
    >>> texts = ["<p>The hos-\\npital is at https://example.org</p>", "It is in the US, @ann"]
    >>> corpus = prepare(texts)
    >>> corpus.vocabulary
    ['US', 'hospital']
    """
    names = [
        name.lower()
        for name in _strings("language", "none" if language is None else language, may_be_one=True)
    ]
    recipe = _first_draft(names, stop_words, keep, lemmas, split, skip)
    for name, flag in [("phrases", phrases), ("lemmas", lemmas)]:
        if not isinstance(flag, bool | np.bool_):
            raise TypeError(f"{name} must be True or False. Your own phrases belong in keep.")
    for name, bound in [("min_df", min_df), ("max_df", max_df)]:
        if bound != "auto":
            selection.check_bound(name, bound)

    removed: Removed = Counter()
    stream, metadata = reading.words_of(texts, recipe, metadata, removed)
    lengths = stream.doc_lengths()
    sentences = Sentences(stream)
    copies = sentences.copies()
    if "boilerplate" in recipe.steps:
        recipe = replace(recipe, boilerplate=tuple(sentences.repeated(copies)))
        sentences.drop(recipe.boilerplate, removed)
    del sentences

    recipe = _with_languages(recipe, stream, names)
    lexicon = Lexicon(recipe)
    lexicon.rewrite(stream, removed)
    recipe, terms = _choose_terms(recipe, lexicon, stream.copy(), phrases, min_df, max_df)
    vocabulary = sorted(map(lexicon.show, terms))
    corpus = reading.finish(stream, recipe, lexicon, vocabulary, "rare", metadata, removed)
    corpus.n_copies = copies.size
    for notice in _notices(corpus, recipe, names, lengths):
        warnings.warn(notice, stacklevel=2)
    return corpus


def _strings(name: str, values: Any, may_be_one: bool = False) -> list[str]:
    if isinstance(values, str) and not may_be_one:
        hint = " A language's list is chosen by language=." * (name == "stop_words")
        raise TypeError(f"{name} must be a list of words, not the one string {values!r}.{hint}")
    is_many = isinstance(values, Iterable) and not isinstance(values, str)
    listed = list(values) if is_many else [] if values is None else [values]
    if not all(isinstance(value, str) for value in listed):
        raise TypeError(f"{name} must hold only strings.")
    return listed


def _first_draft(
    names: list[str], stop_words: Any, keep: Any, lemmas: bool, split: Any, skip: Any
) -> Recipe:
    """Check the settings, and write down what does not depend on the texts."""
    skip = _strings("skip", skip, may_be_one=True)
    for name, given, known in [
        ("language", names, ["auto", "none", *stop_lists.LANGUAGES]),
        ("skip", skip, [*STEPS, "numbers"]),
    ]:
        if unknown := [value for value in given if value not in known]:
            raise ValueError(
                f"{name} (--{name}) cannot be {unknown[0]!r}. Choose from {', '.join(known)}."
            )
    if not names:
        raise ValueError('language is an empty list. For no function words, give "none".')
    if "none" in names and len(names) > 1:
        raise ValueError('language (--language) cannot be "none" and something else at once.')
    if isinstance(split, bool | np.bool_):
        split = PASSAGE_WORDS if split else None
    if split is not None and not (isinstance(split, Integral) and int(split) > 0):
        raise ValueError(f"split must be True or a number of words above 0, not {split!r}.")
    return Recipe(
        is_prepared=True,
        steps=tuple(step for step in STEPS if step not in skip),
        stop_words=tuple(sorted(set(_strings("stop_words", stop_words)))),
        keep=tuple(sorted(set(_strings("keep", keep)))),
        keep_numbers="numbers" in skip,
        lemmas=bool(lemmas),
        split=None if split is None else int(split),
    )


def _with_languages(recipe: Recipe, stream: Stream, names: list[str]) -> Recipe:
    """Add to the recipe what depends on the texts' languages."""
    found = [name for name in names if name in stop_lists.LANGUAGES]
    if found != names:
        found += languages.detect(stream)
    found = list(dict.fromkeys(found))
    dotless_i = "variants" in recipe.steps and spelling.has_dotless_i(stream.terms, stream.counts())
    may_elide = not found or dotless_i or not spelling.ELIDING_LANGUAGES.isdisjoint(found)
    return replace(
        recipe,
        steps=tuple(step for step in recipe.steps if step != "elisions" or may_elide),
        languages=tuple(found),
        function_words=() if "none" in names else tuple(languages.function_words(stream, found)),
        dotless_i=dotless_i,
        # Texts that are all numbers are codes, such as of products or diagnoses.
        keep_numbers=recipe.keep_numbers
        or all(map(selection.why_no_word, map(str.lower, stream.terms))),
    )


def _choose_terms(
    recipe: Recipe, lexicon: Lexicon, stream: Stream, phrases: bool, min_df: Any, max_df: Any
) -> tuple[Recipe, set[str]]:
    """Find the phrases and the bounds on a stream that may be spent. Give the terms that stay."""
    lexicon.mend_hyphens(stream, stream.terms)
    rounds = []
    for _ in range(collocations.N_ROUNDS if phrases else 0):
        why = lexicon.reasons(stream.terms)
        may_join = (why == "") & [term not in lexicon.protected for term in stream.terms]
        n_words = int(stream.counts()[why != "punctuation"].sum())
        rounds.append(collocations.find(stream, may_join, n_words))
        collocations.join(stream, rounds[-1])
    stream.keep((lexicon.reasons(stream.terms) == "") & (stream.counts() > 0))
    if not stream.terms:
        raise ValueError(
            "No words are left: the texts are empty, or hold only function words, stop words, "
            'addresses and the like. language="none" (--language none) keeps the function words.'
        )
    frequency, n_docs = stream.doc_frequency(), stream.doc_lengths().size
    least, most = (
        gentle if bound == "auto" else int(bound) if isinstance(bound, Integral) else float(bound)
        for bound, gentle in zip(
            (min_df, max_df), selection.gentle_bounds(stream, frequency), strict=True
        )
    )
    why = selection.out_of_bounds(frequency, n_docs, least, most)
    why[[term in lexicon.protected for term in stream.terms]] = ""
    selection.check_some_left(why, n_docs, least, most)
    terms = np.array(stream.terms, object)
    kept, too_common = set(terms[why == ""]), sorted(terms[why == "common"])
    # The words of a phrase that is too rare, or too common, stay apart.
    joined: Any = collocations.leading_to(kept, rounds)
    return replace(
        recipe, phrases=joined, min_df=least, max_df=most, too_common=tuple(too_common)
    ), kept


def _notices(corpus: Corpus, recipe: Recipe, names: list[str], lengths: Any) -> Iterable[str]:
    if "auto" in names and not recipe.languages:
        yield (
            "No language's function words fit these texts, so none were removed. Name one by "
            "language= (--language), or list your own by stop_words= (--stop-words)."
        )
    if n_empty := np.count_nonzero(corpus.doc_lengths == 0):
        yield (
            f"{n_empty:,} of {corpus.n_docs:,} documents have no words left. They keep their rows, "
            "with the prior's proportions."
        )
    is_long = lengths >= BOOK_LENGTH
    if not recipe.split and lengths[is_long].sum() > lengths.sum() / 2:
        yield (
            f"Most of the text is in book-length documents ({is_long.sum():,} of {len(corpus):,}),"
            " so topics will tell documents apart and not subjects. split=True (--split) cuts them"
            " into passages."
        )
