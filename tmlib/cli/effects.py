"""The table and the figure of `tmlib effects`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tmlib import formats
from tmlib.cli import responses
from tmlib.cli.messages import note
from tmlib.formats.columns import name_key
from tmlib.formats.files import naming
from tmlib.prevalence import as_column
from tmlib.report import summary
from tmlib.report.effects import partner, usual_pairs
from tmlib.report.groups import as_text, group
lazy from tmlib import plots

FIRST, LAST = ["topic", "name", "words", "quantity"], ["estimate", "low", "high", "n_docs"]


@dataclass(eq=False, frozen=True)
class Question:
    """Prevalence by some columns or, given `column`, its contrast between `a` and `b` by them."""

    by: list[str]
    column: str | None = None
    a: Any = None
    b: Any = None

    def __str__(self) -> str:
        by = f" by {' and '.join(self.by)}" * bool(self.by)
        if self.column is None:
            return f"prevalence{by}"
        return f"{self.column} {_spelt([self.b])[0]} less {_spelt([self.a])[0]}{by}"


def questions(
    model: Any, by: list[str], contrast: str | None, between: tuple[str, str] | None
) -> list[Question]:
    """Read the options. Without any, ask for every contrast and then every prevalence."""
    if summary.is_small(model):
        raise ValueError("Effects need a model with its documents, and this one was saved --small.")
    names = summary.variables(model)
    if contrast is None and len(by) == 1 and name_key(by[0]) not in map(name_key, names):
        return [Question(by)]
    if not names:
        raise ValueError(
            "This model was fitted without --formula, so it has no effects. Fit again with one, "
            "or give one column as --by for the plain mean of each group."
        )
    with naming("Of the columns in the formula"):
        by = [formats.find_column(names, name) for name in by]
        column = None if contrast is None else formats.find_column(names, contrast)
    if len({*by, column}) <= len(by):
        raise ValueError("Name each column once, in --by or in --contrast.")
    if column is not None:
        if between:
            return [Question(by, column, *(_value(model, column, each) for each in between))]
        if not (pairs := usual_pairs(model, column)):
            raise ValueError(f"Give --between two values of {column!r}.")
        return [Question(by, column, *pair) for pair in pairs]
    if by:
        return [Question(by)]
    contrasts = [Question([], name, *pair) for name in names for pair in usual_pairs(model, name)]
    # A scale that interacts with a category has a curve for each group, and no one curve.
    other = {name: None if usual_pairs(model, name) else partner(model, name) for name in names}
    return contrasts + [Question([name, *filter(None, [other[name]])]) for name in names]


def answer(model: Any, asked: list[Question], level: float) -> dict[Question, pd.DataFrame]:
    """Answer the questions. Of several, pass over those of which the data say nothing."""
    found, faults = {}, []
    for question in asked:
        try:
            found[question] = _answer(model, question, level)
        except ValueError as error:
            faults.append((question, error))
    if not found:
        raise faults[0][1]
    for question, fault in faults:
        note(f"Warning: Left out {question}. {fault}")
    return found


def table(
    model: Any, found: dict[Question, pd.DataFrame], topics: list[int] | None
) -> pd.DataFrame:
    """Join the answers in one table, where a covariate's cell is empty if it is as observed."""
    rows = pd.concat(found.values(), ignore_index=True)
    rows = rows[rows["topic"].isin(topics)] if topics else rows
    rows["name"] = rows["topic"].map(dict(enumerate(summary.topic_names(model))))
    rows["words"] = rows["topic"].map(dict(enumerate(map(" ".join, model.top_words(5)))))
    values = sorted(rows.columns.difference(FIRST + LAST, sort=False), key="versus".__eq__)
    rows = rows.reindex(columns=FIRST + values + LAST)
    return rows.apply(lambda cells: cells if cells.name in LAST[:3] else as_text(cells))


def draw(model: Any, question: Question, level: float, topics: list[int] | None) -> Any:
    """Make the figure that suits a question."""
    column, a, b = question.column, question.a, question.b
    by = sorted(question.by, key=lambda name: summary.is_category(model, name))  # an axis first
    if column is None and by[0] not in summary.variables(model):
        return plots.prevalence(model, by[0], topics=topics)
    if column is None:
        return plots.prevalence_by_group(model, *by, level=level, topics=topics)
    if by:
        return plots.contrast_along(model, column, a, b, *by, level=level, topics=topics)
    return plots.contrast(model, column, a, b, level=level, topics=topics)


def account(model: Any, asked: list[Question], level: float) -> str:
    """Say what the numbers mean."""
    lines = [f"The table gives {'; '.join(map(str, asked[:8]))}{'; and more' * (len(asked) > 8)}."]
    if asked[0].column or asked[0].by[0] in summary.variables(model):
        lines.append("Other covariates are as observed.")
    else:
        lines.append("These are plain means of groups, adjusted for nothing.")
    return " ".join(
        [*lines, f"The {100 * level:g}% intervals take {summary.units(model)} as independent."]
    )


def _answer(model: Any, question: Question, level: float) -> pd.DataFrame:
    by, column = question.by, question.column
    if column is not None:
        rows = model.contrast(column, question.a, question.b, level, by=by or None)
    elif by[0] in summary.variables(model):
        rows = model.prevalence(by, level)
    else:  # the groups that the report and the figure would draw
        groups = group(
            as_column(by[0], len(model.corpus_), model.corpus_.metadata), keep_numbers=True
        )
        rows = model.prevalence(groups.codes, level)
        rows["group"] = groups.table["label"].to_numpy()[rows["group"]]
    values: dict[str, Any] = {name: _spelt(rows.iloc[:, i]) for i, name in enumerate(by, 1)}
    answer = rows.filter(["topic", *LAST]).assign(quantity="contrast" if column else "prevalence")
    if column is not None:
        values = {column: _spelt([question.b])[0]} | values
        answer["versus"] = _spelt([question.a])[0]
    for name, cells in values.items():
        answer[f"input_{name}" if name in [*FIRST, "versus", *LAST] else name] = cells
    return answer


def _spelt(values: Any) -> list[str]:
    cells = pd.Series(values)
    return (cells.astype(str) if cells.dtype.kind == "M" else as_text(cells)).tolist()


def _value(model: Any, name: str, given: str) -> Any:
    """Find a category in any letter case. The library reads numbers and dates, and checks all."""
    if not summary.is_category(model, name):
        return given
    known = model.covariates_[name].drop_duplicates().tolist()
    return responses.as_known(pd.Series([given]), known).fillna(given).item()
