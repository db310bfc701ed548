"""Turn a file into bytes or text, and text into a file, gzipped or not."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import chardet

from tmlib.arrays.limits import MEMORY
from tmlib.formats.atomic import atomic_write

FilePath = str | os.PathLike[str]

# Reading takes several times a file's size in memory.
MAX_BYTES = MEMORY // 16


class TooLarge(ValueError):
    """Input that is past `MAX_BYTES`."""


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, uncompressed."""
    with open(path, "rb") as file:
        check_size(path.stat().st_size)
        return read_stream(file)


def read_stream(file: Any) -> bytes:
    """Read an open file, and unpack it if it is gzipped, stopping at the limit."""
    contents = io.BytesIO()
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    try:
        while chunk := stream.read(2**20):
            contents.write(chunk)
            check_size(contents.tell())
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"The compressed file is damaged or cut short ({error}).") from None
    return contents.getvalue()


def check_size(n_bytes: int) -> None:
    """Refuse more text than this machine can read."""
    if n_bytes > MAX_BYTES:
        raise TooLarge(
            f"Too large: the limit is {MAX_BYTES / 1e6:,.0f} MB uncompressed, "
            "a sixteenth of this machine's memory."
        )


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a file's text."""
    return decode(read_bytes(path), encoding)


def decode(data: bytes, encoding: str | None, *, has_words: bool = True) -> str:
    """Return the text of some bytes, with every line ending in a plain newline.

    An accent may come anywhere among words, but a file of numbers shows its encoding at the start.
    """
    # Plain ASCII can pass for UTF-7 or HZ, in which nobody saves a corpus.
    encoding = encoding or chardet.detect(
        data,
        max_bytes=len(data) + 1 if has_words else 2**16,
        prefer_superset=has_words,
        exclude_encodings=["utf-7", "hz"],
    ).get("encoding")
    if encoding is None:
        raise ValueError("This is not a text file. If it is, name its encoding (--encoding).")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"Cannot decode it ({error}). Name the right encoding (--encoding)."
        ) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text


def split_lines(text: str) -> list[str]:
    """Split at newlines alone, leaving out blank lines at the end."""
    lines = text.split("\n")
    while lines and not lines[-1].strip():
        lines.pop()
    return lines


def write_text(path: FilePath, pieces: Iterable[str], *, gzipped: bool = False) -> None:
    """Write UTF-8 atomically, and gzip it if the name ends in .gz."""
    gzipped |= Path(path).suffix.lower() == ".gz"
    with (
        atomic_write(path) as file,
        gzip.GzipFile("", "wb", 6, file, mtime=0) if gzipped else nullcontext(file) as stream,
    ):
        stream.writelines(piece.encode() for piece in pieces)


def plain_name(path: Path) -> str:
    """Return a file's name without .gz."""
    return path.stem if path.suffix.lower() == ".gz" else path.name


def suffix(name: str) -> str:
    """Return the end of a file's name, such as ".csv", in lower case and before any .gz."""
    return Path(plain_name(Path(name))).suffix.lower()


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of the file in front of any complaint about it."""
    try:
        yield
    except ValueError as error:
        message = str(error).removeprefix(f"{Path(str(source)).name}: ")  # name it once
        raise ValueError(f"{source}: {message}") from None
