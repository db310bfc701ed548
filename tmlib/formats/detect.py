"""Open a file or a folder, and tell its format from its name or its first lines."""

import csv
import re
from pathlib import Path
from typing import Any, NamedTuple

from tmlib.formats import containers, documents, mallet, tagged
from tmlib.formats.delimited import SEPARATORS
from tmlib.formats.files import FilePath, decode, naming, plain_name, read_bytes, suffix
from tmlib.formats.header import SAMPLE_SIZE
from tmlib.formats.options import COUNT_FORMATS, TEXT_FORMATS, TableOptions
from tmlib.formats.records import JSON_OPENING

_SUFFIXES = {
    "csv": [".csv"],
    "tsv": [".tsv", ".tab"],
    "excel": [".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"],
    "jsonl": [".jsonl", ".ndjson", ".json"],
    "parquet": [".parquet"],
    "tagged": [".ris", ".nbib", ".ciw"],
    "document": list(documents.EXTRACTORS),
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
    "jsonl": JSON_OPENING,
    "tagged": tagged.OPENING,
}
_CONVERT = (
    "Convert it with PLINK 1.9's --recode structure. Then, in Python, read that with "
    "tmlib.formats.read_structure(path, one_row=True, missing=0) and fit tmlib.Admixture."
)
_NOT_TEXTS = {
    (".str", ".stru"): "It holds genotypes in STRUCTURE's format, and no texts. In Python, read it "
    "with tmlib.formats.read_structure and fit tmlib.Admixture.",
    (".vcf", ".bcf"): f"It holds genotypes in VCF, which tmlib does not read. {_CONVERT}",
    (".bed", ".ped"): f"It holds genotypes for PLINK, which tmlib does not read. {_CONVERT}",
    (".doc", ".rtf", ".odt", ".pages"): "tmlib does not read this kind of file. Save it as .docx.",
    (".sav", ".dta", ".rds", ".sqlite", ".db"): "tmlib does not read this kind of file. Export "
    "its table as CSV.",
    (".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".zst"): "tmlib opens only zip and gzip "
    "archives. Unpack it first.",
}


class Opened(NamedTuple):
    """A format, and what its reader takes: text, bytes, or a list of files."""

    format: str
    contents: Any


def detect_format(path: FilePath, **options: Any) -> str:
    """Name the format in which `read_corpus` would read this file or folder.

    Parameters
    ----------
    path : str or Path
        The file or folder.
    **options
        The fields of `TableOptions`.

    Returns
    -------
    str
        One of `TEXT_FORMATS` and `COUNT_FORMATS`.
    """
    with naming(path):
        given = TableOptions(**options)
        known = "folder" if Path(path).is_dir() else given.format or _format_by_name(str(path))
        return known or open_as(Path(path), given).format


def open_as(path: Path, options: TableOptions) -> Opened:
    """Open a file. An archive of one file stands for that file, and any other for a folder."""
    if path.is_dir():
        files = containers.list_folder(path)
    elif suffix(path.name) == ".zip":
        files = containers.list_zip(read_bytes(path))
    else:
        files = {path.name: lambda: read_bytes(path)}
    if path.is_dir() or len(files) != 1 or options.format == "folder":
        if options.format not in (None, "folder", "document"):
            raise ValueError(
                f"Only one file can be read as {options.format}. Name it, unzipped if need be."
            )
        return Opened("folder", files)

    [(name, read)] = files.items()
    format = options.format or _format_by_name(name)
    if options.divider is not None:
        if format not in (None, "document"):
            raise ValueError(f"divider (--divider) parts running text, but this is {format}.")
        format = "document"
    if format == "document":
        return Opened(format, files)
    if format is None:
        refuse_by_name(name)
    elif format in ("excel", "parquet") or (format, _format_by_name(name)) == ("dtm", "excel"):
        return Opened(format, read())
    text = decode(read(), options.encoding, has_words=format not in ("ldac", "uci"))
    return Opened(format or _format_by_text(name, text, options), text)


def refuse_by_name(name: str) -> None:
    """Say what to do with a well-known kind of file that holds no texts, or that we cannot read."""
    for suffixes, advice in _NOT_TEXTS.items():
        if suffix(name) in suffixes:
            raise ValueError(advice)


def _format_by_name(name: str) -> str | None:
    by_suffix = (format for format, ends in _SUFFIXES.items() if suffix(name) in ends)
    is_docword = plain_name(Path(name)).lower().startswith("docword.") and suffix(name) != ".zip"
    return next(by_suffix, "uci" if is_docword else None)


def _format_by_text(name: str, text: str, options: TableOptions) -> str:
    for format, opening in _OPENINGS.items():
        if re.match(opening, text):
            return format
    if (options.text_column, options.header_line, options.separator) != (None, None, None):
        return "csv"
    if suffix(name) not in documents.TEXT_SUFFIXES:
        formats = ", ".join(TEXT_FORMATS + COUNT_FORMATS)
        raise ValueError(
            f"The name does not tell its format. Give format (--format) as one of {formats}."
        )
    lines = text[: 2**16].split("\n")[:1000]
    if table := _table_format([line for line in lines[:SAMPLE_SIZE] if line.strip()]):
        return table
    documents.refuse_wrapped(lines)
    return "lines"


def _table_format(lines: list[str]) -> str | None:
    """Know a table by tabs on most lines, or by a first line of bare names that the rest match."""
    if len(lines) < 2:
        return None
    is_named = re.fullmatch(r"(.*\t)?text(\t.*)?", lines[0], re.IGNORECASE) and "\t" in lines[1]
    if is_named or sum("\t" in line.lstrip() for line in lines) > 0.8 * len(lines):
        return "tsv"
    for separator in SEPARATORS.replace("\t", ""):
        if separator in lines[0] and f"{separator} " not in lines[0]:
            widths = [len(cells) for cells in csv.reader(lines, delimiter=separator)]
            if widths.count(widths[0]) > 0.8 * len(widths) and widths[0] > 1:
                return "csv"
    return None
