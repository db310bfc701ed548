"""The admixture model of population genetics."""

from dataclasses import field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tmlib import checks, evaluate
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.evaluate.heldout import score_halves
from tmlib.families.admixture.priors import AllelePrior, SampledAlpha
from tmlib.families.admixture.start import cluster_individuals
from tmlib.families.admixture.terms import as_terms, check_alleles
from tmlib.fold_in import proportions
from tmlib.formats.genotypes import Genotypes
from tmlib.models.base import File, Fitted, family
from tmlib.models.grid_model import GridModel
from tmlib.models.turns import fits


@family
class Admixture(GridModel):
    """The admixture model of Pritchard, Stephens and Donnelly (2000), by collapsed Gibbs sampling.

    Each copy of a locus comes from one of K populations, chosen by the individual's ancestry, and
    its allele is drawn from that population's frequencies. Loci are taken to be unlinked, and
    the populations' frequencies to be independent. The limit is 2**31 - 1 copies in all.

    If alpha is below about 0.01, an individual seldom moves between populations that are alike.
    Then compare the ancestry from several seeds, and raise `n_iter` if they disagree.

    This is `LDA` with a group of terms for each locus, and it has LDA's methods and attributes:
    a document is an individual, a topic a population, and a word reads "locus=allele".

    Parameters
    ----------
    n_populations : int
        The number of populations, K.
    n_iter, n_jobs, random_state, progress, transform_iter, burn_in, thin, trace_every : optional
        As in `LDA`.
    alpha : "auto", float or array-like of shape (K,)
        The prior on an individual's ancestry, for each population. A number stays fixed. "auto"
        samples it by a Metropolis move after every sweep, under a uniform prior from 0 to 10.
    beta : float, "auto" or a float for each of `vocabulary_`
        The prior on a population's frequencies, for each allele seen in training; STRUCTURE calls
        it lambda. The default expects populations that differ greatly, and shows individuals of
        similar ones as more mixed than they are. "auto" learns one value during burn-in.
    n_blocks : "auto" or int
        As in `LDA`.
    shared_alpha : bool
        Whether "auto" samples one value for all populations, or one for each. The latter suits
        populations that contribute very unequally to the sample.
    start : "clusters" or "random"
        Give each individual's alleles to its k-means cluster on the principal components, or each
        allele to a population at random. The latter shows what other modes there are.

    Attributes
    ----------
    loci_ : list of str
        The loci's names, or "0", "1", ... if they had none.
    alpha_ : ndarray of shape (K,)
        The mean of `alpha_samples_`, which `transform` uses.

    Examples
    --------
    >>> from tmlib import Admixture, datasets
    >>> model = Admixture(3, random_state=0).fit(datasets.cattle())
    >>> model.ancestry_.shape
    (704, 3)
    """

    n_populations: int = field(default=2, kw_only=False)
    shared_alpha: bool = True
    beta: ArrayLike = 1.0
    start: str = "clusters"
    n_iter: int = 2000
    transform_iter: int = 500

    reads_text: ClassVar[bool] = False
    _auto_alpha: ClassVar[float] = 1.0  # the sampler moves it from there
    _has_names, _term_locus = Fitted(), Fitted("V")

    @fits
    def fit(
        self,
        X: Genotypes | ArrayLike,
        y: Any = None,
        *,
        assignments: ArrayLike | None = None,
        checkpoint: File | None = None,
        checkpoint_every: int = 100,
    ) -> Self:
        """Start a chain, and run it for `n_iter` sweeps.

        Parameters
        ----------
        X : Genotypes or array-like of int of shape (D, n_loci, ploidy)
            The individuals' alleles. Any codes from 0 up will do, and -1 is missing.
        y : None
            Ignored.
        assignments : array-like of int of shape (N,), optional
            Like `assignments_`, a population for each allele of `X[X >= 0]`. It overrides `start`.
        checkpoint, checkpoint_every : optional
            A file to save the model to as it runs, and how often, as for `resume`.

        Returns
        -------
        self
            The fitted model.
        """
        size = checks.whole_number("n_populations", self.n_populations, 1, checks.MAX_TOPICS)
        moves = "shared" if checks.flag("shared_alpha", self.shared_alpha) else "each"
        moves = moves if checks.is_auto(self.alpha) else "fixed"
        checks.either("start", self.start, "clusters", "random")
        alleles, names, metadata = _unpack(X)
        loci = names or [str(locus) for locus in range(alleles.shape[1])]
        corpus, term_locus = as_terms(alleles, loci, metadata)
        if corpus.n_tokens == 0:
            raise ValueError("There is nothing to fit: every allele is missing.")
        if assignments is None and self.start == "clusters":
            checks.tables_fit(corpus.n_docs, corpus.n_terms, size)
            rng = checks.seed(self.random_state).spawn(1)[0]
            assignments = cluster_individuals(corpus, term_locus, size, rng)
        alpha = self._doc_prior(size, SampledAlpha, moves=moves)
        plain = self._term_prior(corpus, size)
        beta = AllelePrior(plain.beta, plain.is_learned, groups=term_locus)
        self._start(corpus, alpha, beta, assignments=assignments)
        self.loci_, self._has_names, self._term_locus = loci, bool(names), term_locus
        return self._run(None, checkpoint, checkpoint_every)

    def transform(self, X: Genotypes | ArrayLike) -> Floats:  # type: ignore[override]
        """Estimate new individuals' ancestry, with the allele frequencies held fixed.

        Loci are matched by name if both sides have names, and otherwise by position. Alleles that
        training never saw are left out, with a warning. An individual's row does not depend on
        the others, and one with nothing observed gets the prior mean.

        Parameters
        ----------
        X : Genotypes or array-like of int of shape (D, n_loci, ploidy)
            The new individuals, coded as for `fit`.

        Returns
        -------
        ndarray of shape (D, K)
            Each individual's ancestry, which sums to 1.
        """
        return super().transform(X)

    def held_out(self, X: Genotypes | ArrayLike) -> evaluate.HeldOut:  # type: ignore[override]
        """Predict each half of a new individual's alleles from the other half, given their loci.

        Parameters
        ----------
        X : Genotypes or array-like of int of shape (D, n_loci, ploidy)
            New individuals, as for `transform`.

        Returns
        -------
        HeldOut
            Each individual's log likelihood, and its numbers of alleles scored and dropped.
        """
        given = self._as_corpus(X, keep_unknown=True)
        known = self._match(given)
        halves = evaluate.split_documents(known)
        theta = proportions(self._fold_in(halves), self.alpha_)
        scores = score_halves(halves, theta, self.allele_frequencies_.to_numpy().T)
        return evaluate.HeldOut(scores, known.doc_lengths, given.doc_lengths - known.doc_lengths)

    @property
    def ancestry_(self) -> Floats:
        """Individuals x K: the posterior mean of each one's ancestry. Rows sum to 1."""
        return self.doc_topic_

    @property
    def allele_frequencies_(self) -> pd.DataFrame:
        """Their posterior means: a row for each (locus, allele), and a column a population."""
        table = pd.DataFrame(self.topic_word_.T).rename_axis(columns="population")
        table = table / table.groupby(self._term_locus).transform("sum")
        codes, alleles = pd.factorize(
            np.array([int(word.rpartition("=")[2]) for word in self.vocabulary_]), sort=True
        )
        levels, names = [self.loci_, alleles], ["locus", "allele"]
        return table.set_axis(pd.MultiIndex(levels, [self._term_locus, codes], names=names))

    @property
    def alpha_samples_(self) -> Floats:
        """Sweeps x K: alpha after each sweep past burn-in, or until then its current value."""
        return self._live_chain().samples("alpha").values.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.two_d_array = inputs.sparse = inputs.positive_only = False
        inputs.three_d_array = True
        return tags

    def _publish(self) -> None:
        super()._publish()
        if self._sampler.doc_prior.moves != "fixed":
            self.alpha_ = self._live_chain().samples("alpha").mean

    def _as_corpus(self, X: Any, keep_unknown: bool = False) -> Corpus:
        check_is_fitted(self)
        if isinstance(X, Corpus):
            return X
        alleles, names, _ = _unpack(X)
        if not (names and self._has_names):
            if alleles.shape[1] != len(self.loci_):
                raise ValueError(
                    f"X has {alleles.shape[1]} loci, but the model has {len(self.loci_)}."
                )
            names = self.loci_
        return as_terms(alleles, names)[0]


def _unpack(X: Any) -> tuple[Any, list[str] | None, pd.DataFrame | None]:
    if isinstance(X, Genotypes):
        return check_alleles(X.alleles), X.loci, X.metadata
    return check_alleles(X), None, None
