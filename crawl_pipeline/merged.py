"""A crawl's chunks, merged: one fetch a URL, redirects followed, and the links that count."""

from dataclasses import dataclass

from crawl_pipeline.database import Database
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.schema import CHUNK_LINKS, FETCHES, REDIRECTS, SUPERSEDED_LINKS
from crawl_pipeline.storage.location import Location
from crawl_pipeline.warehouse import Record, Warehouse, read_record

MERGED_RECORD = "merged.json"
BORROWED_LINKS = "borrowed_links.parquet"


@dataclass(frozen=True)
class Merged:
    warehouse: Warehouse
    version: str
    record: Record

    @classmethod
    def open(cls, warehouse: Warehouse, version: str) -> "Merged":
        record = read_record(warehouse.merged(version) / MERGED_RECORD)
        if not record:
            raise PipelineError(
                f"{warehouse.merged(version)} is missing. `crawl-pipeline run --only pages` makes it again."
            )
        return cls(warehouse, version, record)

    @property
    def facts(self) -> Record:
        return dict(self.record["facts"])

    def create_views(self, db: Database) -> None:
        """day_fetches, day_redirects and day_links."""
        folder = self.warehouse.merged(self.version)
        db.parquet_view("day_fetches", [folder / "fetches.parquet"], FETCHES)
        db.parquet_view("day_redirects", [folder / "redirects.parquet"], REDIRECTS)
        db.parquet_view("superseded_links", [folder / "superseded_links.parquet"], SUPERSEDED_LINKS)
        create_link_views(db, self.warehouse, folder, self.record)


def create_link_views(db: Database, warehouse: Warehouse, folder: Location, record: Record) -> None:
    files = [warehouse.chunk(version) / "links.parquet" for version in record["chunk_links"]]
    db.parquet_view("chunk_links", [*files, folder / BORROWED_LINKS] if record["borrows"] else files, CHUNK_LINKS)
    db.view("day_links", "views/day_links")
