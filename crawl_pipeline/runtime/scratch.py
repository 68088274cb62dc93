"""Temporary folders that show whether their process is alive, so that `gc` can remove what a killed one leaves."""

import fcntl
import os
import shutil
import socket
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

# The prefix holds a hash of the host name, since machines may share a temporary folder but not their locks.
_PREFIX = f"crawl-pipeline-{zlib.crc32(socket.gethostname().encode()):08x}-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder under $TMPDIR, locked for as long as it is in use."""
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        with _locked(folder) as is_ours:
            if is_ours:  # Otherwise `gc` took the folder before it was locked, and another is made.
                try:
                    yield folder
                finally:
                    shutil.rmtree(folder, ignore_errors=True)
                return


def abandoned_scratch() -> Iterator[Path]:
    """Yields the folders whose process is dead. Each stays locked until the next is asked for."""
    for folder in sorted(Path(tempfile.gettempdir()).glob(f"{_PREFIX}*")):
        with _locked(folder) as is_ours:
            if is_ours and folder.stat().st_uid == os.geteuid():
                yield folder


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    with ExitStack() as stack:
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = folder.exists()
        except BlockingIOError, FileNotFoundError, NotADirectoryError, PermissionError:
            is_ours = False
        yield is_ours
