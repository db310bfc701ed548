"""Try again when Dask cannot rebuild what a lost worker held."""

import time
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, KilledWorker

LOST = CancelledError, KilledWorker, OSError  # OSError covers broken connections and time-outs
ATTEMPTS, PAUSE = 4, 0.25  # seconds between two, in which the scheduler learns who has gone
PATIENCE = 60  # seconds to wait for a first worker


def check_client(client: Any) -> None:
    """Refuse anything but an open, blocking client."""
    if not isinstance(client, Client) or client.asynchronous:
        raise TypeError(f"client must be a blocking dask.distributed.Client, not {client!r:.60}.")
    if client.status != "running":
        raise ValueError(f"The client is {client.status}.")


def persevere[Result](
    client: Client, work: Callable[[], Result], on_loss: Callable[[], None] = lambda: None
) -> Result:
    """Do some work, from its start again if need be, on whichever workers there then are."""
    for _ in range(ATTEMPTS):
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise RuntimeError(f"The cluster has had no worker for {PATIENCE} seconds.") from error
        try:
            return work()
        except BaseException as error:
            # Dask and notebooks keep errors, whose frames would keep data on the workers.
            traceback.clear_frames(error.__traceback__)
            if not isinstance(error, LOST) or _is_about_a_file(error):
                raise
            cause = error
            on_loss()
            time.sleep(PAUSE)
            check_client(client)
    raise RuntimeError(
        f"The cluster failed {ATTEMPTS} times at the same work; its workers may be short of memory."
    ) from cause


def _is_about_a_file(error: BaseException) -> bool:
    """Whether a file is absent or a disk full, say. Dask's own OSErrors have no number."""
    is_network = isinstance(error, ConnectionError | TimeoutError)
    is_numbered = isinstance(error, OSError) and error.errno is not None
    return isinstance(error, FileNotFoundError) or (is_numbered and not is_network)
