"""The blockmodel against R's lda package: time to equal quality on simulated networks."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import rel_entr
from threadpoolctl import threadpool_limits

from tmlib import MMSB, synthetic
from tmlib.families.mmsb.network import read_network
from tmlib.families.mmsb.sampler import spectral_groups

ALPHA, SEEDS, SWEEPS, SLACK = 0.1, (0, 1), (20, 40, 80, 160, 320, 640), 1.05
NETWORKS = (100, 3, 0.5, 0.02), (160, 3, 0.15, 0.005), (120, 6, 0.5, 0.01)  # D, K, within, between

SCRIPT = """
library(lda)
setting <- as.numeric(commandArgs(TRUE))
links <- as.matrix(read.table("links"))
K <- setting[1]; n <- setting[2]; D <- nrow(links); start <- NULL
set.seed(setting[4])
if (file.exists("groups")) {  # the sampler's "left" role belongs to the column's node
  by_row <- matrix(as.integer(scan("groups", quiet = TRUE)), D, D)
  start <- list(net.assignments.left = t(by_row), net.assignments.right = by_row)
}
seconds <- system.time(fit <- mmsb.collapsed.gibbs.sampler(
  links, K, n, setting[3], list(1, 1), start, as.integer(n / 2)))[["user.self"]]
cat(seconds, fit$document_expects, t((fit$blocks.pos + 1) / (fit$blocks.pos + fit$blocks.neg + 2)))
"""

Run = tuple[float, Any]  # seconds, and the D x D probabilities of a link


def fit_tmlib(links: Any, n_groups: int, n_iter: int, seed: int) -> Run:
    model = MMSB(n_groups, alpha=ALPHA, n_iter=n_iter, random_state=seed, progress=False)
    start = process_time()
    model.fit(links)
    return process_time() - start, model.predict_proba()


def fit_r(links: Any, n_groups: int, n_iter: int, seed: int, spectral: bool) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "links"), links, "%d")
        if spectral:
            groups = spectral_groups(read_network(links), n_groups, np.random.default_rng(seed))
            np.savetxt(Path(folder, "groups"), groups, "%d")
        Path(folder, "fit.R").write_text(SCRIPT)
        command = ["Rscript", "fit.R", *map(str, (n_groups, n_iter, ALPHA, seed))]
        output = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    numbers = np.array(output.split(), float)
    sums, phi = np.split(numbers[1:].reshape(-1, n_groups), [len(links)])
    n_roles = 2 * (len(links) - 1)
    theta = (n_roles * sums / sums.sum(axis=1, keepdims=True) + ALPHA) / (
        n_roles + n_groups * ALPHA
    )
    return numbers[0], theta @ phi @ theta.T


def has_r() -> bool:
    command = ["Rscript", "-e", "library(lda)"]
    return bool(shutil.which("Rscript")) and not subprocess.run(command).returncode


def measure(fit: Callable[..., Run], truth: Any, n_iter: int) -> tuple[float, float]:
    """Give the seconds, and the divergence from the true probabilities in millinats a pair."""
    pairs = ~np.eye(len(truth.adjacency), dtype=bool)
    p = (truth.membership @ truth.block_probs @ truth.membership.T)[pairs]
    seconds, q = zip(
        *(fit(truth.adjacency, len(truth.block_probs), n_iter, seed) for seed in SEEDS), strict=True
    )
    found = np.array(q)[:, pairs]
    return np.mean(seconds), 1000 * np.mean(rel_entr(p, found) + rel_entr(1 - p, 1 - found))


def race(n_nodes: int, n_groups: int, within: float, between: float) -> dict[str, Any]:
    truth = synthetic.network(n_nodes, np.where(np.eye(n_groups), within, between), ALPHA)
    ours = {n: measure(fit_tmlib, truth, n) for n in SWEEPS[:-1]}
    row: dict[str, Any] = {"nodes": n_nodes, "K": n_groups, "error: tmlib": ours[SWEEPS[-2]][1]}
    if not has_r():
        return row | {"R": "missing"}
    theirs = {n: measure(partial(fit_r, spectral=True), truth, n) for n in SWEEPS}
    best = min(error for _, error in theirs.values())
    slow, fast = (
        next((seconds for seconds, error in runs.values() if error <= SLACK * best), np.nan)
        for runs in (theirs, ours)
    )
    return row | {
        "error: R": measure(partial(fit_r, spectral=False), truth, SWEEPS[-1])[1],
        "error: R, our start": best,
        "seconds: tmlib": fast,
        "seconds: R, our start": slow,
        "ratio": slow / fast,
        "ratio, a sweep": theirs[SWEEPS[-2]][0] / ours[SWEEPS[-2]][0],
    }


def run() -> pd.DataFrame:
    with threadpool_limits(1):
        fit_tmlib(np.eye(3, k=1), 2, 1, 0)  # compile
        return pd.DataFrame([race(*network) for network in NETWORKS]).round(2)
