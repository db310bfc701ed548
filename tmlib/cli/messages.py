"""Notes, warnings and errors, which all go to standard error.

The library's messages are printed as they are. One that asks for a setting names its option too,
as in "Give text_column (--text-column)".
"""

import typer


def note(message: str) -> None:
    """Tell the user something, in one line."""
    typer.echo(" ".join(message.splitlines()), err=True)
