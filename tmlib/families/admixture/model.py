"""The admixture model of population genetics."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tmlib import checks, evaluate
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.families.admixture.priors import AdmixtureSampler
from tmlib.families.admixture.start import cluster_individuals
from tmlib.families.admixture.terms import as_terms, check_alleles
from tmlib.fold_in import proportions
from tmlib.formats.genotypes import Genotypes
from tmlib.models.base import File
from tmlib.models.grid_model import TopicModel
from tmlib.models.turns import fits


class Admixture(TopicModel):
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
    alpha : "auto", float or array of K floats
        The prior on an individual's ancestry, for each population. A number stays fixed. "auto"
        samples it by a Metropolis move after every sweep, under a uniform prior from 0 to 10.
    shared_alpha : bool
        Whether "auto" samples one value for all populations, or one for each. The latter suits
        populations that contribute very unequally to the sample.
    beta : float, "auto" or a float for each of `vocabulary_`
        The prior on a population's frequencies, for each allele seen in training; STRUCTURE calls
        it lambda. The default expects populations that differ greatly, and shows individuals of
        similar ones as more mixed than they are. "auto" learns one value during burn-in.
    start : "clusters" or "random"
        Give each individual's alleles to its k-means cluster on the principal components, or each
        allele to a population at random. The latter shows what other modes there are.
    n_iter, burn_in, thin, trace_every, transform_iter, n_blocks, n_jobs, random_state, progress
        As in `LDA`.

    Attributes
    ----------
    loci_ : list of str
        The loci's names, or "0", "1", ... if they had none.
    alpha_ : array of K floats
        The mean of `alpha_samples_`, which `transform` uses.

    Examples
    --------
    >>> from tmlib import Admixture, datasets
    >>> model = Admixture(3, random_state=0).fit(datasets.cattle())
    >>> model.ancestry_.shape
    (704, 3)
    """

    start: str
    n_populations: int
    shared_alpha: bool

    _sampler_class = AdmixtureSampler
    _saved = *TopicModel._saved, "_has_names", "_term_locus"

    def __init__(
        self,
        n_populations: int = 2,
        *,
        alpha: ArrayLike = "auto",
        shared_alpha: bool = True,
        beta: ArrayLike = 1.0,
        start: str = "clusters",
        n_iter: int = 2000,
        burn_in: int | str = "auto",
        thin: int = 5,
        trace_every: int = 10,
        transform_iter: int = 500,
        n_blocks: int | str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = None,
        progress: bool | str = "auto",
    ) -> None:
        self._keep_settings(locals())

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
        """Start a chain on `Genotypes`, or on integers in an array of individuals x loci x ploidy.

        Any codes from 0 up will do for the alleles, and -1 is missing. `y` is ignored.
        `assignments`, like `assignments_`, has a population for each allele of `X[X >= 0]`, and
        overrides `start`. `resume` describes the checkpoints.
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
        self._start(corpus, assignments, size, groups=term_locus, alpha_moves=moves)
        self.loci_, self._has_names, self._term_locus = loci, bool(names), term_locus
        return self.resume(checkpoint=checkpoint, checkpoint_every=checkpoint_every)

    def transform(self, X: Genotypes | ArrayLike) -> Floats:  # type: ignore[override]
        """Estimate new individuals' ancestry, with the allele frequencies held fixed.

        Loci are matched by name if both sides have names, and otherwise by position. Alleles that
        training never saw are left out, with a warning. An individual's row does not depend on
        the others, and one with nothing observed gets the prior mean.
        """
        return super().transform(X)

    def held_out(self, X: Genotypes | ArrayLike) -> evaluate.HeldOut:
        """Predict each half of a new individual's alleles from the other half, given their loci."""
        given = self._as_corpus(X, keep_unknown=True)
        known = self._match(given)
        halves = evaluate.split_documents(known)
        theta, phi = (
            proportions(self._fold_in(halves), self.alpha_),
            self.allele_frequencies_.to_numpy(),
        )
        other_half = halves.docs ^ 1  # swaps rows 2d and 2d + 1
        chances = sum(theta[other_half, k] * phi[halves.words, k] for k in range(self.alpha_.size))
        scores = np.bincount(known.docs, np.log(chances), known.n_docs).astype(float)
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

    def _auto_alpha(self, n_topics: int) -> tuple[float, bool]:
        return 1.0, False  # the sampler moves it, and not the chain's fixed point

    def _publish(self) -> None:
        super()._publish()
        if self._sampler.alpha_moves != "fixed":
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
