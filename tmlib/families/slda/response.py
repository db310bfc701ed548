"""LDA's sampler, with a regression on each document's topic frequencies."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from tmlib import regression
from tmlib.dirichlet import Floats
from tmlib.families.slda.residuals import Labelled, add_up, new_responses, observed
from tmlib.models.dense import DenseSampler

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


class RegressionSampler(DenseSampler):
    """After each sweep it draws eta, then sigma^2 and nu^2.

    `y` is D x F, with NaN where unlabelled. In the warm-up, `guide` changes places with it.
    """

    n_regressions = 1  # after each sweep

    def __init__(
        self, *lda: Any, y: Floats, prior: RegressionPrior, guide: Floats | None = None
    ) -> None:
        super().__init__(*lda)
        self.guide, self.is_guided = guide, False
        self.y, self.prior, self.noise_var = y, prior, prior.noise_var.copy()
        self.coef, self.coef_var = prior.coef_mean.copy(), prior.coef_var.copy()
        self.observed = self._observe()
        # Responses that are observed in the same documents share their linear algebra.
        groups: dict[bytes, list[int]] = {}
        for f, pattern in enumerate(self.observed.T):
            groups.setdefault(pattern.tobytes(), []).append(f)
        self.groups = list(groups.values())
        self._finish_sweep()

    def state(self) -> dict[str, Any]:
        """Add the regression's data, priors and parameters."""
        assert self.responses is not None
        scaled = {"scaled_coef": self.responses.coef[:, : self.n_topics]}
        data = {"y": self.y, "prior": asdict(self.prior), "residual": self._residuals()}
        guide = {"guide": self.guide, "is_guided": self.is_guided}
        parameters = self.draws() | {"coef_var": self.coef_var}
        return super().state() | parameters | scaled | data | guide

    @classmethod
    def from_state(cls, state: dict[str, Any], *lda: Any, **data: Any) -> Self:
        """Undo `state`."""
        data = (data or {"y": state["y"]}) | {"prior": RegressionPrior(**state["prior"])}
        sampler = super().from_state(state, *lda, **data)
        assert sampler.responses is not None
        sampler.y[:], sampler.coef[:] = state["y"], state["coef"]
        sampler.noise_var[:] = state["noise_var"]
        sampler.coef_var[:] = state.get("coef_var", sampler.prior.coef_var)
        sampler._set_residuals(state["residual"])
        if (guide := state.get("guide")) is not None:
            sampler.guide = np.where(np.isnan(sampler.y), np.nan, guide)
            sampler.is_guided = bool(state["is_guided"])
        sampler.responses.coef[:, : sampler.n_topics] = state["scaled_coef"]
        return sampler

    def draws(self) -> dict[str, Floats]:
        """Give eta (F x K) and sigma^2 (F)."""
        return {"coef": self.coef.copy(), "noise_var": self.noise_var.copy()}

    def log_joint(self) -> float:
        """Compute the log density of everything sampled or observed: w, z, y and the parameters."""
        prior, total = self.prior, super().log_joint()
        squares = ((self.coef - prior.coef_mean) ** 2).sum(axis=1)
        total += _log_normal(self.n_topics, squares, self.coef_var)
        for fs in self.groups:
            n_docs, squares = add_up(self._labelled(fs).misfit(self.coef[fs]))
            total += _log_normal(n_docs, squares, self.noise_var[fs])
        total += _log_inverse_gamma(self.noise_var, prior.noise_scale)
        total += _log_inverse_gamma(self.coef_var, prior.coef_scale)
        return float(total)

    def _finish_sweep(self) -> None:
        if self.guide is not None and self.is_guided != self.warming_up:
            self.y, self.guide = self.guide, self.y if self.warming_up else None
            self.is_guided = self.warming_up
            self._observe()
        for fs in self.groups:
            labelled = self._labelled(fs)
            for _ in range(self.n_regressions):
                self._regress(labelled, fs)
        if (scale := self.prior.coef_scale) is not None:  # eta is to nu^2 as errors are to sigma^2
            errors = (self.coef - self.prior.coef_mean).reshape(scale.size, -1)
            sums = errors.shape[1], (errors**2).sum(axis=1)
            self.coef_var[:] = regression.draw_noise_var(*sums, SHAPE, scale, self.rng)

    def _regress(self, labelled: Labelled, fs: list[int]) -> None:
        """Draw eta and sigma^2 for some responses, and hand the kernel what it needs of them."""
        assert self.responses is not None
        prior, rng = self.prior, self.rng
        if not self.is_guided:
            self._draw_responses(labelled)
        n_docs, y_total, gram, y_zbar = add_up(labelled.moments())
        gaussian = prior.coef_mean[fs], self.coef_var[fs], self._current_noise_var(fs)
        self.coef[fs] = coef = regression.draw_coefficients(gram, y_zbar, *gaussian, rng)
        if prior.noise_scale is not None:
            squares, scale = add_up(labelled.misfit(coef))[1], prior.noise_scale[fs]
            self.noise_var[fs] = regression.draw_noise_var(n_docs, squares, SHAPE, scale, rng)
        # Frequencies sum to 1, so an offset can be taken from y and every coefficient alike.
        # That saves single precision for the differences that matter.
        offset, noise_sd = y_total / n_docs, np.sqrt(self._current_noise_var(fs))
        self.responses.coef[fs, : self.n_topics] = ((coef.T - offset) / noise_sd).T
        labelled.store_residuals(coef, noise_sd)

    def _current_noise_var(self, fs: list[int]) -> Floats:
        return (self.prior.warm_noise_var if self.is_guided else self.noise_var)[fs]

    def _draw_responses(self, labelled: Labelled) -> None:
        """Draw the responses afresh, if they are latent."""

    # These four are all that goes by document, and so all that a cluster does elsewhere.

    def _observe(self) -> NDArray[np.bool_]:
        self.responses = new_responses(self, self.y)
        return observed(self.y, self.grid.doc_lengths)

    def _labelled(self, fs: list[int]) -> Labelled:
        return Labelled(self, self.y, fs)

    def _residuals(self) -> Floats:
        assert self.responses is not None
        return self.responses.residual[:, self.grid.doc_row]

    def _set_residuals(self, residuals: Floats) -> None:
        assert self.responses is not None
        self.responses.residual[:, self.grid.doc_row] = residuals


class ProbitSampler(RegressionSampler):
    """The responses are latent utilities. `labels` are class numbers, with -1 where unlabelled."""

    def __init__(self, *lda: Any, labels: NDArray[np.intp], **data: Any) -> None:
        self.labels, n_utilities = labels, data["prior"].noise_var.size
        # Several utilities and their coefficients move slowly, and are cheap to draw again.
        self.n_regressions = 3 if n_utilities > 1 else 1
        super().__init__(*lda, y=plain_utilities(labels, n_utilities), **data)

    def state(self) -> dict[str, Any]:
        """Add the labels."""
        return super().state() | {"labels": self.labels}

    @classmethod
    def from_state(cls, state: dict[str, Any], *lda: Any, **data: Any) -> Self:
        """Undo `state`."""
        return super().from_state(state, *lda, labels=state["labels"])

    def _draw_responses(self, labelled: Labelled) -> None:
        rows = np.flatnonzero(self.observed[:, 0])
        labels, utilities = self.labels[rows], self.y[rows]
        means = np.empty_like(self.y)
        means[labelled.docs] = labelled.zbar @ self.coef.T
        regression.draw_utilities(utilities, means[rows], labels, self.rng)
        self.y[rows] = utilities
        labelled.y = self.y[labelled.docs]


def plain_utilities(labels: NDArray[np.intp], n_utilities: int) -> Floats:
    """Give 1 to each labelled document's class and -1 to the others."""
    classes = np.arange(n_utilities) if n_utilities > 1 else 1
    return np.where(labels[:, None] < 0, np.nan, np.where(labels[:, None] == classes, 1.0, -1.0))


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
