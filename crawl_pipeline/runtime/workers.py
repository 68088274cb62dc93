"""Spreading calls over the machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any

from crawl_pipeline.errors import PipelineError

# Like the built-in map, but free to spread the calls over processes.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A process pool that starts only when there is enough work to pay for it."""

    def __init__(self, count: int | None = None) -> None:
        self._count = count or usable_cores()
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any], worthwhile: int = 6) -> Iterator[Any]:
        """Results in order, with few items in flight, so that memory stays bounded."""
        items = iter(items)
        first = deque(islice(items, worthwhile))
        is_small = len(first) < (2 if self._pool else worthwhile)
        items = chain((first.popleft() for _ in range(len(first))), items)
        if is_small or self._count == 1:
            yield from map(function, items)
            return
        # Forking a process that runs DuckDB's or Dagster's threads is unsafe.
        self._pool = self._pool or ProcessPoolExecutor(
            self._count, multiprocessing.get_context("spawn"), _follow_parent
        )
        in_flight: deque[Future[Any]] = deque()
        try:
            for item in items:
                in_flight.append(self._pool.submit(function, item))
                if len(in_flight) > 2 * self._count:
                    yield in_flight.popleft().result()
            while in_flight:
                yield in_flight.popleft().result()
        except BrokenProcessPool as error:
            # The pool waits for ever for workers that ignore its SIGTERM, as those of a background job can.
            for process in list(self._pool._processes.values()):
                process.kill()
            raise PipelineError("A worker process died, perhaps for lack of memory. Run again.") from error


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive a parent that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
