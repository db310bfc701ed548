"""Write a file so that a kill or a full disk leaves the old one whole.

The new contents go to a hidden draft. Beside it is a lock file, which the writer holds and the
system frees when the writer dies. So a later write can tell which drafts were abandoned.
"""

import os
import platform
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

import psutil

STALE_AFTER = 3600  # seconds, for a draft whose lock is missing or is another machine's
_HOST = f"{platform.node()}\n".encode()


@contextmanager
def atomic_write(
    path: str | os.PathLike[str], mode: Literal["wb", "w"] = "wb"
) -> Iterator[IO[Any]]:
    """Open a new file that takes the place of `path` only once it is complete and on disk.

    An existing file keeps its permissions, and a symbolic link is followed. The drafts that killed
    writers left in the same folder are removed.

    Parameters
    ----------
    path : str or Path
        The file to write.
    mode : {"wb", "w"}
        "wb" takes bytes. "w" takes text, and writes it as UTF-8 with line ends unchanged.

    Yields
    ------
    file object
        The draft, open for writing.
    """
    options: dict[str, Any] = {"encoding": "utf-8", "newline": ""} if mode == "w" else {}
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or device must not be replaced
        with open(path, mode, **options) as file:
            yield file
        return
    target = Path(path).resolve()
    remove_abandoned_drafts(target.parent)
    draft = target.with_name(f".tmlib-{secrets.token_hex(8)}.tmp")
    lock = draft.with_suffix(".lock")
    try:
        with open(lock, "xb", buffering=0) as held:
            with suppress(OSError):  # where there are no locks, the draft goes by its age
                _take(held, wait=True)
                held.write(_HOST)
            with open(draft, mode, **options) as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(lock), str(draft)):
            error.filename = os.fspath(path)  # the caller has never heard of the draft
        raise
    finally:
        for each in draft, lock:
            with suppress(OSError):
                each.unlink()


def _take(lock: IO[bytes], wait: bool) -> None:
    """Lock a file until it is closed. On Windows to be open is enough: nobody can remove it."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)


def remove_abandoned_drafts(folder: Path) -> None:
    """Remove what killed writers left in a folder."""
    for path in list(folder.glob(f".tmlib-{'[0-9a-f]' * 16}.*")):
        draft, lock = path.with_suffix(".tmp"), path.with_suffix(".lock")
        with suppress(OSError):  # it is in use, already gone, or another user's
            if _is_abandoned(draft, lock):
                lock.unlink(missing_ok=True)  # on Windows this is the test, so it comes first
                draft.unlink(missing_ok=True)


def _is_abandoned(draft: Path, lock: Path) -> bool:
    try:
        with open(lock, "r+b") as file:
            _take(file, wait=False)
            if file.read() == _HOST:
                return True
    except BlockingIOError, PermissionError:
        return False
    except OSError:
        pass  # there is no lock file, or the file system has no locks
    # A shared disk need not share its locks, so another machine's writer may still be at work.
    if time.time() - (draft if draft.exists() else lock).stat().st_mtime < STALE_AFTER:
        return False
    in_use = (process.info["open_files"] or [] for process in psutil.process_iter(["open_files"]))
    return all(file.path != str(draft) for files in in_use for file in files)
