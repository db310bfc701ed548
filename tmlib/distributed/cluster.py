"""Run a chain on a cluster, in legs that each end with its whole state back at the caller.

A leg starts from that state alone. So Dask need not remember more than one leg's tasks, a lost
worker costs at most one leg, and the fitted model never depends on the cluster.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from distributed import Client

from tmlib import checks
from tmlib.dirichlet import Floats
from tmlib.distributed.partitions import Partitions, split
from tmlib.distributed.recovery import LOST, check_client, persevere
from tmlib.distributed.ring import Ring
from tmlib.distributed.sampler import ON_CLUSTER, OnCluster, on_disk
from tmlib.kernels.threads import deferred_interrupts
from tmlib.models.chain import Chain, progress_bar
from tmlib.models.grid import count_terms
from tmlib.models.sampler import Sums
from tmlib.models.snapshot import Paused


class Cluster:
    """A client and the training documents, for the length of one call of `fit` or `resume`."""

    def __init__(self, client: Client, X: Any) -> None:
        check_client(client)
        self.client = client
        self.ring: Ring | None = None
        self.started: OnCluster | None = None  # the first leg need not build the shards again
        self.corpus: Any
        if (parts := split(X)) is None:
            self.corpus = checks.training_corpus(X)
            self.term_counts, self.zeros = count_terms(self.corpus), np.zeros
        else:
            self.corpus = persevere(client, partial(Partitions, client, parts))
            self.term_counts, self.zeros = self.corpus.term_counts, on_disk  # type: ignore[assignment]

    def start(
        self,
        kind: type,
        n_blocks: int,
        alpha: Floats,
        beta: Floats,
        rng: np.random.Generator,
        start: Any,
        **data: Any,
    ) -> Paused:
        """Give the state in which this kind of sampler would start on one machine."""

        def work() -> Paused:
            on_cluster, ring = self._lay_out(kind, n_blocks)
            self.started = sampler = on_cluster(ring, alpha, beta, deepcopy(rng), start, **data)
            return self._pause(sampler, {}, deepcopy(sampler.state()))

        return persevere(self.client, work, self._forget)

    def run(
        self, model: Any, last: int, every: int, progress: bool | str, publish: Callable[[], None]
    ) -> None:
        """Advance a model's chain to a sweep. If this fails, the model has the last leg's end."""
        begun = model.n_iter_
        with (
            closing(self),
            progress_bar(last - begun, progress) as bar,
            deferred_interrupts(first_only=True) as safe_point,  # a worker may never answer
        ):

            def leg() -> None:
                chain, doc_sums = self._deploy(model)
                stop = min(last, (chain.n_sweeps // every + 1) * every)
                while chain.n_sweeps < stop:
                    chain.step(None)  # type: ignore[arg-type]  # the threads are the workers'
                    bar.update(chain.n_sweeps - begun - bar.n)
                    try:
                        safe_point()
                    except KeyboardInterrupt:
                        with suppress(*LOST):  # Ctrl-C may have reached the workers too
                            model._chain = self._collect(chain, doc_sums)
                        raise
                model._chain = self._collect(chain, doc_sums)

            def on_loss() -> None:
                safe_point()
                self._forget()

            while model.n_iter_ < last:
                try:
                    persevere(self.client, leg, on_loss)
                except RuntimeError as error:
                    error.add_note(
                        f"The model is whole at sweep {model.n_iter_}; resume() continues."
                    )
                    raise
                if model.n_iter_ < last:
                    publish()

    def close(self) -> None:
        """Free the workers' memory, even if a traceback keeps this object."""
        self._forget()
        if isinstance(self.corpus, Partitions):
            self.corpus.parts.clear()

    def _lay_out(self, kind: type, n_blocks: int) -> tuple[Any, Ring]:
        if kind not in ON_CLUSTER:
            raise ValueError("A cluster runs only SLDA, and LDA without term_groups.")
        if self.ring is None or self.ring.threads != self.client.nthreads():
            shard = ON_CLUSTER[kind].shard_class
            self._forget()
            self.ring = Ring(self.client, self.corpus, self.term_counts, shard, n_blocks)
        return ON_CLUSTER[kind], self.ring

    def _forget(self) -> None:
        self.ring = self.started = None

    def _deploy(self, model: Any) -> tuple[Chain, Any]:
        """Put a copy of the model's chain on the cluster, and keep back its documents' sums."""
        whole = model._chain.state()
        state, sums = whole["sampler"], whole["sums"]
        on_cluster, ring = self._lay_out(model._saved_sampler(state), model.n_blocks_)
        sampler, self.started = self.started, None
        if sampler is None:
            lda = *model._priors(), np.random.default_rng(), state["assignments"]
            sampler = on_cluster.from_state(state, ring, *lda)
            if isinstance(model._sampler, Paused):
                model._sampler.check_rebuilt(sampler)
        copies = {
            name: (each[:0] if name == "docs" else each).copy() for name, each in sums.items()
        }
        return Chain.from_state(whole | {"sums": copies}, sampler), sums.get("docs")

    def _collect(self, chain: Chain, earlier: Any) -> Chain:
        """Bring a chain back, with the shards' sums over documents added to the `earlier` ones."""
        sampler: Any = chain.sampler
        sums = dict(chain.sums)
        if sums:
            sums["docs"] = self.zeros((self.corpus.n_docs, sampler.n_topics), sums["docs"].dtype)
            if earlier is not None:
                sums["docs"][:] = earlier
        whole = chain.state() | {"sums": sums}
        return Chain.from_state(whole, self._pause(sampler, sums, whole["sampler"]))  # type: ignore[arg-type]

    def _pause(self, sampler: OnCluster, sums: Sums, state: dict[str, Any]) -> Paused:
        z = self.zeros((self.corpus.n_tokens,), np.uint16)
        current: Sums = {}
        for docs, places, topics, doc_sums in sampler.ring.results(sampler.n_topics):
            z[places] = topics
            if np.ndim(doc_sums):
                sums["docs"][docs] += doc_sums
        if not sums:
            sampler.add_terms_to(current, 0)
        summary = {"log_joint": sampler.log_joint(), "draws": sampler.draws(), "sums": current}
        state = state | {"assignments": z, "summary": summary}
        return Paused(
            state, sampler.alpha, sampler.beta, sampler.ring.doc_lengths, self.term_counts
        )
