"""Gives revisit records and 304s the fields and links of the bodies that they stand for."""

from collections.abc import Sequence
from pathlib import Path

from crawl_pipeline import urls
from crawl_pipeline.database import Database, Layout
from crawl_pipeline.merged import BORROWED_LINKS
from crawl_pipeline.runtime.workers import Workers
from crawl_pipeline.schema import CHUNK_LINKS, CHUNK_PAGES
from crawl_pipeline.stages.chunk_views import create_chunks_table, create_view_of
from crawl_pipeline.stages.widen import Widener
from crawl_pipeline.warehouse import Record, Warehouse


def has_revisits(chunks: list[Record]) -> bool:
    return any(chunk["revisits"] for chunk in chunks)


def find_lenders(db: Database, warehouse: Warehouse, chunks: list[Record], earlier: list[Record]) -> list[Record]:
    """Those of the `earlier` chunks (oldest first) that a revisit in `chunks` borrows from."""
    if not has_revisits(chunks):
        return []
    own = {chunk["version"] for chunk in chunks}
    latest_first = {chunk["version"]: chunk for chunk in reversed(earlier) if chunk["version"] not in own}
    candidates = list(reversed(latest_first.values()))
    create_chunks_table(db, [*candidates, *chunks])
    lending = _find_loans(db, warehouse, chunks, candidates)
    return [chunk for chunk in candidates if chunk["version"] in lending]


def borrow(
    db: Database,
    warehouse: Warehouse,
    chunks: list[Record],
    lenders: list[Record],
    rewrite: Sequence[tuple[str, str]],
    staging: Path,
) -> None:
    """Makes the view revisit_pages, and stages the borrowed links.

    What is borrowed is widened anew, since the original may have had another URL or other `rewrite` rules.
    """
    lending = _find_loans(db, warehouse, chunks, lenders)
    holders = [chunk for chunk in (*lenders, *chunks) if chunk["version"] in lending]
    create_view_of(db, "lender_links", warehouse, holders, "links")
    db.connection.create_function("base_url", urls.base_url)
    widener = Widener(db)
    widener.add_queries("models/revisit/fetches", "models/revisit/links")
    with Workers() as workers:
        widener.resolve(rewrite, workers.map, several_files=False)
    widened, pages = "models/revisit/widened", staging / "revisits"
    db.write(widened, CHUNK_LINKS, staging / BORROWED_LINKS, {}, Layout.REPETITIVE, name="wide_links")
    db.write(widened, CHUNK_PAGES, pages, {}, name="wide_fetches")
    db.parquet_view("revisit_pages", [pages], CHUNK_PAGES)


def _find_loans(db: Database, warehouse: Warehouse, chunks: list[Record], lenders: list[Record]) -> set[str]:
    create_view_of(db, "borrower_pages", warehouse, [chunk for chunk in chunks if chunk["revisits"]], "pages")
    create_view_of(db, "lender_pages", warehouse, [*lenders, *chunks], "pages")
    db.table("loans", "models/revisit/loans")
    return {row["chunk_version"] for row in db.rows("models/revisit/lenders")}
