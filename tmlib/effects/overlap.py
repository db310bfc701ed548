"""Keep an average from carrying a group's own curve to where the group has no documents.

With `party * cr(year, df=4)`, nothing but the spline says what a party would have said before it
was founded. Terms that only add up need no such care: the formula says that their effects travel.
"""

import warnings
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tmlib.effects.regression import distinct

REACH = 0.1  # of its own span, by which a group may be taken beyond its first and last documents

Mask = NDArray[np.bool_]


def overlap(
    covariates: pd.DataFrame,
    categories: Collection[str],
    interactions: Collection[Collection[str]],
    values: pd.DataFrame,
) -> tuple[Mask, Mask]:
    """Choose rows of `values`, and documents that can be given every one of those rows.

    A number is kept to the range that all groups share. A category is given only to the documents
    that lie within its range. Either way, all rows are averages over the same documents.
    """
    rows, documents = np.ones(len(values), bool), np.ones(len(covariates), bool)
    for term in interactions:
        given, others = [x for x in term if x in values], [x for x in term if x not in values]
        groups = [name for name in term if name in categories]
        if not (given and others and groups):
            continue
        (row_of, settings), (doc_of, rest) = distinct(values[given]), distinct(covariates[others])
        is_curve = set(given) - set(groups) and set(others) & set(groups)
        for i, is_met in enumerate(_met(covariates[list(term)], groups, settings, rest)):
            if is_curve:
                rows[row_of == i] &= is_met.all()
            else:
                documents &= is_met[doc_of]
        if not (rows.any() and documents.any()):
            raise ValueError(
                f"The formula lets {' and '.join(term)} interact, and their documents overlap too "
                f"little to vary {given[0]} alone. Add {others[0]} to by (--by), compare fewer "
                "groups, or write + for * in the formula."
            )
    if not documents.all():
        warnings.warn(
            f"These means are over the {documents.sum():,} of {len(documents):,} documents where "
            "the groups overlap. Elsewhere, the formula's interaction would be extrapolated.",
            stacklevel=5,
        )
    return rows, documents


def _met(
    table: pd.DataFrame, groups: list[str], settings: pd.DataFrame, rest: pd.DataFrame
) -> Iterator[Mask]:
    """For each setting, mark the rows of `rest` which with it make a group, within its range."""
    grouped = table.groupby(groups, observed=True)
    least, most = grouped.min(), grouped.max()
    known = pd.MultiIndex.from_frame(least.index.to_frame())
    for setting in settings.to_dict("records"):
        rows = rest.assign(**setting)
        place = known.get_indexer(pd.MultiIndex.from_frame(rows[groups]))
        is_met: Any = place >= 0
        for name in least:
            low, high = least[name].array[place], most[name].array[place]
            reach = REACH * (high - low)
            is_met &= np.asarray(rows[name].between(low - reach, high + reach))
        yield is_met
