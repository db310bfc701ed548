"""Run a chain and save it, so that however the run ends nothing is lost and nothing given away.

A chain that stops early goes to a full file, since it needs its documents to go on. Unless that
is the file that the user asked for, it is a *spare*. A spare names itself in `source_`, and says
whether the run is to end small. The run that finishes it removes it.
"""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tmlib.cli.messages import note
from tmlib.cli.results import print_topics
from tmlib.report import summary


def as_spare(model: Any, path: Path) -> dict[str, Any]:
    """Give the model's note that `path` is a spare, if it is. A copy under another name is not."""
    spare = summary.source(model).get("spare", {})
    return spare if spare.get("file") == path.name else {}


@dataclass
class Run:
    """A model, the sweep at which its chain is to stop, and the files concerned."""

    model: Any
    last_sweep: int
    out: Path
    small: bool
    checkpoint: Path | None
    resumed: Path | None = None

    def __post_init__(self) -> None:
        self.spare = self.resumed if self.resumed and as_spare(self.model, self.resumed) else None

    def complete(self, sample: Callable[[], Any]) -> None:
        """Call `sample` and save the model. If either is cut short, save the chain so far."""
        verb = "Replaced" if self.out.is_file() else "Saved"
        with _signals_as_ctrl_c():
            try:
                self._mark(self.checkpoint if self.small else None)
                sample()
                self._mark(None)
                self.model.save(self.out, small=self.small)
            except KeyboardInterrupt, OSError:
                if self.model.__sklearn_is_fitted__():
                    self._rescue()
                raise
            self._remove_spares(but=self.out)
        contents = "without" if self.small else "with"
        note(f"{verb} {self.out}, {contents} its {self._data}. {summary.convergence(self.model)}")
        if summary.is_of_text(self.model):
            print_topics(self.model)

    @property
    def _data(self) -> str:
        return "documents" if summary.is_of_text(self.model) else "data"

    def _rescue(self) -> None:
        try:
            self._save_chain(path := self._place_for_chain())
        except OSError:
            descriptor, name = tempfile.mkstemp(".partial.npz", "tmlib-")  # for this user alone
            os.close(descriptor)
            try:
                self._save_chain(path := Path(name))
            except OSError:
                os.remove(name)
                raise
        self._remove_spares(but=path)
        n_done = self.model.n_iter_
        note(f"Stopped after {n_done:,} sweeps and saved, with its {self._data}, as {path}.")
        command = ["tmlib", "resume", str(path)]
        if self.last_sweep - n_done != self.model._sweeps_left:
            command += ["--iterations", str(self.last_sweep - n_done)]
        command += ["--out", str(self.out)] * (path != self.out) + ["--small"] * self.small
        command += ["--checkpoint", str(self.checkpoint)] * bool(self.checkpoint)
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        note(f"To continue: {join(command)}")

    def _place_for_chain(self) -> Path:
        """Choose where an unfinished chain goes. It never takes another model's place."""
        if self.small and self.checkpoint and self.checkpoint.is_file():
            return self.checkpoint
        if self.spare:
            return self.spare
        is_ours = any(_is_same(self.out, path) for path in (self.resumed, self.checkpoint))
        if not self.small and (is_ours or not self.out.exists()):
            return self.out
        path = self.out.with_suffix(".partial.npz")
        while path.exists():
            path = path.with_suffix(".partial.npz")
        return path

    def _save_chain(self, path: Path) -> None:
        self._mark(path if self.small or not _is_same(self.out, path) else None)
        self.model.save(path)

    def _mark(self, spare: Path | None) -> None:
        source = summary.source(self.model)
        source.pop("spare", None)
        if spare:
            self.model.source_ = source | {"spare": {"file": spare.name, "small": self.small}}

    def _remove_spares(self, but: Path) -> None:
        for path in self.spare, self.checkpoint if self.small else None:
            if path and path.is_file() and not _is_same(but, path):
                try:
                    path.resolve().unlink()
                except OSError as error:
                    note(f"Warning: {path} holds the {self._data}, and is left: {error.strerror}.")
                else:
                    note(f"Removed {path}, which held the {self._data}.")


def _is_same(path: Path, other: Path | None) -> bool:
    if other is not None and path.exists() and other.exists():
        return path.samefile(other)
    return path == other


@contextmanager
def _signals_as_ctrl_c() -> Iterator[None]:
    """Stop as for Ctrl-C when told to end, and let no second signal spoil the saving."""
    endings = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    before = {number: signal.getsignal(number) for number in [signal.SIGINT, *endings]}
    heeded = {number for number, handler in before.items() if handler != signal.SIG_IGN}
    received: list[int] = []

    def interrupt(*_: Any) -> None:
        is_stopping = isinstance(sys.exception(), KeyboardInterrupt)
        if (received or signal.SIGINT in heeded) and not is_stopping:
            raise KeyboardInterrupt

    def end(number: int, _: Any) -> None:
        received.append(number)
        signal.raise_signal(signal.SIGINT)  # which the chain holds back until a safe point

    signal.signal(signal.SIGINT, interrupt)
    for number in heeded.intersection(endings):
        signal.signal(number, end)
    try:
        yield
    except KeyboardInterrupt:
        if received:
            sys.exit(128 + received[0])
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
