"""Merges a crawl's chunks. A chunk is given as its entry in chunks.json."""

import pyarrow as pa

from crawl_pipeline.database import Database
from crawl_pipeline.limits import MAX_REDIRECT_HOPS
from crawl_pipeline.merged import MERGED_RECORD, Merged, create_link_views
from crawl_pipeline.plan import ASSETS
from crawl_pipeline.schema import CHUNK_LINKS, CHUNK_PAGES, FETCHES, LINK_OVERRIDES, REDIRECTS
from crawl_pipeline.warehouse import Record, Warehouse, fingerprint, read_record, stage_json

NOTHING_READ = "there is no answer, link or measurement in it. Check that the crawler reached the site"


def find_lenders(db: Database, warehouse: Warehouse, chunks: list[Record], earlier: list[Record]) -> list[Record]:
    """Those of the `earlier` chunks (oldest first) that hold the original of a revisit in `chunks`."""
    if not any(chunk["revisits"] for chunk in chunks):
        return []
    own = {chunk["version"] for chunk in chunks}
    candidates = list({chunk["version"]: chunk for chunk in earlier if chunk["version"] not in own}.values())
    _create_chunk_views(db, warehouse, chunks, candidates)
    lent = {version for (version,) in db.execute("select distinct lender_version from loans").fetchall()}
    return [chunk for chunk in candidates if chunk["version"] in lent]


def merge(db: Database, warehouse: Warehouse, chunks: list[Record], lenders: list[Record]) -> Merged:
    names = [[(chunk["name"], chunk["version"]) for chunk in group] for group in (chunks, lenders)]
    version = fingerprint([ASSETS["pages"].logic, names])
    folder = warehouse.merged(version)
    if record := read_record(folder / MERGED_RECORD):
        return Merged(warehouse, version, record)

    _create_chunk_views(db, warehouse, chunks, lenders)
    db.view("seen", "models/day/seen")
    db.view("latest", "models/day/latest")
    with warehouse.staging() as staging, db.joins_as_written():
        for name, view, table in (
            ("fetches", "day_fetches", FETCHES),
            ("redirects", "day_redirects", REDIRECTS),
            ("link_overrides", "link_overrides", LINK_OVERRIDES),
        ):
            path = staging / f"{name}.parquet"
            db.write(f"models/day/{name}", table, path, {}, max_hops=MAX_REDIRECT_HOPS)
            db.parquet_view(view, [path], table)
        lending = {version for (version,) in db.execute("select distinct lender_version from loans").fetchall()}
        record = {
            "chunks": [chunk["version"] for chunk in (*chunks, *lenders)],
            "chunk_links": [chunk["version"] for chunk in chunks if chunk["links"]],
            "lender_links": [c["version"] for c in (*lenders, *chunks) if c["links"] and c["version"] in lending],
        }
        create_link_views(db, warehouse, record)
        (record["facts"],) = db.rows("models/day/facts")
        warehouse.add(folder, *sorted(staging.glob("*.parquet")), stage_json(staging / MERGED_RECORD, record))
    return Merged(warehouse, version, record)


def _create_chunk_views(db: Database, warehouse: Warehouse, chunks: list[Record], lenders: list[Record]) -> None:
    db.execute("create or replace table chunks (chunk_version varchar, chunk_name varchar, chunk_order integer)")
    rows = [
        {"chunk_version": chunk["version"], "chunk_name": chunk["name"], "chunk_order": order}
        for order, chunk in enumerate((*lenders, *chunks))
    ]
    db.insert("chunks", pa.Table.from_pylist(rows))
    borrowers = [chunk for chunk in chunks if chunk["revisits"]]
    for view, members in (
        ("chunk_pages", chunks),
        ("borrower_pages", borrowers),
        ("lender_pages", [*lenders, *chunks] if borrowers else []),
    ):
        files = [warehouse.chunk(chunk["version"]) / "pages.parquet" for chunk in members if chunk["fetches"]]
        db.parquet_view(view, files, CHUNK_PAGES)
    tables = [warehouse.chunk(c["version"]) / "links.parquet" for c in chunks if c["links"] and not c["fetches"]]
    db.parquet_view("table_links", tables, CHUNK_LINKS)
    db.table("loans", "models/day/loans")
