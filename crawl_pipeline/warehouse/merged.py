"""A crawl's chunks, merged: one fetch a URL, redirects followed, and the links that count."""

from dataclasses import dataclass
from pathlib import Path

from crawl_pipeline.errors import DamagedError
from crawl_pipeline.model import tables
from crawl_pipeline.model.fields import Fields
from crawl_pipeline.model.manifests import MergedManifest
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.records import parsed, read_record
from crawl_pipeline.warehouse.storage.location import Location

MERGED_MANIFEST = "merged.json"
BORROWED_LINKS = "borrowed_links.parquet"
RESPELLINGS_FILE = "respellings.parquet"


def merged_tables(own: Fields) -> dict[str, tuple[str, tables.Table]]:
    """Each file's name, with its view and its columns, in the order in which they are made."""
    return {
        "fetches": ("day_fetches", tables.fetches(own)),
        "redirects": ("day_redirects", tables.REDIRECTS),
        "superseded_links": ("superseded_links", tables.SUPERSEDED_LINKS),
    }


def merged_files(borrows: bool, respells: bool) -> list[str]:
    """All that a merged folder holds. It has borrowed links only if any of its chunks has revisits."""
    optional = (name for name, is_there in ((BORROWED_LINKS, borrows), (RESPELLINGS_FILE, respells)) if is_there)
    return [*(f"{name}.parquet" for name in merged_tables(())), *optional, MERGED_MANIFEST]


@dataclass(frozen=True)
class Merged:
    warehouse: Warehouse
    version: str
    manifest: MergedManifest

    @classmethod
    def open(cls, warehouse: Warehouse, version: str) -> Merged:
        file = warehouse.merged(version) / MERGED_MANIFEST
        if (record := read_record(file)) is None:
            raise DamagedError(f"{file} is missing")
        return cls(warehouse, version, parsed(MergedManifest, record, file))

    def create_views(self, db: Database) -> None:
        """Makes day_fetches, day_redirects and day_links."""
        for name in merged_tables(()):
            self.create_view(db, name)
        folder, manifest = self.warehouse.merged(self.version), self.manifest
        create_link_views(db, self.warehouse, folder, manifest.chunk_links, manifest.borrows, manifest.respells)

    def create_view(self, db: Database, name: str) -> None:
        view, table = merged_tables(db.own_fields)[name]
        db.parquet_view(view, [self.warehouse.merged(self.version) / f"{name}.parquet"], table)


def create_link_views(
    db: Database, warehouse: Warehouse, folder: Path | Location, versions: list[str], borrows: bool, respells: bool
) -> None:
    files = [warehouse.chunk_files(version).links for version in versions]
    db.parquet_view("chunk_links", [*files, folder / BORROWED_LINKS] if borrows else files, tables.CHUNK_LINKS)
    if respells:
        db.parquet_view("respellings", [folder / RESPELLINGS_FILE], tables.RESPELLINGS)
        respell_view(db, "chunk_links", "links")
    db.view("day_links", "views/day_links")


def respell_view(db: Database, view: str, model: str) -> None:
    """Replaces a view with one in which the model has applied `respellings` to it."""
    db.execute(f"alter view {view} rename to stored_{view}")
    db.view(view, f"models/respelled/{model}", stored=f"stored_{view}")
