"""Read the columns that --formula and --clustered-by name as numbers, dates or categories."""

from typing import Any, NamedTuple

import pandas as pd

from tmlib import formats, formulas
from tmlib.cli import cells, responses
from tmlib.cli.documents import Documents
from tmlib.cli.messages import note
from tmlib.corpus import Corpus
from tmlib.design import Design
from tmlib.formats.columns import MISSING, listing, name_key
from tmlib.formats.files import naming
from tmlib.report import summary
from tmlib.report.groups import as_text


class Covariates(NamedTuple):
    """The settings for `LDA`, the table with a row for each text, and how each column was read."""

    formula: str | None
    clustered_by: str | None
    table: pd.DataFrame
    kinds: dict[str, str]


def for_training(
    data: Documents, formula: str | None, clustered_by: str | None, decimal: str | None
) -> Covariates:
    """Read the covariates and say how, or refuse them before any text is prepared."""
    table, kinds = pd.DataFrame(index=data.columns.index), {}
    if formula is not None:
        formula = cells.with_backticks(formula, data.columns)
        for name, is_category in formulas.columns(formula).items():
            column = _find(data, name, "--formula")
            kinds[name] = "categories" if is_category else cells.kind_of(column)
            table[name] = _complete(cells.read(column, kinds[name], decimal), column)
            if kinds[name] == "categories" and not is_category:
                _check_categories(column, name)
            note(f"{column.name!r} holds {_describe(table[name], kinds[name], name)}.")
        Design.learn(formula, table)
    if clustered_by is not None:
        column = clusters(data, clustered_by)
        clustered_by = next((n for n in kinds if name_key(n) == name_key(column.name)), None)
        if clustered_by is None:
            table[clustered_by := str(column.name)] = column
        elif kinds[clustered_by] == "categories":
            raise ValueError(
                f"{column.name!r} cannot be both a category in --formula and --clustered-by. "
                "Choose one."
            )
    return Covariates(formula, clustered_by, table, kinds)


def clusters(data: Documents, name: str) -> pd.Series:
    """Give each text's cluster. Labels that differ only in letter case are one."""
    column = _find(data, name, "--clustered-by")
    labels = _complete(cells.read(column, "categories"), column)
    if labels.nunique() < 2:
        raise ValueError(f"--clustered-by {name!r} has one value, and needs two or more.")
    note(f"{column.name!r} makes {labels.nunique():,} clusters.")
    return labels


def for_model(model: Any, data: Documents, decimal: str | None) -> pd.DataFrame | None:
    """Read a new file's covariates as the model's own were, if it has any."""
    if (design := summary.design(model)) is None:
        return None
    table, kinds = pd.DataFrame(index=data.columns.index), summary.source(model).get("kinds", {})
    for name in design.variables:
        column = _find(data, name, f"The model's formula, {design.formula}")
        if name in design.levels:
            values = responses.as_known(column, design.levels[name])
        else:
            values = cells.read(column, kinds.get(name) or cells.kind_of(column), decimal)
        table[name] = _complete(values, column)
    design.matrix(table)
    known, name = vars(model).get("cluster_names_"), model.clustered_by
    if known and name not in table:
        if name_key(name) in map(name_key, data.columns):
            table[name] = responses.as_known(_find(data, name, "The model's clusters"), known)
        else:
            note(f"There is no column {name!r}, so each document is taken to be of a new cluster.")
    return table


def by_passage[Table: (pd.DataFrame, pd.Series)](table: Table, corpus: Corpus) -> Table:
    """Give a row to each of the corpus's documents, which are passages if the texts were split."""
    return (table if corpus.sources is None else table.iloc[corpus.sources]).reset_index(drop=True)


def attach(table: pd.DataFrame | None, corpus: Corpus) -> None:
    """Put any covariates in the corpus's metadata, where a model looks for them."""
    if table is not None:
        sources = {} if corpus.sources is None else {"source_row": corpus.sources}
        corpus.metadata = by_passage(table, corpus).assign(**sources)


def _find(data: Documents, name: str, option: str) -> pd.Series:
    if data.texts is not None and name_key(name) == name_key(data.texts.name):
        raise ValueError(f"{option}: {name!r} is the column of texts.")
    if data.columns.columns.empty:
        raise ValueError(f"{option}: {name!r} needs a table with that column beside the texts.")
    with naming(option):
        return data.columns[formats.find_column(data.columns.rename(columns=str), name)]


def _complete(values: pd.Series, column: pd.Series) -> pd.Series:
    """Refuse a column with gaps, and say where in the file the first one is."""
    if (is_missing := values.isna().to_numpy()).any():
        row, written = is_missing.argmax(), as_text(column)
        place = f"Column {column.name!r}, {column.index.name or 'row'} {column.index[row]}"
        if written.iloc[row].lower() not in MISSING:
            raise ValueError(f"{place}: {written.iloc[row]!r:.40} is not a date. Correct it.")
        raise ValueError(
            f"{place} has no value; documents without one: {is_missing.sum():,} of "
            f"{len(values):,}. None is dropped for you. Fill the gaps (among categories, with one "
            'such as "unknown"), or leave those rows out by --where.'
        )
    return values


def _check_categories(column: pd.Series, name: str) -> None:
    if fault := responses.fault_of_labels(cells.filled_cells(column)):
        raise ValueError(
            f"--formula: {column.name!r} holds {fault}. If these really are categories, write "
            f"C({name}), or give the column as --clustered-by."
        )


def _describe(values: pd.Series, kind: str, name: str) -> str:
    if kind == "dates":
        return f"dates from {values.min():%Y-%m-%d} to {values.max():%Y-%m-%d}"
    if kind == "numbers":
        hint = f" (if they are categories, write C({name}))"
        is_few = 2 < values.nunique() <= responses.FEW_CLASSES
        return f"numbers from {values.min():g} to {values.max():g}" + hint * is_few
    return f"the categories {listing(values.cat.categories.tolist())}"
