"""The response that LDA's sampler holds: a regression on each document's topic frequencies."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from tmlib import regression
from tmlib.dirichlet import Floats
from tmlib.families.slda.residuals import Responded, add_up, new_responses, observed
from tmlib.guide import stand_ins
from tmlib.models.dense import DenseSampler
from tmlib.models.grid_sampler import Response

SHAPE = 1.0  # of each variance's inverse-gamma prior: worth two documents, or two topics


@dataclass(frozen=True)
class RegressionPrior:
    """The priors for F responses."""

    coef_mean: Floats  # F x K
    coef_var: Floats  # F: nu^2, or its first value if it is drawn
    noise_var: Floats  # F: sigma^2, or its first value if it is drawn
    noise_scale: Floats | None  # F: the scale of sigma^2's prior; None keeps sigma^2 fixed
    warm_noise_var: Floats  # F: sigma^2 while the chain warms up; small, so that the guide counts
    # F, or 1 if the responses share nu^2: the scale of its prior. None keeps it fixed.
    coef_scale: Floats | None = None


@dataclass(eq=False)
class Regression(Response):
    """After each sweep it draws eta, then sigma^2 and nu^2.

    `y` is D x F, with NaN where unlabelled. In the warm-up, `guide` changes places with it. The
    fields from `coef` on are given only to restore a saved state.
    """

    y: Floats
    prior: Any  # a RegressionPrior, which a file holds as a dictionary
    guide: Floats | None = None
    is_guided: bool = False
    coef: Any = None
    noise_var: Any = None
    coef_var: Any = None
    residual: Any = None
    scaled_coef: Any = None

    def __post_init__(self) -> None:
        if isinstance(self.prior, dict):
            self.prior = RegressionPrior(**self.prior)
        prior, n_responses = self.prior, self.y.shape[1]
        self.coef = _filled(self.coef, prior.coef_mean, (n_responses, prior.coef_mean.shape[1]))
        self.noise_var = _filled(self.noise_var, prior.noise_var, n_responses)
        self.coef_var = _filled(self.coef_var, prior.coef_var, n_responses)
        if self.guide is not None:
            self.guide = np.where(np.isnan(self.y), np.nan, self.guide)

    def n_bytes(self, n_docs: int, n_topics: int, n_draws: int) -> int:
        """Count the regression's tables, and the draws that the chain will keep."""
        n_responses = self.noise_var.size
        gram = 6 * n_topics**2  # with its eigenvectors, and the room to find them
        by_document = n_docs * (2 * n_topics + 8 * n_responses)  # zbar, y and the residuals
        return 8 * (gram + by_document + 3 * n_draws * n_responses * n_topics)

    def prepare_warm_up(self, corpus: Any) -> None:
        """Find stand-ins for y, unless sigma^2 is fixed."""
        if self.prior.noise_scale is not None:
            self.guide = stand_ins(corpus, self.y)

    def attach(self, sampler: DenseSampler) -> None:
        """Make the kernel's table, from a first draw of the parameters or from the saved ones."""
        if self.coef.shape[1] != sampler.n_topics:
            raise ValueError("there must be a coefficient for each topic")
        self.observed = self._observe(sampler)
        # Responses that are observed in the same documents share their linear algebra.
        groups: dict[bytes, list[int]] = {}
        for f, pattern in enumerate(self.observed.T):
            groups.setdefault(pattern.tobytes(), []).append(f)
        self.groups = list(groups.values())
        if self.residual is None:
            self.draw(sampler)
        else:
            self._set_residuals(sampler, self.residual)
            _scaled_coef(sampler)[:] = self.scaled_coef
            self.residual = self.scaled_coef = None  # the kernel's table has them now

    def state_in(self, sampler: DenseSampler) -> dict[str, Any]:
        """Add the kernel's residuals and coefficients, which may be in the middle of a sweep."""
        tables = {"residual": self._residuals(sampler), "scaled_coef": _scaled_coef(sampler)}
        return self.state() | {"prior": asdict(self.prior)} | tables

    def draws(self) -> dict[str, Floats]:
        """Give eta (F x K) and sigma^2 (F)."""
        return {"coef": self.coef.copy(), "noise_var": self.noise_var.copy()}

    def log_prob(self, sampler: DenseSampler) -> float:
        """Compute the log density of y and the parameters, given z."""
        prior = self.prior
        squares = ((self.coef - prior.coef_mean) ** 2).sum(axis=1)
        total = _log_normal(sampler.n_topics, squares, self.coef_var)
        for fs in self.groups:
            n_docs, squares = add_up(self._responded(sampler, fs).misfit(self.coef[fs]))
            total += _log_normal(n_docs, squares, self.noise_var[fs])
        total += _log_inverse_gamma(self.noise_var, prior.noise_scale)
        return total + _log_inverse_gamma(self.coef_var, prior.coef_scale)

    def draw(self, sampler: DenseSampler) -> None:
        """Draw the parameters, given the topic frequencies."""
        if self.guide is not None and self.is_guided != sampler.warming_up:
            self.y, self.guide = self.guide, self.y if sampler.warming_up else None
            self.is_guided = sampler.warming_up
            self._observe(sampler)
        for fs in self.groups:
            self._draw_group(sampler, self._responded(sampler, fs))
        if (scale := self.prior.coef_scale) is not None:  # eta is to nu^2 as errors are to sigma^2
            errors = (self.coef - self.prior.coef_mean).reshape(scale.size, -1)
            sums = errors.shape[1], (errors**2).sum(axis=1)
            self.coef_var[:] = regression.draw_noise_var(*sums, SHAPE, scale, sampler.rng)

    def _draw_group(self, sampler: DenseSampler, docs: Responded) -> None:
        """Draw eta and sigma^2 for some responses, and hand the kernel what it needs of them."""
        prior, fs, rng = self.prior, docs.fs, sampler.rng
        n_docs, y_total, gram, y_zbar = add_up(docs.moments())
        gaussian = prior.coef_mean[fs], self.coef_var[fs], self._current_noise_var(fs)
        self.coef[fs] = coef = regression.draw_coefficients(gram, y_zbar, *gaussian, rng)
        if prior.noise_scale is not None:
            squares, scale = add_up(docs.misfit(coef))[1], prior.noise_scale[fs]
            self.noise_var[fs] = regression.draw_noise_var(n_docs, squares, SHAPE, scale, rng)
        # Frequencies sum to 1, so an offset can be taken from y and every coefficient alike.
        # That saves single precision for the differences that matter.
        offset, noise_sd = y_total / n_docs, np.sqrt(self._current_noise_var(fs))
        _scaled_coef(sampler)[fs] = ((coef.T - offset) / noise_sd).T
        docs.store_residuals(coef, noise_sd)

    def _current_noise_var(self, fs: list[int]) -> Floats:
        return (self.prior.warm_noise_var if self.is_guided else self.noise_var)[fs]

    # These four are all that goes by document, and so all that a cluster does elsewhere.

    def _observe(self, sampler: Any) -> NDArray[np.bool_]:
        sampler.responses = new_responses(sampler, self.y)
        return observed(self.y, sampler.grid.doc_lengths)

    def _responded(self, sampler: Any, fs: list[int]) -> Responded:
        return Responded(sampler, self.y, fs)

    def _residuals(self, sampler: Any) -> Floats:
        return sampler.responses.residual[:, sampler.grid.doc_row]

    def _set_residuals(self, sampler: Any, residuals: Floats) -> None:
        sampler.responses.residual[:, sampler.grid.doc_row] = residuals


@dataclass(eq=False)
class Probit(Regression):
    """`y` holds latent utilities. `labels` are class numbers, with -1 where unlabelled."""

    labels: NDArray[np.intp] = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.labels.shape != self.y.shape[:1] or self.labels.max() >= max(self.y.shape[1], 2):
            raise ValueError("the labels do not match the utilities")

    def prepare_warm_up(self, corpus: Any) -> None:
        """Find a stand-in for each utility."""
        self.guide = stand_ins(corpus, self.y)

    def _draw_group(self, sampler: DenseSampler, docs: Responded) -> None:
        # Several utilities and their coefficients move slowly, and are cheap to draw again.
        for _ in range(3 if self.y.shape[1] > 1 else 1):
            if not self.is_guided:
                self._draw_utilities(docs, sampler.rng)
            super()._draw_group(sampler, docs)

    def _draw_utilities(self, docs: Responded, rng: np.random.Generator) -> None:
        rows = np.flatnonzero(self.observed[:, 0])
        labels, utilities = self.labels[rows], self.y[rows]
        means = np.empty_like(self.y)
        means[docs.docs] = docs.zbar @ self.coef.T
        regression.draw_utilities(utilities, means[rows], labels, rng)
        self.y[rows] = utilities
        docs.y = self.y[docs.docs]


def plain_utilities(labels: NDArray[np.intp], n_utilities: int) -> Floats:
    """Give 1 to each labelled document's class and -1 to the others."""
    classes = np.arange(n_utilities) if n_utilities > 1 else 1
    return np.where(labels[:, None] < 0, np.nan, np.where(labels[:, None] == classes, 1.0, -1.0))


def _filled(saved: Floats | None, first: Floats, shape: Any) -> Floats:
    return np.full(shape, first if saved is None else saved, float)


def _scaled_coef(sampler: Any) -> NDArray[np.float32]:
    """Give a view of the kernel's coefficients, without their padding."""
    return sampler.responses.coef[:, : sampler.n_topics]


def _log_normal(n: int, squares: Floats, variance: Floats) -> float:
    """Add up log densities, given the sum of `n` squared deviations for each variance."""
    return -float(np.sum(squares / variance + n * np.log(2 * np.pi * variance))) / 2


def _log_inverse_gamma(variance: Floats, scale: Floats | None) -> float:
    """Add up the prior's log densities, unless the variances are fixed."""
    if scale is None:
        return 0.0
    variance = variance[: scale.size]  # a shared one counts once
    ratio = scale / variance
    return float(np.sum(SHAPE * np.log(ratio) - ratio - gammaln(SHAPE) - np.log(variance)))
