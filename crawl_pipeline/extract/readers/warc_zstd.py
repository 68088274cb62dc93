"""The frames of a .warc.zst file, which may begin with a dictionary, as the IIPC's draft has it."""

from collections.abc import Iterator
from typing import IO

from zstandard import ZstdCompressionDict, ZstdDecompressor

from crawl_pipeline.model.limits import MAX_DICTIONARY_BYTES

FRAME_MAGIC = b"\x28\xb5\x2f\xfd"
DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"
# The library cannot limit its output, so its input is limited: this much gives at most 32 MiB.
_INPUT_BYTES = 2**10


def zstd_pieces(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yields the content in parts, each with the offset of its frame. A truncated file raises EOFError."""
    decompressor = ZstdDecompressor(_dictionary(file))
    taken = file.tell()
    pending = _read_some(file)
    while pending or (pending := file.read(_INPUT_BYTES)):
        start, frame = taken, decompressor.decompressobj()
        while not frame.eof:
            given = pending or _read_some(file)
            if data := frame.decompress(given):
                yield start, data
            pending = frame.unused_data
            taken += len(given) - len(pending)


def _read_some(file: IO[bytes]) -> bytes:
    if data := file.read(_INPUT_BYTES):
        return data
    raise EOFError


def _dictionary(file: IO[bytes]) -> ZstdCompressionDict | None:
    """Reads the dictionary, if there is one, and leaves the file at its first frame of records."""
    head = file.read(8)
    if not head.startswith(DICTIONARY_MAGIC):
        file.seek(0)
        return None
    size = int.from_bytes(head[4:], "little")
    if size <= MAX_DICTIONARY_BYTES:
        content = file.read(size)
        if len(content) < size:
            raise EOFError
        if content.startswith(FRAME_MAGIC):
            content = ZstdDecompressor().stream_reader(content).read(MAX_DICTIONARY_BYTES + 1)
        if len(content) <= MAX_DICTIONARY_BYTES:
            return ZstdCompressionDict(content)
    raise ValueError(f"its zstd dictionary is larger than {MAX_DICTIONARY_BYTES >> 20} MiB")
