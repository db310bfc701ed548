"""The figures that the report and the command line give about a fitted model."""

import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from tmlib import diagnostics, evaluate
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.evaluate.ranking import first_distinct, largest
from tmlib.formats.columns import name_key
from tmlib.models.base import Model
from tmlib.report.groups import MIN_DOCS, as_text

EXCERPT_LENGTH = 400
PASSAGES_SHARE_A_RESPONSE = (
    "The passages of one text share its response but are taken as independent, so the "
    "coefficients' intervals are too narrow."
)
SEED_WORDS = "Seed words, with their count in the corpus and their rank in their topic:"


def source(model: Any) -> dict[str, Any]:
    """Give what `tmlib fit` noted: the file, its text and response columns, and its preparation."""
    return getattr(model, "source_", {})


def is_small(model: Any) -> bool:
    """Whether the model was saved without its documents."""
    return not hasattr(model, "corpus_")


def is_split(corpus: Corpus) -> bool:
    """Whether the documents are passages, whose metadata say where they come from."""
    return corpus.sources is not None


def is_of_text(model: Any) -> bool:
    """Whether the model is one of documents, and not of genotypes or a network."""
    return isinstance(model, Model) and model.reads_text


def is_streamed(model: Any) -> bool:
    """Whether a full model comes from `partial_fit`, which updates it but counts no sweeps."""
    if model.is_sampled or is_small(model):
        return False
    return model.n_iter_ == 0 and bool(np.any(model.gamma_ != model.alpha_))


def design(model: Any) -> Any:
    """Give the model's `design_`, or None if it has no formula and no clusters."""
    return vars(model).get("design_")


def variables(model: Any) -> list[str]:
    """Name the columns of the model's formula, if it has one."""
    return design(model).variables if design(model) else []


def is_category(model: Any, name: str) -> bool:
    """Whether a column stands for groups, and not for numbers or dates."""
    return name not in variables(model) or name in model._typed_covariates()[1]


def units(model: Any) -> str:
    """Say what the intervals for prevalence take to be independent."""
    if design(model) and model.clustered_by not in (None, "source_row"):
        return f"the {len(model.cluster_names_):,} clusters of “{model.clustered_by}”"
    return "the texts, and not their passages," if is_split(model.corpus_) else "the documents"


def planned_sweeps(model: Any) -> int | None:
    """Give the sweep that `resume` would run to, if the fit is unfinished."""
    if is_small(model) or is_streamed(model) or not model._sweeps_left:
        return None
    return model.n_iter_ + model._sweeps_left


def texts(model: Any) -> pd.Series | None:
    """Find the training documents' texts, or the start of each, in their metadata."""
    corpus = model.corpus_
    wanted = "passage_text" if is_split(corpus) else source(model).get("text_column") or "text"
    columns = [] if corpus.metadata is None else corpus.metadata.items()
    return next((column for name, column in columns if name_key(name) == name_key(wanted)), None)


def preparation(model: Any) -> str:
    """State how the words were chosen, as far as the model knows."""
    sentences = [source(model).get("preparation", "")]
    if model.recipe_ and model.recipe_.is_prepared:
        sentences.insert(0, model.recipe_.describe())
        sentences += ["A small model has no record of the user's own lists of words."] * is_small(
            model
        )
    return " ".join(filter(None, sentences))


def seed_words(model: Any) -> list[str]:
    """Give a line for each seeded topic, on what became of its words."""
    if not model.is_seeded:
        return []
    lines: dict[str, list[str]] = {}
    for topic, name, word, count, rank in model.seed_table().itertuples(index=False):
        fate = f"{count:,} times, rank {rank:,}" if count else "missing"
        lines.setdefault(f"{topic} {name}", []).append(f"{word} ({fate})")
    return [" ".join(f"{topic}: {', '.join(words)}".split()) for topic, words in lines.items()]


def topic_names(model: Any) -> list[str]:
    """Give each topic's name on one line, or an empty list if topics have only numbers."""
    names = [" ".join(str(name).split()) for name in model.topic_names_]
    return names if any(names) else []


def excerpt(text: str, length: int = EXCERPT_LENGTH) -> str:
    """Give the start of a text, cut between words where it can be."""
    text = " ".join(text.split())
    return text if len(text) <= length else re.sub(r" \S{0,30}$", "", text[: length - 1]) + "…"


def figures(values: Floats) -> list[str]:
    """Write numbers with enough decimals to tell them apart, whatever their scale and offset."""
    spread = np.ptp(values) or np.abs(values).max() or 1
    return [f"{value:.{max(0, 2 - int(np.floor(np.log10(spread))))}f}" for value in values]


def coherence(model: Any, reference: Corpus) -> Floats:
    """Give the NPMI of each topic's ten top words, or NaN if there is no pair of words."""
    if model.n_features_in_ < 2:
        return np.full(len(model.topic_word_), np.nan)
    return evaluate.coherence(model.top_words(10), reference)


def convergence(model: Any) -> str:
    """Give the verdict on a fit, and on any coefficients of its covariates.

    Any advice follows a colon and starts with "a longer fit".
    """
    return f"{_drift(model)} {mixing(model)[1]}" if design(model) else _drift(model)


def mixing(model: Any) -> tuple[bool, str]:
    """Say whether the chain has explored the coefficients, and the clusters' spreads with them."""
    if len(model.coef_samples_) < diagnostics.MIN_DRAWS:
        return False, "The coefficients have too few draws to judge: a longer fit is needed."
    table = model.coef_table()
    ess, rhat = table["ess"], table["rhat"]
    is_settled = (rhat <= diagnostics.MAX_RHAT) & (ess >= diagnostics.MIN_ESS)
    figures = f"R-hat up to {rhat.max():.2f}; ESS from {ess.min():.0f}, median {ess.median():.0f}"
    if is_settled.all():
        return True, f"All {len(ess):,} coefficients have settled ({figures})."
    return False, (
        f"Of {len(ess):,} coefficients, {(~is_settled).sum():,} did not settle ({figures}): "
        "a longer fit may help."
    )


def _drift(model: Any) -> str:
    """Say whether the log joint's halves after burn-in look alike, or how far a bound moved."""
    if not model.is_sampled:
        if model.n_iter_ < 2:
            return "Too few sweeps are recorded to tell whether the fit has settled."
        change = model.elbo_.diff().iloc[-1] / model.corpus_.n_tokens
        return f"The last sweep changed the lower bound by {change:+.1g} a token."
    draws = model.log_joint_.loc[model.burn_in_ + 1 :].to_numpy()
    if draws.size < diagnostics.MIN_DRAWS:
        return "The chain is too short to tell whether it has settled."
    halves = draws[draws.size % 2 :].reshape(2, -1)
    rhat = diagnostics.rhat(halves)
    if rhat <= diagnostics.MAX_RHAT:
        return f"The log joint shows no drift after burn-in (R-hat {rhat:.2f})."
    # So few draws often have a high R-hat by chance, so the level must have moved too.
    if np.ptp(halves.mean(axis=1)) < halves.std(axis=1, ddof=1).mean():
        return (
            f"The log joint shows no clear drift after burn-in, but its R-hat is {rhat:.2f}: "
            "a longer fit would tell."
        )
    return f"The log joint still drifts after burn-in (R-hat {rhat:.2f}): a longer fit may help."


def typical_documents(model: Any, n: int, shown: list[pd.Series]) -> list[list[dict[str, Any]]]:
    """Describe each topic's most typical documents, by their text or else their tokens."""
    corpus, quoted = model.corpus_, texts(model)

    def place(d: int) -> str:
        if not is_split(corpus):
            return f"document {d}"
        row = corpus.metadata.iloc[d]
        origin = row["id"] if source(model).get("are_files") else f"document {row['source_row']}"
        return f"passage {row['passage']} of {origin}"

    def cell(column: pd.Series, d: int) -> str:
        return as_text(column.iloc[[d]]).item()

    def describe(d: int, k: int) -> dict[str, Any]:
        text = "" if quoted is None else cell(quoted, d)
        tokens = corpus.words[corpus.offsets[d] : corpus.offsets[d + 1]][:EXCERPT_LENGTH]
        return {
            "place": place(d),
            "share": model.doc_topic_[d, k],
            "text": excerpt(text or " ".join(model.vocabulary_[v] for v in tokens)),
            "is_tokens": not text,
            "cells": [(str(c.name), excerpt(cell(c, d), 60)) for c in shown if cell(c, d)],
        }

    def quote(k: int, rows: Integers) -> list[dict[str, Any]]:
        rows = rows[(model.doc_lengths_[rows] > 0) & (model.doc_topic_[rows, k] > 0)]
        return [describe(d, k) for d in first_distinct(rows, lambda d: describe(d, k)["text"], n)]

    # Different documents may start alike, so more are fetched than are quoted.
    return [quote(k, rows) for k, rows in enumerate(model.typical_documents(10 * n))]


def coefficients(model: Any) -> list[dict[str, Any]]:
    """Give a panel for each response or class: topics by their coefficient, with 95% intervals.

    A topic stands out if its interval misses the coefficient of the corpus's average mixture. Zero
    is no such mark: with ratings from 1 to 5, or with one class commoner, every topic misses it.
    """
    samples = model.coef_samples_.reshape(len(model.coef_samples_), -1, len(model.topic_word_))
    names = [f"Response {f}" for f in range(samples.shape[1])]
    if is_classifier(model) and len(names) > 1:  # only differences between classes matter
        samples, names = samples - samples.mean(axis=1, keepdims=True), list(model.classes_)
    panels, mixture = [], share_of_tokens(model)
    for name, draws in zip(names, samples.swapaxes(0, 1), strict=True):
        values = np.vstack([draws.mean(axis=0), np.quantile(draws, [0.025, 0.975], axis=0)]).T
        average = values[:, 0] @ mixture
        is_clear = (values[:, 1] > average) | (values[:, 2] < average)
        is_clear &= len(draws) >= diagnostics.MIN_DRAWS
        marks = np.vstack([values, [average] * 3])
        places = 100 * (marks - marks.min()) / (np.ptp(marks) or 1)
        labels = np.reshape(figures(marks.ravel()), marks.shape)
        order = np.argsort(-values[:, 0])[: None if len(names) < 4 else 5]
        rows = [(k, labels[k], places[k], is_clear[k]) for k in order]
        panels.append(
            {
                "name": name,
                "rows": rows,
                "average": (labels[-1, 0], places[-1, 0]),
                "n_clear": is_clear.sum(),
            }
        )
    return panels


def word_index(model: Any, printed: set[str]) -> list[Any]:
    """For each word, commonest first: its count, and the percentages in its five main topics.

    A rare word may be a name or a number, so it is left out unless the page has `printed` it.
    """
    shares = model.topic_word_.T * share_of_tokens(model)
    shares *= 100 / shares.sum(axis=1, keepdims=True)
    main = largest(shares, 5)
    percent = np.take_along_axis(shares, main, axis=1).round().astype(int).tolist()
    counts = model.term_counts_
    spread = counts  # all that a small model knows of the number of a word's documents
    if not is_small(model):
        spread = np.bincount(model.corpus_.to_counts().indices, minlength=len(counts))
    return [
        [model.vocabulary_[v], int(counts[v]), main[v].tolist(), percent[v]]
        for v in np.argsort(-counts, kind="stable")
        if spread[v] >= MIN_DOCS or (counts[v] and model.vocabulary_[v] in printed)
    ]


def share_of_tokens(model: Any) -> Floats:
    """Give each topic's share of the tokens. Without the documents, EM fits the terms' counts."""
    if not is_small(model):
        return np.average(model.doc_topic_, axis=0, weights=model.doc_lengths_)
    sizes, phi = model.alpha_, model.topic_word_
    for _ in range(100):
        sizes = sizes * (phi @ (model.term_counts_ / (sizes @ phi)))
    return sizes / sizes.sum()
