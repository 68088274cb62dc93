"""Reads a WARC's records, and refuses a truncated file. Libraries stop silently there, as if pages had vanished."""

import re
from collections.abc import Iterator
from compression.zstd import ZstdError
from typing import IO, Any, NamedTuple

from isal import isal_zlib

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.http import END_OF_HEAD
from crawl_pipeline.extract.readers.warc_zstd import DICTIONARY_MAGIC, FRAME_MAGIC, zstd_pieces
from crawl_pipeline.model.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES

GZIP_MAGIC = b"\x1f\x8b"
_InflateError: Any = isal_zlib.error  # Its type stub does not declare it an exception.
_GZIP_ONLY = 16 + isal_zlib.MAX_WBITS
_INPUT_BYTES = 2**14
_PIECE_BYTES = 2**20
_MOST_PIECES_PER_HEAD = 1_000
_VERSION_LINE = re.compile(r"WARC/\d+\.\d+\r?")
_BLANK_LINES = re.compile(rb"[\r\n]+")
_CUT_SHORT = "the WARC is cut short"
_ADVICE = "Copy or crawl it again, or take it out of the folder"

# A piece is the offset at which a gzip member or zstd frame starts, and a part of its content.
Piece = tuple[int, bytes]


class WarcRecord(NamedTuple):
    offset: int
    headers: dict[str, str]  # The names are in lower case.
    block: bytes  # It is cut off at the size limit, while `length` is its full size.
    length: int


def is_warc(start: bytes) -> bool:
    """Whether a file that begins with these bytes is a WARC, plain or compressed, or the start of one."""
    if start.startswith((FRAME_MAGIC, DICTIONARY_MAGIC)):
        return True  # zstd gives nothing until a block is whole, so only read_records can tell.
    if start.startswith(GZIP_MAGIC):
        try:
            start = isal_zlib.decompressobj(_GZIP_ONLY).decompress(start, 64)
        except _InflateError:
            return False
    return start.lstrip(b"\r\n").startswith(b"WARC/")


def read_records(file: IO[bytes]) -> Iterator[WarcRecord]:
    magic = file.read(4)
    file.seek(0)
    is_zstd = magic in (FRAME_MAGIC, DICTIONARY_MAGIC)
    compressed = is_zstd or magic.startswith(GZIP_MAGIC)
    stream = _Stream(_unzstd(file) if is_zstd else _inflated(file) if compressed else _plain(file))
    offset = 0
    try:
        stream.skip_blank_lines()
        while not stream.is_at_end:
            offset = stream.member_start if compressed else stream.position
            record = _read_record(stream, offset)
            yield record
            end = stream.position
            if stream.skip_blank_lines() < 2 and stream.is_at_end:
                # Heritrix may end a file's last record with one CRLF, if the record is empty.
                is_whole = not record.length and stream.position - end == len(b"\r\n")
                if not is_whole:
                    raise EOFError
    except EOFError:
        raise UnreadableError(f"{_CUT_SHORT}, in or after the record at byte {offset:,}. {_ADVICE}") from None
    except (ValueError, _InflateError, ZstdError) as error:
        raise UnreadableError(f"the WARC is corrupt near byte {offset:,} ({error}). {_ADVICE}") from None


def _read_record(stream: _Stream, offset: int) -> WarcRecord:
    version, *lines = stream.read_head().decode(errors="replace").split("\n")
    if not _VERSION_LINE.fullmatch(version):
        raise ValueError("no record starts where the one before it says that it ends")
    headers = {}
    for line in lines:
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    if "warc-type" not in headers or not headers.get("content-length", "").isdecimal():
        raise ValueError("a record lacks its WARC-Type or Content-Length")
    length = int(headers["content-length"])
    block = stream.read(min(length, MAX_BODY_BYTES + MAX_HEADER_BYTES))
    for read in range(len(block), length, _PIECE_BYTES):
        stream.read(min(length - read, _PIECE_BYTES))
    return WarcRecord(offset, headers, block, length)


def _plain(file: IO[bytes]) -> Iterator[Piece]:
    while data := file.read(_PIECE_BYTES):
        yield 0, data


def _unzstd(file: IO[bytes]) -> Iterator[Piece]:
    pieces = zstd_pieces(file)
    start, data = next(pieces, (0, b""))
    if not data or not b"WARC/".startswith(data.lstrip(b"\r\n")[:5]):
        raise UnreadableError("it is a zstd file that holds no WARC. Unpack it")
    yield start, data
    yield from pieces


def _inflated(file: IO[bytes]) -> Iterator[Piece]:
    pending, taken = b"", 0
    while pending or (pending := file.read(_INPUT_BYTES)):
        start, inflater = taken, isal_zlib.decompressobj(_GZIP_ONLY)
        while not inflater.eof:
            given = pending or file.read(_INPUT_BYTES)
            data = inflater.decompress(given, _PIECE_BYTES)
            pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            taken += len(given) - len(pending)
            if data:
                yield start, data
            elif not given and not inflater.eof:
                raise EOFError


class _Stream:
    """Reads the pieces as one stream of bytes. It raises EOFError if they end too soon."""

    def __init__(self, pieces: Iterator[Piece]) -> None:
        self._pieces = pieces
        self._data = b""
        self._at = self._loaded = 0
        self.member_start = 0  # This is the offset of the gzip member or zstd frame that was read last.

    @property
    def position(self) -> int:
        return self._loaded - len(self._data) + self._at

    @property
    def is_at_end(self) -> bool:
        return self._at == len(self._data) and not self._load()

    def skip_blank_lines(self) -> int:
        skipped = 0
        while not self.is_at_end and (blank := _BLANK_LINES.match(self._data, self._at)):
            self._at = blank.end()
            skipped += blank[0].count(b"\n")
            if skipped >= 100:
                raise ValueError("blank lines stand where a record should")
        return skipped

    def read_head(self) -> bytes:
        """Reads a record's header, which ends at the next blank line."""
        for _ in range(_MOST_PIECES_PER_HEAD):
            if end := END_OF_HEAD.search(self._data, self._at, self._at + MAX_HEADER_BYTES):
                head, self._at = self._data[self._at : end.start()], end.end()
                return head
            if len(self._data) - self._at >= MAX_HEADER_BYTES:
                break
            if not self._load():
                raise EOFError
        raise ValueError(f"a record's header is longer than {MAX_HEADER_BYTES:,} bytes, or does not end")

    def read(self, size: int) -> bytes:
        parts = []
        while size:
            if self.is_at_end:
                raise EOFError
            part = self._data[self._at : self._at + size]
            parts.append(part)
            self._at += len(part)
            size -= len(part)
        return b"".join(parts)

    def _load(self) -> bool:
        self.member_start, data = next(self._pieces, (0, b""))
        self._data, self._at = self._data[self._at :] + data, 0
        self._loaded += len(data)
        return bool(data)
