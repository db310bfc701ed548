"""Regress the documents' proportions on the design, and average what the regression predicts.

The sampler's own coefficients describe a Dirichlet, whose fit follows log theta. Real documents are
not Dirichlet, and those coefficients can miss a difference of means by half. So the same softmax is
fitted again to match the means (Papke and Wooldridge, 1996). Where the model is true, both agree.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, sparse
from scipy.special import log_softmax, softmax, stdtrit

from tmlib.design import standardiser
from tmlib.dirichlet import Floats, Integers

RIDGE = 1e-4  # leaves with the sampler whatever the proportions cannot decide
BATCH = 2**14  # rows of the design at a time
MAX_ROWS, MIN_ROWS = 2**21, 2**11  # to average over: for a whole table, and for one line of it
MAX_DRAWS, ROWS_FOR_DRAWS = 500, 200
LEAST_KEPT = 0.5  # below this the prior outweighs the words, and the draws know the error better
TINY = 1e-12

Setting = dict[str, Any]  # values for some of the covariates


class MeanRegression:
    """The regression E[theta_d] = softmax(x_d . coef), and how unsure its predictions are.

    Parameters
    ----------
    theta : ndarray of shape (D, K)
        The documents' proportions, from the model that had the covariates in its prior.
    covariates : DataFrame of D rows
        The columns that the formula uses.
    matrix : callable
        Turns n rows of such a table into an n x P design.
    draws : ndarray of shape (S, K, P)
        Posterior draws of that model's coefficients.
    clusters : ndarray of int of shape (D,), optional
        Each document's cluster. By default, documents are independent.
    kept : float or ndarray of shape (K,)
        The share of its distance from the prior mean that an estimate in `theta` keeps. The prior
        hides the rest of the documents' scatter, which the sandwich must put back.

    Attributes
    ----------
    coef : ndarray of shape (K, P)
        The coefficients that match the means.
    covariates : DataFrame of D rows
        As given.
    """

    def __init__(
        self,
        theta: Floats,
        covariates: pd.DataFrame,
        matrix: Callable[[pd.DataFrame], Floats],
        draws: Floats,
        clusters: Integers | None = None,
        kept: Floats | float = 1.0,
    ) -> None:
        codes, rows = distinct(covariates)  # documents with the same covariates share a row
        X, sizes = np.empty((len(rows), draws.shape[2])), np.bincount(codes).astype(float)
        for part in _batches(len(rows)):
            X[part] = matrix(rows.iloc[part])
        change = standardiser(X)  # from here on, the covariates' units do not matter
        self.covariates, self._matrix = covariates, lambda table: matrix(table) @ change
        X, draws = X @ change, draws[:: len(draws) // (MAX_DRAWS + 1) + 1] @ np.linalg.inv(change).T
        centre = draws.mean(axis=0)
        self._coef = _match_means(X, add_rows(theta, codes), centre)
        self._departures, self.coef = draws - centre, self._coef @ change.T

        # A cluster pulls the fit towards itself, so its residuals are scaled up for its leverage.
        units = np.arange(len(theta)) if clusters is None else pd.factorize(clusters)[0]
        members = sparse.csr_array((np.ones(len(units)), (units, codes)))
        self._members, self._X, self._inverse = members, X, np.linalg.inv(_gram(X, sizes))
        sums = (members[part] @ X for part in _batches(members.shape[0]))
        leverage = np.concatenate([np.sum(x @ self._inverse * x, axis=1) for x in sums])
        scale = (1 - leverage / np.bincount(units)).clip(0.01)[units] ** -0.5
        self._covariance = np.empty((len(centre), X.shape[1], X.shape[1]))
        hidden = np.broadcast_to(np.maximum(kept, LEAST_KEPT) ** -2 - 1, len(centre))
        for k, fitted in enumerate(softmax(X @ self._coef.T, axis=1).T):
            residuals = theta[:, k] - fitted[codes]
            errors = sparse.csr_array((scale * residuals, (units, codes)))
            scores = (errors[part] @ X for part in _batches(errors.shape[0]))
            bread = np.linalg.inv(_gram(X, sizes * fitted * (1 - fitted)))
            meat = sum(score.T @ score for score in scores)
            meat += _gram(X, hidden[k] * np.bincount(codes, residuals**2), ridge=0)
            self._covariance[k] = bread @ meat @ bread

    def means(
        self,
        settings: list[Setting],
        level: float,
        bases: list[Setting] | None = None,
        among: Any = slice(None),
    ) -> Floats:
        """Give every document each setting in turn, and average the predicted proportions.

        An interval spans two others. The posterior draws, moved to `coef`, know how little short
        documents and few clusters tell. The sandwich estimator assumes no distribution.

        Parameters
        ----------
        settings : list of n dicts
            Values for some of the covariates, the same ones in each. The rest stay as observed.
        level : float
            The share of such intervals that should cover the truth.
        bases : list of n dicts, optional
            Settings whose means are subtracted, to give contrasts.
        among : ndarray of bool of shape (D,), optional
            The documents to average over; by default, all.

        Returns
        -------
        ndarray of shape (3, K, n)
            The estimates, and the lower and upper ends of their intervals.
        """
        others = self.covariates.loc[among].drop(columns=list(settings[0]))
        many, few = _samples(others, max(MAX_ROWS // len(settings), MIN_ROWS), ROWS_FOR_DRAWS)
        tails, results = np.array([[1 - level], [1 + level]]) / 2, []
        for i, setting in enumerate(settings):
            terms = [(1, setting)] if bases is None else [(1, setting), (-1, bases[i])]
            estimate, error, freedom = self._average(terms, *many)
            draws = np.sum([sign * self._drawn(each, *few[:2]) for sign, each in terms], axis=0)
            drawn, centre = np.quantile(draws, tails[:, 0], axis=0), draws.mean(axis=0)
            margins = stdtrit(freedom, tails) * error
            if bases is None:  # as angles, which stay in bounds and lean away from the nearer one
                mean = estimate.clip(TINY, 1 - TINY)
                turns = [_angle(drawn) - _angle(centre), margins / np.sqrt(4 * mean * (1 - mean))]
                ends = np.sin((_angle(estimate) + turns).clip(0, np.pi / 2)) ** 2
            else:
                ends = (estimate + [drawn - centre, margins]).clip(-1, 1)
            low, high = ends.min(axis=(0, 1)), ends.max(axis=(0, 1))
            results.append([estimate, np.minimum(low, estimate), np.maximum(high, estimate)])
        return np.moveaxis(np.array(results), 0, -1)

    def _average(
        self, terms: list[tuple[int, Setting]], rows: pd.DataFrame, weights: Floats, noise: float
    ) -> tuple[Floats, Floats, float]:
        """Give a signed sum of means, its robust standard error and the degrees of freedom."""
        mean, squares = np.zeros((2, len(self._coef)))
        gradient, direction = np.zeros(self._coef.shape), np.zeros(self._coef.shape[1])
        for part in _batches(len(rows)):
            share, values = weights[part], np.zeros(1)
            for sign, setting in terms:
                X = self._matrix(rows.iloc[part].assign(**setting))
                p = softmax(X @ self._coef.T, axis=1)
                values = values + sign * p
                gradient += sign * (share * (p * (1 - p)).T) @ X
                direction += sign * share @ X
            mean += share @ values
            squares += share @ values**2
        variance = np.einsum("kp,kpq,kq->k", gradient, self._covariance, gradient)
        variance += noise * (squares - mean**2)
        # Satterthwaite's count of the clusters that carry the estimate, as if it were linear.
        pull = (self._members @ (self._X @ (self._inverse @ direction))) ** 2 + TINY**2
        return mean, np.sqrt(variance.clip(0)), pull.sum() ** 2 / (pull @ pull)

    def _drawn(self, setting: Setting, rows: pd.DataFrame, weights: Floats) -> Floats:
        """Give the mean proportions under each draw, S x K.

        Each draw's departure multiplies the predicted proportions by factors whose mean over draws
        is 1. A topic that is surely absent stays so, however unsure its logarithm is.
        """
        X, means = self._matrix(rows.assign(**setting)), np.zeros(self._departures.shape[:2])
        for part in _batches(len(X), BATCH * 64 // means.size + 1):
            log_p, moves = log_softmax(self._coef @ X[part].T, axis=0), self._departures @ X[part].T
            moves -= np.sum(np.exp(log_p) * moves, axis=1, keepdims=True)  # what all topics share
            means += softmax(log_p + log_softmax(moves, axis=0), axis=1) @ weights[part]
        return means


def add_rows(values: Any, codes: Integers) -> Any:
    """Add up the rows that share a code."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes))))) @ values


def _match_means(X: Floats, totals: Floats, start: Floats) -> Floats:
    """Maximise the sum of totals * log softmax(X coef), where the residuals are orthogonal to X.

    Each topic's steps are measured against its curvature, so that a few dozen are enough.
    """
    roots = np.linalg.inv(np.linalg.cholesky([_gram(X, column) for column in totals.T]))

    def shift(steps: Floats) -> Floats:
        return np.einsum("kp,kpq->kq", steps.reshape(start.shape), roots)

    def loss(steps: Floats) -> tuple[float, Floats]:
        moved = shift(steps)
        value, slope = RIDGE * np.sum(moved**2) / 2, RIDGE * moved
        for part in _batches(len(X)):
            log_p, seen = log_softmax(X[part] @ (start + moved).T, axis=1), totals[part]
            value -= np.vdot(seen, log_p)
            slope += (np.exp(log_p) * seen.sum(axis=1, keepdims=True) - seen).T @ X[part]
        return value, np.einsum("kpq,kq->kp", roots, slope).ravel()

    options = {"gtol": 1e-4, "ftol": 0}  # the slope is in standard errors, more or less
    best = optimize.minimize(
        loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
    )
    return start + shift(best.x)


def _gram(X: Floats, weights: Floats, ridge: float = RIDGE) -> Floats:
    scaled = (X[part] * np.sqrt(weights[part, None]) for part in _batches(len(X)))
    return sum(rows.T @ rows for rows in scaled) + ridge * np.eye(X.shape[1])


def _angle(proportions: Floats) -> Floats:
    return np.arcsin(np.sqrt(proportions.clip(0, 1)))


def _batches(size: int, step: int = BATCH) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, size, step))


def distinct(table: pd.DataFrame) -> tuple[Integers, pd.DataFrame]:
    """Give each row's number among the different rows, and those rows."""
    codes = np.zeros(len(table), np.int64)
    for _, column in table.items():
        codes = pd.factorize(codes * (len(table) + 1) + pd.factorize(column)[0] + 1)[0]
    return codes, table.iloc[np.unique(codes, return_index=True)[1]]


def _samples(table: pd.DataFrame, *limits: int) -> Iterator[tuple[pd.DataFrame, Floats, float]]:
    """Give weighted rows that stand for a table: its different rows, or a sample if they are many.

    The last value, times a quantity's variance over rows, is the variance that sampling adds.
    """
    codes, rows = distinct(table)
    for limit in limits:
        if len(rows) <= limit:
            yield rows, np.bincount(codes) / len(codes), 0.0
        else:
            sample = table.sample(limit, random_state=0)
            yield sample, np.full(limit, 1 / limit), 1 / limit - 1 / len(table)
