"""Reading parts of S3 objects in few requests."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from fsspec.spec import AbstractBufferedFile, AbstractFileSystem

from crawl_pipeline.errors import StorageError
from crawl_pipeline.warehouse.storage.s3 import S3

# One request for this much of a file's end gives its size, and a Parquet footer or the whole of a small file.
_TAIL_BYTES = 2**16
_TAILS_KEPT = 2048


class Tail(NamedTuple):
    content: bytes
    file_size: int
    etag: str | None


def fetch_tail(url: str) -> Tail:
    try:
        answer, content = S3().download(url, Range=f"bytes=-{_TAIL_BYTES}")
    except EOFError:  # S3 refuses any range of an empty file.
        return Tail(b"", 0, None)
    return Tail(content, int(answer.get("ContentRange", "").rpartition("/")[2] or len(content)), answer["ETag"])


class ObjectFile(AbstractBufferedFile):  # type: ignore[misc]
    """Fetches only the bytes that are asked for, and all of them from the object that the tail came from."""

    def __init__(self, url: str, tail: Tail) -> None:
        self._tail = tail
        super().__init__(S3(), url, block_size=_TAIL_BYTES, cache_type="none", size=tail.file_size)

    def _fetch_range(self, start: int, end: int) -> bytes:
        tail_start = self.size - len(self._tail.content)
        head = b""
        if start < (stop := min(end, tail_start)):
            _, head = S3().download(self.path, Range=f"bytes={start}-{stop - 1}", IfMatch=self._tail.etag)
        return head + self._tail.content[max(start - tail_start, 0) : max(end - tail_start, 0)]


class QueryFiles(AbstractFileSystem):  # type: ignore[misc]
    """S3 for one DuckDB connection, which opens and measures each file many times over."""

    protocol = "s3"
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self._tail = lru_cache(_TAILS_KEPT)(_expected_tail)

    def glob(self, path: str, **_: Any) -> list[str]:
        """Every path is an escaped literal, so there is no need to list the bucket."""
        return [re.sub(r"\[([*?[])\]", r"\1", self._strip_protocol(path))]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        name = self._strip_protocol(path)
        return {"name": name, "type": "file", "size": self._tail(name).file_size}

    def modified(self, path: str) -> datetime:
        """Returns a fixed time, since a connection treats its files as unchanging."""
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> ObjectFile:
        if mode != "rb":
            raise StorageError(f"s3://{path}: a query cannot write to S3. Write a local file, and upload that.")
        return ObjectFile(path, self._tail(path))


def _expected_tail(path: str) -> Tail:
    try:
        return fetch_tail(path)
    except FileNotFoundError as error:
        raise StorageError(str(error)) from error
