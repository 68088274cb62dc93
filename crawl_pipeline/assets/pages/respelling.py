"""Finds the current spelling of URLs that were stored before each percent-escape had only one."""

from pathlib import Path

import pyarrow as pa

from crawl_pipeline.assets.pages.chunk_views import create_view_of
from crawl_pipeline.extract.wide.columns import url_forms, without_base
from crawl_pipeline.model.manifests import Chunk
from crawl_pipeline.model.tables import RESPELLINGS
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.merged import RESPELLINGS_FILE, respell_view

_URLS_PER_BATCH = 2**16


def find_respellings(db: Database, urls_sql: str) -> bool:
    """Makes the table found_respellings from the URLs that a model gives. Returns whether it has any row."""
    db.view("stored_urls", urls_sql)
    db.table("candidates", "models/respelled/candidates")
    db.execute(f"create or replace table found_respellings ({', '.join(f'{c.name} {c.type}' for c in RESPELLINGS)})")
    for start in range(0, db.count("candidates"), _URLS_PER_BATCH):
        candidates = db.relation("models/respelled/batch", lowest=start, beyond=start + _URLS_PER_BATCH)
        stored = candidates.to_arrow_table()["url"].combine_chunks()
        (forms,) = url_forms([without_base(stored)], ())
        batch = pa.table(forms | {"url": stored, "normid": forms["normid"].cast(pa.uuid())})
        changed = db.connection.from_arrow(batch).filter("url != canonical")
        changed.select(*(column.name for column in RESPELLINGS)).insert_into("found_respellings")
    return db.count("found_respellings") > 0


def respell_chunks(db: Database, warehouse: Warehouse, chunks: list[Chunk], staging: Path) -> bool:
    """Puts chunk_pages and table_links in the current spelling, and stages the respellings for the day's links.

    Returns False, and does neither, if no chunk holds a URL in another spelling.
    """
    if not (older := [chunk for chunk in chunks if chunk.fields is None]):
        return False
    create_view_of(db, "older_pages", warehouse, older, "pages")
    create_view_of(db, "older_links", warehouse, older, "links")
    if not find_respellings(db, "models/respelled/chunk_urls"):
        return False
    db.write("models/respelled/respellings", RESPELLINGS, staging / RESPELLINGS_FILE, {})
    db.view("respellings", "models/respelled/respellings")
    respell_view(db, "chunk_pages", "chunk_pages")
    respell_view(db, "table_links", "links")
    return True
