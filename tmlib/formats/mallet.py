"""MALLET's state file: every token with its topic, and the priors."""

import re
from array import array
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tmlib.arrays.limits import check_limits
from tmlib.corpus import Corpus
from tmlib.formats.files import FilePath, naming, read_text, split_lines, write_text

HEADER = "#doc source pos typeindex type topic"

_PRIORS = re.compile(rf"{HEADER} *\n#alpha :(.+)\n#beta :(.+)\n?")
# The source is a file's name, which may hold spaces. A term may hold a no-break space.
_TOKEN = re.compile(r"(\d{1,18}) (.*?) \d+ (\d{1,18}) ([^ ]+) (\d{1,18}) *")


class MalletState(NamedTuple):
    """A chain's state, as MALLET saves it.

    Attributes
    ----------
    corpus : Corpus
        The documents, with any sources as their metadata.
    assignments : ndarray of shape (n_tokens,)
        The topic of every token.
    alpha : ndarray of shape (K,)
        The prior on a document's proportions.
    beta : float
        The prior on a topic's terms.
    """

    corpus: Corpus
    assignments: NDArray[np.int32]
    alpha: NDArray[np.float64]
    beta: float


def read_mallet_state(
    path: FilePath, *, n_docs: int | None = None, encoding: str | None = None
) -> MalletState:
    """Read the file that MALLET's `--output-state` writes.

    It lists tokens only, so it lacks unused terms and any empty documents after the last token.

    Parameters
    ----------
    path : str or Path
        The file, gzipped or not.
    n_docs : int, optional
        The number of documents, which restores the empty ones at the end.
    encoding : str, optional
        Such as "cp1252". By default it is detected.

    Returns
    -------
    MalletState
        The corpus, the topic of each token, alpha and beta.
    """
    with naming(path):
        return parse_state(read_text(Path(path), encoding), n_docs)


def parse_state(text: str, n_docs: int | None = None) -> MalletState:
    """Read the text of a state file."""
    if not (priors := _PRIORS.match(text)):
        raise ValueError(f"A state file starts with {HEADER!r}, '#alpha : ...' and '#beta : ...'.")
    alpha, beta = _check_priors(priors[1].split(), priors[2])
    docs, types, topics = array("q"), array("q"), array("i")
    spellings: dict[int, str] = {}
    sources: dict[int, str] = {}
    for number, line in enumerate(split_lines(text[priors.end() :]), 4):
        if not (token := _TOKEN.fullmatch(line)):
            raise ValueError(f"Line {number} is {line!r:.60}, not '{HEADER[1:]}'.")
        doc, term, word, topic = int(token[1]), int(token[3]), token[4], int(token[5])
        if docs and doc < docs[-1]:
            raise ValueError(f"Line {number} has document {doc} after document {docs[-1]}.")
        if spellings.setdefault(term, word) != word:
            raise ValueError(f"Line {number} calls type {term} {word!r}, not {spellings[term]!r}.")
        if topic >= len(alpha):
            raise ValueError(f"Line {number} has topic {topic}, but alpha has {len(alpha)} values.")
        sources[doc] = token[2]
        docs.append(doc)
        types.append(term)
        topics.append(topic)
    if not docs:
        raise ValueError("There are no tokens in it.")
    n_docs = docs[-1] + 1 if n_docs is None else n_docs
    if n_docs <= docs[-1]:
        raise ValueError(f"n_docs is {n_docs}, but there is a document {docs[-1]}.")
    check_limits(documents=n_docs)

    metadata = None
    if set(sources.values()) - {"NA", "null"}:
        metadata = pd.DataFrame({"source": [sources.get(d, "") for d in range(n_docs)]})
    used, words = np.unique(types, return_inverse=True)
    offsets = np.searchsorted(docs, np.arange(n_docs + 1))
    corpus = Corpus(words, offsets, [spellings[term] for term in used], metadata)
    return MalletState(corpus, np.asarray(topics), alpha, beta)


def write_mallet_state(
    corpus: Corpus, path: FilePath, assignments: ArrayLike, alpha: ArrayLike, beta: float
) -> None:
    """Write a gzipped file for MALLET's `--input-state`.

    Terms are numbered as they first appear, as MALLET numbers them when it imports the same tokens.

    Parameters
    ----------
    corpus : Corpus
        The documents. No term may hold a space, a tab or a line break.
    path : str or Path
        Where to write.
    assignments : array-like of shape (n_tokens,)
        The topic of every token.
    alpha : array-like of shape (K,)
        The prior on a document's proportions.
    beta : float
        The prior on a topic's terms.
    """
    (alpha, beta), topics = _check_priors(alpha, beta), np.asarray(assignments)
    if topics.shape != (corpus.n_tokens,) or not np.isin(topics, range(len(alpha))).all():
        raise ValueError(
            f"assignments must give each of the {corpus.n_tokens:,} tokens a topic from 0 to "
            f"{len(alpha) - 1}, and alpha must have a value for each topic."
        )
    types, used = pd.factorize(corpus.words)
    words = [corpus.vocabulary[term] for term in used]
    for word in words:
        if not re.fullmatch(r"\S+", word, re.ASCII):
            raise ValueError(f"A state file cannot hold the term {word!r}. Write spaces as _.")

    def lines() -> Iterator[str]:
        yield f"{HEADER}\n#alpha : {''.join(f'{value} ' for value in alpha)}\n#beta : {beta}\n"
        for d, (start, stop) in enumerate(pairwise(corpus.offsets)):
            tokens = zip(types[start:stop].tolist(), topics[start:stop].tolist(), strict=True)
            yield "".join(
                f"{d} NA {i} {v} {words[v]} {int(k)}\n" for i, (v, k) in enumerate(tokens)
            )

    write_text(path, lines(), gzipped=True)


def _check_priors(alpha: ArrayLike, beta: ArrayLike) -> tuple[NDArray[np.float64], float]:
    alpha, beta = np.asarray(alpha, np.float64), np.asarray(beta, np.float64)
    values = np.append(alpha, beta)
    if alpha.ndim != 1 or not alpha.size or beta.ndim or not all((values > 0) & (values < np.inf)):
        raise ValueError("alpha must be a positive number for each topic, and beta a single one.")
    return alpha, float(beta)
