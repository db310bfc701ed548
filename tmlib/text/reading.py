"""Apply a recipe. The texts that it was learned from take the same path as new ones."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from tmlib.arrays import tokens
from tmlib.corpus import Corpus
from tmlib.text import passages, phrases, selection
from tmlib.text.boilerplate import Sentences
from tmlib.text.cleaning import Removed, clean
from tmlib.text.recipe import Recipe
from tmlib.text.scanning import scan
from tmlib.text.stream import Stream, batches
from tmlib.text.terms import Lexicon


def read(
    recipe: Recipe,
    texts: Iterable[str],
    vocabulary: Sequence[str],
    metadata: pd.DataFrame | None,
    keep_unknown: bool,
) -> Corpus:
    """Do the work of `Recipe.read`."""
    if recipe.custom_tokenizer:
        raise ValueError("These words were not found by tmlib's tokeniser, so it cannot read text.")
    if not recipe.is_prepared:
        return Corpus.from_texts(
            texts,
            stop_words=recipe.stop_words,
            keep_numbers=recipe.keep_numbers,
            vocabulary=None if keep_unknown else vocabulary,
            metadata=metadata,
        )
    removed: Removed = Counter()
    stream, metadata = words_of(texts, recipe, metadata, removed)
    if recipe.boilerplate:
        Sentences(stream).drop(recipe.boilerplate, removed)
    lexicon = Lexicon(recipe)
    lexicon.rewrite(stream, removed)
    vocabulary = tokens.check_vocabulary(vocabulary)
    absent = "" if keep_unknown else "unknown"
    corpus = finish(stream, recipe, lexicon, vocabulary, absent, metadata, removed)
    selection.warn_of_unknown(corpus.removed, corpus.n_tokens, stacklevel=3)
    return corpus


def words_of(
    texts: Iterable[str], recipe: Recipe, metadata: pd.DataFrame | None, removed: Removed
) -> tuple[Stream, pd.DataFrame | None]:
    """Clean the texts, cut them if asked, and find their words. Give the documents' metadata."""
    texts = tokens.check_texts(texts, may_be_missing=True)
    if recipe.split:
        texts = list(texts)
    cleaned: Iterable[list[str]] = (clean(batch, recipe.steps, removed) for batch in batches(texts))
    if recipe.split:
        parts = [passages.split(text, recipe.split) for batch in cleaned for text in batch]
        metadata = passages.table(parts, list(texts), metadata)
        cleaned = batches(passage for each in parts for passage in each)
    return scan(cleaned, recipe.steps, removed), metadata


def finish(
    stream: Stream,
    recipe: Recipe,
    lexicon: Lexicon,
    vocabulary: list[str],
    absent: str,
    metadata: pd.DataFrame | None,
    removed: Removed,
) -> Corpus:
    """Make the corpus. `absent` is why other words go; if it is empty, they join the vocabulary."""
    known = list(map(lexicon.fold, vocabulary))
    lexicon.mend_hyphens(stream, known)
    for pairs in recipe.phrases:
        phrases.join(stream, pairs)
    terms, counts = np.array(stream.terms, object), stream.counts()
    why, ids = lexicon.reasons(terms), tokens.positions(stream.terms, known)
    why[tokens.positions(stream.terms, recipe.too_common) >= 0] = "common"
    is_absent = (why == "") & (ids < 0) & (counts > 0)
    why[is_absent] = absent
    if not absent:
        ids[is_absent] = len(vocabulary) + np.arange(is_absent.sum())
        vocabulary = vocabulary + list(map(lexicon.show, terms[is_absent]))
    stream.renumber(np.where(why == "", ids, -1), vocabulary)

    corpus = Corpus(*stream.take_all(), vocabulary, metadata, recipe)
    is_listed = (why != "") & (why != "punctuation")
    corpus.removed = selection.table(
        [*(what for what, _ in removed), *map(lexicon.show, terms[is_listed])],
        [*(reason for _, reason in removed), *why[is_listed]],
        [*removed.values(), *counts[is_listed]],
    )
    return corpus
