"""Compare chains: match their topics, and say whether they agree."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
lazy from arviz_stats.base import array_stats

from tmlib import checks
from tmlib.dirichlet import Floats

Verdict = Literal["agree", "different modes", "not settled", "too few draws"]

# Rules of thumb. They are meant to catch gross failure, and passing them proves nothing.
MIN_DRAWS, MIN_ESS = 20, 10  # in each chain
MAX_RHAT = 1.1
MIN_SIMILARITY = 0.8  # two topics that share this much probability count as the same
NOISE_MARGIN = 3.0  # a gap between chains is real if it is this many times their own noise


def topic_distances(first: ArrayLike, second: ArrayLike) -> Floats:
    """Total variation distance from each topic of one set to each of another: 0 to 1.

    Parameters
    ----------
    first, second : array-like of shape (K_1, V) and (K_2, V)
        Two sets of topics over one vocabulary.

    Returns
    -------
    ndarray of shape (K_1, K_2)
    """
    first, second = (checks.distributions("topics", each, 0.02) for each in (first, second))
    if first.shape[1] != second.shape[1]:
        raise ValueError(
            f"Topics over {first.shape[1]} terms cannot be compared with topics over "
            f"{second.shape[1]}: both sets need the same vocabulary."
        )
    return cdist(first, second, "cityblock") / 2


def align_topics(reference: ArrayLike, topic_word: ArrayLike) -> NDArray[np.intp]:
    """Match topics one to one, so that `topic_word[order]` lies closest to `reference`.

    Parameters
    ----------
    reference : array-like of shape (K, V)
        The topics whose order is to be followed.
    topic_word : array-like of shape (K_2, V)
        At least as many topics, over the same vocabulary.

    Returns
    -------
    order : ndarray of shape (K,)
        The row of `topic_word` that matches each row of `reference`.

    Examples
    --------
    >>> from tmlib import diagnostics
    >>> truth = [[0.9, 0.1, 0.0], [0.0, 0.2, 0.8]]
    >>> diagnostics.align_topics(truth, [[0.1, 0.2, 0.7], [0.8, 0.1, 0.1]])
    array([1, 0])
    """
    distances = topic_distances(reference, topic_word)
    if distances.shape[0] > distances.shape[1]:
        raise ValueError("Cannot match {} reference topics with only {}.".format(*distances.shape))
    return linear_sum_assignment(distances)[1]


def rhat(draws: ArrayLike) -> float:
    """The rank-normalised split R-hat of Vehtari et al. (2021).

    Parameters
    ----------
    draws : array-like of shape (n_chains, n_draws)
        One quantity's draws after burn-in, a row for each chain.

    Returns
    -------
    float
        Near 1 if the chains agree. It is 1 if every draw is the same, and NaN with under two chains
        or four draws.

    Examples
    --------
    >>> import numpy as np
    >>> from tmlib import diagnostics
    >>> draws = np.random.default_rng(0).normal(size=(2, 1000))
    >>> diagnostics.rhat(draws) < 1.01, diagnostics.rhat(draws + [[0], [2]]) < 1.01
    (True, False)
    """
    draws = _as_draws(draws)
    if len(draws) < 2 or draws.shape[1] < 4:
        return np.nan
    with np.errstate(divide="ignore", invalid="ignore"):  # a chain may never move
        return float(array_stats.rhat(draws)) if np.ptp(draws) else 1.0


def ess(draws: ArrayLike) -> float:
    """The bulk effective sample size of all the chains together.

    Parameters
    ----------
    draws : array-like of shape (n_chains, n_draws)
        One quantity's draws after burn-in, a row for each chain.

    Returns
    -------
    float
        NaN with under four draws.
    """
    draws = _as_draws(draws)
    return float(array_stats.ess(draws)) if draws.shape[1] >= 4 else np.nan


def summarise(draws: ArrayLike, terms: list[str], level: float = 0.9) -> pd.DataFrame:
    """Give each topic's parameters their posterior mean, interval, ESS and R-hat.

    Parameters
    ----------
    draws : array-like of shape (n_chains, n_draws, K, P)
        The draws after burn-in, with the topics in one order.
    terms : list of str
        The names of the P parameters.
    level : float
        The posterior probability of each interval.

    Returns
    -------
    DataFrame
        K P rows of `topic`, `term`, `estimate`, `low`, `high`, `ess` and `rhat`. A single chain's
        R-hat compares its two halves. With under eight draws, the last two are NaN.
    """
    draws, tail = np.asarray(draws, float), (1 - checks.number("level", level, 1e-6, 1 - 1e-6)) / 2
    n_chains, n_draws, n_topics, _ = draws.shape
    draws = draws.reshape(n_chains, n_draws, -1)
    table = pd.MultiIndex.from_product([range(n_topics), terms], names=["topic", "term"])
    table = table.to_frame(index=False).assign(estimate=draws.mean(axis=(0, 1)))
    table["low"], table["high"] = np.quantile(draws, [tail, 1 - tail], axis=(0, 1))
    if n_draws < 8:
        return table.assign(ess=np.nan, rhat=np.nan)
    parts = draws if n_chains > 1 else draws[0, n_draws % 2 :].reshape(2, n_draws // 2, -1)
    axes = {"chain_axis": 0, "draw_axis": 1}
    with np.errstate(divide="ignore", invalid="ignore"):  # a chain may never move
        return table.assign(
            ess=array_stats.ess(draws, **axes), rhat=array_stats.rhat(parts, **axes)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What several chains say when set side by side. Printing it gives the verdict in words.

    Attributes
    ----------
    draws : ndarray of shape (n_chains, n_draws)
        The log joints after burn-in.
    orders : ndarray of shape (n_chains, K)
        Topic `orders[c, k]` of chain c is the match of chain 0's topic k.
    similarity : ndarray of shape (n_chains, K)
        The probability that each match shares with chain 0's topic: one minus their distance.
    noise : ndarray of shape (K,)
        The distance between two chains' versions of a topic that Monte Carlo error would explain.
    same_priors : bool
        False if each chain learned its own priors. Their log joints then differ in level even
        within one mode, which inflates `rhat` and deflates `ess`, so the verdict ignores levels.
    coefficients : DataFrame or None
        For a model with a formula or clusters, `summarise` of all the chains' draws, with the
        topics matched. The chains agree only if these do.
    """

    draws: Floats
    orders: NDArray[np.intp]
    similarity: Floats
    noise: Floats
    same_priors: bool
    coefficients: pd.DataFrame | None = field(default=None, kw_only=True)

    @property
    def stability(self) -> Floats:
        """For each topic of chain 0, its mean similarity to its matches in the others: 0 to 1."""
        return self.similarity[1:].mean(axis=0)

    @property
    def rhat(self) -> float:
        """R-hat of the log joint."""
        return rhat(self.draws)

    @property
    def ess(self) -> float:
        """The effective sample size of the log joint, over all chains."""
        return ess(self.draws)

    @property
    def within_rhat(self) -> float:
        """R-hat once each chain's own level is subtracted: it sees drift, but not modes."""
        return rhat(self._centred())

    @property
    def within_ess(self) -> float:
        """The effective sample size once each chain's own level is subtracted."""
        return ess(self._centred())

    @property
    def verdict(self) -> Verdict:
        """One of "agree", "different modes", "not settled" and "too few draws"."""
        return self._judge()[0]

    def __repr__(self) -> str:
        lines = [self._judge()[1]]
        n_chains, n_draws = self.draws.shape
        if n_draws >= MIN_DRAWS:
            lines.append(
                f"Log joint, {n_chains} chains of {n_draws} draws: R-hat {self.rhat:.2f} and ESS "
                f"{self.ess:.0f}; within chains, {self.within_rhat:.2f} and {self.within_ess:.0f}."
            )
            if not self.same_priors:
                lines.append("Each chain has its own priors, so only the second pair counts.")
            if (table := self.coefficients) is not None:
                lines.append(
                    f"Coefficients: R-hat at most {table['rhat'].max():.2f}, median "
                    f"{table['rhat'].median():.2f}; ESS at least {table['ess'].min():.0f}, median "
                    f"{table['ess'].median():.0f}."
                )
        lines.append(
            f"Topic stability: median {np.median(self.stability):.2f}, "
            f"lowest {self.stability.min():.2f}."
        )
        return "\n".join(lines)

    def _centred(self) -> Floats:
        if self.draws.size == 0:
            return self.draws
        return self.draws - np.median(self.draws, axis=1, keepdims=True)

    def _judge(self) -> tuple[Verdict, str]:
        n_chains, n_draws = self.draws.shape
        if n_draws < MIN_DRAWS:
            return "too few draws", (
                f"Too few draws to say: each chain has {n_draws} after burn-in, and needs "
                f"{MIN_DRAWS}.\nRaise n_iter or lower trace_every."
            )
        if self.within_rhat > MAX_RHAT:
            return "not settled", (
                "The chains have not yet settled: the log joint still drifts after burn-in.\n"
                "Raise n_iter, and the burn-in with it."
            )

        lowest = self.similarity.min(axis=0)
        unlike = lowest < MIN_SIMILARITY
        n_distinct = np.sum(unlike & (1 - lowest > NOISE_MARGIN * self.noise))
        if n_distinct:
            return "different modes", (
                f"The chains have settled in different modes: {n_distinct} of {lowest.size} topics "
                "clearly differ.\nMore sweeps may not help. Rely on the stable topics."
            )

        ess_each = self.within_ess / n_chains
        levels_differ = self.same_priors and self.rhat > MAX_RHAT
        level_noise = np.sqrt(self._centred().var() / ess_each)
        if levels_differ and self.draws.mean(axis=1).std(ddof=1) > NOISE_MARGIN * level_noise:
            return "different modes", (
                "The chains have settled in different modes: their log joints keep apart,\n"
                "although no topic clearly differs."
            )
        if unlike.any() or levels_differ or ess_each < MIN_ESS:
            return "too few draws", (
                "Too few draws to say: Monte Carlo error is too large to tell the chains apart\n"
                "or to call them alike. Raise n_iter."
            )
        if (table := self.coefficients) is not None:
            is_sound = (table["rhat"] <= MAX_RHAT) & (table["ess"] >= MIN_ESS * n_chains)
            if not is_sound.all():
                return "not settled", (
                    f"The chains have found the same topics, but {(~is_sound).sum()} of "
                    f"{len(table)} coefficients have not settled.\nRaise n_iter."
                )
        return "agree", "The chains agree: each has settled, and all have found the same topics."


def compare(
    draws: ArrayLike,
    topic_words: list[Floats],
    wander: Floats,
    same_priors: bool = True,
    align: ArrayLike = True,
) -> Comparison:
    """Compare two or more chains by their log joints and averaged topics.

    For models of ours, `tmlib.fit_chains` runs the chains and does this.

    Parameters
    ----------
    draws : array-like of shape (n_chains, n_draws)
        The log joints after burn-in.
    topic_words : list of ndarray of shape (K, V)
        Each chain's topics, averaged over its draws.
    wander : ndarray of shape (n_chains, K)
        The distance from each topic to its average over the first half of the draws alone. That is
        about one chain's Monte Carlo error, and two chains' add in squares.
    same_priors : bool
        False if each chain learned its own priors.
    align : bool or array-like of bool of shape (K,)
        Whether to match the topics, or which. Those named by labels or seeds keep their places.

    Returns
    -------
    Comparison
    """
    draws = _as_draws(draws)
    if not len(draws) == len(topic_words) == len(wander) >= 2:
        raise ValueError("draws, topic_words and wander must hold the same two or more chains.")
    (first, *others), wander = map(np.asarray, topic_words), np.asarray(wander, dtype=np.float64)
    if any(len(other) != len(first) for other in others) or wander.shape[1:] != (len(first),):
        raise ValueError("Every chain needs the same number of topics, in topic_words and wander.")
    orders = np.tile(np.arange(len(first)), (len(topic_words), 1))
    free = np.flatnonzero(np.broadcast_to(align, len(first)))
    if free.size:
        orders[1:, free] = [free[align_topics(first[free], other[free])] for other in others]
    shared = [
        np.minimum(first, topics[order]).sum(axis=1)
        for topics, order in zip(topic_words, orders, strict=True)
    ]
    noise = np.sqrt(2 * np.mean(np.take_along_axis(wander, orders, axis=1) ** 2, axis=0))
    return Comparison(draws, orders, np.minimum(shared, 1.0), noise, same_priors)


def _as_draws(values: ArrayLike) -> Floats:
    draws = np.atleast_2d(np.asarray(values, dtype=np.float64))
    if draws.ndim != 2 or not np.isfinite(draws).all():
        raise ValueError("draws must be a matrix of finite numbers, with a row for each chain.")
    return draws
