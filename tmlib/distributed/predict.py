"""Apply a fitted model to new documents, a partition to a task."""

import warnings
from typing import Any

import numpy as np
from dask.delayed import delayed
from distributed import Client

from tmlib.corpus import Corpus
from tmlib.distributed.partitions import is_empty, is_text, split, to_corpus
from tmlib.distributed.recovery import check_client, persevere


def by_partition(client: Client, X: Any, model: Any, method: str, *arguments: Any) -> Any:
    """Give what `model.method(X, *arguments)` would: an array, or a tuple of them."""
    check_client(client)
    parts = split(X)
    corpus = model._match(X) if parts is None else None

    def work() -> list[Any]:
        pieces = parts or []
        if corpus is not None:
            shares = np.array_split(np.arange(len(corpus)), sum(client.nthreads().values()))
            pieces = [client.scatter([corpus[rows]], hash=False)[0] for rows in shares]
        [copy] = client.scatter([model], hash=False, broadcast=True)
        tasks = [delayed(_apply)(copy, piece, method, *arguments) for piece in pieces]
        return [result for result in client.gather(client.compute(tasks)) if result is not None]

    if not (found := persevere(client, work)):
        raise ValueError("X has no documents.")
    results, n_read, n_kept = zip(*found, strict=True)
    if n_dropped := sum(n_read) - sum(n_kept):  # a worker's own warning goes only to its log
        message = f"Dropped {n_dropped:,} of {sum(n_read):,} tokens that are not in the vocabulary."
        warnings.warn(message, stacklevel=4)
    if isinstance(results[0], tuple):
        return tuple(map(np.concatenate, zip(*results, strict=True)))
    return np.concatenate(results)


def _apply(model: Any, part: Any, method: str, *arguments: Any) -> tuple[Any, int, int] | None:
    if is_empty(part):
        return None
    read: Any
    if is_text(part):  # the extra text lets a partition with no words at all be read
        read = model._as_corpus([*part, model.vocabulary_[0]], keep_unknown=True)[:-1]
    else:
        read = to_corpus(part)
    # A file need not use the last terms, and empty documents use none.
    if not read.has_words and (isinstance(part, Corpus) or not read.n_tokens):
        read = Corpus(read.words, read.offsets, max(read.n_terms, model.n_features_in_))
    matched = model._match(read)
    return getattr(model, method)(matched, *arguments), read.n_tokens, matched.n_tokens
