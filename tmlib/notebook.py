"""Show the library's own source in a notebook, so that no chapter keeps a copy of it."""

import inspect
import re
import textwrap
from collections.abc import Callable

from IPython.display import Markdown, display

# From a docstring's first underlined heading to its last line.
_SECTIONS = re.compile(r'\n\n +\w+\n +-{3,}\n.*?(?=\n *""")', re.DOTALL)
_LONE_SUMMARY = re.compile(r'("""\w.*)\n *"""')


def show_source(function: Callable[..., object]) -> None:
    """Display the source of a function or class as highlighted Python.

    Docstrings are shown without their lists of parameters, which would crowd out the code.

    Parameters
    ----------
    function : callable
        A function, a method, a class, or a function compiled by Numba.
    """
    source = textwrap.dedent(inspect.getsource(function))
    source = _LONE_SUMMARY.sub(r'\1"""', _SECTIONS.sub("", source))
    # Four backticks, so that three inside a docstring cannot end the block.
    display(Markdown(f"````python\n{source}````"))
