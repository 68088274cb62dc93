"""The failures that a user can act on. Each is shown as one message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb


class PipelineError(Exception):
    """Unreadable input or bad usage."""

    exit_code = 2


class UnreadableError(PipelineError):
    """Why a crawl file cannot be read, and what to do about it. The caller adds the file's name."""


class InputsChangedError(PipelineError):
    """What a result was made from changed before it could be published."""


class StorageError(PipelineError):
    """The disk or S3 failed. That says nothing about the data, so it is never put on record."""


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
        raise PipelineError(f"Storage failed: {str(error).splitlines()[0]}") from error
