"""Open a model for a command."""

import warnings
from pathlib import Path
from typing import Any

import tmlib
from tmlib.cli.messages import note
from tmlib.report import summary


def load(path: Path) -> Any:
    """Open a model of documents, and say if it is partial or unfinished."""
    model = tmlib.load(path)
    if not model.reads_text:
        raise ValueError(
            f"{path} holds an {type(model).__name__} model, and this command is for models of "
            "documents. Open it in Python, with tmlib.load."
        )
    if summary.is_streamed(model):
        note("This model was fitted in parts, and holds only the latest part's documents.")
    if planned := summary.planned_sweeps(model):
        warnings.warn(
            f"This fit stopped after {model.n_iter_:,} of {planned:,} sweeps. "
            "tmlib resume finishes it.",
            stacklevel=1,
        )
    return model
