"""The frames of a .warc.zst file, which may begin with a dictionary, as the IIPC's draft has it."""

from collections.abc import Iterator
from compression.zstd import ZstdDecompressor, ZstdDict
from typing import IO

from crawl_pipeline.model.limits import MAX_DICTIONARY_BYTES

FRAME_MAGIC = b"\x28\xb5\x2f\xfd"
DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"
_INPUT_BYTES = 2**14
_OUTPUT_BYTES = 2**20


def zstd_pieces(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yields the content in parts, each with the offset of its frame. A truncated file raises EOFError."""
    dictionary = _dictionary(file)
    taken = file.tell()
    pending = _read_some(file)
    while pending or (pending := file.read(_INPUT_BYTES)):
        start, frame = taken, ZstdDecompressor(dictionary)
        while not frame.eof:
            given = (pending or _read_some(file)) if frame.needs_input else b""
            if data := frame.decompress(given, _OUTPUT_BYTES):
                yield start, data
            pending = frame.unused_data
            taken += len(given) - len(pending)


def _read_some(file: IO[bytes]) -> bytes:
    if data := file.read(_INPUT_BYTES):
        return data
    raise EOFError


def _dictionary(file: IO[bytes]) -> ZstdDict | None:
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
            content = ZstdDecompressor().decompress(content, MAX_DICTIONARY_BYTES + 1)
        if len(content) <= MAX_DICTIONARY_BYTES:
            return ZstdDict(content, is_raw=True)
    raise ValueError(f"its zstd dictionary is larger than {MAX_DICTIONARY_BYTES >> 20} MiB")
