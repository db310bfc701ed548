"""Check a document-term matrix and expand it into tokens, within the library's size limits."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from tmlib.arrays.limits import LIMITS, check_limits

# Entries handled at a time, so that temporary arrays stay small however large the matrix is.
_BLOCK_SIZE = 2**16


def expand_counts(matrix: Any) -> tuple[NDArray[np.int32], NDArray[np.int64], int]:
    """Return the words, offsets and number of terms of a matrix with a row for each document."""
    matrix = _as_matrix(matrix)
    check_limits(documents=matrix.shape[0], terms=matrix.shape[1])
    blocks = _sparse_blocks(matrix) if sparse.issparse(matrix) else _dense_blocks(matrix)
    words, lengths = [], [np.zeros(1, np.int64)]
    for block in blocks:
        words.append(np.repeat(block.indices.astype(np.int32), block.data))
        lengths.append(block.sum(axis=1))
    return np.concatenate(words), np.concatenate(lengths).cumsum(), matrix.shape[1]


def _as_matrix(matrix: Any) -> Any:
    """Return a two-dimensional numeric array or sparse matrix, sharing the input's memory."""
    if _holds_text(matrix):
        raise ValueError(
            "Expected a matrix of counts, but got text. "
            "Use tmlib.prepare for a list of strings, or Corpus.from_tokens for lists of words."
        )
    if isinstance(matrix, pd.DataFrame):
        matrix = _frame_values(matrix)
    if np.ma.is_masked(matrix):
        raise ValueError("The counts have masked entries. Fill them in, or remove their rows.")
    return check_array(matrix, accept_sparse=["coo", "csr", "csc"], ensure_all_finite=False)


def _holds_text(data: Any) -> bool:
    """Whether the first item, however deeply nested, is a string."""
    if isinstance(data, pd.Series):
        data = data.array[:1].tolist()
    if isinstance(data, np.ndarray):
        data = data.flat[:1].tolist()
    if isinstance(data, list | tuple):
        return any(map(_holds_text, data[:1]))
    return isinstance(data, str)


def _frame_values(frame: pd.DataFrame) -> Any:
    """Return a sparse matrix if any column is sparse, and otherwise the frame itself."""
    dtypes = set(frame.dtypes)
    if not all(map(pd.api.types.is_numeric_dtype, dtypes)):
        for name, column in frame.items():
            if _holds_text(column):
                raise ValueError(
                    f"Column {name!r} holds text, not counts. Drop it, or pass it to tmlib.prepare."
                )
    if any(map(pd.api.types.is_complex_dtype, dtypes)):
        raise ValueError("Complex data not supported: counts are whole numbers.")
    if not any(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        return frame
    # pandas' own to_coo takes every unstored value for zero, even when it stands for NaN.
    rows, values = [], []
    for term, (_, column) in enumerate(frame.items()):
        has_zero_fill = isinstance(column.dtype, pd.SparseDtype) and column.dtype.fill_value in {0}
        entries = column.array if has_zero_fill else column.to_numpy(np.float64, na_value=np.nan)
        stored = pd.arrays.SparseArray(entries, fill_value=0)
        rows.append(stored.sp_index.indices)
        _check_values(stored.sp_values, lambda position, term=term: (rows[-1][position], term))
        values.append(stored.sp_values.astype(np.int32))
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csc_matrix((np.concatenate(values), np.concatenate(rows), starts), frame.shape)


def _check_values(values: NDArray[Any], locate: Callable[..., tuple[int, int]]) -> None:
    """Refuse anything but counts; `locate` turns a position in `values` into (row, column)."""
    for start in range(0, values.size, _BLOCK_SIZE):
        block = values[start : start + _BLOCK_SIZE].astype(np.float64)
        faults = {
            "Counts cannot be NaN or infinite": ~np.isfinite(block),
            "Negative values in data cannot be counts": block < 0,
            "Counts must be whole numbers, not weights such as tf-idf": block != np.floor(block),
            f"A count is past the limit of {LIMITS['tokens']:,} tokens": block > LIMITS["tokens"],
        }
        for message, is_faulty in faults.items():
            if is_faulty.any():
                position = start + int(is_faulty.argmax())
                row, column = locate(position)
                raise ValueError(
                    f"{message}: found {values[position]!s} at row {row}, column {column}."
                )


def _dense_blocks(matrix: NDArray[Any]) -> Iterator[sparse.csr_array]:
    """Check every count, then yield a few rows at a time."""
    n_docs, n_terms = matrix.shape
    step = max(1, _BLOCK_SIZE // n_terms)
    starts = range(0, n_docs, step)
    for start in starts:
        values = matrix[start : start + step].ravel()
        _check_values(
            values, lambda position, skipped=start * n_terms: divmod(skipped + position, n_terms)
        )
    check_limits(tokens=matrix.sum(dtype=np.float64))
    for start in starts:
        yield sparse.csr_array(matrix[start : start + step].astype(np.int32))


def _sparse_blocks(matrix: Any) -> Iterator[sparse.csr_array]:
    """Check every stored count, then yield a few rows at a time, with terms ascending."""

    def locate(position: int) -> tuple[int, int]:
        entries = matrix.tocoo()
        return entries.row[position], entries.col[position]

    _check_values(matrix.data, locate)
    check_limits(tokens=matrix.data.sum(dtype=np.float64))
    rows = _private_csr(matrix)
    rows.sum_duplicates()
    cuts = np.searchsorted(rows.indptr, np.arange(_BLOCK_SIZE, rows.nnz, _BLOCK_SIZE))
    for start, stop in pairwise(np.unique([0, *cuts, rows.shape[0]])):
        yield rows[start:stop]


def _private_csr(matrix: Any) -> sparse.csr_array:
    """Copy to 32-bit CSR. The indices are checked first, because SciPy's conversions trust them."""
    counts = matrix.data.astype(np.int32, copy=False)
    if matrix.format == "coo":
        return sparse.coo_array((counts, (matrix.row, matrix.col)), matrix.shape).tocsr()
    layout = sparse.csr_array if matrix.format == "csr" else sparse.csc_array
    narrow = layout((counts, matrix.indices, matrix.indptr), matrix.shape)
    narrow.check_format(full_check=True)
    return narrow.tocsr(copy=True)
