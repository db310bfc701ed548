"""A small problem for each estimator, and what it means for two fits to be the same."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pytest

import tmlib
from tmlib import synthetic
from tmlib.design import Design
from tmlib.models.base import given

COUNTS = np.random.default_rng(0).poisson(1.0, (30, 12))
COUNTS[4], COUNTS[:, 7] = 0, 0  # an empty document and an unused term


@dataclass(frozen=True)
class Case:
    """An estimator with three topics where it takes a number, its data, and made-up responses."""

    kind: type
    settings: dict
    X: Any = field(default_factory=COUNTS.copy)
    response: Callable | None = None  # of a row's number
    covariates: pd.DataFrame | None = None

    def but(self, **settings):
        return replace(self, settings=self.settings | settings)

    def accepted(self, **settings):
        """Keep those of the settings that this estimator has."""
        known = self.kind().get_params()
        return {name: value for name, value in settings.items() if name in known}

    def make(self, **settings):
        return self.kind(**{"n_iter": 30, "random_state": 0} | self.settings | settings)

    def y(self, X):
        return self.response and [self.response(row) for row in range(np.shape(X)[0])]

    def run(self, model, X=None, **options):
        X = self.X if X is None else X
        return model.fit(X, self.y(X), **options, **given(covariates=self.covariates))

    def fit(self, X=None, **settings):
        return self.run(self.make(**settings), X)

    def answers(self, model):
        """What a model says of new data, which needs only a small file."""
        if self.kind is tmlib.MMSB:
            return [model.predict_proba()]
        if self.covariates is not None:  # a small file knows no cluster
            return [model.transform(self.X, covariates=self.covariates.drop(columns="author"))]
        answers = [model.transform(self.X)]
        if self.kind in (tmlib.SLDA, tmlib.SLDAClassifier):
            answers.append(model.predict(self.X))
        if self.kind is tmlib.LabeledLDA:
            answers.append(model.credit(self.X, self.y(self.X), n_iter=5).to_numpy())
        return answers


def labels(row):
    return [["a"], None, ["b", "c"], ["c", "a"]][row % 4]


LIKE_LDA = {
    "LDA": Case(tmlib.LDA, {"n_topics": 3}),
    "SLDA": Case(tmlib.SLDA, {"n_topics": 3}, response=np.sin),
    "SLDAClassifier": Case(tmlib.SLDAClassifier, {"n_topics": 3}, response=lambda row: row % 3),
}
OF_TEXT = LIKE_LDA | {
    "LabeledLDA": Case(tmlib.LabeledLDA, {}, response=labels),
    "VariationalLDA": Case(tmlib.VariationalLDA, {"n_topics": 3, "batch_size": 8}),
    "HDP": Case(tmlib.HDP, {}),
}
CASES = OF_TEXT | {
    "Admixture": Case(
        tmlib.Admixture,
        {"n_populations": 3},
        synthetic.admixture(30, 8, 3, 4, missing=0.1).genotypes,
    ),
    "MMSB": Case(tmlib.MMSB, {"n_groups": 3}, synthetic.network(20).adjacency),
}


def fitted(model):
    """Every public fitted attribute but the corpus, whether stored or worked out on demand."""
    names = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    found = {name: getattr(model, name) for name in names if hasattr(model, name)}
    needed = ["membership_"] if isinstance(model, tmlib.MMSB) else ["doc_topic_", "topic_word_"]
    is_chain = not isinstance(model, tmlib.VariationalLDA)
    needed += ["assignments_", "log_joint_"] if is_chain else ["gamma_", "lambda_", "elbo_"]
    assert {"n_iter_", "alpha_", *needed} <= set(found)
    return {name: plain(value) for name, value in found.items() if name != "corpus_"}


def plain(value):
    if isinstance(value, Design):
        return asdict(value)
    if isinstance(value, pd.Series | pd.DataFrame):
        return [[axis.tolist() for axis in value.axes], value.to_numpy()]
    return value.tolist() if isinstance(value, pd.Index) else value


def assert_same_fit(first, second, ask=None):
    """Compare two models bit for bit, and also what `ask` gets from each."""
    np.testing.assert_equal(fitted(first), fitted(second))
    if ask:
        np.testing.assert_equal(ask(first), ask(second))


def assert_proportions(*tables):
    for table in tables:
        assert (table > 0).all()
        assert table.sum(axis=1) == pytest.approx(1)
