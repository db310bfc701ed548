"""Copy the chapters into the folder named on the command line, as plain Jupyter notebooks.

Jupyter does not read the book's markup. The copies keep every code cell and output, and say the
rest in ordinary Markdown: numbered equations, captions, and solutions under folded headings.
The appendices and the manual become notebooks too, so that the links to them lead somewhere.
"""

import base64
import mimetypes
import re
import sys
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

CHAPTERS = Path(__file__).parents[1] / "chapters"
EQUATION = re.compile(r"\$\$ *\((eq-[\w-]+)\)")
EXERCISE = re.compile(r":::\{exercise\} *(.*)\n:label: *(\S+)\n((?s:.*?))\n:::$", re.MULTILINE)
SOLUTION_START = re.compile(r":::\{solution-start\}.*\n:class: dropdown\n:::")
SOLUTION_END = re.compile(r":::\{solution-end\}\n:::")
ASIDE = re.compile(r":::\{(?:note|tip|warning)\}\n((?s:.*?))\n:::$", re.MULTILINE)
REFERENCE = re.compile(r"\{(?:eq|numref|ref)\}`([^`]+)`")
LINK = re.compile(r"\[([^\[\]]*)\]\(([\w-]+)\.(?:md|ipynb)#?([^)]*)\)")
PICTURE = re.compile(r"(!\[[^\]]*\])\(([\w.-]+)\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
SITE_ONLY = ("api", "index")  # Sphinx writes these pages' contents
SOLUTION = "#### Solution"
# Jupyter folds whole cells, so an exercise starts one and a solution's heading fills one.
CELL_BREAK = re.compile(rf"^(?=### Exercise )|^({SOLUTION})$", re.MULTILINE)


def read_chapters(folder: Path) -> dict[str, NotebookNode]:
    """Read each chapter, by its file's stem."""
    return {path.stem: nbformat.read(path, 4) for path in sorted(folder.glob("[0-9][0-9]-*.ipynb"))}


def cells_of(notebook: NotebookNode, kind: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def figure_options(cell: NotebookNode) -> dict[str, str]:
    """The name and the caption of the figure that a cell draws, if it draws one."""
    return cell.metadata.get("mystnb", {}).get("figure", {})


def name_labels(chapters: dict[str, NotebookNode]) -> dict[str, str]:
    """Say what the site calls each label: "(7.1)", "Fig. 7.1" or "Exercise 7.1"."""
    names = {}
    for file, notebook in chapters.items():
        prose = "\n".join(cell.source for cell in cells_of(notebook, "markdown"))
        figures = filter(None, map(figure_options, notebook.cells))
        for form, labels in {
            "({}.{})": EQUATION.findall(prose),
            "Fig. {}.{}": [figure["name"] for figure in figures],
            "Exercise {}.{}": [label for _, label, _ in EXERCISE.findall(prose)],
        }.items():
            for position, label in enumerate(labels, start=1):
                names[label] = form.format(int(file[:2]), position)
    return names


def plain_cells(text: str, names: dict[str, str]) -> list[NotebookNode]:
    """Rewrite the book's markup as cells of ordinary Markdown."""
    text = EQUATION.sub(lambda match: rf"\tag{{{names[match[1]].strip('()')}}}" + "\n$$", text)
    text = EXERCISE.sub(lambda match: f"### {names[match[2]]} ({match[1]})\n\n{match[3]}", text)
    text = SOLUTION_END.sub("", SOLUTION_START.sub(SOLUTION, text))
    text = ASIDE.sub(lambda match: "> " + match[1].replace("\n", "\n> "), text)
    # An unknown label is left as it is, for the build of the site to report.
    text = REFERENCE.sub(lambda match: names.get(match[1], match[0]), text)
    parts = [part.strip() for part in CELL_BREAK.split(text) if part and part.strip()]
    folded = {"jp-MarkdownHeadingCollapsed": True}
    return [new_markdown_cell(part, metadata=folded if part == SOLUTION else {}) for part in parts]


def plain_chapters(source: Path) -> dict[str, NotebookNode]:
    """A plain copy of each chapter in `source`, by its file's stem."""
    chapters = read_chapters(source)
    names = name_labels(chapters)
    for file, notebook in chapters.items():
        cells: list[NotebookNode] = []
        for cell in notebook.cells:
            cells += plain_cells(cell.source, names) if cell.cell_type == "markdown" else [cell]
            if "hide-input" in cell.metadata.get("tags", []):
                cell.metadata["jupyter"] = {"source_hidden": True}
            if figure := figure_options(cell):
                cells += plain_cells(f"> **{names[figure['name']]}** {figure['caption']}", names)
        cells[0].source = re.sub("^# ", f"# {int(file[:2])}. ", cells[0].source)
        notebook.cells = cells
    return chapters


def plain_page(path: Path, names: dict[str, str]) -> NotebookNode:
    """A page of Markdown as a notebook, with a cell for each section and its pictures inside."""
    sections = re.split(r"^(?=## )", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    cells = [cell for section in sections for cell in plain_cells(section, names)]
    for cell in cells:
        for _, file in PICTURE.findall(cell.source):
            picture = base64.b64encode(path.with_name(file).read_bytes()).decode()
            cell.setdefault("attachments", {})[file] = {mimetypes.guess_type(file)[0]: picture}
        cell.source = PICTURE.sub(r"\1(attachment:\2)", cell.source)
    kernel = {"name": "python3", "display_name": "Python 3"}  # or Jupyter would ask for one
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def relink(notebook: NotebookNode, locate: Callable[[str, str], str | None]) -> None:
    """Point each link to another page at `locate(page, slug)`. If that is None, keep its words."""

    def new_link(link: re.Match[str]) -> str:
        address = locate(link[2], link[3])
        return f"[{link[1]}]({address})" if address else link[1]

    for cell in cells_of(notebook, "markdown"):
        cell.source = LINK.sub(new_link, cell.source)


def jupyter_anchors(notebook: NotebookNode) -> dict[str, str]:
    """Jupyter's anchor for each heading, by the book's: "The-bars" for "the-bars"."""
    prose = "\n".join(cell.source for cell in cells_of(notebook, "markdown"))
    anchors = [re.sub("[`*]", "", title).replace(" ", "-") for title in HEADING.findall(prose)]
    return {re.sub(r"[^\w-]", "", anchor.lower()): quote(anchor) for anchor in anchors}


def write_notebooks(source: Path, target: Path) -> None:
    """Write the book in `source` into `target`, as notebooks that link to one another."""
    names = name_labels(read_chapters(source))
    pages = [path for path in source.glob("*.md") if not path.stem.startswith(SITE_ONLY)]
    book = plain_chapters(source) | {path.stem: plain_page(path, names) for path in pages}
    anchors = {page: jupyter_anchors(notebook) for page, notebook in book.items()}

    def locate(page: str, slug: str) -> str | None:
        if page not in book:
            return None
        return f"{page}.ipynb#{anchors[page][slug]}" if slug in anchors[page] else f"{page}.ipynb"

    target.mkdir(parents=True, exist_ok=True)
    for page, notebook in book.items():
        relink(notebook, locate)
        nbformat.write(notebook, target / f"{page}.ipynb")


if __name__ == "__main__":
    write_notebooks(CHAPTERS, Path(sys.argv[1]))
