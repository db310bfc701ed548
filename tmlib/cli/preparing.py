"""From documents to a corpus: `tmlib.prepare` for a fit, and the model's recipe afterwards."""

import os
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import tmlib
from tmlib.cli.documents import Documents
from tmlib.cli.options import Words
from tmlib.corpus import Corpus
from tmlib.formats.columns import listing
from tmlib.formats.files import naming, read_text
from tmlib.text import LANGUAGES, Recipe, function_words, normalize, stop_lists


def for_training(data: Documents, words: Words, seeds: list[str]) -> Corpus:
    """Make the corpus to fit. Texts are prepared, and counts lose only what is asked."""
    languages, stop_words = _stop_lists(words)
    bounds: dict[str, Any] = {}
    if words.min_df is not None:
        bounds["min_df"] = words.min_df if words.min_df < 1 else int(words.min_df)
    if words.max_df is not None:
        bounds["max_df"] = words.max_df if words.max_df <= 1 else int(words.max_df)
    if data.texts is None:
        return _pruned(data, words, languages, stop_words, bounds)

    keep = [entry for given in words.keep or [] for entry in _words_to_keep(given)]
    corpus = tmlib.prepare(
        data.texts,
        metadata=data.columns,
        language=languages or "auto",
        stop_words=stop_words,
        keep=keep + seeds,
        phrases=words.phrases,
        lemmas=words.lemmas,
        split=words.split,
        skip=_names(words.skip) + ["numbers"] * words.keep_numbers,
        **bounds,
    )
    assert corpus.recipe is not None
    ids = corpus.recipe.term_ids(keep, corpus.vocabulary)
    if absent := [entry for entry, v in zip(keep, ids, strict=True) if v < 0]:
        warnings.warn(
            f"--keep found no file, and no use in the texts, of {listing(absent)}.", stacklevel=1
        )
    return corpus


def for_model(model: Any, data: Documents, keep_unknown: bool = False) -> Corpus:
    """Treat new documents as the model's own were. `keep_unknown` leaves other words in."""
    counts, recipe = data.counts, model.recipe_
    if data.texts is not None:
        if not model._has_words:
            raise ValueError("This model knows its terms only by number, so it cannot read text.")
        if recipe is None or recipe.custom_tokenizer:
            warnings.warn(
                "The model's own texts were split into words in another way, so some of its "
                "words may be missed.",
                stacklevel=1,
            )
        return replace(recipe or Recipe(), custom_tokenizer=False).read(
            data.texts,
            model.vocabulary_,
            metadata=data.columns,
            split=True,
            keep_unknown=keep_unknown,
        )
    assert counts is not None
    if not model._has_words:  # LDA-C does not say how many terms there are
        numbered = Corpus(counts.words, counts.offsets, list(map(str, range(counts.n_terms))))
        return numbered.with_vocabulary(model.vocabulary_)
    if counts.has_words:
        return counts if keep_unknown else counts.with_vocabulary(model.vocabulary_)
    if counts.n_terms != model.n_features_in_:
        raise ValueError(
            f"The file numbers {counts.n_terms:,} terms and the model has "
            f"{model.n_features_in_:,} words. Name the file's terms with --vocabulary."
        )
    return Corpus(counts.words, counts.offsets, model.vocabulary_)


def account(corpus: Corpus) -> str:
    """Say what went, and what `prepare` settled on, in terms of the options that change it."""
    recipe = corpus.recipe
    if recipe is None or not recipe.is_prepared:
        return corpus.summary()
    language = ",".join(recipe.languages) if recipe.function_words else "none"
    settled = f"--language {language} --min-df {recipe.min_df} --max-df {recipe.max_df:g}"
    if recipe.split:
        settled += f" --split {recipe.split}. From here on, a document is a passage"
    return f"Prepared them with {settled}.\n{corpus.summary()}"


def method(corpus: Corpus, words: Words) -> str:
    """Give what the report's method needs besides the recipe. It quotes no document."""
    if corpus.n_copies:
        return f"Copies of an earlier document were kept: {corpus.n_copies:,}."
    if corpus.recipe and corpus.recipe.is_prepared:
        return ""
    counts = corpus.removed.groupby("why")["count"].sum()
    gone = "; ".join(f"{why} ({count:,})" for why, count in counts.items()) or "none"
    given = {"min_df": words.min_df, "max_df": words.max_df}
    bounds = [f"{name} was {bound:g}." for name, bound in given.items() if bound is not None]
    return " ".join([f"The documents were given as counts. Tokens removed: {gone}.", *bounds])


def _pruned(
    data: Documents, words: Words, languages: list[str], stop_words: list[str], bounds: Any
) -> Corpus:
    for name in "keep", "phrases", "lemmas", "split", "skip":
        if getattr(words, name):
            raise ValueError(f"--{name} needs texts, and this file holds counts.")
    counts = data.counts
    assert counts is not None
    if "auto" in languages:
        totals = np.bincount(counts.words, minlength=counts.n_terms).tolist()
        found = stop_lists.detect(dict(zip(map(normalize, counts.vocabulary), totals, strict=True)))
        languages = [*languages, *found]
    listed = [function_words(name) for name in languages if name not in ("auto", "none")]
    return counts.pruned(stop_words=set(stop_words).union(*listed), **bounds)


def _stop_lists(words: Words) -> tuple[list[str], list[str]]:
    """Give the languages that either option names, and the words in the user's files."""
    names, stop_words = [], []
    for given in words.stop_words or []:
        if given.lower() in ("auto", "none", *LANGUAGES):
            names.append(given.lower())
        elif Path(given).exists():
            stop_words += re.findall(r"[^\s,;]+", _without_comments(Path(given)))
        else:
            raise ValueError(
                f"--stop-words {given!r} is neither a file nor one of auto, none, "
                f"{', '.join(LANGUAGES)}."
            )
    names = [name for name in names if name != "none"] or names[:1]
    return list(dict.fromkeys(_names(words.language) + names)), stop_words


def _words_to_keep(given: str) -> list[str]:
    listed = _without_comments(Path(given)) if os.path.isfile(given) else given
    return [entry.strip() for entry in re.split("[\r\n,;]", listed) if entry.strip()]


def _without_comments(path: Path) -> str:
    with naming(path):
        return re.sub("#.*", "", read_text(path))


def _names(options: list[str] | None) -> list[str]:
    """Gather the values of an option that may be repeated, or may list them between commas."""
    return ",".join(options or []).lower().replace(",", " ").split()
