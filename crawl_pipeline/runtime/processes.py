"""Starts other programs so that nothing of them outlives us."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def process_group(arguments: list[str], grace: float, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a program. On leaving, its process group gets SIGTERM, and after `grace` seconds SIGKILL."""
    process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, start_new_session=True, **options)
    try:
        yield process
    finally:
        try:
            deadline = time.monotonic() + grace
            _signal_group(process, signal.SIGTERM)
            while _signal_group(process, 0) and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            _signal_group(process, signal.SIGKILL)
            process.wait()


def _signal_group(process: subprocess.Popen[bytes], number: int) -> bool:
    """Sends a signal to the process's group. Returns False if no process of the group is left."""
    process.poll()  # This reaps the program if it has ended. Until then it counts as one of the group.
    try:
        os.killpg(process.pid, number)
    except ProcessLookupError, PermissionError:  # macOS raises the latter for a group that has just ended.
        return False
    return True


@contextmanager
def stoppable() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP raise KeyboardInterrupt, as Ctrl-C does, so that process groups are cleaned up."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # Under nohup it is ignored, and must stay so.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
