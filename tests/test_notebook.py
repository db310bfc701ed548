import inspect

import numba

from tmlib import notebook


class Example:
    def method(self):
        """Holds ``` on purpose."""


@numba.njit
def compiled(x):
    return x + 1


def shown(function, monkeypatch):
    displayed = []
    monkeypatch.setattr(notebook, "display", displayed.append)
    notebook.show_source(function)
    return displayed[0].data


def test_a_method_is_dedented_inside_a_longer_fence(monkeypatch):
    expected = '````python\ndef method(self):\n    """Holds ``` on purpose."""\n````'
    assert shown(Example.method, monkeypatch) == expected


def test_a_compiled_function_shows_its_python_source(monkeypatch):
    assert inspect.getsource(compiled.py_func) in shown(compiled, monkeypatch)


def brief(x):
    """Add one.

    Parameters
    ----------
    x : int
        A number.

    Returns
    -------
    int
    """
    return x + 1


def explained(x):
    """Add one.

    Nothing is checked.

    Returns
    -------
    int
    """
    return x + 1


def test_a_docstring_keeps_its_prose_and_loses_its_sections(monkeypatch):
    assert '(x):\n    """Add one."""\n    return x + 1' in shown(brief, monkeypatch)
    assert 'one.\n\n    Nothing is checked.\n    """\n    return' in shown(explained, monkeypatch)
