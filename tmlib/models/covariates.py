"""What LDA gains with a formula or clusters: the prior, its draws, and new documents' alpha."""

import warnings
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from tmlib import checks, diagnostics
from tmlib.corpus import Corpus
from tmlib.design import Design, complete_columns, labels, standardiser
from tmlib.dirichlet import Floats, Integers
from tmlib.effects import MeanRegression
from tmlib.effects.adjusted import Adjusted
from tmlib.formats import find_column
from tmlib.formulas import is_category, typed
from tmlib.models.base import family
from tmlib.models.covariate_prior import CovariatePrior, bounded_exp
from tmlib.models.grid_model import GridModel
from tmlib.models.turns import turns
from tmlib.prevalence import doubt

SOURCE = "source_row"  # the column in which `prepare` notes each passage's text
FIRST_ALPHA = 0.1  # at most; under a larger one, short documents are slow to form topics
WAITING, MOST_WAITING = 0.4, 100  # the share of burn-in, and the sweeps, before the first draw
# In a large corpus of long documents the topics move more slowly than the coefficients, which are
# then drawn after every second sweep.
LARGE_CORPUS, LONG_DOCUMENT = 2**19, 64  # tokens
NO_FORMULA = "This model was fitted with no formula and no clustered_by."
PRIVATE = ("covariates_", "cluster_names_")  # a small file leaves these out


@family
class CovariateModel(GridModel):
    """A family whose alpha may depend on covariates. `tmlib.LDA` describes the settings."""

    formula: str | None = None
    clustered_by: str | None = None

    design_ = coef_ = clustered_by_ = None  # type: Any

    @property
    def coef_samples_(self) -> Floats:
        """The coefficients after each sweep past burn-in, S x K x P; read-only."""
        return self._samples("coef")

    @property
    def cluster_sd_samples_(self) -> Floats:
        """The standard deviation of the clusters' effects after those sweeps, S x L x K."""
        return self._samples("cluster_sd")

    @property
    def clusters_(self) -> NDArray[np.intp]:
        """Each training document's cluster in each grouping, D x L, as rows of the effects."""
        return self._prior.cluster_of[self._prior.row_of]

    @property
    def cluster_effects_(self) -> Floats:
        """The posterior mean of what each cluster adds to log alpha, C x K."""
        with turns(self).looking():
            prior, chain = self._prior, self._chain
            n_states = chain.n_averaged
            return chain.sums["effects"] / n_states if n_states else prior.effects.copy()

    @property
    def cluster_effect_samples_(self) -> NDArray[np.float32]:
        """Evenly spaced draws of those effects, R x C x K. The more clusters, the smaller is R."""
        with turns(self).looking():
            current = [self._prior.effects]
            return np.array(self._chain.sums.get("kept", current), np.float32)

    @property
    def cluster_effect_draws_(self) -> NDArray[np.intp]:
        """The R rows of `coef_samples_` that were drawn together with those effects."""
        with turns(self).looking():
            prior, n_states = self._prior, max(self._chain.n_averaged, 1)
            return np.arange(0, n_states, prior.spacing(n_states)) * self._chain.schedule.thin

    def doc_alpha(self, covariates: Any) -> Floats:
        """Give the prior on the proportions of documents with these covariates.

        It uses the posterior means of the coefficients and of the clusters' effects. The effect is
        0 for a new or missing cluster, or if the table lacks the column. A model that was saved
        small knows no cluster, and warns if it is given that column.

        Parameters
        ----------
        covariates : DataFrame
            n rows, with the columns that the formula uses.

        Returns
        -------
        ndarray of shape (n, K)
        """
        check_is_fitted(self)
        if self.design_ is None:
            raise ValueError("This model was fitted with no formula, so it takes no covariates.")
        table = pd.DataFrame(covariates)
        with turns(self).looking():
            log_alpha = self.design_.matrix(table) @ self.coef_.T
            names = vars(self).get("cluster_names_")
            if names is None and self.clustered_by in table:
                warnings.warn(
                    "This model was saved small, without its clusters, so it takes every "
                    f"{self.clustered_by!r} for a new one. Leave that column out.",
                    stacklevel=2,
                )
            if names and self.clustered_by_[-1] in table:
                effects = self.cluster_effects_[-len(names) :]
                known = table[self.clustered_by_[-1]].notna().to_numpy()
                codes, given = labels(table[self.clustered_by_[-1]][known])
                places = pd.Index(names, object).get_indexer(pd.Index(given, object))[codes]
                log_alpha[known] += np.where(places[:, None] >= 0, effects[places], 0)
        return bounded_exp(log_alpha)

    def coef_table(self, level: float = 0.9) -> pd.DataFrame:
        """Summarise the draws of the coefficients, and say how well the chain has explored them.

        A coefficient is on the scale of log alpha, where a rise for every topic changes no
        proportion. For effects on the proportions, use `prevalence` and `contrast`.

        Parameters
        ----------
        level : float
            The posterior probability of each interval.

        Returns
        -------
        DataFrame
            A row for each topic and column of the design, and for each grouping's standard
            deviation, as "sd(speaker)". Its columns are `topic`, `term`, `estimate`, `low`,
            `high`, `ess` and `rhat`. The last compares the two halves of the draws.
        """
        check_is_fitted(self)
        if self.design_ is None:
            raise ValueError("This model has no coefficients: fit it with a formula (--formula).")
        return diagnostics.summarise(self._parameter_draws()[None], self._parameter_names(), level)

    def _parameter_draws(self) -> Floats:
        """Give the coefficients and then the standard deviations, S x K x (P + L)."""
        with turns(self).looking():
            return np.concatenate([self.coef_samples_, self.cluster_sd_samples_.mT], axis=2)

    def _parameter_names(self) -> list[str]:
        if self.design_ is None:
            return []
        return self.design_.columns + [f"sd({name})" for name in self.clustered_by_]

    @property
    def _prior(self) -> CovariatePrior:
        if self.design_ is None:
            raise AttributeError(NO_FORMULA)
        return self._sampler.doc_prior

    def _samples(self, name: str) -> Floats:
        with turns(self).looking():
            if self.design_ is None:
                raise AttributeError(NO_FORMULA)
            return self._live_chain().samples(name).values

    def _start_with(self, corpus: Any, n_topics: Any, covariates: Any, **options: Any) -> None:
        """Start a chain under the covariates' prior or, if nothing asks for that, the plain one."""
        fitted: dict[str, Any] = {}
        if self.formula is not None or self.clustered_by is not None:
            fitted, fields = self._read_covariates(corpus, covariates)
            prior = self._doc_prior(n_topics, CovariatePrior, **fields)
            if prior.is_learned:  # alpha is "auto"
                prior.alpha, prior.is_learned = np.minimum(prior.alpha, FIRST_ALPHA), False
        elif covariates is None:
            prior = self._doc_prior(n_topics)
        else:
            raise ValueError("covariates would go unused: give a formula or clustered_by.")
        self._start(corpus, prior, **options)
        for name in ("design_", "coef_", "clustered_by_", *PRIVATE):
            self.__dict__.pop(name, None)
        self.__dict__.update(fitted)

    def _training_data(self, X: Any, client: Any) -> tuple[Any, Any]:
        if client is not None and (self.formula, self.clustered_by) != (None, None):
            raise ValueError("A formula or clustered_by runs on one machine: give no client.")
        return super()._training_data(X, client)

    def _read_covariates(self, corpus: Corpus, covariates: Any) -> tuple[dict[str, Any], ...]:
        """Give the fitted attributes that describe the covariates, and the prior's fields."""
        table = _table(corpus, covariates)
        design = Design.learn("1" if self.formula is None else self.formula, table)
        groupings, names = self._groupings(corpus, table, design)
        used = list(dict.fromkeys(design.variables + [self.clustered_by] * bool(names)))
        table = table[used].reset_index(drop=True)

        keys = [pd.factorize(table[name])[0] for name in design.variables] + [*groupings.values()]
        row_of = _combinations(corpus.n_docs, keys)
        first = np.unique(row_of, return_index=True)[1]  # a document of each row
        cluster_of = np.zeros((first.size, len(groupings)), np.intp)
        for number, codes in enumerate(groupings.values()):
            cluster_of[:, number] = codes[first] + cluster_of.max(initial=0) + (number > 0)
        X = design.matrix(table.iloc[first])
        change = standardiser(X)
        every = 1 + (corpus.n_tokens >= max(LARGE_CORPUS, LONG_DOCUMENT * corpus.n_docs))
        n_waiting = min(int(WAITING * checks.burn_in(self.burn_in, self.n_iter)), MOST_WAITING)
        fitted = {"design_": design, "clustered_by_": list(groupings)}
        fitted |= {"covariates_": table, "cluster_names_": names}
        fields = {
            "rows": X @ change,
            "standardiser": change,
            "every": int(every),
            "n_waiting": n_waiting,
        }
        return fitted, fields | {"row_of": row_of, "cluster_of": cluster_of}

    def _groupings(
        self, corpus: Corpus, table: pd.DataFrame, design: Design
    ) -> tuple[dict[str, NDArray[np.intp]], list[Any]]:
        """Number the documents' clusters, finest first, and give the names of `clustered_by`'s."""
        groupings, names, name = dict[str, NDArray[np.intp]](), list[Any](), self.clustered_by
        if name is not None:
            if not isinstance(name, str):
                raise ValueError("clustered_by must be the name of one column of the covariates.")
            if name in design.levels:
                raise ValueError(
                    f"{name!r} cannot be both a category in the formula and clustered_by "
                    "(--clustered-by): choose one."
                )
            groupings[name], names = labels(complete_columns(table, [name])[name])
            if len(names) < 2:
                raise ValueError(f"clustered_by needs two clusters or more, but {name!r} has one.")
        if corpus.sources is not None and name != SOURCE:
            texts = _combinations(corpus.n_docs, [corpus.sources, *groupings.values()])
            if max(len(names), 1) < texts.max() + 1 < corpus.n_docs:  # else they add nothing
                groupings = {SOURCE: texts} | groupings
        return groupings, names

    def _topics_for(self, X: Any, corpus: Corpus, covariates: Any) -> tuple[Floats, Floats]:
        if self.design_ is None:
            return super()._topics_for(X, corpus, covariates)
        metadata = X.metadata if isinstance(X, Corpus) else None
        given = metadata if covariates is None else covariates
        if given is None and not self.design_.variables:
            given = pd.DataFrame(index=range(corpus.n_docs))
        table = _table(corpus, given)
        if self.clustered_by_[-1:] == [SOURCE]:  # the same numbers now stand for other texts
            table = table[self.design_.variables]
        with turns(self).looking():
            return self._topics()[0], self.doc_alpha(table)

    def _training_fit(self) -> tuple[Floats, Floats, Floats]:
        theta, phi, alpha = super()._training_fit()
        return theta, phi, alpha if self.design_ is None else self._prior.by_document()

    def _column(self, by: Any) -> pd.Series:
        if self.design_ is not None and isinstance(by, str):
            with suppress(ValueError):  # the metadata may have other columns
                return self.covariates_[find_column(self.covariates_, by)]
            if self.corpus_.metadata is None:
                find_column(self.covariates_, by)
        return super()._column(by)

    def _clusters(self) -> Integers | None:
        return self.clusters_[:, -1] if self.clustered_by_ else super()._clusters()

    def _is_in_formula(self, by: Any) -> bool:
        if self.design_ is None:
            return super()._is_in_formula(by)
        if isinstance(by, str):
            return self._column(by).name in self.design_.variables
        return self._are_names(by, self.covariates_) or super()._is_in_formula(by)

    def _regress(self, names: list[str]) -> Adjusted:
        if self.design_ is None or not (variables := self.design_.variables):
            return super()._regress(names)
        names = [self._column(str(name)).name for name in names]
        if absent := [name for name in names if name not in variables]:
            raise ValueError(
                f"{absent[0]!r} is not in the formula, {self.design_.formula!r}. Fit again with it "
                "(--formula), or ask prevalence for the plain means of that column alone."
            )
        if len(set(names)) < len(names):
            raise ValueError(f"A column is named twice in {names}.")
        table, categories = self._typed_covariates()
        with turns(self).looking():
            (theta, phi, alpha), draws = self._training_fit(), self.coef_samples_
        if len(draws) < 2:
            raise ValueError("The chain has not passed its burn-in, so it has no draws: resume it.")
        kept = doubt(theta, self.doc_lengths_, alpha, phi).kept.mean(axis=0)
        regression = MeanRegression(
            theta, table, self.design_.matrix, draws, self._clusters(), kept
        )
        return Adjusted(regression, names, categories, self.design_.interactions)

    def _typed_covariates(self) -> tuple[pd.DataFrame, set[str]]:
        """Give the formula's columns, with numbers and dates as such, and name the categories."""
        table = self.covariates_[variables := self.design_.variables]
        categories = {name for name in variables if is_category({}, table[name])}
        categories.update(self.design_.levels)
        scales = {name: typed(table[name]) for name in set(variables) - categories}
        return table.assign(**scales), categories

    def _publish(self) -> None:
        super()._publish()
        if self.design_ is not None:
            self.coef_ = self._chain.samples("coef").mean

    def _by_partition(self, client: Any, X: Any, method: str, *arguments: Any) -> Any:
        if self.design_ is not None:
            raise ValueError("A model with a formula or clustered_by takes no client.")
        return super()._by_partition(client, X, method, *arguments)

    def _check_edits(self, **worked_out: Any) -> None:
        super()._check_edits(**worked_out)
        if self.design_ is not None:
            shape = len(self.alpha_), len(self.design_.columns)
            if np.shape(self.coef_) != shape or not np.isfinite(self.coef_).all():
                raise ValueError(f"coef_ must be finite numbers, of the shape {shape}.")

    def _describe(self, small: bool) -> dict[str, Any]:
        tree = super()._describe(small)
        if self.design_ is not None:
            tree["fitted"]["design_"] = asdict(self.design_)
        for name in PRIVATE * small:
            tree["fitted"].pop(name, None)
        return tree

    def _restore(self, tree: dict[str, Any]) -> None:
        if "design_" in (fitted := tree["fitted"]):
            fitted["design_"] = Design(**fitted["design_"])
        super()._restore(tree)


def _table(corpus: Corpus, covariates: Any) -> pd.DataFrame:
    """Give a row for each document: those passed, in order, or else the corpus's metadata."""
    if covariates is None and (covariates := corpus.metadata) is None:
        raise ValueError(
            "The formula or clustered_by needs a table with a row for each document: pass "
            "covariates=, or a corpus that has metadata."
        )
    table = pd.DataFrame(covariates)
    if len(table) != corpus.n_docs:
        passages = " Passages get their text's row if the table goes to prepare(metadata=...)."
        raise ValueError(
            f"covariates has {len(table):,} rows, but there are {corpus.n_docs:,} documents."
            + passages * (corpus.sources is not None)
        )
    return table


def _combinations(n_docs: int, keys: list[NDArray[Any]]) -> NDArray[np.intp]:
    """Number the distinct combinations of some columns of whole numbers, in sorted order."""
    codes = np.zeros(n_docs, np.intp)
    for key in keys:
        codes = np.unique(codes * (key.max() + 1) + key, return_inverse=True)[1]
    return codes
