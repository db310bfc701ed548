"""Run kernels on several threads, and hold Ctrl-C back until the counts are consistent."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib import effective_n_jobs

ForEach = Callable[[Callable[[int], None], int], None]


@contextmanager
def thread_team(n_jobs: int | None, n_tasks: int) -> Iterator[ForEach]:
    """Provide `for_each(task, n)`, which runs task(0) to task(n - 1) and waits for them all.

    These are Python's threads: numba's own can abort when two threads of a program use them.
    """
    size = min(effective_n_jobs(n_jobs), n_tasks) if n_tasks > 1 else 1

    with ThreadPoolExecutor(size) as pool:

        def for_each(task: Callable[[int], None], n: int) -> None:
            waiting = iter(range(n))

            def work() -> None:
                for number in waiting:
                    task(number)

            others = [pool.submit(work) for _ in range(size - 1)]
            try:
                work()
            finally:
                deque(waiting, maxlen=0)  # after Ctrl-C or an error, start no more tasks
            for other in others:
                other.result()

        yield for_each


@contextmanager
def deferred_interrupts(first_only: bool = False) -> Iterator[Callable[[], None]]:
    """Provide `safe_point()`: Ctrl-C takes effect only there, or when the block ends.

    With `first_only`, pressing it again takes effect at once.
    """
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield lambda: None  # no KeyboardInterrupt can arrive here
        return
    received: list[Any] = []

    def safe_point() -> None:
        if received:
            arguments = received.pop()
            received.clear()
            handler(*arguments)

    def defer(*arguments: Any) -> None:
        received.append(arguments)
        if first_only:
            signal.signal(signal.SIGINT, handler)

    signal.signal(signal.SIGINT, defer)
    try:
        yield safe_point
    finally:
        signal.signal(signal.SIGINT, handler)
    safe_point()
