"""Folders, zip archives, and Word, PDF and Parquet files."""

import glob
import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

lazy import docx2txt

from tmlib.formats.files import TooLarge, check_size, read_bytes, read_stream

MAX_FILES = 1_000_000  # in a zip archive
MAX_PAGES = 10_000  # in a PDF file
MAX_CELLS = 100_000_000  # in a Parquet or JSON file

Files = dict[str, Callable[[], bytes]]  # each file's path, and a function that reads it


def list_folder(folder: Path) -> Files:
    """List the files at any depth that are not hidden."""
    paths = map(Path, glob.glob("**", root_dir=folder, recursive=True))
    return {
        path.as_posix(): partial(read_bytes, folder / path)
        for path in paths
        if not (folder / path).is_dir() and not _is_hidden(path)
    }


def list_zip(data: bytes) -> Files:
    """List an archive's files that are not hidden. Nothing is unpacked yet, and never to disk."""
    with _reading("a zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) > MAX_FILES:
        raise ValueError(f"It holds {len(members):,} files, and the limit is {MAX_FILES:,}.")
    check_size(sum(member.file_size for member in members))
    for member in members:
        # zipfile keeps to a member's stated size, as it unpacks, only with these two methods.
        is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if not is_usual or member.flag_bits & 1:
            raise ValueError("It has a password or an unusual compression. Unzip it first.")
    if len({member.filename for member in members}) < len(members):
        raise ValueError("Two of its files have the same name. Unzip it, and keep both.")

    def read(member: zipfile.ZipInfo) -> bytes:
        with _reading("a zip archive"), archive.open(member) as file:
            return read_stream(file)

    return {m.filename: partial(read, m) for m in members if not _is_hidden(Path(m.filename))}


def _is_hidden(path: Path) -> bool:
    """Word keeps a file named ~$... beside an open one, and a Mac adds __MACOSX to an archive."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def word_text(data: bytes) -> str:
    """Return the text of a .docx file: its body, tables, headers and footers."""
    if data.startswith(b"PK"):
        list_zip(data)  # it is an archive, and has an archive's limits
    with _reading("a Word file"):
        return str(docx2txt.process(io.BytesIO(data)))


def pdf_text(data: bytes) -> str:
    """Return the text of a PDF file, page after page."""
    pypdf = _import_extra("pypdf", "A PDF file")
    with _reading("a PDF file"):
        pages = list(pypdf.PdfReader(io.BytesIO(data)).pages)
    if len(pages) > MAX_PAGES:
        raise ValueError(f"It has {len(pages):,} pages, and the limit is {MAX_PAGES:,}.")
    texts, size = [], 0
    for page in pages:
        with _reading("a PDF file"):
            texts.append(page.extract_text())
        check_size(size := size + len(texts[-1]))
    return "\n".join(texts)


def parquet_columns(data: bytes) -> dict[str, list[Any]]:
    """Return the columns of a Parquet file, as Python's values."""
    parquet = _import_extra("pyarrow.parquet", "A Parquet file")
    with _reading("a Parquet file"):
        file = parquet.ParquetFile(io.BytesIO(data))
    check_cells(file.metadata.num_rows, file.metadata.num_columns)
    check_size(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
    columns: dict[str, list[Any]] = {name: [] for name in file.schema_arrow.names}
    size = 0
    with _reading("a Parquet file"):
        for batch in file.iter_batches(256):  # a repeated text is stored once, so count again
            check_size(size := size + batch.nbytes)
            for name, cells in batch.to_pydict().items():
                columns[name] += cells
    return columns


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is too large to lay out, however few of its cells are filled."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"It has {n_rows * n_columns:,} cells, and the limit is {MAX_CELLS:,}.")


def _import_extra(module: str, what: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            f"{what} needs {module.partition('.')[0]}, from the files extra. In your clone of the "
            'book, run: pip install ".[files]"'
        ) from None


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """Report a library's failure as bad input. On a damaged file they raise errors of any type."""
    try:
        yield
    except MemoryError, TooLarge:
        raise
    except Exception as error:
        raise ValueError(f"It is damaged, locked or not {kind} ({error}).") from None
