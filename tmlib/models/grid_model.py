"""What the models that run LDA's sampler on the block grid share."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tmlib import checks
from tmlib.corpus import Corpus
from tmlib.dirichlet import Floats
from tmlib.models import base
from tmlib.models.base import INITIAL_ALPHA_TOTAL, INITIAL_BETA, Averaged, ChainEstimator, File
from tmlib.models.chain import Chain
from tmlib.models.dense import DenseSampler
from tmlib.models.grid import MAX_BLOCKS, choose_n_blocks, count_terms
from tmlib.models.snapshot import Paused
from tmlib.models.sparse import SparseSampler
from tmlib.models.topics import Topics
from tmlib.models.turns import fits, turns


class TopicModel(Topics, ChainEstimator):
    """The shared part of the estimators. `tmlib.LDA` describes the settings and attributes."""

    n_topics: int
    alpha: Any
    beta: Any
    n_blocks: int | str

    topic_word_ = Averaged("The topics, K x V.")
    doc_topic_ = Averaged("The training documents' proportions, D x K.")

    _sampler_class: Any = DenseSampler
    _saved: tuple[str, ...] = *Topics._saved, "_scalar_beta"
    _averages_saved_small = ("topic_word_",)

    @property
    def assignments_(self) -> NDArray[np.int32]:
        """The chain's current topic for each token, in the corpus's order; a copy."""
        with turns(self).looking():
            return self._sampler.grid.assignments()

    @property
    def _sampler(self) -> Any:
        return self._live_chain().sampler

    def fit_transform(self, X: Any, y: Any = None, **settings: Any) -> Floats:
        """Fit, then `transform` the same documents, with any `client` for both."""
        model = self.fit(X, y, **settings)  # type: ignore[attr-defined]
        return model.transform(X, **{name: settings[name] for name in settings.keys() & {"client"}})

    @fits
    def resume(
        self,
        n_iter: int | None = None,
        *,
        checkpoint: File | None = None,
        checkpoint_every: int = 100,
        client: Any = None,
        X: Any = None,
    ) -> Self:
        """Continue the same chain for `n_iter` more sweeps; by default, those still to run.

        The result is that of one longer fit with the same burn-in. The priors and the schedule
        stay as `fit` set them. With `checkpoint`, the model is saved there at the start, after
        every `checkpoint_every` sweeps, and at the end or on Ctrl-C.

        LDA and SLDA can go on here or on a Dask `client`, wherever they began. A model whose
        documents were read by Dask's workers does not hold them, and needs them again as `X`.
        """
        is_paused = isinstance(self._sampler, Paused)
        if (X is None) != hasattr(self, "corpus_"):
            raise ValueError(
                "This model does not hold its documents: pass them again, as resume(X=...)."
                if X is None
                else "This model holds its documents, so resume takes no X."
            )
        if client is None and not is_paused:
            return self._resume(n_iter, checkpoint, checkpoint_every)
        corpus, cluster = self._training_data(self.corpus_ if X is None else X, client)
        if X is not None:
            counts = count_terms(corpus) if cluster is None else cluster.term_counts
            self._sampler.check_documents(corpus.doc_lengths, counts)
        if cluster is None:
            state = self._live_chain().state()
            sampler = self._rebuild(state["sampler"], corpus)
            self._sampler.check_rebuilt(sampler)
            self._chain, self.corpus_ = Chain.from_state(state, sampler), corpus
        return self._resume(n_iter, checkpoint, checkpoint_every, cluster)

    def _training_data(self, X: Any, client: Any) -> tuple[Any, Any]:
        """Give a Corpus, or the outline of one that stays on the workers, and any cluster."""
        if client is None:
            return checks.training_corpus(X), None
        from tmlib.distributed import Cluster

        cluster = Cluster(client, X)
        return cluster.corpus, cluster

    def _start(
        self,
        corpus: Corpus,
        assignments: Any = None,
        n_topics: int | None = None,
        cluster: Any = None,
        **data: Any,
    ) -> None:
        """Check every setting, then start a chain. An error leaves an old fit whole."""
        n_topics = self.n_topics if n_topics is None else n_topics
        n_topics = checks.whole_number("n_topics", n_topics, 1, checks.MAX_TOPICS)
        kind, n_docs = self._choose_sampler(corpus, n_topics), corpus.n_docs * (cluster is None)
        others = self._other_bytes(n_docs, n_topics, data)
        checks.tables_fit(n_docs, corpus.n_terms, n_topics, doc_bytes=kind.doc_bytes, others=others)
        auto = checks.is_auto(self.alpha)
        alpha, learn_alpha = self._auto_alpha(n_topics) if auto else (self.alpha, False)
        schedule = self._schedule(learn_alpha, learn_beta=checks.is_auto(self.beta))
        beta = INITIAL_BETA if schedule.learn_beta else self.beta
        priors = (
            checks.prior("alpha", alpha, n_topics, "topic"),
            checks.prior("beta", beta, corpus.n_terms, "term"),
        )
        n_blocks = choose_n_blocks(corpus) if checks.is_auto(self.n_blocks) else self.n_blocks
        n_blocks = checks.whole_number("n_blocks", n_blocks, 1, MAX_BLOCKS)
        checks.whole_number("transform_iter", self.transform_iter, 1)
        rng = checks.seed(self.random_state)
        if assignments is not None:
            assignments = checks.assignments(assignments, corpus.n_tokens, n_topics)

        if schedule.n_warm:
            data = data | self._warm_up_data(corpus, data)
        transform_seed = int(rng.integers(2**63))
        if cluster is None:
            sampler = kind(kind.grid_class(corpus, n_blocks), *priors, rng, assignments, **data)
        else:
            sampler = cluster.start(kind, n_blocks, *priors, rng, assignments, **data)
        self._begin(sampler, schedule)
        self._remember(corpus, sampler.grid.term_counts, transform_seed)
        if not isinstance(corpus, Corpus):
            del self.corpus_  # it stays on the workers
        self._scalar_beta, self.n_blocks_ = np.ndim(beta) == 0, n_blocks

    def _other_bytes(self, n_docs: int, n_topics: int, data: dict[str, Any]) -> int:
        """Say how much memory the fit needs besides LDA's tables."""
        return 0

    def _warm_up_data(self, corpus: Any, data: dict[str, Any]) -> dict[str, Any]:
        """Give what the sampler needs for a warm-up, besides its data."""
        return {}

    def _auto_alpha(self, n_topics: int) -> tuple[float, bool]:
        """Say what alpha="auto" starts from, and whether it is then learned."""
        return INITIAL_ALPHA_TOTAL / n_topics, True

    def _choose_sampler(self, corpus: Corpus, n_topics: int) -> Any:
        """Choose from the work alone, so that the chain does not depend on the machine."""
        is_plain = self._sampler_class is DenseSampler
        return SparseSampler if is_plain and n_topics >= base.MANY_TOPICS else self._sampler_class

    def _saved_sampler(self, state: dict[str, Any]) -> Any:
        """Say which class of sampler gave this state."""
        return SparseSampler if "listed_topics" in state else self._sampler_class

    def _publish(self) -> None:
        self.alpha_, beta = self._sampler.alpha.copy(), self._sampler.beta
        self.beta_: float | Floats = float(beta[0]) if self._scalar_beta else beta.copy()

    def _restore_sampler(self, tree: dict[str, Any]) -> Any:
        state = tree["chain"]["sampler"]
        if "corpus" in tree:
            return self._rebuild(state, self.corpus_)
        checks.whole_number("n_blocks", self.n_blocks_, 1, MAX_BLOCKS)
        return Paused(state, *self._priors(), self.doc_lengths_, self.term_counts_)

    def _rebuild(self, state: dict[str, Any], corpus: Corpus) -> Any:
        """Make the sampler that gave this state, on this machine."""
        kind = self._saved_sampler(state)
        n_blocks = checks.whole_number("n_blocks", self.n_blocks_, 1, MAX_BLOCKS)
        z = checks.assignments(state["assignments"], corpus.n_tokens, self.alpha_.size)
        grid = kind.grid_class(corpus, n_blocks)
        return kind.from_state(state, grid, *self._priors(), np.random.default_rng(), z)

    def _describe(self, small: bool) -> dict[str, Any]:
        if not small and self._chain is not None:
            self._priors()  # the chain is rebuilt from them
        return super()._describe(small)

    def _priors(self) -> tuple[Floats, Floats]:
        n_topics = len(self.alpha_) if self._chain is None else self._sampler.n_topics
        alpha = checks.prior("alpha_", self.alpha_, n_topics, "topic")
        return alpha, checks.prior("beta_", self.beta_, self.n_features_in_, "term")
