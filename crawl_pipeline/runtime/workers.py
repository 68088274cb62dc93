"""Spreading calls over the machine's cores."""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import ByteSize, TypeAdapter

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.runtime.scratch import scratch_folder

Job = Callable[[Any], Iterable[Any]]
# A Mapper works like `flat_map`, but may spread the calls over processes.
Mapper = Callable[[Job, Iterable[Any]], Iterator[Any]]

_LEAST_MEMORY_EACH = 500_000_000

# In a worker process, this names a file that the parent deletes to tell the worker to stop.
_keep_running: Path | None = None


def flat_map(job: Job, items: Iterable[Any]) -> Iterator[Any]:
    """All that the job yields for each item, in order. A worker that is told to stop does so between items."""
    for item in items:
        if _keep_running and not _keep_running.exists():
            raise CancelledError
        yield from job(item)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def bytes_in(size: str) -> int:
    return int(TypeAdapter(ByteSize).validate_python(size))


def processes_within(memory_limit: str) -> int:
    return max(1, min(usable_cores(), bytes_in(memory_limit) // _LEAST_MEMORY_EACH))


class Workers:
    """A process pool that starts only when there is enough work to pay for it."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: ProcessPoolExecutor | None = None
        self._resources = ExitStack()
        self._folder = self._resources.enter_context(scratch_folder())
        self._keep_running = self._folder / "go-on"

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            if self._pool:
                self._keep_running.unlink()  # Deleting a file works on a full disk, where making one would not.
                self._pool.shutdown(cancel_futures=True)

    def flat_map(self, job: Job, items: Iterable[Any], worthwhile: int = 6) -> Iterator[Any]:
        """Runs the job on each item, in the pool if there are at least `worthwhile` items (two, once it is running).

        Memory stays bounded, since few items are in flight, and they and their results wait on disk.
        """
        items = iter(items)
        first = deque(islice(items, worthwhile))
        is_small = len(first) < (2 if self._pool else worthwhile)
        items = chain((first.popleft() for _ in range(len(first))), items)
        if is_small or self._count == 1:
            yield from flat_map(job, items)
            return
        self._pool = self._pool or self._new_pool()
        in_flight: deque[Future[Path]] = deque()
        try:
            for item in items:
                spooled = _spool([item], self._folder)
                with _ctrl_c_blocked():
                    in_flight.append(self._pool.submit(_work, job, spooled))
                if len(in_flight) > 2 * self._count:
                    yield from _unspool(in_flight.popleft().result())
            while in_flight:
                yield from _unspool(in_flight.popleft().result())
        except BrokenProcessPool as error:
            # The pool waits for ever for workers that ignore its SIGTERM, as those of a background job can.
            for process in list(self._pool._processes.values()):
                process.kill()
            raise PipelineError("A worker process died, perhaps for lack of memory. Run again.") from error

    def _new_pool(self) -> ProcessPoolExecutor:
        self._keep_running.touch()
        # Forking a process that runs DuckDB's or Dagster's threads is unsafe.
        return ProcessPoolExecutor(
            self._count, multiprocessing.get_context("spawn"), _follow_parent, (self._keep_running,)
        )


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Blocks SIGINT. A worker started meanwhile inherits that, and never sees Ctrl-C, even during its imports."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _work(job: Job, items: Path) -> Path:
    return _spool(flat_map(job, _unspool(items)), items.parent)


def _spool(values: Iterable[Any], folder: Path) -> Path:
    """Pickles the values to a file, which keeps them out of memory and is quicker than a pipe."""
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        for value in values:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    return Path(file.name)


def _unspool(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        path.unlink()
        while file.peek(1):
            yield pickle.load(file)


def _follow_parent(keep_running: Path) -> None:
    """Sets up a worker process to stop when its parent says so, and to exit if the parent is killed."""
    global _keep_running
    _keep_running = keep_running

    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
