"""A crawl's chunks, merged: one fetch a URL, redirects followed, and the links that count."""

from dataclasses import dataclass
from pathlib import Path

from crawl_pipeline.errors import DamagedError
from crawl_pipeline.model.tables import CHUNK_LINKS, FETCHES, REDIRECTS, SUPERSEDED_LINKS
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Record, Warehouse, read_record
from crawl_pipeline.warehouse.storage.location import Location

MERGED_RECORD = "merged.json"
BORROWED_LINKS = "borrowed_links.parquet"
# Each file's name, with its view and its columns. In the order in which they are made.
MERGED_TABLES = {
    "fetches": ("day_fetches", FETCHES),
    "redirects": ("day_redirects", REDIRECTS),
    "superseded_links": ("superseded_links", SUPERSEDED_LINKS),
}


def merged_files(borrows: bool) -> list[str]:
    """All that a merged folder holds, if any of its chunks `borrows` through revisits or if none does."""
    return [*(f"{name}.parquet" for name in MERGED_TABLES), *([BORROWED_LINKS] if borrows else []), MERGED_RECORD]


@dataclass(frozen=True)
class Merged:
    warehouse: Warehouse
    version: str
    record: Record

    @classmethod
    def open(cls, warehouse: Warehouse, version: str) -> "Merged":
        record = read_record(warehouse.merged(version) / MERGED_RECORD)
        if not record:
            raise DamagedError(f"{warehouse.merged(version) / MERGED_RECORD} is missing")
        return cls(warehouse, version, record)

    @property
    def facts(self) -> Record:
        return dict(self.record["facts"])

    def create_views(self, db: Database) -> None:
        """day_fetches, day_redirects and day_links."""
        for name in MERGED_TABLES:
            self.create_view(db, name)
        create_link_views(db, self.warehouse, self.warehouse.merged(self.version), self.record)

    def create_view(self, db: Database, name: str) -> None:
        view, table = MERGED_TABLES[name]
        db.parquet_view(view, [self.warehouse.merged(self.version) / f"{name}.parquet"], table)


def create_link_views(db: Database, warehouse: Warehouse, folder: Path | Location, record: Record) -> None:
    files = [warehouse.chunk(version) / "links.parquet" for version in record["chunk_links"]]
    db.parquet_view("chunk_links", [*files, folder / BORROWED_LINKS] if record["borrows"] else files, CHUNK_LINKS)
    db.view("day_links", "views/day_links")
