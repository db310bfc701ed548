"""Read the labels of documents that may have several."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Label = str | int
LabelSets = Sequence[set[Label] | None]  # None where a document's labels are unknown

INDICATORS = (
    "y looks like a table of indicators. Give a list of labels for each document, such as "
    "MultiLabelBinarizer's inverse_transform returns."
)


def read(y: Any, n_docs: int) -> LabelSets:
    """Check that there is an entry for each document, and turn each into a set."""
    if y is None:
        raise ValueError("LabeledLDA requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        raise ValueError(INDICATORS)
    is_table = getattr(y, "ndim", 1) == 2
    if hasattr(y, "__array__"):
        y = np.asanyarray(y).tolist()
    if isinstance(y, str | bytes | Mapping | set | frozenset) or not isinstance(y, Iterable):
        raise TypeError(f"y must hold a list of labels for each document, not {type(y).__name__}.")
    rows = [_as_list(entry, d) for d, entry in enumerate(y)]
    if len(rows) != n_docs:
        raise ValueError(f"y has {len(rows)} rows, but X has {n_docs} documents.")
    known = [row for row in rows if row is not None]
    widths = {len(row) for row in known}
    is_binary = len(widths) == 1 and widths.pop() > 1 and set(chain(*known)) <= {0, 1}
    # Lists that all read [0, 1] are documents with the labels 0 and 1.
    if is_binary and (is_table or any(row != [0, 1] for row in known)):
        raise ValueError(INDICATORS)
    return [None if row is None else set(row) for row in rows]


def classes(label_sets: LabelSets) -> NDArray[Any]:
    """List the labels in use, sorted."""
    labels = set(chain(*filter(None, label_sets)))
    if not labels:
        raise ValueError("y gives no document a label. For topics without labels use LDA.")
    if len(examples := {isinstance(label, str): label for label in labels}) > 1:
        raise TypeError(f"y mixes text and numbers: {examples[True]!r} and {examples[False]!r}.")
    return pd.Series(sorted(labels), dtype=object if True in examples else None).to_numpy()


def indicators(label_sets: LabelSets, classes: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the classes (D x L) that each document has, or might have. Other labels are left out."""
    column = {label: k for k, label in enumerate(classes.tolist())}
    table = np.zeros((len(label_sets), len(column)), bool)
    for row, labels in zip(table, label_sets, strict=True):
        row[slice(None) if labels is None else [column[x] for x in labels if x in column]] = True
    return table


def _as_list(entry: Any, d: int) -> list[Label] | None:
    if pd.api.types.is_list_like(entry) and not isinstance(entry, Mapping):
        return [_as_label(value, d) for value in entry]
    return None if pd.isna(entry) else [_as_label(entry, d)]


def _as_label(value: Any, d: int) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str) and not value.strip():
        raise ValueError(
            f"Row {d} of y has a blank label. Give [] for no label, or None if they are unknown."
        )
    if isinstance(value, str | int):
        return value
    if not isinstance(value, Real) or pd.isna(value):
        raise TypeError(f"A label must be text or a whole number, but row {d} of y has {value!r}.")
    if not float(value).is_integer():
        raise ValueError(f"Unknown label type: row {d} of y has {value}. For numbers use SLDA.")
    return int(float(value))  # pandas turns integers into floats when one is missing
