"""The tables that the commands give: topics, documents' proportions and scores."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from sklearn.base import is_classifier, is_regressor

import tmlib
from tmlib import formats
from tmlib.cli import responses
from tmlib.cli.output import write_csv
from tmlib.dirichlet import Floats
from tmlib.formats.columns import listing
from tmlib.report import summary
from tmlib.report.groups import as_text


def print_topics(model: Any, n_words: int = 10, rank: str = "probability") -> None:
    """Print a line for each topic."""
    columns = {"topic": list(map(str, range(len(model.topic_word_))))}
    if names := summary.topic_names(model):
        columns["name"] = names
    if not summary.is_small(model):
        columns["prevalence"] = [f"{mean:.1%}" for mean in model.prevalence()["estimate"]]
    if model.has_coefficients and model.coef_.ndim == 1:
        columns["coefficient"] = summary.figures(model.coef_)
    rows = pd.DataFrame(columns).to_string(index=False).splitlines()
    for row, words in zip(rows, [["words"], *model.top_words(n_words, by=rank)], strict=True):
        typer.echo(f"{row}  {' '.join(words)}")
    if seeds := summary.seed_words(model):
        typer.echo("\n".join(["", summary.SEED_WORDS, *seeds]))


def write_topics(model: Any, n_words: int, out: Path) -> None:
    """Write the model's `topic_table`, with each topic's coefficient if it has just one."""
    table = model.topic_table(n_words).reset_index().astype({"topic": str, "name": str})
    if model.has_coefficients and model.coef_.ndim == 1:
        table["coefficient"] = model.coef_
    write_csv(table, out)


def by_document(model: Any, corpus: tmlib.Corpus, proportions: Floats) -> pd.DataFrame:
    """Give each document's topic proportions, and any predictions from its words alone."""
    results = pd.DataFrame(proportions).add_prefix("topic_")
    if names := summary.topic_names(model):
        results.columns = pd.Index(
            [f"topic_{k}" + f"_{name}" * bool(name) for k, name in enumerate(names)]
        )
    if is_classifier(model):
        names = [f"probability_{label}" for label in as_text(pd.Series(model.classes_))]
        chances = pd.DataFrame(model.predict_proba(corpus), columns=names)
        likeliest = as_text(pd.Series(model.classes_[chances.to_numpy().argmax(axis=1)]))
        results = pd.concat([results, likeliest.rename("predicted"), chances], axis=1)
    elif is_regressor(model):
        for name, values in zip(
            ["predicted", "predicted_sd"], model.predict(corpus, True), strict=True
        ):
            part = pd.DataFrame(values).add_prefix(f"{name}_")
            results = results.join(part.set_axis([name], axis=1) if values.ndim == 1 else part)
    return results


def prediction_scores(
    model: Any, corpus: tmlib.Corpus, table: pd.DataFrame, name: str, decimal: str | None
) -> dict[str, Any]:
    """Compare a supervised model's predictions with the column `name`."""
    if is_regressor(model):
        y = formats.column_as_numbers(table, name, decimal=decimal)
        known = y[~np.isnan(y)]
        # R squared compares errors with the spread of the true values, so it needs some.
        score = {"R squared": f"{model.score(corpus, y):.3f}"} if len(set(known)) > 1 else {}
        return {"labelled documents": known.size} | score
    classes, cells = as_text(pd.Series(model.classes_)), as_text(table[name])
    labels = cells.where(cells.isin(classes), responses.as_labels(cells, classes))
    labels = labels.reset_index(drop=True).dropna()
    if unseen := sorted(set(labels) - set(classes)):
        warnings.warn(f"The model has never seen the labels {listing(unseen)}.", stacklevel=1)
    is_right = as_text(pd.Series(model.predict(corpus)))[labels.index] == labels
    score = {"accuracy": f"{is_right.mean():.3f}"} if labels.size else {}
    return {"labelled documents": labels.size} | score
