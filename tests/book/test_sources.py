"""What every chapter owes its reader, checked on the source files."""

import re

import nbformat
import pytest


@pytest.fixture
def notebook(notebook_path):
    return nbformat.read(notebook_path, as_version=4)


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind and cell.source.strip()]


def prose(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    return "\n\n".join(cell.source for cell in cells(nbformat.read(path, 4), "markdown"))


def test_outputs_are_stored_from_one_run_in_order(notebook):
    # nbval passes a notebook that was never executed.
    code = cells(notebook, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any(cell.outputs for cell in code)


def test_no_errors_warnings_or_timestamps_are_stored(notebook):
    for cell in cells(notebook, "code"):
        assert "execution" not in cell.metadata, "run `make outputs`"
        for output in cell.outputs:
            if output.output_type == "error":
                assert "raises-exception" in cell.metadata.get("tags", []), cell.source
            assert not re.search(r"\.py:\d+: \w*Warning", output.get("text", "")), output.text


def test_runs_on_the_default_kernel(notebook):
    assert notebook.metadata.kernelspec.name == "python3"


def test_figures_have_a_caption_and_alt_text(notebook):
    figures = [
        cell
        for cell in cells(notebook, "code")
        if any(kind.startswith("image/") for out in cell.outputs for kind in out.get("data", {}))
    ]
    assert figures
    for cell in figures:
        options = cell.metadata.get("mystnb", {})
        assert options.get("figure", {}).get("caption"), cell.source
        assert options.get("image", {}).get("alt"), cell.source
        assert len(cell.outputs) == 1, f"each output would repeat the caption:\n{cell.source}"


def test_five_exercises_each_with_a_collapsed_solution(notebook_path):
    text = prose(notebook_path)
    options = r"((?::[\w-]+:.*\n)*)"
    exercises = re.findall(r":::\{exercise(?:-start)?\}(.*)\n" + options, text)
    solutions = re.findall(r":::\{solution(?:-start)?\} *(\S+) *\n" + options, text)
    assert len(exercises) >= 5
    assert all(re.search(r"\b(easy|medium|hard)\)?$", title) for title, _ in exercises)
    labels = [re.search(r":label: *(\S+)", settings)[1] for _, settings in exercises]
    assert [label for label, _ in solutions] == labels
    assert all(":class: dropdown" in settings for _, settings in solutions)


def test_reads_well_in_plain_jupyterlab(source_path):
    text = prose(source_path)
    assert not re.findall(r"\\(?:(?:re)?newcommand|def|let|DeclareMathOperator)\b", text)
    allowed = {"eval-rst"} if source_path.name.startswith("api-") else set()
    assert set(re.findall(r"```+ *\{([^}]*)\}", text)) <= allowed
