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
    """On the way out, the program and all that it started are asked to end, and after `grace` seconds made to."""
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
    """False if none of it is left."""
    process.poll()  # until it is reaped, the program itself counts
    try:
        os.killpg(process.pid, number)
    except (ProcessLookupError, PermissionError):  # macOS gives the latter for a group that has just ended
        return False
    return True


@contextmanager
def stoppable() -> Iterator[None]:
    """Being told to stop raises KeyboardInterrupt, as Ctrl-C does, so that process groups are ended."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
