"""Two snapshot tables as the sides of a diff, of which only the unsettled rows are worked on, in memory.

Those rows go through the same reader, widening and models as any crawl file's. They are only spared being stored.
"""

from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa

from crawl_pipeline.assets.diff.agreement import BYTES_PER_ROW, NarrowRows
from crawl_pipeline.assets.pages.chunk_views import create_chunks_table
from crawl_pipeline.assets.pages.merge import merge_in_memory
from crawl_pipeline.errors import NoCrawlError, UnreadableError
from crawl_pipeline.extract.readers.base import Rows, Source
from crawl_pipeline.extract.readers.exports import explained_file_errors, view_snapshot_table
from crawl_pipeline.extract.readers.headers import Match
from crawl_pipeline.extract.readers.tables import Tally, batch_rows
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

    Bad input is left to that way too, so that it is explained in one place.
    """
    with suppress(UnreadableError, NoCrawlError), explained_file_errors():
        return _open_tables(db, files, settings)
    return None


def _open_tables(db: Database, files: list[Source], settings: SiteSettings) -> list[TableSide] | None:
    memory, narrow, opened = bytes_in(db.memory_limit), NarrowRows(), []
    most_unsettled = memory // _BYTES_PER_UNSETTLED_ROW
    for schema, file in zip(SCHEMAS, files, strict=True):
        with db.schema(schema):
            if not (table := view_snapshot_table(db, file)):
                return None
        opened.append(table)
    for schema in SCHEMAS:
        with db.schema(schema):
            if not narrow.add_table(db, memory // BYTES_PER_ROW, most_unsettled):
                return None
    agreement = narrow.agreement(db, (settings.lcp_tolerance_ms, settings.score_tolerance))
    del narrow
    if agreement.unsettled_rows > most_unsettled:
        return None

    db.connection.register("unsettled", pa.table({"key": agreement.unsettled}))
    raw = []
    for schema, (match, _) in zip(SCHEMAS, opened, strict=True):
        with db.schema(schema):
            if not (fetches := _unsettled_fetches(db, match, agreement.shift, agreement.settled)):
                return None
        raw.append(fetches)
    # Most changed pages are on both sides. Widened in one batch, their URLs are worked on once.
    ((_, wide),) = widen(Rows(pa.concat_tables(raw)), _VERSION, Shaping.of(settings, ()))
    sides: list[TableSide] = []
    for schema, (_, facts), rows in zip(SCHEMAS, opened, (wide[: len(raw[0])], wide[len(raw[0]) :]), strict=True):
        with db.schema(schema):
            create_chunks_table(db, [facts.as_chunk("", "", _VERSION)])
            sides.append(TableSide(facts, merge_in_memory(db, rows), agreement.settled))
    return sides


def _unsettled_fetches(db: Database, match: Match, shift: int, settled: int) -> pa.Table | None:
    cells = db.relation("readers/unsettled", shift=shift).to_arrow_table()
    db.connection.from_arrow(cells).select("*, 0 as first_position").create_view("cells")
    rows, tally = batch_rows(db, match), Tally(match)
    db.execute("drop view cells")
    tally.add(len(cells) + settled, rows)
    tally.check(())
    return rows.fetches
