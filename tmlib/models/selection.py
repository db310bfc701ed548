"""Compare numbers of topics: by held-out documents, and by the topics themselves."""

import warnings
from collections.abc import Iterable
from copy import deepcopy
from itertools import batched, combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.base import clone
from sklearn.model_selection import GroupShuffleSplit

from tmlib import checks, diagnostics
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats, Integers
from tmlib.evaluate import coherence, exclusivity
from tmlib.evaluate.ranking import largest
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
    n_chains: int = 1,
    random_state: Any = 0,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Fit a copy of `model` for each number of topics, and score all on the same held-out tokens.

    The passages that `prepare` cut from one text stay on one side of the split. No document is
    scored whose copy, with the same tokens in any order, was fitted.

    Parameters
    ----------
    model : LDA or another topic model
        It gives every other setting, and is left as it is. A formula reads the corpus's metadata.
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
    n_chains : int
        The fits of each candidate, from different seeds, whose scores are averaged. With two or
        more the table also compares topic with topic, in `exclusivity` and `stability`.
    random_state : int, NumPy generator or None
        The seed of the split, and of the chains if `model` has no seed of its own.
    n_jobs : int
        The most fits at a time; -1 is one for each core. They run in threads, unless
        `joblib.parallel_config` names another back end. It never changes the result.

    Returns
    -------
    DataFrame of shape (n_candidates, 6) or (n_candidates, 8)
        A row for each candidate, ascending. `perplexity` is by document completion. `excess` is
        the log of its ratio to the lowest, so 0.01 is about 1% worse; `excess_se` compares the
        two document by document, and so is the error to judge differences by. The standard errors
        reflect which documents were held out, and not the luck of a chain. `npmi` is the mean
        coherence of the topics' ten top words in the training documents. `exclusivity` is those
        words' mean `evaluate.exclusivity`, which falls as topics come to share them. `stability` is
        the mean probability that a topic shares with its match in another fit. It is low if each
        seed must merge subjects, and does so in its own way; spare topics that stay empty hardly
        lower it. Both are 1 for a lone topic, so neither can choose alone.

    Examples
    --------
    >>> from tmlib import LDA, choose_n_topics, synthetic
    >>> table = choose_n_topics(LDA(n_iter=100), synthetic.bars(200).counts, [2, 10])
    >>> table.sort_values("perplexity")["n_topics"].tolist()
    [10, 2]
    >>> table = choose_n_topics(LDA(n_iter=10), synthetic.bars(50).counts, [2, 10], n_chains=2)
    >>> list(table)[-3:]
    ['npmi', 'exclusivity', 'stability']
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
    n_chains = checks.whole_number("n_chains", n_chains, 1)
    bags = _bags(corpus)
    units = _units(corpus, groups, bags)
    if units.max() < 2:
        raise ValueError(
            "There must be three or more documents or groups: one to fit and two to score. "
            "Copies count as one, and so do the passages of a text."
        )
    split_seed, *seeds = checks.seed(random_state).integers(2**32, size=1 + n_chains).tolist()
    splitter = GroupShuffleSplit(1, test_size=test_size, random_state=split_seed)
    train, test = next(splitter.split(units, groups=units))
    test = test[~np.isin(bags[test], bags[train])]  # two groups may hold the same document
    n_tokens = np.bincount(units[test], corpus.doc_lengths[test])
    if np.count_nonzero(n_tokens) < 2:
        raise ValueError(
            "Fewer than two documents or groups with tokens are held out. Raise test_size."
        )

    if model.random_state is not None:
        seeds[0] = model.random_state
    responses = None if y is None else pd.DataFrame(y).iloc[train].squeeze(axis=1)
    data = corpus[train], responses, corpus[test]
    copies = [
        clone(model).set_params(n_topics=k, random_state=deepcopy(seed), progress=False)
        for k in reversed(sizes)  # the slowest start first
        for seed in seeds
    ]
    fits = list(
        batched(side_by_side(_fit_and_score, copies, n_jobs, *data), n_chains, strict=True)
    )[::-1]
    scores = [np.mean([fit.log_likelihood for fit in chains], axis=0) for chains in fits]

    with warnings.catch_warnings():  # a spare topic fills its list with unused terms
        warnings.filterwarnings("ignore", "These words are not in the reference")
        words = [[top for fit in chains for top in fit.top_words] for chains in fits]
        npmi = [coherence(top_words, data[0]).mean() for top_words in words]

    losses = -np.array([np.bincount(units[test], score)[n_tokens > 0] for score in scores])
    loss, loss_se = _per_token(losses, n_tokens[n_tokens > 0])
    excess, excess_se = _per_token(losses - losses[loss.argmin()], n_tokens[n_tokens > 0])
    table = pd.DataFrame(
        {
            "n_topics": sizes,
            "perplexity": np.exp(loss),
            "perplexity_se": np.exp(loss) * loss_se,
            "excess": excess,
            "excess_se": excess_se,
            "npmi": npmi,
        }
    )
    if n_chains > 1:
        topics = [[fit.topic_word for fit in chains] for chains in fits]
        table["exclusivity"] = [np.mean(list(map(_exclusivity, chains))) for chains in topics]
        table["stability"] = list(map(_stability, topics))
    return table


class _Fit(NamedTuple):
    log_likelihood: Floats
    top_words: list[list[str]]
    topic_word: Floats


def _fit_and_score(n_jobs: int, model: Any, train: Corpus, y: Any, test: Corpus) -> _Fit:
    model.set_params(n_jobs=n_jobs).fit(train, y)
    return _Fit(model.held_out(test).log_likelihood, model.top_words(), model.topic_word_)


def _bags(corpus: Corpus) -> Integers:
    """Number the documents so that copies share a number. An empty one is a copy of none."""
    words, ends = corpus.words, pairwise(corpus.offsets.tolist())
    keys = [np.sort(words[start:stop]).tobytes() or d for d, (start, stop) in enumerate(ends)]
    return pd.factorize(pd.Series(keys, dtype=object))[0]


def _units(corpus: Corpus, groups: ArrayLike | None, bags: Integers) -> Integers:
    """Number what must stay together: groups joined by any text that they share, or else copies."""
    if groups is None:
        return bags if corpus.sources is None else pd.factorize(corpus.sources)[0]
    if np.ndim(groups) != 1:
        raise ValueError("groups must be flat, with one label for each document.")
    units = pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
    if corpus.sources is None:
        return units
    first_of_text = pd.Series(units).groupby(corpus.sources).transform("first")
    links = coo_array((np.ones(len(units)), (units, first_of_text)), shape=(units.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][units]


def _exclusivity(phi: Floats) -> float:
    return np.take_along_axis(exclusivity(phi), largest(phi, 10), axis=1).mean()


def _stability(chains: list[Floats]) -> float:
    shared = [
        np.minimum(first, second[diagnostics.align_topics(first, second)]).sum(axis=1)
        for first, second in combinations(chains, 2)
    ]
    return np.mean(shared).item()


def _per_token(totals: NDArray[Any], n_tokens: NDArray[Any]) -> tuple[Floats, Floats]:
    """Give each row's mean per token and its standard error, with a column as the sampled unit."""
    mean = totals.sum(axis=1) / n_tokens.sum()
    residuals = totals - np.outer(mean, n_tokens)
    return mean, residuals.std(axis=1, ddof=1) * np.sqrt(n_tokens.size) / n_tokens.sum()
