"""Each stored file holds a checksum of its own bytes, so that no copy or kill can part the two.

A file is written with a blank checksum in its record. Sealing hashes the file as it is, and fills in the blank.
"""

import mmap
from collections.abc import Sequence
from pathlib import Path

import xxhash

from crawl_pipeline.errors import DamagedError
from crawl_pipeline.model.tables import BLANK_CHECKSUM
from crawl_pipeline.warehouse.storage.location import Location

_DIGITS = 32
_LABEL = BLANK_CHECKSUM[:-_DIGITS]
# Hashing this much takes about 10 ms. Larger tables are left to `verify`, since most queries read little of them.
_CHECKED_ON_OPENING = 64 * 2**20
_BLOCK_BYTES = 2**20


def seal(path: Path) -> None:
    place = _digits_offset(path)
    assert place, f"{path} was written without a record"
    digits = _digest(path, place)
    with path.open("r+b") as file:
        file.seek(place)
        file.write(digits)


def is_intact(path: Path) -> bool | None:
    """Whether the checksum matches. Returns None for a file that has none, as in format version 1."""
    if not (place := _digits_offset(path)):
        return None
    with path.open("rb") as file:
        file.seek(place)
        return file.read(_DIGITS) == _digest(path, place)


def refuse_damaged(files: Sequence[Path | Location]) -> None:
    """Checks the published files of one table, if it is small and on disk. S3 keeps checksums of its own."""
    paths = [Path(file.url) for file in files if isinstance(file, Location) and file.is_local]
    try:
        is_small = sum(path.stat().st_size for path in paths) <= _CHECKED_ON_OPENING
    except FileNotFoundError as error:
        raise DamagedError(f"{error.filename} is missing") from None
    for path in paths if is_small else ():
        if is_intact(path) is False:
            raise DamagedError(f"{path} is damaged: its checksum does not match")


def _digits_offset(path: Path) -> int | None:
    """Returns the offset of the checksum's digits. Only the record is searched, so crawled text cannot mislead."""
    if not path.stat().st_size:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content[:4] == b"PAR1":
            footer_start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
            found = content.rfind(f'"{_LABEL}'.encode(), max(footer_start, 0))
        else:
            found = content.find(f'"{_LABEL}'.encode(), 0, 100)
    return found + 1 + len(_LABEL) if found >= 0 else None


def _digest(path: Path, place: int) -> bytes:
    """The hash of the file as it was before it was sealed."""
    hashed = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(min(_BLOCK_BYTES, place - file.tell())):
            hashed.update(block)
        hashed.update(b"0" * _DIGITS)
        file.seek(place + _DIGITS)
        while block := file.read(_BLOCK_BYTES):
            hashed.update(block)
    return hashed.hexdigest().encode()
