"""Merges a crawl's chunks. A chunk is given as its entry in chunks.json."""

from crawl_pipeline.assets.pages.chunk_views import create_chunks_table, create_view_of, day_orders, is_link_table
from crawl_pipeline.assets.pages.revisits import borrow, has_revisits
from crawl_pipeline.assets.staleness import ASSETS
from crawl_pipeline.model.limits import MAX_REDIRECT_HOPS
from crawl_pipeline.model.tables import CHUNK_PAGES
from crawl_pipeline.model.urls import Rewrite
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Record, Warehouse, fingerprint, read_record, stage_json
from crawl_pipeline.warehouse.merged import MERGED_RECORD, MERGED_TABLES, Merged, create_link_views, merged_files

NOTHING_READ = "there is no answer, link or measurement in it. Check that the crawler reached the site"


def merge(db: Database, warehouse: Warehouse, chunks: list[Record], lenders: list[Record], rewrite: Rewrite) -> Merged:
    names = [[(chunk["name"], chunk["version"]) for chunk in group] for group in (chunks, lenders)]
    version = fingerprint([ASSETS["pages"].logic, names, day_orders(chunks), rewrite])
    folder = warehouse.merged(version)
    is_whole = folder.files().keys() >= set(merged_files(has_revisits(chunks)))
    if is_whole and (record := read_record(folder / MERGED_RECORD)):
        return Merged(warehouse, version, record)

    create_chunks_table(db, [*lenders, *chunks])
    create_view_of(db, "chunk_pages", warehouse, chunks, "pages")
    create_view_of(db, "table_links", warehouse, list(filter(is_link_table, chunks)), "links")
    record = {
        "chunks": [chunk["version"] for chunk in (*chunks, *lenders)],
        "chunk_links": [chunk["version"] for chunk in chunks if chunk["links"]],
        "borrows": has_revisits(chunks),
    }
    with warehouse.staging() as staging, db.joins_as_written():
        if record["borrows"]:
            borrow(db, warehouse, chunks, lenders, rewrite, staging)
        else:
            db.parquet_view("revisit_pages", [], CHUNK_PAGES)
        db.view("seen", "models/day/seen")
        db.view("latest", "models/day/latest")
        for name, (view, table) in MERGED_TABLES.items():
            path = staging / f"{name}.parquet"
            db.write(f"models/day/{name}", table, path, {}, max_hops=MAX_REDIRECT_HOPS)
            db.parquet_view(view, [path], table)
        create_link_views(db, warehouse, staging, record)
        (record["facts"],) = db.rows("models/day/facts")
        warehouse.add(folder, *sorted(staging.glob("*.parquet")), stage_json(staging / MERGED_RECORD, record))
    return Merged(warehouse, version, record)
