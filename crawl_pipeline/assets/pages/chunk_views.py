"""Opens chunks in DuckDB."""

from collections.abc import Sequence
from typing import Literal

import pyarrow as pa

from crawl_pipeline.model.manifests import Chunk
from crawl_pipeline.model.tables import CHUNK_LINKS, chunk_pages
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse


def day_orders(chunks: Sequence[Chunk]) -> list[int]:
    """Numbers the chunks' days from 0, oldest first. The numbers differ only if some chunks are carried forward."""
    orders = {day: order for order, day in enumerate(sorted({chunk.day for chunk in chunks}))}
    return [orders[chunk.day] for chunk in chunks]


def create_chunks_table(db: Database, chunks: Sequence[Chunk]) -> None:
    """Registers the table `chunks`. Where two fetches of a URL tie, that of the later chunk in the list wins."""
    columns = {
        "chunk_version": [chunk.version for chunk in chunks],
        "chunk_name": [chunk.name for chunk in chunks],
        "datasource": [chunk.datasource for chunk in chunks],
        "chunk_order": range(len(chunks)),
        "day_order": day_orders(chunks),
    }
    db.connection.register("chunks", pa.table(columns))


def create_view_of(
    db: Database, view: str, warehouse: Warehouse, chunks: Sequence[Chunk], file: Literal["pages", "links"]
) -> None:
    if file == "pages":
        files = [warehouse.chunk_files(chunk.version).pages for chunk in chunks if chunk.fetches]
        db.parquet_view(view, files, chunk_pages(db.own_fields))
    else:
        files = [warehouse.chunk_files(chunk.version).links for chunk in chunks if chunk.links]
        db.parquet_view(view, files, CHUNK_LINKS)
