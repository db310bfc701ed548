"""All that the API reference shows has a numpydoc docstring, whose examples run."""

import doctest
import inspect
import pydoc
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

# Known sections in order; a summary; every parameter in order, typed and described; a result.
CHECKS = {"GL06", "GL07", "GL08", "SS01", "PR01", "PR02", "PR03", "PR04", "PR07", "PR10", "RT01"}
ARRAY = re.compile(r"\b(ndarray|array|array-like|matrix)\b")
WITH_EXAMPLES = """
    LDA SLDA SLDAClassifier LabeledLDA VariationalLDA HDP Admixture MMSB load
    sample_pairs fit_chains choose_n_topics prepare text.tokenize
    corpus.Corpus formats.read_corpus datasets.state_of_the_union synthetic.bars synthetic.lda
    evaluate.coherence evaluate.document_completion evaluate.frex diagnostics.align_topics
    diagnostics.rhat dirichlet.predictive plots.prevalence plots.top_words plots.traces
    reference.lda.sweep reference.exact.enumerate_posterior classroom.check_close
""".split()  # noqa: SIM905


def members(owner, home):
    """The public functions, methods and classes of a module or class that are defined in `home`."""
    for name in getattr(owner, "__all__", None) or dir(owner):
        member = getattr(owner, name)
        is_code = inspect.isroutine(member) or inspect.isclass(member)
        if is_code and name[0] != "_" and str(getattr(member, "__module__", "")).startswith(home):
            yield name


def documented():
    pages = Path(__file__).parents[1].glob("chapters/api-*.md")
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    names = re.findall(r"auto(?:class|function):: (\S+)", text)
    for path in re.findall(r"automodule:: (\S+)", text):
        module = pydoc.locate(path)
        home = "tmlib" if hasattr(module, "__all__") else path
        names += [f"{path}.{name}" for name in members(module, home)]
    classes = {name: kind for name in names if inspect.isclass(kind := pydoc.locate(name))}
    names += [f"{name}.{each}" for name, kind in classes.items() for each in members(kind, "tmlib")]
    return sorted(names)


def faults(name):
    sections = NumpyDocString(inspect.getdoc(pydoc.locate(name)) or "")
    # A record's fields are its parameters, and are described once, as attributes.
    is_record = sections["Attributes"] and not sections["Parameters"]
    checks = CHECKS - {"PR01"} if is_record else CHECKS
    found = [message for code, message in validate(name)["errors"] if code in checks]
    for entry in sections["Parameters"] + sections["Attributes"] + sections["Returns"]:
        if ARRAY.search(entry.type) and "shape" not in entry.type:
            found.append(f"No shape is given for {entry.name or 'the result'}")
    return found


def examples(name):
    text = inspect.getdoc(pydoc.locate(name)) or ""
    return doctest.DocTestParser().get_doctest(text, {}, name, None, None)


NAMES = documented()
# Models that inherit a method share its example, which need run only once.
RUNNABLE = {test.docstring: test.name for test in map(examples, NAMES) if test.examples}


def test_functions_classes_and_inherited_methods_are_all_found():
    assert {"tmlib.plots.bars", "tmlib.reference.hdp.State", "tmlib.SLDA.save"} <= set(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_docstring_gives_parameters_results_and_shapes(name):
    assert faults(name) == []


def test_a_missing_parameter_result_or_shape_is_noticed(monkeypatch):
    text = "Draw.\n\nParameters\n----------\nweights : ndarray\n    Weights.\n"
    monkeypatch.setattr("tmlib.reference.lda.draw.__doc__", text)
    parameter, result, shape = faults("tmlib.reference.lda.draw")
    assert "rng" in parameter and "Returns" in result and "shape" in shape


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_main_name_has_an_example(name):
    assert examples(f"tmlib.{name}").examples


@pytest.mark.parametrize("name", RUNNABLE.values())
def test_example_runs_and_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)  # or a slow fit prints a bar
    plt.switch_backend("agg")
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert runner.run(examples(name)).failed == 0
    plt.close("all")
