"""MALLET, as `mallet` on PATH. Its time leaves out starting Java, reading and writing."""

import re
import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks.corpora import token_lists
from benchmarks.peers import Fit, Job, Point
from benchmarks.peers.processes import output
from tmlib import Corpus
from tmlib.formats import read_mallet_state
from tmlib.reference.lda import count_tables, estimates

if shutil.which("mallet") is None:
    raise ModuleNotFoundError("mallet is not on PATH")


def fit(corpus: Corpus, job: Job) -> Fit:
    folder = _imported(corpus).name
    lines = _train(folder, job, "--output-state state.gz")
    log = {line.partition(":")[0]: perf_counter() for line in lines}
    _, z, alpha, beta = read_mallet_state(Path(folder, "state.gz"))
    tables = count_tables(z, corpus.docs, corpus.words, job.n_topics, corpus.n_terms)
    topic_word = estimates(*tables, alpha, np.full(corpus.n_terms, beta))[1]
    return Fit(log["Total time"] - log["total tokens"], topic_word, alpha)


def climb(corpus: Corpus, job: Job) -> Iterator[Point]:
    """It prints the log joint after every ten sweeps."""
    with closing(_train(_imported(corpus).name, job)) as lines:
        for line in lines:
            if line.startswith("total tokens"):
                start = perf_counter()
            elif found := re.match(r"<(\d+)> LL/token: (\S+)", line):
                yield Point(int(found[1]), perf_counter() - start, float(found[2]))


@lru_cache(maxsize=1)
def _imported(corpus: Corpus) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    lines = (f"{d} x {' '.join(words)}\n" for d, words in enumerate(token_lists(corpus)))
    Path(folder.name, "documents.txt").write_text("".join(lines))
    options = r"--input documents.txt --output data --keep-sequence --token-regex \d+"
    list(output(["mallet", "import-file", *options.split()], folder.name))
    return folder


def _train(folder: str, job: Job, more: str = "") -> Generator[str]:
    if job.priors:  # MALLET's alpha is a total
        priors = f"--alpha {job.priors[0] * job.n_topics} --beta {job.priors[1]}"
    else:
        priors = "--optimize-interval 10"
    command = (
        f"mallet train-topics --input data --num-topics {job.n_topics} {priors} {more} "
        f"--num-iterations {job.n_iter or 1000} --num-threads {job.threads} "
        f"--random-seed {job.seed} --show-topics-interval 0"
    )
    return output(command.split(), folder)
