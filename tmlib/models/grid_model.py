"""What the models that run LDA's sampler on the block grid share."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tmlib import checks
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.models.base import INITIAL_ALPHA_TOTAL, INITIAL_BETA, Sampled, family, first_prior
from tmlib.models.chain import Chain
from tmlib.models.dense import DenseSampler
from tmlib.models.doc_priors import DocumentPrior
from tmlib.models.grid import MAX_BLOCKS, choose_n_blocks, count_terms
from tmlib.models.grid_sampler import GridSampler, Response
from tmlib.models.sampler import State
from tmlib.models.snapshot import OTHER_DOCUMENTS, Snapshot, check_rebuilt
from tmlib.models.term_priors import TermPrior
from tmlib.models.topics import Topics
lazy from tmlib.distributed.cluster import Cluster


@family
class GridModel(Sampled, Topics):
    """A family on the grid only chooses its priors and any response, and gives them to `_start`.

    `tmlib.LDA` describes the settings and attributes.
    """

    alpha: ArrayLike = "auto"
    beta: ArrayLike = "auto"
    n_blocks: int | str = "auto"

    _auto_alpha: ClassVar[float | None] = None  # what alpha="auto" means; None learns it

    def fit_transform(self, X: Any, y: Any = None, **settings: Any) -> Floats:
        """Fit, then `transform` the same documents, as if they were new.

        Parameters
        ----------
        X, y : as for `fit`
            The documents, and any responses or labels.
        **settings
            Passed to `fit`. A `client` or `covariates` serve `transform` too.

        Returns
        -------
        ndarray of shape (D, K)
            Each document's proportions. Those of the fit itself are in `doc_topic_`.
        """
        model = self.fit(X, y, **settings)  # type: ignore[attr-defined]
        shared = settings.keys() & {"client", "covariates"}
        return model.transform(X, **{name: settings[name] for name in shared})

    def _training_data(self, X: Any, client: Any) -> tuple[Any, Any]:
        """Give a Corpus, or the outline of one that stays on the workers, and any cluster."""
        if client is None:
            return checks.training_corpus(X), None
        cluster = Cluster(client, X)
        return cluster.corpus, cluster

    def _doc_prior(self, n_topics: Any, kind: Any = DocumentPrior, **fields: Any) -> DocumentPrior:
        """Make a document prior from the setting `alpha`."""
        n_topics = checks.whole_number("n_topics", n_topics, 1, checks.MAX_TOPICS)
        auto = self._auto_alpha or INITIAL_ALPHA_TOTAL / n_topics
        alpha = first_prior("alpha", self.alpha, auto, n_topics, "topic")
        return kind(alpha, checks.is_auto(self.alpha) and self._auto_alpha is None, **fields)

    def _term_prior(self, corpus: Any, n_topics: int) -> TermPrior:
        """Make a term prior from the setting `beta`."""
        beta = first_prior("beta", self.beta, INITIAL_BETA, corpus.n_terms, "term")
        return TermPrior(beta, checks.is_auto(self.beta))

    def _sampler_class(self, n_topics: int) -> type[GridSampler]:
        """Choose from the work alone, so that the chain does not depend on the machine."""
        return DenseSampler

    def _start(
        self,
        corpus: Any,
        doc_prior: DocumentPrior,
        term_prior: TermPrior | None = None,
        response: Response | None = None,
        *,
        assignments: Any = None,
        cluster: Any = None,
        warm_up: bool = False,
    ) -> None:
        """Check every setting, then start a chain. An error leaves an old fit whole."""
        n_topics, schedule = doc_prior.alpha.size, self._schedule(warm_up)
        kind, n_docs = self._sampler_class(n_topics), corpus.n_docs * (cluster is None)
        n_draws = max(self.n_iter - schedule.burn_in, 0)
        others = 0 if response is None else response.n_bytes(n_docs, n_topics, n_draws)
        others += doc_prior.n_bytes(n_draws)
        checks.tables_fit(n_docs, corpus.n_terms, n_topics, doc_bytes=kind.doc_bytes, others=others)
        term_prior = term_prior or self._term_prior(corpus, n_topics)
        n_blocks = choose_n_blocks(corpus) if checks.is_auto(self.n_blocks) else self.n_blocks
        n_blocks = checks.whole_number("n_blocks", n_blocks, 1, MAX_BLOCKS)
        rng = checks.seed(self.random_state)
        if assignments is not None:
            assignments = checks.assignments(assignments, corpus.n_tokens, n_topics)

        if response is not None and schedule.n_warm:
            response.prepare_warm_up(corpus)
        transform_seed = int(rng.integers(2**63))
        parts = doc_prior, term_prior, rng, assignments, response
        if cluster is None:
            grid = kind.grid_class(corpus, n_blocks)
            sampler, term_counts = kind(grid, *parts), grid.term_counts
        else:
            sampler, term_counts = cluster.start(kind, n_blocks, *parts), cluster.term_counts
        self._begin_chain(sampler, schedule)
        self._remember(corpus, term_counts, transform_seed)
        if not isinstance(corpus, Corpus):
            del self.corpus_  # it stays on the workers
        if (names := term_prior.names()) is not None:
            self.topic_names_ = names
        self._scalar_beta, self.n_blocks_ = np.ndim(self.beta) == 0, n_blocks

    def _parameter_names(self) -> list[str]:
        """Name each topic's sampled parameters, if `_parameter_draws` has any for `fit_chains`."""
        return []

    def _publish(self) -> None:
        self.alpha_ = self._sampler.doc_prior.for_new_documents()
        self._publish_beta(self._sampler.term_prior.beta)

    def _wake(self, client: Any, X: Any) -> Any:
        """After a run on a cluster there is only a snapshot, from which a sampler is built."""
        if (X is None) != ("corpus_" in vars(self)):
            raise ValueError(
                "This model does not hold its documents: pass them again, as resume(X=...)."
                if X is None
                else "This model holds its documents, so resume takes no X."
            )
        if client is None and self._sampler.can_step:
            return None
        corpus, cluster = self._training_data(self.corpus_ if X is None else X, client)
        if X is not None:
            counts = count_terms(corpus) if cluster is None else cluster.term_counts
            same_lengths = np.array_equal(corpus.doc_lengths, self.doc_lengths_)
            if not (same_lengths and np.array_equal(counts, self.term_counts_)):
                raise ValueError(OTHER_DOCUMENTS)
        if cluster is None:
            state = self._chain.state()
            sampler = self._rebuild(state["sampler"], corpus)
            check_rebuilt(sampler, self._sampler)
            self._chain, self.corpus_ = Chain.from_state(state, sampler), corpus
        return cluster

    def _restore_sampler(self, state: dict[str, Any]) -> State:
        checks.whole_number("n_blocks", self.n_blocks_, 1, MAX_BLOCKS)
        if "corpus_" in vars(self):
            return self._rebuild(state, self.corpus_)
        return Snapshot(state, self.doc_lengths_)

    def _rebuild(self, state: dict[str, Any], corpus: Corpus) -> GridSampler:
        """Make the sampler that gave this state, on this machine."""
        kind = GridSampler.named(state["kind"])
        return kind.from_state(state, kind.grid_class(corpus, self.n_blocks_))

    def _check_chain(self) -> None:
        checks.prior("alpha_", self.alpha_, self._sampler.n_topics, "topic")
        checks.prior("beta_", self.beta_, self._sampler.term_prior.beta.size, "term")
