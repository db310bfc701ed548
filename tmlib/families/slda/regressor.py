"""Supervised LDA, for real-valued responses."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array

from tmlib import checks
from tmlib.dirichlet import Floats
from tmlib.families.slda.response import Regression, RegressionPrior
from tmlib.families.slda.supervised import WARM_NOISE_VAR, SupervisedModel, labelled_documents
from tmlib.models.base import File, family
from tmlib.models.turns import fits

LARGEST_RESPONSE = 1e100  # sums of squares must stay finite
NOISE_SCALE = 0.01  # of sigma^2's prior, in units of the response's variance


@family
class SLDA(MultiOutputMixin, RegressorMixin, SupervisedModel):
    """Supervised LDA: topics that explain both the words and a real-valued response.

    The model is LDA with eta_k ~ Normal(mu, nu^2) and y_d ~ Normal(eta . zbar_d, sigma^2), where
    zbar_d holds document d's realised topic frequencies. The frequencies sum to 1, so there is no
    intercept. The assignments and the parameters are all sampled. A document whose y is NaN shapes
    the topics only, and an empty document informs nothing. Weights are single precision, so where
    one token moves a prediction by many sigma, a draw's probabilities can err by more than LDA's.

    `tmlib.LDA` describes the other attributes. Here `log_joint_` also counts the
    densities of y and the parameters. All is in y's units, and each "auto" follows y's scale
    and offset. With F responses, each prior and `noise_var` may be a list of F numbers, and
    the attributes gain an axis of length F before the topics'.

    Parameters
    ----------
    n_topics : int
        The number of topics, K.
    n_iter, n_jobs, random_state, progress, transform_iter, burn_in, thin, trace_every : optional
        As in `LDA`.
    alpha : "auto", float or array-like of shape (K,)
        Here "auto" is 1 for each topic, which predicts better than the value that fits the words.
        A larger alpha makes frequencies vary less, and so coefficients more.
    beta, n_blocks, seed_words, seed_weight : optional
        As in `LDA`.
    coef_prior_mean : "auto" or float
        mu; "auto" is the mean of y.
    coef_prior_var : "auto" or float
        nu^2, a variance. "auto" samples it, under an inverse-gamma prior of shape 1 and scale
        var(y). Real effects need coefficients that spread far wider than y does, but a prior fixed
        that wide would let noise pass for effects.
    noise_var : "auto" or float
        sigma^2. "auto" samples it, under an inverse-gamma prior of shape 1 and scale var(y) / 100.
    warm_up : bool
        If sigma^2 is sampled, let the first sweeps hear a stand-in for y, with a noise variance of
        var(y) / 500. It is y's prediction from the terms that are related to y beyond chance, and
        is constant if there are none. So the topics take shape around what the words say of y, and
        not around its noise. This lasts 200 sweeps, but ends at least 50 before burn-in does, and
        all later sweeps are exact. With False the topics more often predict badly.

    Attributes
    ----------
    coef_samples_ : ndarray of shape (S, K)
        eta after each of the S sweeps past burn-in; read-only. It describes this chain's topics.
    coef_ : ndarray of shape (K,)
        Their mean: the expected response of a document wholly of one topic.
    noise_var_samples_ : ndarray of shape (S,)
        sigma^2 after each sweep past burn-in.
    noise_var_ : float
        Their mean.

    Examples
    --------
    >>> from tmlib import SLDA, Corpus
    >>> corpus = Corpus.from_texts(["fine good good", "good bad", "bad bad poor"] * 20)
    >>> model = SLDA(2, random_state=0).fit(corpus, [5, 3, 1] * 20)
    >>> model.predict(["good fine fine good", "poor bad poor bad"]).round().tolist()
    [5.0, 1.0]
    """

    noise_var: ArrayLike = "auto"
    warm_up: bool = True

    @fits
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        *,
        checkpoint: File | None = None,
        checkpoint_every: int = 100,
        client: Any = None,
    ) -> Self:
        """Start a chain, and run it for `n_iter` sweeps.

        Parameters
        ----------
        X : Corpus or array-like of shape (D, V)
            The documents, as for `LDA.fit`.
        y : array-like of shape (D,) or (D, F)
            A response, or a row of F, for each document. NaN is unlabelled.
        checkpoint, checkpoint_every : optional
            A file to save the model to as it runs, and how often, as for `resume`.
        client : dask.distributed.Client, optional
            Run the chain on its workers, as for `LDA.fit`.

        Returns
        -------
        self
            The fitted model.
        """
        corpus, cluster = self._training_data(X, client)
        table = _as_responses(y)
        responses = table.reshape(len(table), -1)
        labelled = labelled_documents(corpus, ~np.isnan(responses))
        prior = self._prior(np.where(labelled, responses, np.nan))
        alpha, response = self._doc_prior(self.n_topics), Regression(responses, prior)
        self._start(corpus, alpha, response=response, cluster=cluster, warm_up=self.warm_up)
        self._response_shape = table.shape[1:]
        return self._run(None, checkpoint, checkpoint_every, cluster)

    def predict(
        self, X: Any, return_std: bool = False, *, client: Any = None
    ) -> Floats | tuple[Floats, Floats]:
        """Predict responses from words alone, with the topics held at `topic_word_`.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.
        return_std : bool
            Whether to give standard deviations too.
        client : dask.distributed.Client, optional
            Predict on its workers, as for `transform`.

        Returns
        -------
        mean : ndarray of shape (D,) or (D, F)
            The expected responses, with as many axes as the `y` of `fit`.
        std : ndarray of shape (D,) or (D, F)
            Only with `return_std`. It covers the noise, and the uncertainty in the document's
            assignments and in the coefficients.
        """
        if client is not None:
            return self._by_partition(client, X, "predict", return_std)
        corpus = self._match(X)
        if not return_std:
            return self._means(self._fold_in(corpus)).reshape(-1, *self._response_shape)
        coef = np.atleast_2d(self.coef_)
        prior_mean = self.alpha_ / self.alpha_.sum()
        # With no words, the proportions vary as under their Dirichlet prior.
        spread = (coef - (coef @ prior_mean)[:, None]) ** 2 @ prior_mean / (self.alpha_.sum() + 1)

        def moments(n_dk: Floats, samples: NDArray[np.int32]) -> Floats:
            variance = self._sampled_means(n_dk, samples).var(axis=1) + self.noise_var_
            variance[~n_dk.any(axis=1)] += spread
            return np.stack([self._means(n_dk), np.sqrt(variance)], axis=1)

        results = self._fold_in(corpus, moments).reshape(-1, 2, *self._response_shape)
        return results[:, 0], results[:, 1]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:  # type: ignore[override]
        """Give the R^2 of `predict` on the labelled documents.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.
        y : array-like of shape (D,) or (D, F)
            Their responses, as for `fit`.
        sample_weight : array-like of shape (D,), optional
            A weight for each document.

        Returns
        -------
        float
            Averaged over the responses. The best is 1.
        """
        return self._score(self.predict(X), y, sample_weight)

    @staticmethod
    def _score(predicted: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> float:
        actual = _as_responses(y)
        if len(actual) != len(predicted) or actual.size != predicted.size:
            raise ValueError(f"y has shape {actual.shape}, but the predictions {predicted.shape}.")
        weights = np.ones(len(actual)) if sample_weight is None else np.asarray(sample_weight)
        scores = []
        for truth, guess in zip(np.atleast_2d(actual.T), np.atleast_2d(predicted.T), strict=True):
            known = ~np.isnan(truth)
            scores.append(r2_score(truth[known], guess[known], sample_weight=weights[known]))
        return float(np.mean(scores))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on toy problems, where a row's total matters
        return tags

    def _prior(self, y: Floats) -> RegressionPrior:
        n_responses, centre, variance = y.shape[1], np.nanmean(y, axis=0), np.nanvar(y, axis=0)
        # A constant response has no scale of its own; a small one predicts that constant.
        constant = np.nanmax(y, axis=0) == np.nanmin(y, axis=0)
        variance[constant] = (1e-6 * np.where(centre == 0, 1, centre)[constant]) ** 2
        if (variance < LARGEST_RESPONSE**-2).any():
            raise ValueError(f"y varies by less than {1 / LARGEST_RESPONSE:g}: rescale it.")
        if checks.is_auto(self.noise_var):
            noise, scale, warm = variance, NOISE_SCALE * variance, WARM_NOISE_VAR * variance
        else:
            fixed = checks.numbers(
                "noise_var", self.noise_var, n_responses, "response", 1e-250, 1e250
            )
            noise, scale, warm = fixed, None, fixed
        mean, coef_var, coef_scale = self._coef_prior(centre, variance)
        widest = np.max([variance, coef_var, ((mean.T - centre) ** 2).max(axis=0)], axis=0)
        checks.precise_enough(widest, warm)
        return RegressionPrior(mean, coef_var, noise, scale, warm, coef_scale)

    def _publish(self) -> None:
        super()._publish()
        samples = self._live_chain().samples("noise_var")
        self.noise_var_samples_ = samples.values.reshape(-1, *self._response_shape)
        self.noise_var_ = samples.mean.reshape(self._response_shape)[()]


def _as_responses(y: Any) -> Floats:
    if y is None:
        raise ValueError("SLDA requires y to be passed, but the target y is None.")
    try:
        table = check_array(
            np.ma.filled(y.astype(float), np.nan) if np.ma.isMaskedArray(y) else y,
            dtype=np.float64,
            ensure_2d=False,
            ensure_all_finite=False,
            copy=True,
            input_name="y",
        )
    except ValueError as error:
        raise ValueError(f"y must be numbers; for labels use SLDAClassifier. {error}") from error
    too_large = np.argwhere(np.abs(table) > LARGEST_RESPONSE)
    if too_large.size:
        raise ValueError(
            f"y is {table[tuple(too_large[0])]} in row {too_large[0, 0]}. A response must be "
            f"finite and below {LARGEST_RESPONSE:g} in size, or NaN if it is unknown."
        )
    return table
