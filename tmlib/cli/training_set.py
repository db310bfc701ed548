"""Tell a model's own documents from new ones.

Its own have shaped its topics. To treat them as new would count their words twice.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib import text
from tmlib.cli.documents import Documents
from tmlib.cli.messages import note
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.report import summary


def proportions(model: Any, data: Documents, corpus: Corpus) -> Floats:
    """Give a training document its row of `doc_topic_`, and any other its row of `transform`."""
    if summary.is_small(model):
        if _has_the_same_totals(model, corpus):
            warnings.warn(
                "These are the documents that the model was fitted to, but its file does not hold "
                "their proportions. They are estimated as if new, which counts their words twice. "
                "For the fitted ones, use a model saved with its documents, without --small.",
                stacklevel=1,
            )
        return np.asarray(model.transform(corpus))
    rows = _rows(model, data, corpus)
    is_new, table = rows < 0, model.doc_topic_[rows]
    if is_new.any():
        table[is_new] = model.transform(corpus[is_new])
    if not is_new.all():
        note(
            f"The model was fitted to {np.sum(~is_new):,} of these documents. They get their "
            "fitted proportions."
            + " Their predictions are no test of the model."
            * model.has_coefficients
        )
    return table


def held_out(model: Any, data: Documents, corpus: Corpus) -> NDArray[np.bool_]:
    """Mark the documents on which the model may be scored, and refuse a file that has none."""
    is_new = np.ones(len(corpus), bool)
    if summary.is_small(model):
        is_training_set = _has_the_same_totals(model, corpus)
    else:
        rows = _rows(model, data, corpus)
        is_new = (rows < 0) | (model.doc_lengths_[rows] == 0)  # the fit learns nothing from these
        is_training_set = bool((rows >= 0).all() and not is_new.all())
    if is_training_set:
        raise ValueError(
            "The model was fitted to these documents, so scores on them would flatter it. Set some "
            "documents aside, fit to the rest, and evaluate on those set aside."
        )
    if summary.is_small(model):
        note("This model holds no documents, so it cannot check that all of these are new to it.")
    elif not is_new.all():
        note(f"Left out {np.sum(~is_new):,} documents that the model was fitted to.")
    return is_new


def _rows(model: Any, data: Documents, corpus: Corpus) -> NDArray[np.int64]:
    """Find the documents. Short texts may differ only in removed words, which excerpts show."""
    own, own_excerpts = model.corpus_, summary.texts(model)
    if data.texts is None or own_excerpts is None or not summary.source(model).get("text_column"):
        return own.locate(corpus)
    excerpts = data.texts.map(summary.excerpt)
    return _tagged(own, own_excerpts).locate(_tagged(corpus, excerpts), by="excerpt")


def _tagged(corpus: Corpus, excerpts: pd.Series) -> Corpus:
    tags = pd.DataFrame({"excerpt": [" ".join(text.tokenize(each)) for each in excerpts]})
    return Corpus(corpus.words, corpus.offsets, corpus.vocabulary, tags, corpus.recipe)


def _has_the_same_totals(model: Any, corpus: Corpus) -> bool:
    """Whether each term has its training count, which is all that a small model knows of them."""
    totals = pd.Series(np.bincount(corpus.words, minlength=corpus.n_terms), corpus.vocabulary)
    return np.array_equal(totals.reindex(model.vocabulary_, fill_value=0), model.term_counts_)
