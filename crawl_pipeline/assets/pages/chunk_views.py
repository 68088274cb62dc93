"""Opens chunks in DuckDB. A chunk is given as its entry in chunks.json."""

from typing import Literal

import pyarrow as pa

from crawl_pipeline.model.tables import CHUNK_LINKS, CHUNK_PAGES
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Record, Warehouse


def is_link_table(chunk: Record) -> bool:
    """Whether its links name their own sources, as those of a workbook do even beside a sheet of pages."""
    return bool(chunk["links"]) and chunk["datasource"] not in ("warc", "wacz", "advertools")


def day_orders(chunks: list[Record]) -> list[int]:
    """For each chunk, how many of the others' days come before its own. Only carried chunks differ in this."""
    orders = {day: order for order, day in enumerate(sorted({chunk.get("day", "") for chunk in chunks}))}
    return [orders[chunk.get("day", "")] for chunk in chunks]


def create_chunks_table(db: Database, chunks: list[Record]) -> None:
    """Where fetches tie, the chunk that comes later here wins."""
    columns = {
        "chunk_version": [chunk["version"] for chunk in chunks],
        "chunk_name": [chunk["name"] for chunk in chunks],
        "datasource": [chunk["datasource"] for chunk in chunks],
        "chunk_order": range(len(chunks)),
        "day_order": day_orders(chunks),
    }
    db.connection.register("chunks", pa.table(columns))


def create_view_of(
    db: Database, view: str, warehouse: Warehouse, chunks: list[Record], file: Literal["pages", "links"]
) -> None:
    count, table = ("fetches", CHUNK_PAGES) if file == "pages" else ("links", CHUNK_LINKS)
    db.parquet_view(view, [warehouse.chunk(c["version"]) / f"{file}.parquet" for c in chunks if c[count]], table)
