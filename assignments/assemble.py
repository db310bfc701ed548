"""Put a student's work into a clean copy of the assignment, leaving none of it out."""

import copy
import re
from itertools import takewhile
from operator import eq

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from assignments import sources
from assignments.sources import ID_CELL, role
from assignments.submissions import Cell, Submission

HIDDEN_TESTS = re.compile(r"### BEGIN HIDDEN TESTS(.*?)### END HIDDEN TESTS", re.DOTALL)


def assemble(submission: Submission) -> NotebookNode:
    """Take the answers from the student and the questions from the source.

    Whatever else the student wrote goes into cells with the role "added". An answer whose
    own cell holds nothing is marked `empty`, and a check's hidden tests move to its metadata.
    """
    notebook = sources.instructor_version(submission.assignment)
    released = {cell.id: cell for cell in sources.student_version(submission.assignment).cells}

    found: dict[str, Cell] = {}
    added: dict[str, list[NotebookNode]] = {name: [] for name in released}
    previous = ID_CELL
    for theirs in submission.cells:
        if theirs.name in released and theirs.name not in found:
            found[theirs.name], previous = theirs, theirs.name
        elif theirs.name in released and not _is_changed(theirs, released[theirs.name]):
            continue  # a spare copy
        elif theirs.source.strip():
            added[previous].append(_added(theirs, theirs.source, "A cell that you added."))

    cells, edited = [], []
    for cell in notebook.cells:
        before, after = [], added.get(cell.id, [])
        mine = found.get(cell.id)
        changed = mine is not None and _is_changed(mine, released[cell.id])
        if role(cell) in ("answer", "written"):
            cell.source = mine.source if mine else ""
            cell.metadata.empty = not (changed and cell.source.strip())
        elif mine and changed:
            edited.append(cell.id)
            if cell.cell_type == "code":
                # Their imports and helpers survive, and the original has the last word.
                before = [_added(mine, mine.source, "Your version of the next cell.")]
            elif text := _new_lines(mine.source, cell.source):
                after = [_added(mine, text, "What you wrote in the cell above."), *after]
        if role(cell) == "test":
            hidden = HIDDEN_TESTS.findall(cell.source)
            cell.source, cell.metadata.hidden_tests = released[cell.id].source, "".join(hidden)
        if role(cell) == "written":
            cell.attachments = mine.attachments if mine else {}
        cells += [*before, cell, *after]
    notebook.cells = cells
    notebook.metadata.notes = (
        _notes(submission, released, found, edited) if submission.cells else []
    )
    return notebook


def _is_changed(theirs: Cell, released: NotebookNode) -> bool:
    """The checksum knows an untouched cell even if the source has been corrected since."""
    submitted = copy.deepcopy(released)
    submitted.source = theirs.source
    same_text = theirs.source.strip() == released.source.strip()
    return not same_text and compute_checksum(submitted) != theirs.checksum


def _added(theirs: Cell, source: str, label: str) -> NotebookNode:
    metadata = {"role": "added", "label": label}
    if theirs.kind == "code":
        return nbformat.v4.new_code_cell(source, metadata=metadata)
    return nbformat.v4.new_markdown_cell(source, metadata=metadata, attachments=theirs.attachments)


def _new_lines(edited: str, original: str) -> str:
    """Return the edited text without the lines at each end that it shares with the original."""
    new, old = edited.splitlines(), original.splitlines()
    for _ in ("start", "end"):
        shared = sum(takewhile(bool, map(eq, new, old, strict=False)))
        new, old = new[shared:][::-1], old[shared:][::-1]
    return "\n".join(new).strip()


def _notes(
    submission: Submission,
    released: dict[str, NotebookNode],
    found: dict[str, Cell],
    edited: list[str],
) -> list[str]:
    handed_out = {line for cell in released.values() for line in cell.source.splitlines()}
    code = [cell.source for cell in submission.cells if cell.kind == "code"]
    lists = {
        "These cells were edited, so both versions are used": edited,
        "These cells were missing": [name for name in released if name not in found],
        "The assignment has changed since this copy was handed out, in": [
            name
            for name, theirs in found.items()
            if theirs.checksum not in ("", released[name].metadata.nbgrader.get("checksum", ""))
        ],
        "It takes more from the library than it was given": [
            line.strip()
            for line in "\n".join(code).splitlines()
            if re.match(r"\s*(from|import) .*\btmlib\b", line) and line not in handed_out
        ],
    }
    return [f"{text}: {', '.join(items)}." for text, items in lists.items() if items]
