"""Let several threads use one model. Kernels check no bounds, so a clash would be a crash."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast


class Turns:
    """One thread at a time may fit a model. Others may look at it between two sweeps."""

    def __init__(self) -> None:
        self._fitter, self._model = threading.RLock(), threading.Condition()
        self.waiting: list[int] = []  # the threads that want to look

    def __reduce__(self) -> tuple[Any, ...]:
        return Turns, ()  # a copy of a model has turns of its own

    @contextmanager
    def fitting(self) -> Iterator[None]:
        """Wait for any other thread's fit to end."""
        with self._fitter, self._model:
            yield

    @contextmanager
    def looking(self) -> Iterator[None]:
        """Wait for any other thread's fit to pause, and hold it there."""
        self.waiting.append(me := threading.get_ident())
        try:
            self._model.acquire()
        finally:
            self.waiting.remove(me)
        try:
            yield
        finally:
            self._model.notify_all()
            self._model.release()

    def pause(self) -> None:
        """Let a waiting thread look. The time limit is for one that has given up meanwhile."""
        if self.waiting:
            self._model.wait(timeout=1)


def turns(model: Any) -> Turns:
    """Give a model's turns."""
    return vars(model).get("_turns") or vars(model).setdefault("_turns", Turns())


def fits[Method: Callable[..., Any]](method: Method) -> Method:
    """Mark a method that changes a model."""

    @wraps(method)
    def in_turn(model: Any, *arguments: Any, **settings: Any) -> Any:
        with turns(model).fitting():
            return method(model, *arguments, **settings)

    return cast(Method, in_turn)
