"""Run a peer that is a separate program."""

import os
import signal
import subprocess
from collections.abc import Generator


def output(command: list[str], folder: str) -> Generator[str]:
    """Yield each line as it is printed. Closing the iterator stops the program and its children."""
    with subprocess.Popen(
        command,
        cwd=folder,
        text=True,
        process_group=0,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        line = ""
        try:
            for line in process.stdout or ():
                yield line
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise RuntimeError(f"{command} failed: {line}")
