"""Count matrices in every form give one corpus, and bad counts are refused with their place."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from tmlib.corpus import Corpus, as_corpus


def split_and_shuffled(counts):
    """COO with every count in two entries, in no order."""
    rows, columns = np.nonzero(counts)
    values = np.concatenate([counts[rows, columns] - 1, np.ones(rows.size)])
    order = np.random.default_rng(0).permutation(values.size)
    coordinates = np.tile(rows, 2)[order], np.tile(columns, 2)[order]
    return sparse.coo_array((values[order], coordinates), shape=counts.shape)


def untidy_csr(counts):
    """CSR with duplicates and unsorted indices."""
    entries = split_and_shuffled(counts)
    order = np.argsort(entries.row, kind="stable")
    indptr = np.searchsorted(entries.row[order], np.arange(len(counts) + 1))
    data = entries.data[order].astype(np.int32)
    return sparse.csr_array((data, entries.col[order], indptr), shape=counts.shape)


PLAIN_FORMS = {
    "dense": np.array,
    "fortran": np.asfortranarray,
    "lists": np.ndarray.tolist,
    "objects": lambda counts: counts.astype(object),
    "frame": pd.DataFrame,
    "nullable frame": lambda counts: pd.DataFrame(counts).astype("Float64"),
    "sparse frame": lambda counts: pd.DataFrame(counts).astype(pd.SparseDtype(float, 0)),
    "sparse frame, NaN fill": lambda counts: pd.DataFrame(counts).astype(pd.SparseDtype(float)),
    "mixed frame": lambda counts: pd.DataFrame(counts).astype({0: pd.SparseDtype(float, 0)}),
    "csr_matrix": sparse.csr_matrix,
    **{
        name: getattr(sparse, f"{name}_array")
        for name in ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"]
    },
}
FORMS = PLAIN_FORMS | {"untidy coo": split_and_shuffled, "untidy csr": untidy_csr}


@pytest.mark.parametrize("form", FORMS)
@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(counts=arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 4)))
def test_every_form_gives_the_same_tokens(form, counts):
    corpus = as_corpus(FORMS[form](counts))
    tokens = [(d, v) for (d, v), n in np.ndenumerate(counts) for _ in range(n)]
    assert list(zip(corpus.docs, corpus.words, strict=True)) == tokens
    assert_array_equal(corpus.to_counts().toarray(), counts)


def contents(matrix):
    """Everything stored, including the order of sparse entries."""
    if sparse.issparse(matrix):
        entries = matrix.tocoo()
        return repr([matrix, entries.row, entries.col, entries.data])
    return repr(matrix)


@pytest.mark.parametrize("form", FORMS)
def test_input_is_unchanged(form):
    matrix = FORMS[form](np.array([[2, 1, 4], [0, 0, 0], [0, 3, 1]]))
    before = contents(matrix)
    as_corpus(matrix)
    assert contents(matrix) == before


@pytest.mark.parametrize("form", PLAIN_FORMS)
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (0.37, "tf-idf"),
        (-1, "Negative values in data"),
        (np.nan, "NaN"),
        (np.inf, "inf"),
        (1e12, "limit"),
    ],
)
def test_bad_count_is_named_and_located(form, value, cause):
    counts = np.array([[2.0, 1, 0], [0, 0, value]])
    with pytest.raises(ValueError, match=f"{cause}.*row 1, column 2"):
        as_corpus(PLAIN_FORMS[form](counts))


@pytest.mark.parametrize("form", ["dense", "csr", "csc"])
def test_matrix_of_many_blocks(form):
    counts = np.random.default_rng(0).poisson(1, (900, 300))
    counts[[0, 400, -1]] = 0
    assert_array_equal(as_corpus(FORMS[form](counts)).to_counts().toarray(), counts)
    counts[801, 299] = -2
    with pytest.raises(ValueError, match="row 801, column 299"):
        as_corpus(FORMS[form](counts))


def test_duplicates_do_not_overflow_a_small_dtype():
    matrix = sparse.coo_array((np.array([200, 200], np.uint8), ([0, 0], [0, 0])))
    assert as_corpus(matrix).n_tokens == 400


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([1, 2], "Reshape your data"),
        (sparse.coo_array([1, 2]), "2D"),
        (np.empty((3, 0)), r"0 feature\(s\)"),
        (np.empty((0, 3)), r"0 sample\(s\)"),
        (np.array([[1j]]), "Complex data not supported"),
        (np.ones((2, 2, 2)), "dim 3"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
        ("a text", "tmlib.prepare"),
        (["a text", "another"], "tmlib.prepare"),
        (np.array(["a text"]), "tmlib.prepare"),
        (pd.Series(["a text"]), "tmlib.prepare"),
        ([["a", "text"], ["another"]], "Corpus.from_tokens"),
        (pd.DataFrame({"n": [1], "body": ["a text"]}), "'body' holds text"),
        (np.full((2, 2), 2**30), "Too many tokens"),
        (sparse.csr_array(np.full((2, 2), 2**30, np.int32)), "Too many tokens"),
        ([[10**30]], "limit"),
        (sparse.coo_array((1, 10**9)), "Too many terms"),
        (sparse.coo_array((10**12, 1)), "Too many documents"),
        (sparse.dok_array((10**12, 1)), "Too many documents"),
        (sparse.csc_array(([1], [99], [0, 1]), shape=(2, 1)), "indices"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_refusals(matrix, message):
    with pytest.raises(ValueError, match=message):
        as_corpus(matrix)


def test_vocabulary_comes_from_string_columns():
    frame = pd.DataFrame({"war": [1], "peace": [2]})
    assert as_corpus(frame).vocabulary == ["war", "peace"]
    assert Corpus.from_counts(frame, ["a", "b"]).vocabulary == ["a", "b"]
    unnamed = as_corpus(pd.DataFrame([[1, 2]]))
    assert not unnamed.has_words
    assert unnamed.vocabulary == ["0", "1"]
    with pytest.raises(ValueError, match="3 words for 2 columns"):
        Corpus.from_counts(frame, ["a", "b", "c"])


def peak_bytes(matrix):
    tracemalloc.start()
    try:
        as_corpus(matrix)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("form", ["dense", "csr", "csc", "coo"])
def test_peak_memory_when_every_count_is_one(form):
    counts = np.ones((2000, 1000))
    assert peak_bytes(FORMS[form](counts)) < 13.5 * counts.size


def test_sparse_input_is_never_made_dense():
    matrix = sparse.eye(100_000, 200, dtype=int, format="csr")
    for form in (matrix, pd.DataFrame.sparse.from_spmatrix(matrix)):
        assert peak_bytes(form) < 100_000 * 200 / 2
