"""Bags of words: LDA-C, UCI docword and Matrix Market."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NoReturn

import numpy as np
import scipy.io
from numpy.typing import NDArray

from tmlib.arrays.limits import check_limits
from tmlib.corpus import Corpus
from tmlib.formats.files import FilePath, write_text
from tmlib.formats.vocabulary import vocabulary_beside
from tmlib.kernels.parse import LARGEST, NEWLINE, parse_numbers

_EXPONENT = re.compile(rb"(?<![^\s:])[\d.]+e[+-]?\d+", re.IGNORECASE)  # R writes 100000 as 1e+05


def read_ldac(text: str, n_terms: int | None = None) -> Corpus:
    """Read lines of `M term:count ...`. By default the largest term id sets the number of terms."""
    numbers, sizes = _parse(text, paired=True, layout="M term:count term:count ...")
    if not sizes.all():
        raise ValueError(
            f"Line {sizes.argmin() + 1} is blank. Remove it, or write an empty document as 0."
        )
    starts, n_pairs = sizes.cumsum() - sizes, sizes // 2
    if (is_wrong := numbers[starts] != n_pairs).any():
        d = is_wrong.argmax()
        raise ValueError(f"Line {d + 1} claims {numbers[starts[d]]} terms but has {n_pairs[d]}.")
    terms, counts = np.delete(numbers, starts).reshape(-1, 2).T
    docs = np.repeat(np.arange(len(sizes), dtype=np.int32), n_pairs)
    largest = int(terms.max(initial=0))
    if n_terms is not None and largest >= n_terms:
        raise ValueError(
            f"Line {docs[terms.argmax()] + 1} has term {largest}, but ids start at 0 and the "
            f"vocabulary has {n_terms} words."
        )
    return _expand(docs, terms, counts, len(sizes), n_terms or largest + 1)


def read_uci(text: str) -> Corpus:
    """Read the numbers of documents, terms and entries, and then lines of `doc term count`."""
    numbers, sizes = _parse(text, paired=False, layout="document term count")
    is_wrong = (sizes != 0) & (sizes != 3)
    is_wrong[:3] = sizes[:3] != 1
    if len(sizes) < 3 or is_wrong.any():
        raise ValueError(
            f"Line {is_wrong.argmax() + 1} does not fit the UCI format: three lines with the "
            "numbers of documents, terms and entries, then lines of 'document term count'."
        )
    n_docs, n_terms, n_entries = numbers[:3].tolist()
    check_limits(documents=n_docs, terms=n_terms)
    entries = numbers[3:].reshape(-1, 3)
    if len(entries) != n_entries:
        raise ValueError(f"Line 3 claims {n_entries:,} entries, but there are {len(entries):,}.")
    docs, terms = entries[:, 0] - 1, entries[:, 1] - 1
    for name, ids, size in [("document", docs, n_docs), ("term", terms, n_terms)]:
        if (is_outside := (ids < 0) | (ids >= size)).any():
            entry = is_outside.argmax()
            raise ValueError(
                f"Line {np.flatnonzero(sizes)[3 + entry] + 1} has {name} {ids[entry] + 1}, but "
                f"the header allows 1 to {size}."
            )
    return _expand(docs, terms, entries[:, 2], n_docs, n_terms)


def read_matrix_market(text: str) -> Corpus:
    """Read a matrix with a row for each document."""
    # SciPy would cut 2.5 short to 2 in a file that claims to hold integers.
    data = re.sub(r"\A(.*)integer", r"\1real", text, flags=re.IGNORECASE).encode() + b"\n"
    try:
        n_docs, n_terms, n_entries, *_ = scipy.io.mminfo(io.BytesIO(data))
        check_limits(documents=n_docs, terms=n_terms)
        if n_docs == 0 or n_terms == 0:
            raise ValueError(f"The header claims {n_docs} documents and {n_terms} terms.")
        if n_entries > len(data):
            raise ValueError(f"The header claims {n_entries:,} entries, more than the file holds.")
        if fault := re.search(r"^(?!%)[\d \t.eE+-]*[^\d\s.eE+-].*", text, re.MULTILINE):
            line = text.count("\n", 0, fault.start()) + 1
            raise ValueError(f"Line {line} has {fault[0]!r:.40}, which is not all numbers.")
        return Corpus.from_counts(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    except OverflowError as error:
        raise ValueError(f"A number is past the limit ({error}).") from None


def write_ldac(corpus: Corpus, path: FilePath) -> None:
    """Write LDA-C, and the words to `path` + ".vocab".

    Parameters
    ----------
    corpus : Corpus
        The documents. Word order and metadata are not kept.
    path : str or Path
        Where to write. A name that ends in .gz is gzipped.
    """
    lines = (
        " ".join([str(len(terms)), *map("{}:{}".format, terms, counts, strict=True)]) + "\n"
        for terms, counts in _bags(corpus)
    )
    with vocabulary_beside(path, corpus.vocabulary):
        write_text(path, lines)


def write_uci(corpus: Corpus, path: FilePath) -> None:
    """Write UCI docword, and the words to `path` + ".vocab".

    Parameters
    ----------
    corpus : Corpus
        The documents. Word order and metadata are not kept.
    path : str or Path
        Where to write. A name that ends in .gz is gzipped.
    """

    def lines() -> Iterator[str]:
        yield f"{corpus.n_docs}\n{corpus.n_terms}\n{corpus.to_counts().nnz}\n"
        for d, bag in enumerate(_bags(corpus), 1):
            yield "".join(f"{d} {term + 1} {count}\n" for term, count in zip(*bag, strict=True))

    with vocabulary_beside(path, corpus.vocabulary):
        write_text(path, lines())


def _bags(corpus: Corpus) -> Iterator[tuple[list[int], list[int]]]:
    """Yield each document's distinct terms and their counts."""
    counts = corpus.to_counts()
    for start, stop in pairwise(counts.indptr):
        yield counts.indices[start:stop].tolist(), counts.data[start:stop].tolist()


def _parse(text: str, paired: bool, layout: str) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Return all the numbers, and how many are on each line."""
    data = text.encode()
    if not re.fullmatch(rb"\d\n", data[-2:]):  # most files end like this, and need no copy
        data = data.rstrip() + b"\n"
    if data == b"\n":
        raise ValueError("There are no documents: it is empty.")
    if b"e" in data or b"E" in data:
        data = _EXPONENT.sub(_plain_number, data)
    characters = np.frombuffer(data, np.uint8)
    numbers = np.empty(len(data) // 2, np.int32)  # each takes a digit and what follows it
    line_ends = np.empty(np.count_nonzero(characters == NEWLINE), np.int64)
    if (fault := parse_numbers(characters, paired, numbers, line_ends)) >= 0:
        _refuse(data, fault, layout)
    return numbers[: line_ends[-1]], np.diff(line_ends, prepend=0)


def _plain_number(match: re.Match[bytes]) -> bytes:
    return str(float(match[0])).encode() if match[0].count(b".") < 2 else match[0]


def _refuse(data: bytes, position: int, layout: str) -> NoReturn:
    line = data.count(b"\n", 0, position) + 1
    field = data[position : position + 40].split()[0].decode(errors="replace")
    raise ValueError(
        f"Line {line} has {field!r}. Expected '{layout}', in whole numbers from 0 to the limit of "
        f"{LARGEST:,}, and not weights such as tf-idf."
    )


def _expand(
    docs: NDArray[np.int32],
    terms: NDArray[np.int32],
    counts: NDArray[np.int32],
    n_docs: int,
    n_terms: int,
) -> Corpus:
    """Make tokens of entries in any order. Terms ascend in a document, as in `from_counts`."""
    check_limits(documents=n_docs, terms=n_terms, tokens=int(counts.sum(dtype=np.int64)))
    # With the document in the high 32 bits and the term in the low, one sort orders both.
    entries = docs.astype(np.int64) << 32 | terms
    tokens = np.repeat(entries, counts)
    if (entries[1:] < entries[:-1]).any():
        tokens.sort()
    offsets = np.searchsorted(tokens, np.arange(n_docs + 1, dtype=np.int64) << 32)
    return Corpus(tokens.astype(np.int32), offsets, n_terms)
