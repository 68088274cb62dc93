"""Two snapshot tables as the sides of a diff, of which only the unsettled rows are worked on, in memory.

Those rows go through the same reader, widening and models as any crawl file's. They are only spared being stored.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa

from crawl_pipeline.assets.diff.agreement import Agreement, find_agreement
from crawl_pipeline.assets.pages.chunk_views import create_chunks_table
from crawl_pipeline.assets.pages.merge import merge_in_memory
from crawl_pipeline.errors import NoCrawlError, UnreadableError
from crawl_pipeline.extract.readers.base import Source
from crawl_pipeline.extract.readers.exports import explained_file_errors, view_snapshot_table
from crawl_pipeline.extract.readers.tables import TableReader
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.extract.wide import widen
from crawl_pipeline.model.manifests import ChunkFacts, DayFacts
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.runtime.workers import bytes_in
from crawl_pipeline.warehouse.database import Database

SCHEMAS = ("previous", "main")
# An unsettled row takes about this much memory while it is widened.
_BYTES_PER_UNSETTLED_ROW = 1_500
_VERSION = "unstored"


class TableSide(NamedTuple):
    given: ChunkFacts
    facts: DayFacts
    settled: int


def open_tables(db: Database, files: list[Source], settings: SiteSettings) -> list[TableSide] | None:
    """Makes a merged crawl's views for each file, in SCHEMAS. Returns None if the files must be read as any others.

    Those lack the settled rows, which the view `settled_pages` reads again from the later file, to count them.
    Bad input is left to that way too, so that it is explained in one place.
    """
    with suppress(UnreadableError, NoCrawlError, MemoryError), explained_file_errors():
        return _open_tables(db, files, settings)
    return None


def _open_tables(db: Database, files: list[Source], settings: SiteSettings) -> list[TableSide] | None:
    readers = {}
    for schema, file in zip(SCHEMAS, files, strict=True):
        with db.schema(schema):
            if not (reader := view_snapshot_table(db, file)):
                return None
            readers[schema] = reader
    most_unsettled = bytes_in(db.memory_limit) // _BYTES_PER_UNSETTLED_ROW
    agreement = find_agreement(db, SCHEMAS, (settings.lcp_tolerance_ms, settings.score_tolerance), most_unsettled)
    if not agreement:
        return None
    db.connection.from_arrow(pa.table({"key": agreement.unsettled})).create("unsettled")
    sides = []
    for schema, reader in readers.items():
        match = reader.match
        given = ChunkFacts(
            datasource=match.format.datasource, fields=match.fields, unread_columns=match.unread(reader.headers)
        )
        with db.schema(schema):
            if not (pages := _unsettled_pages(db, schema, reader, agreement, Shaping.of(settings, ()))):
                return None
            create_chunks_table(db, [given.as_chunk("", "", _VERSION)])
            sides.append(TableSide(given, merge_in_memory(db, pa.concat_tables(pages)), agreement.settled))
        pages.clear()
        pa.default_memory_pool().release_unused()
        db.release_memory()
    settled = f"from main.source where not ({_is_unsettled(readers['main'], agreement)})"
    db.execute(f"create view settled_cells as with batch as ({settled}) {readers['main'].cells}")
    db.view("settled_pages", "readers/settled_pages")
    return sides


def _is_unsettled(reader: TableReader, agreement: Agreement) -> str:
    return f"hash({reader.address}) >> {agreement.shift} in (from unsettled)"


def _unsettled_pages(
    db: Database, schema: str, reader: TableReader, agreement: Agreement, shaping: Shaping
) -> list[pa.Table]:
    unsettled = f"{schema}.source where {_is_unsettled(reader, agreement)}"
    # One batch is widened while the next is looked for.
    with db.joins_as_written(), ThreadPoolExecutor(1) as thread:
        batches = reader.rows(unsettled, sound_elsewhere=agreement.settled)
        widened = thread.map(lambda rows: list(widen(rows, _VERSION, shaping)), batches)
        return [pages for batch in widened for _, pages in batch]
