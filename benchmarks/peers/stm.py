"""R's structural topic model, on one thread. Its time leaves out starting R and reading files."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.io import mmwrite

from benchmarks.peers import Job, Study
from tmlib import Corpus

_CHECK = ["Rscript", "-e", "library(stm)"]
if shutil.which("Rscript") is None or subprocess.run(_CHECK, capture_output=True).returncode:
    raise ModuleNotFoundError("R with stm is not on PATH")


def study(corpus: Corpus, posts: pd.DataFrame, job: Job) -> Study:
    """Fit `rating + s(day)`, and contrast liberal posts with conservative ones."""
    script = Path(__file__).with_suffix(".R")
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mmwrite(folder / "counts.mtx", corpus.to_counts().astype(np.float64), symmetry="general")
        posts.to_csv(folder / "posts.csv", index=False)
        command = ["Rscript", str(script), str(job.n_topics), str(job.seed)]
        subprocess.run(command, cwd=folder, env=one_thread, check=True)
        fitting, effects = np.loadtxt(folder / "seconds.txt")
        topic_word = np.loadtxt(folder / "topics.txt")
        estimate, error = np.loadtxt(folder / "rating.txt").T
    low, high = stats.norm.interval(0.9, estimate, error)
    contrast = pd.DataFrame({"estimate": estimate, "low": low, "high": high})
    return Study(fitting, effects, topic_word, contrast)
