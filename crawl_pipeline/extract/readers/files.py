"""Opening an export, gzipped or not, as bytes or text."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.model.limits import MAX_ARCHIVE_RATIO, MAX_BODY_BYTES

MAX_ROW_BYTES = MAX_BODY_BYTES
_BLOCK_CHARACTERS = 8 * 2**20


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


class _Inflater(gzip.GzipFile):
    """Refuses a gzip bomb as soon as the output outgrows the limit."""

    def read1(self, size: int = -1) -> bytes:
        if self.myfileobj and self.tell() > MAX_BODY_BYTES + MAX_ARCHIVE_RATIO * self.myfileobj.tell():
            raise UnreadableError(f"it inflates to over {MAX_ARCHIVE_RATIO} times its size. If it is sound, unpack it.")
        return super().read1(size)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    try:
        with _Inflater(path) if is_gzipped(path) else path.open("rb") as file:
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UnreadableError("its gzip stream is cut short or damaged. Copy or export the file again.") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Opens a file as UTF-8, or as its byte-order mark says. Every line end is read as a line feed."""
    try:
        with open_bytes(path) as file:
            yield io.TextIOWrapper(file, encoding=json.detect_encoding(file.peek(4)[:4]))
    except UnicodeError:
        # The original exception is dropped, since it quotes the file, which may hold secrets.
        raise UnreadableError(
            'it is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet), or move it out if it is no crawl.'
        ) from None


def line_blocks(text: TextIO) -> Iterator[str]:
    """The rest of a file, in bounded blocks of whole lines."""
    while block := text.read(_BLOCK_CHARACTERS):
        rest = text.readline(MAX_ROW_BYTES)
        if len(rest) == MAX_ROW_BYTES:
            raise UnreadableError(f"a line is longer than the limit of {MAX_ROW_BYTES >> 20} MB. Remove that line.")
        yield block + rest
