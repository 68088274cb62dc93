"""A module per input format. Each gives the same raw rows, and `open_source` picks one by the file's content."""

from collections.abc import Iterator

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.readers.base import Reading, Rows, Source
from crawl_pipeline.readers.exports import open_export
from crawl_pipeline.readers.wacz import ZIP_MAGIC, wacz_members
from crawl_pipeline.readers.warc import read_warcs
from crawl_pipeline.readers.warc_records import is_warc, read_records


def open_source(source: Source) -> Reading | None:
    """None for a file that, by its content, a crawler left beside its output."""
    with source.path.open("rb") as file:
        start = file.read(2**12)
    if not start:
        raise UnreadableError("the file is empty, as a crawl that failed leaves it. Crawl again, or delete the file")
    if is_warc(start):
        return Reading("warc", _archive_rows(source, zipped=False))
    if start.startswith(ZIP_MAGIC):
        return Reading("wacz", _archive_rows(source, zipped=True))
    return open_export(source)


def _archive_rows(source: Source, zipped: bool) -> Iterator[Rows]:
    with source.path.open("rb") as file:
        yield from read_warcs(wacz_members(file) if zipped else [(None, read_records(file))], source.map)
