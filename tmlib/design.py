"""A formula's design matrix, as plain data that can be saved and applied to any table."""

import warnings
from dataclasses import dataclass, field
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from tmlib import formulas
from tmlib.dirichlet import Floats
from tmlib.formats.columns import listing
from tmlib.formulas import MAX_COLUMNS, Node

COLLINEAR = 1e-10  # a column is redundant if earlier ones leave less than this share of its length
BLOCK_ROWS = 2**14
ROUNDING = 1e-6  # of a redundant column's largest value


@dataclass(eq=False, repr=False)
class Design:
    """What a formula makes of a row of covariates: P numbers, of which the first is 1.

    Make one with `Design.learn`. It keeps the levels of categories and the knots of splines, so a
    changed table is coded as the first one was.

    Attributes
    ----------
    formula : str
        As it was written. It is only shown, and never read again.
    columns : list of str
        The names of the P columns.
    redundant : list of str
        Columns that were left out, because those before them determine them.
    """

    formula: str
    factors: dict[str, Node]
    terms: list[list[str]]
    columns: list[str] = field(default_factory=list)
    redundant: list[str] = field(default_factory=list)
    is_kept: NDArray[np.bool_] = field(default_factory=lambda: np.ones(1, bool))
    relation: Floats = field(default_factory=lambda: np.zeros((1, 0)))  # from kept to redundant
    slack: Floats = field(default_factory=lambda: np.zeros(0))  # by which that may fail

    @classmethod
    def learn(cls, formula: str, table: pd.DataFrame) -> Self:
        """Read a formula, and fix its levels, knots and columns from a table.

        Parameters
        ----------
        formula : str
            A right-hand side, such as "party * cr(year, df=6)".
        table : DataFrame
            A row for each document.

        Returns
        -------
        Design

        Examples
        --------
        >>> import pandas as pd
        >>> from tmlib.design import Design
        >>> table = pd.DataFrame({"party": ["left", "right", "left"], "age": [30, 40, 60]})
        >>> design = Design.learn("party + age", table)
        >>> design.columns
        ['Intercept', 'party[right]', 'age']
        >>> design.matrix(table.assign(party="right"))[0].tolist()
        [1.0, 1.0, 30.0]
        """
        design = cls(formula, *formulas.parse(formula))
        X, names, term_of = design._expand(table)
        root = _triangle(X)
        kept = design.is_kept = _independent(root)
        design.columns, design.redundant = names[kept].tolist(), names[~kept].tolist()
        basis, triangle = np.linalg.qr(root[:, kept])
        design.relation = solve_triangular(triangle, basis.T @ root[:, ~kept])
        largest = np.abs(X[:, ~kept]).max(axis=0)
        design.slack = ROUNDING * np.where(largest > 0, largest, 1)
        for number, term in enumerate(design.terms, 1):
            design._report(term, names[term_of == number], kept[term_of == number])
        return design

    @property
    def variables(self) -> list[str]:
        """The names of the table's columns that the formula uses."""
        used = (name for node in self.factors.values() for name in formulas.variables(node))
        return list(dict.fromkeys(used))

    @property
    def interactions(self) -> list[list[str]]:
        """The variables of each term that has more than one."""
        used = {name: formulas.variables(node) for name, node in self.factors.items()}
        terms = (sorted({each for name in term for each in used[name]}) for term in self.terms)
        return [term for term in terms if len(term) > 1]

    @property
    def levels(self) -> dict[str, list[Any]]:
        """The levels of each variable that is used as a category, with the reference first."""
        found = {}
        for node in self.factors.values():
            leaf = node["of"][0] if node.get("op") == "C" else node
            if "levels" in node and "column" in leaf:
                found[leaf["column"]] = list(node["levels"])
        return found

    def matrix(self, table: pd.DataFrame) -> Floats:
        """Code the rows of a table, or say why one cannot be coded.

        Parameters
        ----------
        table : DataFrame
            n rows, with all of `variables`. A missing value or an unseen level is an error. So is
            a row whose prediction would need one of the `redundant` columns.

        Returns
        -------
        ndarray of shape (n, P)
        """
        X = self._expand(table)[0]
        if self.is_kept.all():
            return X
        kept = X[:, self.is_kept]
        rows, columns = np.nonzero(np.abs(kept @ self.relation - X[:, ~self.is_kept]) > self.slack)
        if rows.size:
            values = table.iloc[rows[0]][self.variables].items()
            raise ValueError(
                f"The training documents say nothing of one with "
                f"{', '.join(f'{name}={value}' for name, value in values)}: in them, "
                f"{self.redundant[columns[0]]} is collinear with the other columns. Simplify the "
                "formula, or move a category that lies within another to clustered_by "
                "(--clustered-by)."
            )
        return kept

    def __repr__(self) -> str:
        return f"<Design: {self.formula}; {len(self.columns)} columns>"

    def _expand(self, table: pd.DataFrame) -> tuple[Floats, NDArray[Any], NDArray[np.intp]]:
        """Give every column, redundant or not, with its name and its term's number."""
        table = complete_columns(table, self.variables)
        coded = {name: self._code(name, table) for name in self.factors}
        terms = [self._parts(term, coded) for term in [[], *self.terms]]
        widths = [prod(len(names) for names, _ in parts) for parts in terms]
        if sum(widths) > MAX_COLUMNS:
            raise ValueError(
                f"The formula {self.formula!r} makes {sum(widths):,} columns, and the most is "
                f"{MAX_COLUMNS}. A category with many levels belongs in clustered_by "
                "(--clustered-by)."
            )
        X, names = np.ones((len(table), sum(widths)), order="F"), list[str]()
        for parts in terms:
            for choice in np.ndindex(*(len(labels) for labels, _ in parts)):
                chosen = list(zip(parts, choice, strict=True))
                for (_, column), j in chosen:
                    X[:, len(names)] *= column(j)
                names.append(":".join(labels[j] for (labels, _), j in chosen) or "Intercept")
        return X, np.array(names), np.repeat(np.arange(len(widths)), widths)

    def _parts(self, term: list[str], coded: dict[str, Any]) -> list[tuple[list[str], Any]]:
        """Give each factor's column names, and a function from a column's number to its values."""

        def part(name: str) -> tuple[list[str], Any]:
            values, levels = coded[name], self.factors[name].get("levels")
            if levels is not None:
                first = int(self._has_margin(term, name))  # the margin stands for the first level
                return [f"{name}[{each}]" for each in levels[first:]], lambda j: values == first + j
            if values.ndim == 1:
                return [name], lambda _: values
            return [f"{name}[{j + 1}]" for j in range(values.shape[1])], lambda j: values[:, j]

        return list(map(part, term))

    def _has_margin(self, term: list[str], name: str) -> bool:
        """Whether the formula also has the term without this factor."""
        return set(term) - {name} in map(set, [[], *self.terms])

    def _code(self, name: str, table: pd.DataFrame) -> NDArray[Any]:
        """Give a factor's numbers, or for a category each row's place among the levels."""
        node = self.factors[name]
        try:
            values = formulas.evaluate(node, table)
            if not self.columns and formulas.is_category(node, values):
                node["levels"] = _levels(values, node.get("options", {}).get("reference"))
            if "levels" in node:
                return _places(values, node["levels"])
            values = formulas.as_numbers(values)
        except (ValueError, TypeError) as error:
            raise ValueError(f"In the formula's {name}: {error}") from None
        if not np.isfinite(values).all():
            row = np.nonzero(~np.isfinite(values))[0][0]
            raise ValueError(f"The formula's {name} is not a finite number in row {row}.")
        return values

    def _report(self, term: list[str], names: NDArray[Any], is_kept: NDArray[np.bool_]) -> None:
        """Refuse a term that adds nothing, and warn of one that loses columns to the data."""
        if not is_kept.any():
            raise ValueError(
                f"The formula's {':'.join(term)} is constant, or collinear with the terms before "
                "it, so its effect cannot be told from theirs. Take one of them out, or move a "
                "category that lies within another to clustered_by (--clustered-by)."
            )
        # These splines sum to 1, and so do a category's columns if it has one for every level.
        is_expected = any(
            self.factors[name].get("op") in ("cr", "cc")
            or ("levels" in self.factors[name] and not self._has_margin(term, name))
            for name in term
        )
        if not (is_kept.all() or is_expected):
            warnings.warn(
                f"The formula's columns {listing(names[~is_kept].tolist())} are collinear with "
                "those before them, which take over their effects. An estimate that needs them "
                "apart will be refused.",
                stacklevel=2,
            )


def complete_columns(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Take some columns of a table, which must be there once each and have no missing value."""
    for name in names:
        if (count := list(table.columns).count(name)) != 1:
            raise ValueError(
                f"The covariates have {'more than one' if count else 'no'} column {name!r}. "
                f"Their columns are: {listing(list(table.columns)) or 'none'}."
            )
        column = table[name]
        is_missing = column.isna().to_numpy()
        if column.dtype.kind == "O":
            blanks = [
                each for each in column.unique() if isinstance(each, str) and not each.strip()
            ]
            is_missing = is_missing | column.isin(blanks).to_numpy()
        if is_missing.any():
            raise ValueError(
                f"The covariate {name!r} is missing for {is_missing.sum():,} of {len(table):,} "
                f"documents, first in row {is_missing.argmax()} (counting from 0). No document is "
                'dropped for you: fill the gaps, as with a level "unknown", or leave those out.'
            )
    return table[names].reset_index(drop=True)


def labels(values: Any) -> tuple[NDArray[np.intp], list[Any]]:
    """Give each row's place among the distinct values, and those as a file can hold them."""
    codes, distinct = pd.factorize(pd.Series(values), sort=True)
    return codes, [x if isinstance(x, str | int | float) else str(x) for x in distinct.tolist()]


def _levels(values: Any, reference: Any) -> list[Any]:
    levels = labels(values)[1]
    if reference is not None and reference not in levels:
        raise ValueError(f"{reference!r} is not one of the levels, which are {listing(levels)}.")
    return sorted(levels, key=lambda level: level != reference)


def _places(values: Any, levels: list[Any]) -> NDArray[np.intp]:
    (codes, given), place = labels(values), {level: j for j, level in enumerate(levels)}
    if unseen := [level for level in given if level not in place]:
        raise ValueError(
            f"no training document had the level {unseen[0]!r}, so it has no coefficient. "
            f"The levels are {listing(levels)}."
        )
    return np.array([place[level] for level in given], np.intp)[codes]


def _independent(X: Floats) -> NDArray[np.bool_]:
    """Mark the columns that are not combinations of those before them, by Gram and Schmidt."""
    basis, is_kept = np.zeros((len(X), 0)), np.zeros(X.shape[1], bool)
    for j, column in enumerate(X.T):
        rest = column - basis @ (column @ basis)
        rest -= basis @ (rest @ basis)  # again, for what rounding left
        is_kept[j] = np.linalg.norm(rest) > COLLINEAR * np.linalg.norm(column)
        if is_kept[j]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return is_kept


def standardiser(X: Floats) -> Floats:
    """Give the P x P matrix that makes columns orthogonal, in order, with a largest size of 1.

    The result is the same in whatever units, and from whatever origin, a covariate is measured.
    """
    root = _triangle(X)
    change = solve_triangular(root * np.sign(root.diagonal())[:, None], np.eye(len(root)))
    return change / np.max([np.abs(rows @ change).max(axis=0) for rows in _blocks(X)], axis=0)


def _triangle(X: Floats) -> Floats:
    """Give the R of X = QR: a few rows, whose columns are related as those of X are."""
    return np.linalg.qr(np.vstack([np.linalg.qr(rows, "r") for rows in _blocks(X)]), "r")


def _blocks(X: Floats) -> list[Floats]:
    """Cut a tall matrix into parts, so that no copy of the whole is needed."""
    return np.array_split(X, 1 + len(X) // BLOCK_ROWS)
