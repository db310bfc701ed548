"""Supervised LDA for classes, by probit data augmentation."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, column_or_1d

from tmlib import checks, regression
from tmlib.dirichlet import Floats
from tmlib.families.slda.response import Probit, RegressionPrior, plain_utilities
from tmlib.families.slda.supervised import WARM_NOISE_VAR, SupervisedModel, labelled_documents
from tmlib.models.base import File, family
from tmlib.models.turns import fits

MAX_CLASSES = 1000


@family
class SLDAClassifier(ClassifierMixin, SupervisedModel):
    """Supervised LDA for two or more classes, by probit data augmentation.

    Each class has a latent utility u_dc ~ Normal(eta_c . zbar_d, 1), and a document's label is the
    class with the largest. With two classes there is one utility, positive for `classes_[1]`.

    `tmlib.LDA` and `tmlib.SLDA` describe the other attributes. A sweep's time grows with the
    number of classes, of which there may be 1,000.

    Parameters
    ----------
    n_topics : int
        The number of topics, K.
    n_iter, n_jobs, random_state, progress, transform_iter, burn_in, thin, trace_every : optional
        As in `LDA`.
    alpha, beta, n_blocks, seed_words, seed_weight : optional
        As in `SLDA`.
    coef_prior_mean, coef_prior_var : "auto" or float
        The coefficients' normal prior; "auto" is mean 0, and one variance for all classes that is
        sampled under an inverse-gamma prior of shape 1 and scale 1.
    warm_up : bool
        As in `tmlib.SLDA`, with a stand-in for each utility. It may find topics that part the
        classes better, but the coefficients can then take thousands of sweeps to settle. Use it
        for predictions that are checked on held-out documents, and not for intervals.

    Attributes
    ----------
    classes_ : ndarray of shape (C,)
        The labels seen, sorted; the order of `predict_proba`'s columns.
    coef_ : ndarray of shape (C, K), or (K,) for two classes
        The coefficients' posterior mean.
    coef_samples_ : ndarray of shape (S, C, K), or (S, K) for two classes
        Their value after each of the S sweeps past burn-in.

    Examples
    --------
    >>> from tmlib import Corpus, SLDAClassifier
    >>> corpus = Corpus.from_texts(["ship sail ship", "tax debt debt"] * 20)
    >>> model = SLDAClassifier(2, random_state=0).fit(corpus, ["navy", "budget"] * 20)
    >>> model.predict(["debt tax", "sail ship"]).tolist()
    ['budget', 'navy']
    """

    warm_up: bool = False

    @fits
    def fit(
        self, X: Any, y: ArrayLike, *, checkpoint: File | None = None, checkpoint_every: int = 100
    ) -> Self:
        """Start a chain, and run it for `n_iter` sweeps.

        Parameters
        ----------
        X : Corpus or array-like of shape (D, V)
            The documents, as for `LDA.fit`.
        y : array-like of shape (D,)
            A label for each document. None or NaN is unlabelled.
        checkpoint, checkpoint_every : optional
            A file to save the model to as it runs, and how often, as for `resume`.

        Returns
        -------
        self
            The fitted model.
        """
        corpus = checks.training_corpus(X)
        labels, classes = _number_labels(y)
        labelled_documents(corpus, labels[:, None] >= 0)
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise ValueError(f"y has {len(classes)} class(es); it needs from 2 to {MAX_CLASSES}.")
        shape = () if len(classes) == 2 else (len(classes),)
        ones = np.ones(shape).ravel()
        mean, variance, scale = self._coef_prior(0 * ones, ones)
        checks.precise_enough(np.maximum(variance, (mean**2).max()), ones)
        shared = None if scale is None else scale[:1]
        prior = RegressionPrior(mean, variance, ones, None, WARM_NOISE_VAR * ones, shared)
        response = Probit(plain_utilities(labels, ones.size), prior, labels=labels)
        self._start(corpus, self._doc_prior(self.n_topics), response=response, warm_up=self.warm_up)
        self._response_shape, self.classes_ = shape, classes
        return self._run(None, checkpoint, checkpoint_every)

    def predict_proba(self, X: Any) -> Floats:
        """Give each class's probability, averaged over assignments and coefficients.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.

        Returns
        -------
        ndarray of shape (D, C)
            A column for each of `classes_`. Rows sum to 1.
        """
        corpus = self._match(X)

        def probabilities(n_dk: Floats, samples: NDArray[np.int32]) -> Floats:
            # In parts, so that many classes take no more memory than the counts do.
            n_parts = min(len(n_dk), 1 + len(self.classes_) // n_dk.shape[1])
            parts = np.array_split(n_dk, n_parts), np.array_split(samples, n_parts)
            means = map(self._sampled_means, *parts, strict=True)
            return np.concatenate([regression.class_probabilities(m).mean(axis=1) for m in means])

        return self._fold_in(corpus, probabilities)

    def predict(self, X: Any) -> NDArray[Any]:
        """Give each document's likeliest label.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.

        Returns
        -------
        ndarray of shape (D,)
            Labels from `classes_`.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:  # type: ignore[override]
        """Give the accuracy of `predict` on the labelled documents.

        Parameters
        ----------
        X : Corpus, list of str, or array-like of shape (D, V)
            New documents, as for `transform`.
        y : array-like of shape (D,)
            Their labels, as for `fit`.
        sample_weight : array-like of shape (D,), optional
            A weight for each document.

        Returns
        -------
        float
            From 0 to 1.
        """
        return self._score(self.predict(X), y, sample_weight)

    @staticmethod
    def _score(predicted: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> float:
        labels, classes = _number_labels(y)
        weights = np.ones(labels.size) if sample_weight is None else np.asarray(sample_weight)
        guesses = pd.Index(classes, tupleize_cols=False).get_indexer(predicted)
        return float(accuracy_score(labels, guesses, sample_weight=weights * (labels >= 0)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on toy problems, where a row's total matters
        return tags

    def _describe(self, small: bool) -> dict[str, Any]:
        for label in self.classes_ if self.classes_.dtype == object else ():
            if not isinstance(label, str | int | float | np.number):
                raise TypeError(
                    f"Only labels that are text or numbers can be saved, not {label!r}."
                )
        return super()._describe(small)


def _number_labels(y: Any) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Give each label's position among the sorted classes, or -1 if missing, and the classes."""
    if y is None:
        raise ValueError("SLDAClassifier requires y to be passed, but the target y is None.")
    # As objects, or a missing label would turn integers into floats, or itself into "nan".
    if isinstance(y, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | np.ma.MaskedArray):
        y = y.tolist()
    values = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    labels, classes = pd.factorize(column_or_1d(values, warn=True), sort=True)
    classes = pd.Series(classes).infer_objects().to_numpy()
    if classes.dtype.kind == "f" and (~np.isfinite(classes) | (np.floor(classes) != classes)).any():
        raise ValueError("Unknown label type: y is continuous or infinite. For numbers use SLDA.")
    return labels, classes
