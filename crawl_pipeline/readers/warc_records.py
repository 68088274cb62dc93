"""A WARC's records, strictly. The WARC libraries stop silently at a cut, which would read as pages that vanished."""

import io
import re
from collections import deque
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from isal import isal_zlib

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES

GZIP_MAGIC = b"\x1f\x8b"
_InflateError: Any = isal_zlib.error  # its type stub does not call it an exception
_GZIP_ONLY = 16 + isal_zlib.MAX_WBITS
_VERSION_LINE = re.compile(rb"WARC/\d+\.\d+\r?\n")
_CUT_SHORT = "the WARC is cut short"
_ADVICE = "Copy or crawl it again, or take it out of the folder"


class Record(NamedTuple):
    offset: int
    headers: dict[str, str]  # names in lower case
    block: bytes  # no more than the limits allow
    length: int


def is_warc(start: bytes) -> bool:
    """Whether a file that begins with these bytes is a WARC, plain or gzipped, or the start of one."""
    if start.startswith(GZIP_MAGIC):
        try:
            start = isal_zlib.decompressobj(_GZIP_ONLY).decompress(start, 64)
        except _InflateError:
            return False
    return start.lstrip(b"\r\n").startswith(b"WARC/")


def read_records(file: IO[bytes]) -> Iterator[Record]:
    compressed = file.read(2) == GZIP_MAGIC
    file.seek(0)
    members = _GzipMembers(file) if compressed else None
    stream = io.BufferedReader(members, 2**13) if members else file
    offset = 0
    try:
        line = _skip_blank_lines(stream)[0]
        while line:
            position = stream.tell() - len(line)
            offset = members.offset_of(position) if members else position
            yield _read_record(stream, line, offset)
            line, blank_lines = _skip_blank_lines(stream)
            if not line and blank_lines < 2:
                raise EOFError
    except EOFError:
        raise UnreadableError(f"{_CUT_SHORT}, in or after the record at byte {offset:,}. {_ADVICE}") from None
    except (ValueError, _InflateError) as error:
        raise UnreadableError(f"the WARC is corrupt near byte {offset:,} ({error}). {_ADVICE}") from None


def _skip_blank_lines(stream: IO[bytes]) -> tuple[bytes, int]:
    for skipped in range(100):
        line = stream.readline(MAX_HEADER_BYTES)
        if line not in (b"\r\n", b"\n"):
            return line, skipped
    raise ValueError("blank lines stand where a record should")


def _read_record(stream: IO[bytes], version_line: bytes, offset: int) -> Record:
    if not _VERSION_LINE.fullmatch(version_line):
        if not version_line.endswith(b"\n") and not stream.read(1):
            raise EOFError
        raise ValueError("no record starts where the one before it says that it ends")
    headers = _read_headers(stream)
    if "warc-type" not in headers or not headers.get("content-length", "").isdecimal():
        raise ValueError("a record lacks its WARC-Type or Content-Length")
    length = int(headers["content-length"])
    block = stream.read(min(length, MAX_BODY_BYTES + MAX_HEADER_BYTES))
    unread = length - len(block)
    while unread:
        skipped = len(stream.read(min(unread, 2**22)))
        if not skipped:
            raise EOFError
        unread -= skipped
    return Record(offset, headers, block, length)


def _read_headers(stream: IO[bytes]) -> dict[str, str]:
    headers = {}
    room = MAX_HEADER_BYTES
    while (line := stream.readline(room)) not in (b"\r\n", b"\n"):
        room -= len(line)
        if not room:
            raise ValueError(f"a record's header is longer than {MAX_HEADER_BYTES:,} bytes")
        if not line:
            raise EOFError
        name, _, value = line.decode(errors="replace").partition(":")
        headers[name.lower()] = value.strip()
    return headers


class _GzipMembers(io.RawIOBase):
    """Inflates a series of gzip members, and remembers where each began."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._inflater: Any = None
        self._pending = b""
        self._position = 0
        self._starts: deque[tuple[int, int]] = deque()  # (inflated position, byte in the file)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def offset_of(self, position: int) -> int:
        while len(self._starts) > 1 and self._starts[1][0] <= position:
            self._starts.popleft()
        return self._starts[0][1]

    def readinto(self, buffer: Any) -> int:
        while True:
            self._pending = self._pending or self._file.read(2**14)
            at_end = not self._pending
            if self._inflater is None:
                if at_end:
                    return 0
                self._inflater = isal_zlib.decompressobj(_GZIP_ONLY)
                self._starts.append((self._position, self._file.tell() - len(self._pending)))
            data = self._inflater.decompress(self._pending, len(buffer))
            self._pending = self._inflater.unconsumed_tail
            if self._inflater.eof:
                self._pending, self._inflater = self._inflater.unused_data, None
            elif at_end and not data:
                raise EOFError
            if data:
                buffer[: len(data)] = data
                self._position += len(data)
                return len(data)
