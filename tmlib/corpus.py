"""The corpus: documents as one flat, validated array of term ids."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import compress, cycle, pairwise, repeat
from numbers import Integral
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from tmlib import text
from tmlib.arrays import tokens
from tmlib.arrays.limits import check_limits
from tmlib.arrays.matrices import expand_counts
from tmlib.arrays.tokens import check_vocabulary
from tmlib.text import selection
from tmlib.text.stream import Stream, batches
from tmlib.text.words import Tokenizer, warn_if_unsegmented

__all__ = ["Corpus", "as_corpus", "check_vocabulary"]


class Corpus:
    """Documents as sequences of term ids, with their vocabulary and metadata.

    Build one with `tmlib.prepare`, `from_texts`, `from_tokens` or `from_counts`. Documents keep
    their order, and an empty document keeps its row. A corpus holds at most 2**31 - 1 tokens, 10**8
    documents and 10**8 terms. Its arrays are private copies that cannot be written to.

    Parameters
    ----------
    words : array-like of int of shape (N,)
        The term id of every token, document after document.
    offsets : array-like of int of shape (D + 1,)
        Document `d` is `words[offsets[d]:offsets[d + 1]]`.
    vocabulary : sequence of str, or int
        The word for each term id, or just the number of terms if they have no words.
    metadata : DataFrame, optional
        A row for each document, matched by position.
    recipe : tmlib.text.Recipe, optional
        How raw text became these tokens. `tmlib.prepare` and `from_texts` record it.

    Attributes
    ----------
    n_copies : int or None
        How many documents `tmlib.prepare` found to repeat an earlier one. They are kept.

    Examples
    --------
    >>> from tmlib import Corpus
    >>> corpus = Corpus.from_texts(["Ships sail, ships sink.", "Sail!"])
    >>> corpus.vocabulary
    ['sail', 'ships', 'sink']
    >>> corpus.to_counts().toarray().tolist()
    [[1, 2, 1], [1, 0, 0]]
    """

    def __init__(
        self,
        words: ArrayLike,
        offsets: ArrayLike,
        vocabulary: Iterable[str] | int,
        metadata: pd.DataFrame | None = None,
        recipe: text.Recipe | None = None,
    ) -> None:
        self.recipe = recipe
        self.n_copies: int | None = None
        if isinstance(vocabulary, int | np.integer):
            self._terms, self._n_terms = None, int(vocabulary)
        else:
            self._terms = tuple(check_vocabulary(vocabulary))
            self._n_terms = len(self._terms)
        if self._n_terms < 1:
            raise ValueError(f"A corpus needs at least one term, not {self._n_terms}.")
        words, offsets = np.asarray(words), np.asarray(offsets)
        check_limits(tokens=words.size, documents=offsets.size - 1, terms=self._n_terms)
        self._words = _frozen("words", words, self._n_terms - 1, np.int32)
        self._offsets = _frozen("offsets", offsets, words.size, np.int64)
        spans_words = offsets.size and offsets[0] == 0 and offsets[-1] == words.size
        if not spans_words or (self.doc_lengths < 0).any():
            raise ValueError(f"offsets must rise from 0 to the number of tokens, {words.size}.")
        self.metadata = None if metadata is None else pd.DataFrame(metadata).copy()
        if self.metadata is not None and len(self.metadata) != self.n_docs:
            raise ValueError(f"metadata has {len(self.metadata)} rows for {self.n_docs} documents.")

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        stop_words: str | Iterable[str] | None = None,
        keep_numbers: bool = True,
        min_df: float = 1,
        max_df: float = 1.0,
        vocabulary: Iterable[str] | None = None,
        tokenizer: Tokenizer | None = None,
        metadata: pd.DataFrame | None = None,
    ) -> Corpus:
        """Tokenise one string a document, keeping the tokens in order. By default all are kept.

        Parameters
        ----------
        texts : iterable of str
            The documents.
        stop_words : str or collection of str, optional
            Words to remove, compared after `tmlib.text.normalize`, or the name of a language,
            such as "english" or "german".
        keep_numbers : bool
            False removes the words that have no letter, and single letters.
        min_df, max_df : int or float
            Keep the terms found in at least `min_df` and at most `max_df` documents.
            An integer is a number of documents, and a float is a share of them.
        vocabulary : sequence of str, optional
            Use these terms, in this order, in place of `min_df` and `max_df`. Other tokens are
            dropped with a warning. By default the vocabulary is the terms found, sorted.
        tokenizer : callable, optional
            Takes a raw text and returns its tokens, which are used as they are.
            The default is `tmlib.text.tokenize`.
        metadata : DataFrame, optional
            A row for each document.

        Returns
        -------
        Corpus
            Its `recipe` lets a model read new texts in the same way.
        """
        stop_set = text.stop_word_set(stop_words)
        if tokenizer is None:
            stream = Stream.of_pieces(batches(tokens.check_texts(texts)))
            stream.rewrite(map(text.tokenize, stream.terms))
            warn_if_unsegmented(stream.terms)
        else:
            stream = Stream.of_tokens(map(tokenizer, tokens.check_texts(texts)))
        why = selection.reasons(stream.terms, stop_set, keep_numbers)

        if vocabulary is not None:
            vocabulary = spellings = check_vocabulary(vocabulary)
            if tokenizer is None:
                spellings = check_vocabulary(map(text.normalize, vocabulary))
        else:
            why = selection.prune(stream, why, min_df, max_df)
            vocabulary = spellings = sorted(compress(stream.terms, why == ""))
        recipe = text.Recipe(tuple(sorted(stop_set)), tokenizer is not None, keep_numbers)
        return cls._select(stream, why, spellings, vocabulary, metadata, recipe)

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Iterable[str]],
        vocabulary: Iterable[str] | None = None,
        *,
        metadata: pd.DataFrame | None = None,
    ) -> Corpus:
        """Take one list of words a document, exactly as they are spelt and in their order.

        Parameters
        ----------
        token_lists : iterable of lists of str
            The documents.
        vocabulary : sequence of str, optional
            Other tokens are dropped with a warning. By default it is the terms found, sorted.
        metadata : DataFrame, optional
            A row for each document.

        Returns
        -------
        Corpus
            It has no `recipe`, so a model of it does not read raw text.
        """
        stream = Stream.of_tokens(token_lists)
        vocabulary = sorted(stream.terms) if vocabulary is None else check_vocabulary(vocabulary)
        return cls._select(stream, "", vocabulary, vocabulary, metadata, None)

    @classmethod
    def from_counts(
        cls,
        matrix: Any,
        vocabulary: Iterable[str] | None = None,
        *,
        metadata: pd.DataFrame | None = None,
    ) -> Corpus:
        """Take whole-number counts with a row for each document and a column for each term.

        Parameters
        ----------
        matrix : array-like of shape (D, V)
            Dense, sparse, nested lists or a DataFrame. It is never changed or made dense.
        vocabulary : sequence of str, optional
            A word for each column. By default, a DataFrame's column names if they are strings.
        metadata : DataFrame, optional
            A row for each document.

        Returns
        -------
        Corpus
            Within a document, tokens come in ascending order of term id.
        """
        words, offsets, n_terms = expand_counts(matrix)
        names = matrix.columns if isinstance(matrix, pd.DataFrame) else []
        if vocabulary is None and not any(isinstance(name, str) for name in names):
            return cls(words, offsets, n_terms, metadata)
        terms = check_vocabulary(names if vocabulary is None else vocabulary)
        if len(terms) != n_terms:
            raise ValueError(f"The vocabulary has {len(terms)} words for {n_terms} columns.")
        return cls(words, offsets, terms, metadata)

    @classmethod
    def _select(
        cls,
        stream: Stream,
        why: selection.Reasons | str,
        spellings: list[str],
        vocabulary: list[str] | int,
        metadata: pd.DataFrame | None,
        recipe: text.Recipe | None,
    ) -> Corpus:
        """Keep the terms that are among `spellings` and have no reason to go, and list the rest."""
        ids = np.where(why == "", tokens.positions(stream.terms, spellings), -1)
        why = np.where((why == "") & (ids < 0), np.array("unknown", object), why)
        removed = selection.table(stream.terms, why, stream.counts()) if any(why) else None
        stream.renumber(ids, spellings)
        corpus = cls(*stream.take_all(), vocabulary, metadata, recipe)
        if removed is not None:
            corpus.removed = removed
            selection.warn_of_unknown(removed, corpus.n_tokens, stacklevel=3)
        return corpus

    @cached_property
    def removed(self) -> pd.DataFrame:
        """What the call that made this corpus took out, as `what`, `why` and `count`.

        The commonest come first. The table is not saved with a model.
        """
        return selection.table()

    @property
    def words(self) -> NDArray[np.int32]:
        """The term id of every token, document after document."""
        return np.frombuffer(self._words, np.int32)

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Where each document starts in `words`, followed by the number of tokens."""
        return np.frombuffer(self._offsets, np.int64)

    @property
    def docs(self) -> NDArray[np.int32]:
        """The document id of every token, computed on each use."""
        return np.repeat(np.arange(self.n_docs, dtype=np.int32), self.doc_lengths)

    @property
    def doc_lengths(self) -> NDArray[np.int64]:
        """The number of tokens in each document."""
        return np.diff(self.offsets)

    @property
    def n_docs(self) -> int:
        """The number of documents, D."""
        return self.offsets.size - 1

    @property
    def n_terms(self) -> int:
        """The size of the vocabulary, V."""
        return self._n_terms

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all documents, N."""
        return self.words.size

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the count matrix, (D, V)."""
        return self.n_docs, self.n_terms

    @property
    def has_words(self) -> bool:
        """Whether the terms have words, and not just numbers."""
        return self._terms is not None

    @property
    def sources(self) -> NDArray[np.int64] | None:
        """The row of the text that each document is a passage of, or None if no text was cut."""
        if self.metadata is None or "source_row" not in self.metadata:
            return None
        return self.metadata["source_row"].to_numpy() if self.recipe and self.recipe.split else None

    @cached_property
    def vocabulary(self) -> list[str]:
        """The word for each term id, or "0", "1", ... if there are none."""
        return list(self._terms or map(str, range(self.n_terms)))

    def to_counts(self) -> sparse.csr_array:
        """Count each term in each document.

        Returns
        -------
        csr_array of shape (D, V)
            The counts, as a sparse matrix.
        """
        return tokens.count_matrix(self.words, self.offsets, self.n_terms)

    def with_vocabulary(self, vocabulary: Iterable[str]) -> Corpus:
        """Renumber the terms by word.

        Parameters
        ----------
        vocabulary : sequence of str
            The new terms, in order. Other tokens are dropped, and a warning gives their share.

        Returns
        -------
        Corpus
            A new one, of the same documents.
        """
        vocabulary = check_vocabulary(vocabulary)
        return self._select(self._stream(), "", vocabulary, vocabulary, self.metadata, self.recipe)

    def pruned(
        self,
        *,
        stop_words: str | Iterable[str] | None = None,
        keep_numbers: bool = True,
        min_df: float = 1,
        max_df: float = 1.0,
    ) -> Corpus:
        """Remove terms. If they have no words, ids stay as they are.

        Parameters
        ----------
        stop_words, keep_numbers, min_df, max_df : optional
            As for `from_texts`.

        Returns
        -------
        Corpus
            A new one, of the same documents. Its `removed` says what went.
        """
        stop_set = text.stop_word_set(stop_words)
        if stop_set and not self.has_words:
            raise ValueError(
                "stop_words (--stop-words) needs a vocabulary, and these terms are only numbers."
            )
        stream = self._stream()
        why = selection.reasons(stream.terms, stop_set, keep_numbers or not self.has_words)
        why = selection.prune(stream, why, min_df, max_df)
        kept = list(compress(stream.terms, why == "")) if self.has_words else stream.terms
        terms = kept if self.has_words else self.n_terms
        return self._select(stream, why, kept, terms, self.metadata, self.recipe)

    def _stream(self) -> Stream:
        return Stream([(self.words, self.offsets)], self.vocabulary)

    def summary(self) -> str:
        """Say what the corpus holds, and the commonest of what was removed for each reason.

        Returns
        -------
        str
            A few lines to print.
        """
        lines = [f"{self.n_docs:,} documents, {self.n_tokens:,} tokens, {self.n_terms:,} terms."]
        if self.n_copies:
            lines.append(f"Copies of an earlier document, all kept: {self.n_copies:,}.")
        if reasons := selection.summary(self.removed):
            lines += ["Removed:", *(f"  {line}" for line in reasons)]
        return "\n".join(lines)

    def locate(self, documents: Corpus, by: str | None = None) -> NDArray[np.int64]:
        """Find other documents in this corpus, in time that follows their tokens.

        Two documents are the same if they have the same tokens in this corpus's vocabulary, and,
        where both came from texts, in the same order. The k-th copy of a document is given the row
        of its k-th copy here; if those run out, they are used again from the first.

        Parameters
        ----------
        documents : Corpus
            The documents to find. Terms are matched by word if both sides have words, or by id.
        by : str, optional
            A column of both sides' metadata, such as an id, that must agree too.

        Returns
        -------
        ndarray of int of shape (len(documents),)
            Each document's row in this corpus, or -1 if it is not here.

        Examples
        --------
        >>> from tmlib import Corpus
        >>> corpus = Corpus.from_texts(["yes", "no", "yes"])
        >>> corpus.locate(Corpus.from_texts(["no", "yes", "maybe", "yes"])).tolist()
        [1, 0, -1, 2]
        """
        in_order = self.recipe is not None and documents.recipe is not None

        def keys(corpus: Corpus) -> Iterator[tuple[bytes, Any]]:
            words, offsets = corpus.words, corpus.offsets
            if corpus is not self and corpus.has_words and self.has_words:
                new_ids = tokens.positions(corpus.vocabulary, self.vocabulary)
                words, offsets = tokens.renumber(words, offsets, new_ids)
            if by is not None and (corpus.metadata is None or by not in corpus.metadata):
                raise ValueError(f"Both corpora need the column {by!r} in their metadata.")
            tags = repeat(None) if by is None else map(str, corpus.metadata[by])  # type: ignore[index]
            for (start, stop), tag in zip(pairwise(offsets.tolist()), tags, strict=False):
                yield (words[start:stop] if in_order else np.sort(words[start:stop])).tobytes(), tag

        rows = defaultdict(list)
        for row, key in enumerate(keys(self)):
            rows[key].append(row)
        turns = {key: cycle(copies) for key, copies in rows.items()}
        found = [next(turns[key]) if key in turns else -1 for key in keys(documents)]
        return np.array(found, np.int64)

    def __len__(self) -> int:
        return self.n_docs

    def __getitem__(self, rows: Any) -> Corpus:
        """Select documents by position, slice or mask. The vocabulary stays the same."""
        if isinstance(rows, tuple):  # scikit-learn asks for corpus[rows, ...]
            rows, terms = rows
            if terms is not ... and not (isinstance(terms, slice) and terms == slice(None)):
                raise IndexError("A corpus is indexed by document. Use with_vocabulary for terms.")
        positions = range(self.n_docs) if isinstance(rows, Integral) else np.arange(self.n_docs)
        chosen = np.atleast_1d(positions[rows])
        if chosen.ndim != 1:
            raise IndexError("Documents are chosen by an integer, a slice, or a flat list or mask.")
        metadata = None if self.metadata is None else self.metadata.iloc[chosen]
        words, offsets = tokens.take(self.words, self.offsets, chosen)
        subset = Corpus(words, offsets, self.n_terms, metadata, self.recipe)
        subset._terms = self._terms  # already checked
        return subset

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A Corpus is not an array. Its to_counts() gives a sparse matrix.")

    def __reduce__(self) -> tuple[Any, ...]:
        terms = self._terms or self.n_terms
        account = {name: vars(self)[name] for name in ("removed", "n_copies") if name in vars(self)}
        return Corpus, (self.words, self.offsets, terms, self.metadata, self.recipe), account

    def __repr__(self) -> str:
        sizes = f"{self.n_docs:,} documents, {self.n_terms:,} terms, {self.n_tokens:,} tokens"
        if self.metadata is None:
            return f"<Corpus: {sizes}>"
        return f"<Corpus: {sizes}; metadata: {', '.join(map(str, self.metadata.columns))}>"


def as_corpus(X: Any) -> Corpus:
    """Return a Corpus as it is, and read anything else as counts.

    Parameters
    ----------
    X : Corpus or array-like of shape (D, V)
        The documents.

    Returns
    -------
    Corpus
        `X` itself, or `Corpus.from_counts(X)`.
    """
    return X if isinstance(X, Corpus) else Corpus.from_counts(X)


def _frozen(name: str, values: NDArray[Any], largest: int, dtype: type) -> bytes:
    """Check that values lie in 0..largest, and copy them to bytes, which nothing can alter.

    The samplers index with these values and do not check bounds.
    """
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a flat array of integers.")
    if values.size and (values.min() < 0 or values.max() > largest):
        raise ValueError(
            f"{name} must lie in 0..{largest}, but run from {values.min()} to {values.max()}."
        )
    return values.astype(dtype, copy=False).tobytes()
