"""Keeps `gc` apart from whatever builds: any number of runs may hold a warehouse, or else one `gc`.

On disk this is a file lock. On S3 each side writes a lease and then looks for the other's, so that at least one of
them sees the other. A run waits; `gc` steps back.
"""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from crawl_pipeline.errors import BusyError, StorageError
from crawl_pipeline.runtime.scratch import abandoned_scratch, scratch_folder
from crawl_pipeline.warehouse.storage.location import Location, make_folder

# A lease counts as dead once it is this old by the server's clock. Its holder gives up at half that age.
EXPIRY_SECONDS = 300.0
_RENEWALS_PER_EXPIRY = 15
_POLL_SECONDS = 0.5
_RUN, _GC = "run", "gc"

_held: ContextVar[_Lease | None] = ContextVar("lease", default=None)


@contextmanager
def shared(root: Location) -> Iterator[None]:
    """Holds the warehouse for a run, so that nothing is deleted. It first waits for any `gc` to finish."""
    with ExitStack() as stack:
        if root.is_local:
            fcntl.flock(stack.enter_context(_lock_file(root)), fcntl.LOCK_SH)
        elif not _lease_on(root):
            lease = stack.enter_context(_leased(root, _RUN))
            while lease.has_rival():
                time.sleep(_POLL_SECONDS)
        yield


@contextmanager
def exclusive(root: Location, wait_seconds: float) -> Iterator[None]:
    """Holds the warehouse so that nothing is built. It holds no lock while it waits, so it never blocks a run."""
    deadline = time.monotonic() + wait_seconds
    while True:
        with ExitStack() as stack:
            if root.is_local:
                is_alone = _try_lock(stack.enter_context(_lock_file(root)))
            else:
                is_alone = not stack.enter_context(_leased(root, _GC)).has_rival()
            if is_alone:
                yield
                return
        if time.monotonic() >= deadline:
            raise BusyError(f"{root} is in use by a run, or by another gc.")
        time.sleep(_POLL_SECONDS)


def confirm(root: Location) -> None:
    """Raises if this process's lease has lapsed. Call it just before each step that needs the warehouse held."""
    if (lease := _lease_on(root)) and lease.has_lapsed():
        raise StorageError(f"{root}: this process was out of touch with S3 for too long to go on safely. Run again.")


@contextmanager
def _lock_file(root: Location) -> Iterator[int]:
    make_folder(Path(root.url))
    descriptor = os.open(Path(root.url, ".lock"), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class _Lease:
    """An empty S3 object, named after a scratch folder, so that its own machine sees at once if the holder dies."""

    def __init__(self, root: Location, kind: str, scratch: Path) -> None:
        self.root = root
        self.file = root / "leases" / f"{kind}.{scratch.name}"
        self._kind = kind
        self._renewed = time.time()  # Unlike the monotonic clock, this one runs while the machine sleeps.
        self._lapsed = False

    def has_lapsed(self) -> bool:
        self._lapsed |= time.time() - self._renewed > EXPIRY_SECONDS / 2
        return self._lapsed

    def renew(self) -> None:
        started = time.time()
        self.file.filesystem.request("put_object", self.file.url, Body=b"")
        if not self.has_lapsed():
            self._renewed = started

    def keep_renewing(self, stop: threading.Event) -> None:
        while not stop.wait(EXPIRY_SECONDS / _RENEWALS_PER_EXPIRY) and not self.has_lapsed():
            with suppress(StorageError):
                self.renew()

    def has_rival(self) -> bool:
        leases = self.file.parent.files()
        confirm(self.root)
        if not (own := leases.pop(self.file.name, None)):
            raise StorageError(f"{self.file} was written but is not listed. Use a server with consistent listings.")
        dead_here = {folder.name for folder in abandoned_scratch()} if leases else set()
        found = False
        for name, info in leases.items():
            kind, _, scratch = name.partition(".")
            is_dead = scratch in dead_here or own.modified - info.modified > EXPIRY_SECONDS
            if is_dead:
                (self.file.parent / name).delete()
            found |= not is_dead and _GC in (kind, self._kind)
        return found


def _lease_on(root: Location) -> _Lease | None:
    lease = _held.get()
    return lease if lease and lease.root == root else None


@contextmanager
def _leased(root: Location, kind: str) -> Iterator[_Lease]:
    with scratch_folder() as scratch:
        lease, stop = _Lease(root, kind, scratch), threading.Event()
        lease.renew()
        renewer = threading.Thread(target=lease.keep_renewing, args=(stop,), daemon=True)
        renewer.start()
        token = _held.set(lease)
        try:
            yield lease
        finally:
            _held.reset(token)
            stop.set()
            renewer.join()
            with suppress(StorageError):  # A lease that cannot be deleted expires by itself.
                lease.file.delete()
