"""Opens chunks in DuckDB. A chunk is given as its entry in chunks.json."""

from typing import Literal

import pyarrow as pa

from crawl_pipeline.database import Database
from crawl_pipeline.schema import CHUNK_LINKS, CHUNK_PAGES
from crawl_pipeline.warehouse import Record, Warehouse


def create_chunks_table(db: Database, chunks: list[Record]) -> None:
    """Where fetches tie, the chunk that comes later here wins."""
    rows = [
        {"chunk_version": chunk["version"], "chunk_name": chunk["name"], "chunk_order": order}
        for order, chunk in enumerate(chunks)
    ]
    db.connection.register("chunks", pa.Table.from_pylist(rows))


def create_view_of(
    db: Database, view: str, warehouse: Warehouse, chunks: list[Record], file: Literal["pages", "links"]
) -> None:
    count, table = ("fetches", CHUNK_PAGES) if file == "pages" else ("links", CHUNK_LINKS)
    db.parquet_view(view, [warehouse.chunk(c["version"]) / f"{file}.parquet" for c in chunks if c[count]], table)
