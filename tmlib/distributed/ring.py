"""The shards of a chain on a cluster, and the order in which groups of terms visit them.

With S shards, the tiles of documents and those of terms are each cut into S groups. On one machine
the documents of tile d meet the terms of tiles d, d - 1, d - 2 and so on, round the ring. The chain
is the same in any order that keeps this for each tile of documents and each tile of terms. So a
shard meets its own group's tiles up to d, then each other group whole, then the rest of its own:
S + 1 tasks in a sweep, however fine the grid is.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from operator import attrgetter, getitem
from typing import Any
from uuid import uuid4

import dask
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task
from distributed import Client, Future
from numpy.typing import NDArray

from tmlib.arrays.tokens import join_ranges
from tmlib.corpus import Corpus
from tmlib.dirichlet import Integers
from tmlib.distributed.shard import Priors, Shard, Terms

PIECE = 2**22  # about so many assignments and sums pass through the caller at a time


class Ring:
    """The documents laid out on the workers, a shard on each; `build` gives them a state."""

    def __init__(
        self, client: Client, corpus: Any, term_counts: Integers, kind: type[Shard], n_blocks: int
    ) -> None:
        self.client, self.kind, self.doc_lengths = client, kind, corpus.doc_lengths
        self.offsets, self.term_counts = np.append(0, self.doc_lengths.cumsum()), term_counts
        grid_class = kind.sampler_class.grid_class
        # The caller's own grid has every term and no document.
        self.grid = grid_class(Corpus([], [0], corpus.n_terms), n_blocks, term_counts)
        self.threads = client.nthreads()
        if not self.threads:
            raise ConnectionError("The last worker has just gone.")
        self.workers, n_tiles = sorted(self.threads)[: self.grid.n_rounds], self.grid.n_rounds
        edges = np.linspace(0, n_tiles, len(self.workers) + 1).round().astype(int).tolist()
        self.groups = [range(*pair) for pair in pairwise(edges)]
        doc_block = self.grid.deal_docs(self.doc_lengths)
        owner = np.searchsorted(edges[1:], doc_block // self.grid.blocks_per_tile, "right")
        self.docs = [np.flatnonzero(owner == s) for s in range(len(self.workers))]

        self.grids = []
        for s, docs in enumerate(self.docs):
            if isinstance(corpus, Corpus):
                part = self.send(s, corpus[docs])
            else:
                part = self.submit(s, corpus.join, corpus.select(docs), corpus.n_terms)
            place = self.send(s, term_counts), self.send(s, doc_block[docs])
            self.grids.append(self.submit(s, grid_class, part, n_blocks, *place))
        self.shards: list[Future] = []
        self.totals: list[Future] = []

    def submit(self, s: int, task: Callable[..., Any], *arguments: Any) -> Future:
        """Run a task on shard s's worker, or on another if that one is gone."""
        where: Any = {"workers": [self.workers[s]], "allow_other_workers": True}
        return self.client.submit(task, *arguments, pure=False, **where)

    def send(self, s: int, value: Any) -> Future:
        """Put a value on shard s's worker."""
        return self.client.scatter([value], workers=[self.workers[s]], hash=False)[0]

    def ask(self, task: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Give every shard's answer."""
        shards = enumerate(self.shards)
        return self.client.gather([self.submit(s, task, shard, *arguments) for s, shard in shards])

    def change(self, task: Callable[..., Any], *arguments: Any, each: Any = None) -> None:
        """Replace every shard by what a task makes of it, and of its own one of `each`."""
        for s, shard in enumerate(self.shards):
            own = [] if each is None else [self.send(s, each[s])]
            self.shards[s] = self.submit(s, task, shard, *own, *arguments)

    def build(self, priors: Priors, z: NDArray[Any], is_drawn: bool) -> Terms:
        """Make the shards from every token's topic, and give the counts of all the terms.

        `z` is in the corpus's order; if it has just been drawn, in that of one machine's kernel.
        """
        self.shards, self.totals = self.grids, []
        first = np.sum(bounds := self.ask(self.kind.segments), axis=0)
        self.shards, terms = [], None
        for s, grid in enumerate(self.grids):
            if is_drawn:
                used = np.flatnonzero(np.diff(bounds[s]))
                runs = first[used], first[used + 1]
            else:
                runs = self.offsets[self.docs[s]], self.offsets[self.docs[s] + 1]
            places = (
                join_ranges(*(ends[piece] for ends in runs))[0] for piece in _cut(runs[1] - runs[0])
            )
            start = [self.send(s, z[each].astype(np.uint16, copy=False)) for each in places]
            arguments = grid, self.send(s, priors), first, start, is_drawn
            self.shards.append(self.submit(s, self.kind, *arguments))
            # One after another, since the order of the sparse sampler's lists goes by the corpus's.
            terms = self.submit(s, Shard.count, self.shards[s], terms)
        assert terms is not None
        return terms.result()

    def sweep(self, first_round: int, news: list[dict[str, Any]]) -> Integers:
        """Finish a sweep, and give n_bk. Before and after, each shard has its own group of terms.

        The tasks go to the scheduler as one graph, which costs it far less than one by one.
        """
        graph: dict[Any, Task] = {}
        name, where = uuid4().hex, {}

        def add(s: int, task: Callable[..., Any], *arguments: Any) -> Any:
            key = f"sweep-{name}", len(graph)
            graph[key], where[key] = Task(key, task, *arguments), [self.workers[s]]
            return graph[key].ref()

        shards, n_shards, n_tiles = list(self.shards), len(self.shards), self.grid.n_rounds
        for turn in range(n_shards + 1):
            passed = [
                add(s, attrgetter("terms"), shards[s]) if turn else None for s in range(n_shards)
            ]
            for s, own in enumerate(self.groups):
                group = self.groups[g := (s - turn) % n_shards]
                # Tile d meets tile t in round d - t, or if that is negative, a whole sweep later.
                behind = turn == n_shards or g > s
                lags = range(first_round - n_tiles, 0) if behind else range(first_round, n_tiles)
                others = self.threads[self.workers[s]], DataNode(None, {} if turn else news[s])
                shards[s] = add(
                    s, Shard.resample, shards[s], passed[s - 1], group, own, lags, *others
                )
        totals = [add(s, Shard.block_totals, shard) for s, shard in enumerate(shards)]
        keys = [[each.key for each in wanted] for wanted in (shards, totals)]
        with dask.annotate(workers=where.get, allow_other_workers=True):
            layered = HighLevelGraph.from_collections(name, graph)  # Dask would hash a plain dict
        # The totals are kept: a message to release them would hold the next graph back by 10 ms.
        self.shards, self.totals = map(list, self.client.get(layered, keys, sync=False))
        return np.concatenate(self.client.gather(self.totals))

    def results(self, n_topics: int) -> Iterator[tuple[Any, ...]]:
        """Give some documents at a time, their tokens' places, their topics and their sums."""
        pieces = [_cut(self.doc_lengths[docs] + n_topics) for docs in self.docs]
        parts = []
        for s, own in enumerate(pieces):
            whole = self.submit(s, Shard.results, self.shards[s], own)
            for number, piece in enumerate(own):
                parts.append((self.docs[s][piece], self.submit(s, getitem, whole, number)))
        for docs, part in parts:
            yield docs, join_ranges(self.offsets[docs], self.offsets[docs + 1])[0], *part.result()


def _cut(sizes: Integers) -> list[slice]:
    """Cut items into one or more runs of about PIECE in total size."""
    ends = np.flatnonzero(np.diff(sizes.cumsum() // PIECE)) + 1
    return [slice(*pair) for pair in pairwise([0, *ends.tolist(), sizes.size])]
