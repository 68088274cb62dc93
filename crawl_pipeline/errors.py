"""The failures that a user can act on. Each is shown as one message, without a traceback."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

_DISK_FULL = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
_SQLITE_DISK_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
_FREE_SPACE = "Free some disk space (`crawl-pipeline gc` may help), and run again: what was published is safe."


class PipelineError(Exception):
    """Unreadable input or bad usage."""

    exit_code = 2


class UnreadableError(PipelineError):
    """Why a crawl file cannot be read, and what to do about it. The caller adds the file's name."""


class NoCrawlError(Exception):
    """An undamaged file holds no crawl, and the message says what it is. It is ignored, and does not fail its day."""


class InputsChangedError(PipelineError):
    """What a result was made from changed before it could be published."""


class StorageError(PipelineError):
    """The disk or S3 failed. That says nothing about the data, so it is never stored as a rejection or failed check."""


class DamagedError(PipelineError):
    """A file in the warehouse is missing, or is not as it was written."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"{fault}. `crawl-pipeline verify` says how to repair the warehouse.")


class BusyError(PipelineError):
    """`gc` found no moment at which it had the warehouse to itself."""


class BadPageError(Exception):
    """Why one page of a sound file cannot be read. The page is kept, with unknown fields."""


class CheckFailedError(PipelineError):
    """A check failed, so its asset is not published."""

    def __init__(self, check: str, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.check = check
        self.exit_code = exit_code


@contextmanager
def explained_failures() -> Iterator[None]:
    """Turn failures of the machine, as against faults in our code, into messages."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise PipelineError(f"{str(error).splitlines()[0]} Raise `memory_limit`, or free disk space.") from error
    except (duckdb.IOException, OSError) as error:
        raise _storage_error(error) from error
    except duckdb.Error as error:
        # DuckDB keeps only the text of an error that our own code raised under it.
        if passed_on := re.search(r"(?:^Storage|Damaged)Error: (.*)", str(error), re.MULTILINE):
            raise StorageError(passed_on[1]) from error
        raise
    except Exception as error:
        if is_interruption(error):
            raise KeyboardInterrupt from error
        # SQLAlchemy wraps the errors of the SQLite files in which Dagster keeps its history.
        if getattr(cause := getattr(error, "orig", error), "sqlite_errorname", "").startswith(_SQLITE_DISK_ERRORS):
            raise StorageError(f"Dagster's history cannot be written: {cause}. {_FREE_SPACE}") from error
        raise


def is_interruption(error: Exception) -> bool:
    """Whether the error is Ctrl-C, which DuckDB sometimes raises as an error of its own."""
    return isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted"


def is_disk_fault(error: Exception) -> bool:
    """Whether the disk or the system failed. It goes by the message, since some libraries drop the errno."""
    return any(text in str(error) for text in (*_DISK_FULL, os.strerror(errno.EIO), os.strerror(errno.EMFILE)))


def _storage_error(error: Exception) -> StorageError:
    cause = str(error).partition("\n")[0].rstrip(".")
    is_full = any(text in cause for text in _DISK_FULL)
    return StorageError(f"Storage failed: {cause}. {_FREE_SPACE if is_full else 'Put that right, and run again.'}")
