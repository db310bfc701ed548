"""The `tmlib` command. Results go to standard output, and all else to standard error."""

import atexit
import functools
import gc
import sys
import warnings
from collections.abc import Sequence

from tmlib.cli.commands import app
from tmlib.cli.messages import note


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0, 1 for bad input, 2 for bad usage, or 128 plus a signal."""
    if arguments is None:  # the process is ours, so the collector need not tidy up as it ends
        atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    note_once = functools.cache(note)
    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = lambda message, *_, **__: note_once(f"Warning: {message}")
        try:
            app(arguments, prog_name="tmlib")  # typer deals with Ctrl-C and broken pipes
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            note(f"Error: {place}{error.strerror or error}.")
        except (ValueError, ImportError) as error:
            note(f"Error: {error}")
        except MemoryError:
            note("Error: Out of memory. Use fewer documents or --topics, or raise --min-df.")
    sys.exit(1)
