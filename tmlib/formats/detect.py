"""Tell which format a file has, from its name or its first lines."""

import re
from pathlib import Path

from tmlib.formats import documents, mallet
from tmlib.formats.files import FilePath, naming, plain_name, read_text

TEXT_FORMATS = ("folder", "lines", "csv", "tsv", "excel", "jsonl")
COUNT_FORMATS = ("ldac", "uci", "mm", "mallet")

_SUFFIXES = {
    "csv": [".csv"],
    "tsv": [".tsv", ".tab"],
    "excel": [".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"],
    "jsonl": [".jsonl", ".ndjson", ".json"],
    "ldac": [".ldac", ".lda-c", ".blei"],
    "uci": [".uci"],
    "mm": [".mm", ".mtx"],
}
# How a file starts, for names such as ap.dat and docword.kos.txt that do not tell.
_OPENINGS = {
    "ldac": r"(0\s+)*\d+[ \t]+\d+:[\d.]+([ \t]+\d+:|[ \t]*(\n|$))",
    "uci": r"([ \t]*\d+[ \t]*\n){3}\s*\d+[ \t]+\d+[ \t]+\d",
    "mm": r"%%MatrixMarket",
    "mallet": mallet.HEADER,
    "jsonl": r'\s*\{\s*"',
}


def detect_format(
    path: FilePath, *, text_column: str | None = None, encoding: str | None = None
) -> str:
    """Name the format in which `read_corpus` would read this file or folder."""
    with naming(path):
        return _format_by_name(Path(path)) or open_as(Path(path), None, encoding, text_column)[0]


def _format_by_name(path: Path) -> str | None:
    if path.is_dir():
        return "folder"
    name = plain_name(path).lower()
    by_suffix = (format for format, ends in _SUFFIXES.items() if name.endswith(tuple(ends)))
    return next(by_suffix, "uci" if name.startswith("docword.") else None)


def open_as(
    path: Path, format: str | None, encoding: str | None, text_column: str | None
) -> tuple[str, str]:
    """Return the format and, unless it is a folder or a workbook, the file's text."""
    formats = ", ".join(TEXT_FORMATS + COUNT_FORMATS)
    if format not in (None, *TEXT_FORMATS, *COUNT_FORMATS):
        raise ValueError(f"format (--format) must be one of {formats}, not {format!r}.")
    format = format or _format_by_name(path)
    if format in ("folder", "excel"):
        return format, ""
    text = read_text(path, encoding, has_words=format not in ("ldac", "uci"))
    for candidate, opening in _OPENINGS.items():
        if not format and re.match(opening, text):
            format = candidate
    if not format and text_column is not None:  # Excel saves "Unicode text" as a table in a .txt
        format = "csv"
    if not format and not documents.has_text_suffix(path):
        raise ValueError(
            f"The name does not tell its format. Give format (--format) as one of {formats}."
        )
    if not format and re.match(r"(.*\t)?text(\t.*)?\n.*\t", text, re.IGNORECASE):
        format = "tsv"
    return format or "lines", text
