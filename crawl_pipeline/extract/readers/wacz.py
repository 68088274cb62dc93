"""WACZ: a ZIP of WARCs, or of other WACZs."""

import lzma
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from typing import IO
from zipfile import BadZipFile, ZipFile

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.warc_records import WarcRecord, is_warc, read_records
from crawl_pipeline.model.limits import MAX_ARCHIVE_DEPTH, MAX_ARCHIVE_RATIO

ZIP_MAGIC = b"PK\x03\x04"
_ARCHIVE_SUFFIXES = (".warc", ".warc.gz", ".warc.zst", ".wacz")
# What zipfile raises on damaged, encrypted or exotic archives.
_ZIP_ERRORS = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, RuntimeError, ValueError)


def wacz_members(file: IO[bytes], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Iterator[WarcRecord]]]:
    """Each WARC's path within the archive, and its records."""
    if depth > MAX_ARCHIVE_DEPTH:
        raise UnreadableError(f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep. Unpack the outer ones")
    found = False
    try:
        archive = ZipFile(file)
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            name = prefix + member.filename
            if member.is_dir() or member.filename.startswith("__MACOSX/"):
                continue
            if member.header_offset < 0:
                raise BadZipFile("a member lies outside the file")
            with archive.open(member) as content:
                start = content.read(2**12)
                content.seek(0)
                if is_warc(start):
                    yield name, _named_records(name, content)
                elif start.startswith(ZIP_MAGIC):
                    if member.file_size > MAX_ARCHIVE_RATIO * member.compress_size:
                        raise UnreadableError(f"{name} inflates more than {MAX_ARCHIVE_RATIO} times. Unpack it")
                    with tempfile.TemporaryFile() as nested:  # Reading a ZIP needs cheap seeks.
                        shutil.copyfileobj(content, nested)
                        yield from wacz_members(nested, f"{name}/", depth + 1)
                elif name.lower().endswith(_ARCHIVE_SUFFIXES):
                    raise UnreadableError(f"{name} is empty or damaged. Copy or crawl it again")
                else:
                    continue
                found = True
    except _ZIP_ERRORS as error:
        raise UnreadableError(f"the ZIP is cut short or corrupt ({error}). Copy it again") from None
    if not found:
        raise UnreadableError("the ZIP holds no WARC. Unpack it")


def _named_records(name: str, content: IO[bytes]) -> Iterator[WarcRecord]:
    try:
        yield from read_records(content)
    except UnreadableError as error:
        raise UnreadableError(f"in {name}, {error}") from None
    except _ZIP_ERRORS as error:
        raise UnreadableError(f"{name} is corrupt ({error}). Copy the archive again") from None
