"""Write a figure to a file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

lazy import matplotlib.pyplot as plt

from tmlib.cli.messages import note
from tmlib.cli.output import check_writable
from tmlib.formats import atomic_write
lazy from tmlib import plots

FORMATS = "png", "pdf", "svg"


def check(path: Path | None, *others: Any) -> None:
    """Refuse, before any long work, a figure that could not be written."""
    if path is not None and path.suffix[1:].lower() not in FORMATS:
        raise ValueError(f"--figure {path} must end in .png, .pdf or .svg.")
    if path is not None and path in others:
        raise ValueError(f"--figure {path} is also the name of another file. Choose another name.")
    check_writable(path, *others, option="--figure")


def write(draw: Callable[[], Any], path: Path) -> None:
    """Save the Figure or Axes that `draw` makes in the book's style."""
    with plt.rc_context():
        plots.use_style()
        figure = draw().figure
        with atomic_write(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=200)
    plt.close(figure)
    note(f"Wrote {path}.")
