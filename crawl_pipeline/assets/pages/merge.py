"""Merges a crawl's chunks."""

from collections.abc import Iterator

import pyarrow as pa

from crawl_pipeline.assets.pages.chunk_views import create_chunks_table, create_view_of, day_orders
from crawl_pipeline.assets.pages.respelling import respell_chunks
from crawl_pipeline.assets.pages.revisits import borrow, find_loans, has_revisits
from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.model.fields import signatures
from crawl_pipeline.model.limits import MAX_REDIRECT_HOPS
from crawl_pipeline.model.manifests import Chunk, DayFacts, MergedManifest
from crawl_pipeline.model.tables import CHUNK_LINKS, Table, chunk_pages
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.merged import MERGED_MANIFEST, Merged, create_link_views, merged_files, merged_tables
from crawl_pipeline.warehouse.records import fingerprint, stage_json

NOTHING_READ = "there is no answer, link or measurement in it. Check that the crawler reached the site"


def merge(db: Database, warehouse: Warehouse, chunks: list[Chunk], earlier: list[Chunk], shaping: Shaping) -> Merged:
    """Revisits may borrow from the `earlier` chunks, given oldest first. The result lists those that they do."""
    borrows = has_revisits(chunks)
    lenders = find_loans(db, warehouse, chunks, earlier) if borrows else []
    names = [[(chunk.name, chunk.version) for chunk in group] for group in (chunks, lenders)]
    settings = [shaping.rewrite, signatures(shaping.own_fields)]
    version = fingerprint([ASSETS["pages"].logic, names, day_orders(chunks), settings])
    folder = warehouse.merged(version)
    if MERGED_MANIFEST in (stored := folder.files().keys()):
        merged = Merged.open(warehouse, version)
        if stored >= set(merged_files(borrows, merged.manifest.respells)):
            return merged

    create_chunks_table(db, [*lenders, *chunks])
    create_view_of(db, "chunk_pages", warehouse, chunks, "pages")
    create_view_of(db, "table_links", warehouse, [chunk for chunk in chunks if chunk.is_link_table], "links")
    linking = [chunk.version for chunk in chunks if chunk.links]
    with warehouse.staging() as staging, db.joins_as_written():
        respells = respell_chunks(db, warehouse, chunks, staging)
        if borrows:
            borrow(db, warehouse, [*lenders, *chunks], shaping, staging)
        else:
            create_view_of(db, "revisit_pages", warehouse, [], "pages")
        for name, view, table in _day_models(db):
            path = staging / f"{name}.parquet"
            db.write(f"models/day/{name}", table, path, {}, max_hops=MAX_REDIRECT_HOPS)
            db.parquet_view(view, [path], table)
        create_link_views(db, warehouse, staging, linking, borrows, respells)
        manifest = MergedManifest(
            chunks=[chunk.version for chunk in (*chunks, *lenders)],
            chunk_links=linking,
            borrows=borrows,
            respells=respells,
            has_older_urls=False,
            facts=_day_facts(db),
        )
        listed = stage_json(staging / MERGED_MANIFEST, manifest.as_json())
        warehouse.add(folder, *sorted(staging.glob("*.parquet")), listed)
    return Merged(warehouse, version, manifest)


def merge_in_memory(db: Database, pages: pa.Table) -> DayFacts:
    """Makes the views of a merged crawl from the wide rows of one table of pages, and stores nothing."""
    uuids = ", ".join(f"{c.name}::uuid as {c.name}" for c in chunk_pages(db.own_fields) if c.type == "uuid")
    db.connection.from_arrow(pages).select(f"* replace ({uuids})").create_view("chunk_pages")
    db.parquet_view("revisit_pages", [], chunk_pages(db.own_fields))
    db.parquet_view("day_links", [], CHUNK_LINKS)
    with db.joins_as_written():
        for name, view, table in _day_models(db, with_links=False):
            db.execute(f"create table {view} as {db.declared(f'models/day/{name}', table)}", max_hops=MAX_REDIRECT_HOPS)
    db.execute("drop view chunk_pages")
    return _day_facts(db)


def _day_models(db: Database, with_links: bool = True) -> Iterator[tuple[str, str, Table]]:
    """Yields each model's name, view and columns. The caller makes that view before it asks for the next model."""
    db.view("seen", "models/day/seen")
    db.view("latest", "models/day/latest")
    for name, (view, table) in merged_tables(db.own_fields).items():
        if with_links or name != "superseded_links":
            yield name, view, table


def _day_facts(db: Database) -> DayFacts:
    return DayFacts(**db.rows("models/day/facts")[0])
