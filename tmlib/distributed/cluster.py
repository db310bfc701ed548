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
from tmlib.distributed.partitions import Partitions, split
from tmlib.distributed.recovery import LOST, check_client, persevere
from tmlib.distributed.ring import Ring
from tmlib.distributed.sampler import ClusterSampler, on_disk
from tmlib.distributed.shard import DenseShard, SparseShard
from tmlib.kernels.threads import deferred_interrupts
from tmlib.models.chain import Chain, progress_bar
from tmlib.models.grid import count_terms
from tmlib.models.sampler import Sums
from tmlib.models.snapshot import Snapshot, check_rebuilt

SHARDS: dict[str, Any] = {"DenseSampler": DenseShard, "SparseSampler": SparseShard}


class Cluster:
    """A client and the training documents, for the length of one call of `fit` or `resume`."""

    def __init__(self, client: Client, X: Any) -> None:
        check_client(client)
        self.client = client
        self.ring: Ring | None = None
        self.started: ClusterSampler | None = None  # the first leg need not build the shards again
        self.corpus: Any
        if (parts := split(X)) is None:
            self.corpus = checks.training_corpus(X)
            self.term_counts, self.zeros = count_terms(self.corpus), np.zeros
        else:
            self.corpus = persevere(client, partial(Partitions, client, parts))
            self.term_counts, self.zeros = self.corpus.term_counts, on_disk  # type: ignore[assignment]

    def start(
        self,
        kind: Any,
        n_blocks: int,
        alpha: Any,
        beta: Any,
        rng: np.random.Generator,
        start: Any,
        response: Any,
    ) -> Snapshot:
        """Give the state in which this kind of sampler would start on one machine."""
        _check_supported(kind.saved_name, alpha, beta, response and response.saved_name)

        def work() -> Snapshot:
            ring, parts = self._lay_out(kind.saved_name, n_blocks), deepcopy((alpha, beta, rng))
            self.started = sampler = ClusterSampler(ring, *parts, start, deepcopy(response))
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

    def _lay_out(self, kind: str, n_blocks: int) -> Ring:
        if self.ring is None or self.ring.threads != self.client.nthreads():
            self._forget()
            self.ring = Ring(self.client, self.corpus, self.term_counts, SHARDS[kind], n_blocks)
        return self.ring

    def _forget(self) -> None:
        self.ring = self.started = None

    def _deploy(self, model: Any) -> tuple[Chain, Any]:
        """Put a copy of the model's chain on the cluster, and keep back its documents' sums."""
        whole, before = model._chain.state(), model._sampler
        state, sums = whole["sampler"], whole["sums"]
        response = state["response"] and state["response"]["kind"]
        _check_supported(state["kind"], before.doc_prior, before.term_prior, response)
        ring = self._lay_out(state["kind"], model.n_blocks_)
        sampler, self.started = self.started, None
        if sampler is None:
            sampler = ClusterSampler.from_state(state, ring)
            if not before.can_step:
                check_rebuilt(sampler, before)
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
        return Chain.from_state(whole, self._pause(sampler, sums, whole["sampler"]))

    def _pause(self, sampler: ClusterSampler, sums: Sums, state: dict[str, Any]) -> Snapshot:
        z = self.zeros((self.corpus.n_tokens,), np.uint16)
        current: Sums = {}
        for docs, places, topics, doc_sums in sampler.ring.results(sampler.n_topics):
            z[places] = topics
            if np.ndim(doc_sums):
                sums["docs"][docs] += doc_sums
        if not sums:
            sampler.term_prior.add_to(current, sampler, 0)
        summary = {"log_joint": sampler.log_joint(), "draws": sampler.draws(), "sums": current}
        return Snapshot(state | {"assignments": z, "summary": summary}, sampler.ring.doc_lengths)


def _check_supported(kind: str, alpha: Any, beta: Any, response: str | None) -> None:
    """The shards take any term prior without groups, but only the plain prior on documents."""
    is_plain = kind in SHARDS and alpha.saved_name == "DocumentPrior" and not beta.has_groups
    if not is_plain or response not in (None, "Regression"):
        raise ValueError("A cluster runs only SLDA, and LDA without term_groups.")
