"""Gives revisit records and 304s the fields and links of the bodies that they stand for."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa

from crawl_pipeline.assets.pages.chunk_views import create_chunks_table, create_view_of
from crawl_pipeline.extract.readers.base import Rows
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.extract.wide import WideRows, widen
from crawl_pipeline.extract.wide.files import write_wide
from crawl_pipeline.model import urls
from crawl_pipeline.model.manifests import Chunk
from crawl_pipeline.model.tables import chunk_pages
from crawl_pipeline.runtime.workers import Workers, processes_within
from crawl_pipeline.warehouse.database import Database, sql_text
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.merged import BORROWED_LINKS

_FETCHES_PER_BATCH = 1_000
_LINKS_PER_BATCH = 2**17


class _Batch(NamedTuple):
    rows: Rows
    version: str  # This is the version of the chunk that holds the revisits.
    is_first: bool  # Several batches may share the same fetches, which only the first one writes.


def has_revisits(chunks: list[Chunk]) -> bool:
    return any(chunk.revisits for chunk in chunks)


def find_loans(db: Database, warehouse: Warehouse, chunks: list[Chunk], earlier: list[Chunk]) -> list[Chunk]:
    """Makes the table `loans`. Returns the `earlier` chunks, given oldest first, that a revisit borrows from."""
    own = {chunk.version for chunk in chunks}
    latest_first = {chunk.version: chunk for chunk in reversed(earlier) if chunk.version not in own}
    candidates = list(reversed(latest_first.values()))
    create_chunks_table(db, [*candidates, *chunks])
    create_view_of(db, "borrower_pages", warehouse, [chunk for chunk in chunks if chunk.revisits], "pages")
    create_view_of(db, "lender_pages", warehouse, [*candidates, *chunks], "pages")
    db.connection.execute(sql_text("models/revisit/macros"))
    db.table("loans", "models/revisit/loans", fetches_per_batch=_FETCHES_PER_BATCH)
    lending = _lending_versions(db)
    return [chunk for chunk in candidates if chunk.version in lending]


def borrow(db: Database, warehouse: Warehouse, chunks: list[Chunk], shaping: Shaping, staging: Path) -> None:
    """Makes the view revisit_pages from `loans`, and stages the borrowed links. `chunks` must include the lenders.

    What is borrowed is widened anew, since the original may have had another URL or other `rewrite` rules.
    """
    lending = _lending_versions(db)
    create_view_of(db, "lender_links", warehouse, [chunk for chunk in chunks if chunk.version in lending], "links")
    db.connection.create_function("base_url", urls.base_url)
    for table in ("fetches", "links"):
        db.table(f"borrowed_{table}", f"models/revisit/{table}")
    pages = staging / "revisits"
    with Workers(processes_within(db.memory_limit)) as workers:
        batches = workers.flat_map(partial(_widen_batch, shaping=shaping), _borrowed_batches(db))
        write_wide(batches, pages, staging / BORROWED_LINKS, db.own_fields)
    db.parquet_view("revisit_pages", [pages], chunk_pages(db.own_fields))


def _lending_versions(db: Database) -> set[str]:
    return {row["chunk_version"] for row in db.rows("models/revisit/lenders")}


def _borrowed_batches(db: Database) -> Iterator[_Batch]:
    """Yields the borrowed rows in batches. The links are split further, since a few revisits can borrow very many."""

    def of_batch(table: str, number: int) -> duckdb.DuckDBPyRelation:
        # Unlike a query with parameters, this streams.
        return db.connection.table(table).filter(f"batch = {number:d}")

    for row in db.rows("models/revisit/batches"):
        fetches = of_batch("borrowed_fetches", row["batch"]).to_arrow_table()
        reader = of_batch("borrowed_links", row["batch"]).to_arrow_reader(_LINKS_PER_BATCH)
        pieces = (pa.Table.from_batches([piece]) for piece in reader)
        yield _Batch(Rows(fetches, next(pieces, None)), row["chunk_version"], is_first=True)
        for links in pieces:
            yield _Batch(Rows(fetches, links), row["chunk_version"], is_first=False)


def _widen_batch(batch: _Batch, shaping: Shaping) -> Iterator[WideRows]:
    return widen(batch.rows, batch.version, shaping, with_pages=batch.is_first)
