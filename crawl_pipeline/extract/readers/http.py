"""HTTP messages as WARCs store them. Their headers may lie about how the body is encoded."""

import re
import zlib
from functools import cache
from typing import NamedTuple

import pyarrow as pa

from crawl_pipeline.errors import BadPageError
from crawl_pipeline.model.limits import MAX_BODY_BYTES, MAX_HEADER_BYTES

TOO_LARGE = f"the body is larger than {MAX_BODY_BYTES // 2**20} MiB"
PARTIAL_CONTENT = 206
END_OF_HEAD = re.compile(rb"\n\r?\n")

_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_STATUS_LINE = re.compile(r"HTTP/[\d.]+ +(\d{3})\b")
# No other header is kept but for a site's own fields, so cookies and credentials go no further than this module.
_WANTED_HEADERS = (
    "content-(?:type|length|encoding|range)|transfer-encoding|location|link|refresh|x-robots-tag|etag"
    "|sec-fetch-dest|user-agent"
)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,12})[ \t]*(?:;[^\n]{0,1000})?\r?\n")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_RANGE = re.compile(r"bytes[ =]+(\d{1,19})-(\d{1,19})/(\d{1,19})", re.IGNORECASE)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_MAGIC = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_CODECS = {"gzip": "gzip", "x-gzip": "gzip", "br": "brotli", "zstd": "zstd", "deflate": "deflate"}
_MAX_ENCODINGS = 5


class ByteRange(NamedTuple):
    start: int
    end: int  # one past the last byte
    total: int


class Message(NamedTuple):
    first_line: str
    headers: dict[str, list[str]]
    body: bytes

    @property
    def status(self) -> int | None:
        """A 206 whose range is the whole body counts as a 200."""
        match = _STATUS_LINE.match(self.first_line)
        status = int(match[1]) if match else None
        if status == PARTIAL_CONTENT and (part := self.byte_range) and part.end - part.start == part.total:
            return 200
        return status

    @property
    def byte_range(self) -> ByteRange | None:
        match = _RANGE.match(self.header("content-range") or "")
        return ByteRange(int(match[1]), int(match[2]) + 1, int(match[3])) if match else None

    def header(self, name: str) -> str | None:
        return self.headers[name][0] if name in self.headers else None

    @property
    def media_type(self) -> str | None:
        return re.split("[;,]", self.header("content-type") or "")[0].strip().lower() or None

    @property
    def charset(self) -> str | None:
        match = _CHARSET.search(self.header("content-type") or "")
        return match[1] if match else None


@cache
def _header_pattern(more_headers: tuple[str, ...]) -> re.Pattern[str]:
    names = "|".join((_WANTED_HEADERS, *map(re.escape, more_headers)))
    return re.compile(rf"\n({names})[ \t]*:(.*(?:\n[ \t].*)*)", re.IGNORECASE)


def parse_message(block: bytes, more_headers: tuple[str, ...] = ()) -> Message:
    """The request or response in a record, after any interim 1xx answers."""
    start = 0
    while True:
        end = END_OF_HEAD.search(block, start, MAX_HEADER_BYTES)
        raw = block[start : end.start() if end else MAX_HEADER_BYTES]
        # Non-ASCII bytes are percent-escaped, so that a URL in a header keeps its bytes whatever their encoding.
        head = _NOT_ASCII.sub(lambda byte: b"%%%02X" % byte[0][0], raw).decode("ascii")
        start = end.end() if end else len(block)
        if not (re.match(r"HTTP/[\d.]+ +1\d\d", head) and block.startswith(b"HTTP/", start)):
            break
    headers: dict[str, list[str]] = {}
    for name, value in _header_pattern(more_headers).findall(head):
        headers.setdefault(name.lower(), []).append(" ".join(value.strip().splitlines()))
    return Message(head.partition("\n")[0], headers, block[start:])


def decode_body(message: Message) -> tuple[bytes, bool]:
    """The body without its transfer and content encodings, and whether all of it is there."""
    declared = ",".join(message.headers.get("content-encoding", []) + message.headers.get("transfer-encoding", []))
    encodings = [name.strip() for name in declared.lower().split(",")]
    body, length = message.body, message.header("content-length") or ""
    if "chunked" in encodings and _CHUNK_SIZE.match(body):
        body, whole = _join_chunks(body)
    else:
        whole = not (length.isdecimal() and len(length) < 20 and len(body) < int(length))
    codecs = [_CODECS[name] for name in encodings if name in _CODECS]
    for _ in range(_MAX_ENCODINGS):
        # gzip and zstd are recognised by their first bytes, which are trusted over the header.
        codec = next((name for magic, name in _MAGIC.items() if body.startswith(magic)), None)
        if codec in codecs:
            codecs.remove(codec)
        if not codec and not codecs:
            break
        try:
            body = _decompress(body, codec or codecs.pop())
        except OSError, zlib.error:
            continue
    if len(body) > MAX_BODY_BYTES:
        raise BadPageError(TOO_LARGE)
    if _is_still_encoded(body, message):
        raise BadPageError("the body is damaged, or in an encoding that its headers do not name")
    return body, whole


def _is_still_encoded(body: bytes, message: Message) -> bool:
    is_utf16 = body.startswith((b"\xff\xfe", b"\xfe\xff")) or "16" in (message.charset or "")
    return not is_utf16 and not body[:1024].lstrip().startswith(b"<") and bool(_BINARY.search(body, 0, 1024))


def _join_chunks(body: bytes) -> tuple[bytes, bool]:
    joined, position = bytearray(), 0
    while chunk := _CHUNK_SIZE.match(body, position):
        size = int(chunk[1], 16)
        if not size:
            return bytes(joined), True
        position = chunk.end() + size
        joined += body[chunk.end() : position]
    return bytes(joined), False


def _decompress(body: bytes, codec: str) -> bytes:
    if codec == "deflate":
        # Servers send deflate with its zlib wrapper or without.
        is_wrapped = body[:1] == b"\x78"
        inflater = zlib.decompressobj(zlib.MAX_WBITS if is_wrapped else -zlib.MAX_WBITS)
        plain = inflater.decompress(body, MAX_BODY_BYTES + 1)
        if len(plain) <= MAX_BODY_BYTES and not inflater.eof:
            raise zlib.error("cut short")
    else:
        plain = pa.CompressedInputStream(pa.BufferReader(body), codec).read(MAX_BODY_BYTES + 1)
    if len(plain) > MAX_BODY_BYTES:
        raise BadPageError(TOO_LARGE)
    return plain
