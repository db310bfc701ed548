"""Choose the number of topics by how well each candidate predicts held-out documents."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.model_selection import GroupShuffleSplit

from tmlib import checks
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.evaluate import coherence
from tmlib.models.several import side_by_side
from tmlib.models.topics import Topics


def choose_n_topics(
    model: Any,
    X: Any,
    candidates: Iterable[int],
    *,
    y: ArrayLike | None = None,
    test_size: float = 0.2,
    groups: ArrayLike | None = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Fit a copy of `model` for each number of topics, and score all on the same held-out tokens.

    Parameters
    ----------
    model : LDA or another topic model
        It gives every other setting, and is left as it is.
    X : Corpus or array-like of shape (D, V)
        All the documents, as for `LDA.fit`.
    candidates : list of int
        The numbers of topics to try.
    y : array-like of shape (D,) or (D, F), optional
        The responses, for a supervised model. Only words are scored.
    test_size : float or int
        The share, or the number, of documents (or of groups) to hold out.
    groups : array-like of shape (D,), optional
        A label for each document, such as the book that a passage comes from. Documents with one
        label stay on one side of the split, and count as one unit in the standard errors.
    random_state : int, NumPy generator or None
        The seed of the split, and of the chains if `model` has no seed of its own.
    n_jobs : int
        The most fits at a time; -1 is one for each core. They run in threads, unless
        `joblib.parallel_config` names another back end. It never changes the result.

    Returns
    -------
    DataFrame of shape (n_candidates, 6)
        A row for each candidate, ascending. `perplexity` is by document completion. `excess` is
        the log of its ratio to the lowest, so 0.01 is about 1% worse; `excess_se` compares the
        two document by document, and so is the error to judge differences by. The standard errors
        reflect which documents were held out, and not the luck of a chain. `npmi` is the mean
        coherence of the topics' ten top words in the training documents.

    Examples
    --------
    >>> from tmlib import LDA, choose_n_topics, synthetic
    >>> table = choose_n_topics(LDA(n_iter=100), synthetic.bars(200).counts, [2, 10])
    >>> table.sort_values("perplexity")["n_topics"].tolist()
    [10, 2]
    """
    if not (isinstance(model, Topics) and "n_topics" in model.get_params()):
        raise TypeError(
            f"model must be a topic model with n_topics, such as LDA(), not {model!r:.60}."
        )
    if not np.iterable(candidates):
        raise TypeError(f"candidates must be a list of numbers of topics, not {candidates!r}.")
    sizes = sorted(
        {checks.whole_number("A candidate", k, 1, checks.MAX_TOPICS) for k in candidates}
    )
    if not sizes:
        raise ValueError("candidates holds no number of topics.")
    corpus, n_jobs = checks.training_corpus(X), checks.threads(n_jobs)
    for name, values in ("y", y), ("groups", groups):
        if values is not None and np.shape(values)[:1] != (len(corpus),):
            raise ValueError(f"{name} must have an entry for each of the {len(corpus)} documents.")
    units = np.arange(len(corpus))
    if groups is not None:
        if np.ndim(groups) != 1:
            raise ValueError("groups must be flat, with one label for each document.")
        units = pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
    if units.max() < 2:
        raise ValueError("X needs three or more documents or groups: one to fit and two to score.")
    split_seed, chain_seed = checks.seed(random_state).integers(2**32, size=2).tolist()
    splitter = GroupShuffleSplit(1, test_size=test_size, random_state=split_seed)
    train, test = next(splitter.split(units, groups=units))
    n_tokens = np.bincount(units[test], corpus.doc_lengths[test])
    if np.count_nonzero(n_tokens) < 2:
        raise ValueError(
            "Fewer than two documents or groups with tokens are held out. Raise test_size."
        )

    settings: dict[str, Any] = {"progress": False}
    if model.random_state is None:
        settings["random_state"] = chain_seed
    responses = None if y is None else pd.DataFrame(y).iloc[train].squeeze(axis=1)
    data = corpus[train], responses, corpus[test]
    copies = [clone(model).set_params(n_topics=k, **settings) for k in reversed(sizes)]
    fits = side_by_side(_fit_and_score, copies, n_jobs, *data)  # the slowest start first
    scores, npmi = zip(*reversed(fits), strict=True)

    losses = -np.array([np.bincount(units[test], score)[n_tokens > 0] for score in scores])
    loss, loss_se = _per_token(losses, n_tokens[n_tokens > 0])
    excess, excess_se = _per_token(losses - losses[loss.argmin()], n_tokens[n_tokens > 0])
    return pd.DataFrame(
        {
            "n_topics": sizes,
            "perplexity": np.exp(loss),
            "perplexity_se": np.exp(loss) * loss_se,
            "excess": excess,
            "excess_se": excess_se,
            "npmi": npmi,
        }
    )


def _fit_and_score(
    n_jobs: int, model: Any, train: Corpus, y: Any, test: Corpus
) -> tuple[Floats, float]:
    model.set_params(n_jobs=n_jobs).fit(train, y)
    return model.held_out(test).log_likelihood, coherence(model.top_words(), train).mean()


def _per_token(totals: NDArray[Any], n_tokens: NDArray[Any]) -> tuple[Floats, Floats]:
    """Give each row's mean per token and its standard error, with a column as the sampled unit."""
    mean = totals.sum(axis=1) / n_tokens.sum()
    residuals = totals - np.outer(mean, n_tokens)
    return mean, residuals.std(axis=1, ddof=1) * np.sqrt(n_tokens.size) / n_tokens.sum()
