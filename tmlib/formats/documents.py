"""Running text: a document a line, a document a file, or documents between dividing lines."""

import re
import warnings
from itertools import groupby, pairwise

import pandas as pd

from tmlib.formats import containers
from tmlib.formats.columns import listing
from tmlib.formats.files import check_size, decode, naming, split_lines, suffix
from tmlib.formats.header import columns_to_table
from tmlib.formats.options import TableOptions

TEXT_SUFFIXES = {"", ".md", ".rst", ".text", ".txt"}
EXTRACTORS = {".docx": containers.word_text, ".pdf": containers.pdf_text}
WIDEST_MARGIN = 132  # characters; no program wraps its lines later


def read_lines(text: str, options: TableOptions) -> tuple[pd.DataFrame, str]:
    """Read a document a line. A blank line before the last document is an empty one."""
    lines = split_lines(text)
    index = pd.RangeIndex(1, len(lines) + 1, name="line")
    return columns_to_table({"text": lines}, index, options.text_column)


def refuse_wrapped(lines: list[str]) -> None:
    """Refuse prose in which many lines break off at one margin, in the middle of a sentence."""
    lengths = sorted(len(line.rstrip()) for line in lines if line.strip())
    if not lengths or (margin := lengths[int(0.95 * len(lengths))]) > WIDEST_MARGIN:
        return
    broken = [
        number
        for number, (line, following) in enumerate(pairwise(map(str.rstrip, lines)), 1)
        if len(line) > 0.75 * margin and line[-1] not in ".!?" and following.lstrip()[:1].islower()
    ]
    # Titles and lists of words have no full stops, and no sentence starts within a line.
    n_sentences = sum(bool(re.search(r"\w\w[.!?] +[^\W\da-z]", line)) for line in lines)
    if len(broken) >= max(3, len(lengths) / 5) and n_sentences >= max(2, len(broken) / 10):
        raise ValueError(
            f"Its lines are wrapped: a sentence runs on from line {broken[0]} to the next, so a "
            "line is not a document. If it holds several records, give the line that parts them as "
            'divider (--divider), such as "1 of 50 DOCUMENTS", or "blank" for blank lines. If it '
            'is one text, give format="document" (--format document). For a document a line all '
            'the same, give format="lines" (--format lines).'
        )


def read_folder(files: containers.Files, options: TableOptions) -> tuple[pd.DataFrame, str]:
    """Read the text, Word and PDF files among these, and name any others."""
    documents = {
        name: files[name] for name in files if suffix(name) in {*TEXT_SUFFIXES, *EXTRACTORS}
    }
    others = sorted(files.keys() - documents.keys())
    tables = [name for name in others if re.search("csv|tsv|xls|json|parquet", suffix(name))]
    if tables and all(re.search("(?i)readme|licen[cs]e", name) for name in documents):
        raise ValueError(f"It holds tables: {listing(tables)}. Name one, unzipped if need be.")
    if not documents:
        raise ValueError("It has no .txt files, and no .docx or .pdf files.")
    if others:
        warnings.warn(
            f"Left out files that are not plain text, Word or PDF: {listing(others)}.", stacklevel=2
        )
    return read_files(documents, options)


def read_files(files: containers.Files, options: TableOptions) -> tuple[pd.DataFrame, str]:
    """Read each file as one document, or as several if there is a divider, in order of path."""
    texts, size = {}, 0
    for name in sorted(files):
        with naming(name):
            data, extract = files[name](), EXTRACTORS.get(suffix(name))
            texts[name] = extract(data) if extract else decode(data, options.encoding)
        check_size(size := size + len(texts[name]))
    if scans := [name for name in texts if suffix(name) == ".pdf" and not texts[name].strip()]:
        problem = f"No text was found in {listing(scans)}. A scan needs OCR first, as by ocrmypdf."
        if len(scans) == len(texts):
            raise ValueError(problem)
        warnings.warn(problem, stacklevel=2)

    parts = {name: _divide(text, options.divider) for name, text in texts.items()}
    if options.divider is not None and all(parts[name] == [texts[name]] for name in texts):
        raise ValueError(
            f"No line reads {options.divider!r}. Give a whole line as divider (--divider)."
        )
    ids = [name for name in parts for _ in parts[name]]
    columns = {"id": ids}
    if any(folders := [name.rpartition("/")[0] for name in ids]):
        columns["folder"] = folders
    if options.divider is not None:
        columns["part"] = [str(i + 1) for each in parts.values() for i in range(len(each))]
    columns["text"] = [part for each in parts.values() for part in each]
    return columns_to_table(columns, pd.RangeIndex(len(ids)), options.text_column)


def _divide(text: str, divider: str | None) -> list[str]:
    """Cut a text at the dividing lines, which are dropped. So are parts with nothing in them."""
    if divider is None:
        return [text]

    def shape(line: str) -> str:
        return re.sub(r"\d+([.,]\d+)*", "0", " ".join(line.casefold().split()))

    wanted = "" if divider == "blank" else shape(divider)
    runs = groupby(text.split("\n"), lambda line: shape(line) == wanted)
    parts = ("\n".join(lines) for is_divider, lines in runs if not is_divider)
    return [part for part in parts if part.strip()] or [""]
