"""Each input format has a module that gives raw rows. `open_source` picks one by the file's content."""

from collections.abc import Generator
from functools import partial

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.base import Reading, Source
from crawl_pipeline.extract.readers.exports import open_export
from crawl_pipeline.extract.readers.foreign import refuse_foreign
from crawl_pipeline.extract.readers.wacz import ZIP_MAGIC, wacz_members
from crawl_pipeline.extract.readers.warc import exchange_batches
from crawl_pipeline.extract.readers.warc_records import is_warc, read_records
from crawl_pipeline.extract.readers.warc_rows import Exchange, exchange_rows
from crawl_pipeline.extract.readers.workbook import is_workbook
from crawl_pipeline.model.fields import MEASUREMENTS, compared_fields


def open_source(source: Source) -> Reading | None:
    """Recognises a file by its content. Returns None for a side file, such as a crawler's log or index."""
    with source.path.open("rb") as file:
        start = file.read(2**12)
    if not start:
        raise UnreadableError("the file is empty, as a crawl that failed leaves it. Crawl again, or delete the file")
    if is_warc(start):
        return _archive(source, "warc")
    if start.startswith(ZIP_MAGIC) and not is_workbook(source.path):
        refuse_foreign(start)
        return _archive(source, "wacz")
    return open_export(source)


def _archive(source: Source, datasource: str) -> Reading:
    given = [
        field.name
        for field in compared_fields(source.own_fields)
        if field not in MEASUREMENTS and (not field.selector or field.selector.is_in_body or field.selector.header)
    ]
    to_rows = partial(exchange_rows, own=source.own_fields)
    return Reading(datasource, _exchanges(source, zipped=datasource == "wacz"), to_rows, [*given, "links"])


def _exchanges(source: Source, zipped: bool) -> Generator[list[Exchange]]:
    with source.path.open("rb") as file:
        yield from exchange_batches(wacz_members(file) if zipped else [(None, read_records(file))])
