"""What the supervised estimators share."""

from dataclasses import field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tmlib import checks
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.families.seed_words import Seeded
from tmlib.models.base import Fitted, family
from tmlib.models.grid_model import GridModel

# The "auto" settings, in units of the response's variance; a probit's utilities count as 1.
COEF_SCALE, WARM_NOISE_VAR = 1.0, 0.002


@family
class SupervisedModel(Seeded, GridModel):
    """A topic model with coefficients on the topic frequencies."""

    n_topics: int = field(default=10, kw_only=False)
    coef_prior_mean: ArrayLike = "auto"
    coef_prior_var: ArrayLike = "auto"

    has_coefficients: ClassVar[bool] = True
    _auto_alpha: ClassVar[float] = 1.0
    _response_shape = Fitted()  # () for a single response, else (F,)

    @staticmethod
    def _score(predicted: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> float:
        """Score predictions against the known responses."""
        raise NotImplementedError

    def _check_edits(self, **worked_out: Any) -> None:
        super()._check_edits(**worked_out)
        shape = *self._response_shape, len(self.alpha_)
        if np.shape(self.coef_) != shape or np.shape(self.coef_samples_)[1:] != shape:
            raise ValueError(f"coef_ and each of coef_samples_ must have the shape {shape}.")

    def _coef_prior(self, centre: Floats, unit: Floats) -> tuple[Floats, Floats, Floats | None]:
        """Give the coefficients' prior means (F x K), variances (F), and the scale of any drawn."""
        n_topics = checks.whole_number("n_topics", self.n_topics, 1, checks.MAX_TOPICS)
        scale = COEF_SCALE * unit if checks.is_auto(self.coef_prior_var) else None
        mean = centre if checks.is_auto(self.coef_prior_mean) else self.coef_prior_mean
        variance = self.coef_prior_var if scale is None else scale
        mean = checks.numbers("coef_prior_mean", mean, unit.size, "response", -1e100, 1e100)
        variance = checks.numbers("coef_prior_var", variance, unit.size, "response", 1e-250, 1e250)
        return np.repeat(mean[:, None], n_topics, axis=1), variance, scale

    def _publish(self) -> None:
        super()._publish()
        samples = self._live_chain().samples("coef")
        self.coef_samples_ = samples.values.reshape(len(samples), *self._response_shape, -1)
        self.coef_ = samples.mean.reshape(*self._response_shape, -1)

    def _frequencies(self, n_dk: NDArray[Any]) -> Floats:
        """Turn counts into zbar, along the last axis. An empty document gets the prior mean."""
        lengths = n_dk.sum(axis=-1, keepdims=True)
        zbar = n_dk / np.where(lengths, lengths, 1)
        zbar[lengths[..., 0] == 0] = self.alpha_ / self.alpha_.sum()
        return zbar

    def _means(self, n_dk: Floats) -> Floats:
        """Give the posterior mean of eta . zbar (documents x F), from the expected counts."""
        return np.einsum("dk,fk->df", self._frequencies(n_dk), np.atleast_2d(self.coef_))

    def _sampled_means(self, n_dk: Floats, samples: NDArray[np.int32]) -> Floats:
        """Give draws of eta . zbar (documents x samples x F), with another eta for each sample.

        They are centred on `_means`, which is more accurate than their own mean.
        """
        _, n_samples, n_topics = samples.shape
        partners = self.coef_samples_[np.arange(n_samples) * len(self.coef_samples_) // n_samples]
        coef = partners.reshape(n_samples, -1, n_topics)
        draws = np.einsum("dsk,sfk->dsf", self._frequencies(samples), coef)
        return draws + (self._means(n_dk) - draws.mean(axis=1))[:, None]


def labelled_documents(corpus: Corpus, is_known: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the responses (D x F) that can inform the fit: those known, of documents with words."""
    if len(is_known) != corpus.n_docs:
        raise ValueError(f"y has {len(is_known)} rows, but X has {corpus.n_docs} documents.")
    labelled = is_known & (corpus.doc_lengths > 0)[:, None]
    if not labelled.any(axis=0).all():
        column = f" in column {labelled.any(axis=0).argmin()}" if labelled.shape[1] > 1 else ""
        raise ValueError(f"y is missing (NaN){column} for every document that has words.")
    return labelled
