"""Finds the files of published days that are missing or damaged."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from crawl_pipeline.assets.registry import ASSETS, upstream_of
from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.assets.upkeep.only_copies import ListedChunk, is_whole_day, listed_chunks, readable_manifest
from crawl_pipeline.errors import DamagedError
from crawl_pipeline.model.manifests import Manifest
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.merged import merged_files
from crawl_pipeline.warehouse.records import read_record
from crawl_pipeline.warehouse.site import MANIFEST, REPORT_FILE, Site
from crawl_pipeline.warehouse.storage import checksums
from crawl_pipeline.warehouse.storage.location import Location

_REBUILD = "`crawl-pipeline run` makes it again"
_PUBLISHED = {name for asset in ASSETS.values() for name in asset.files}
_IN_FIRST_FORMAT = {MANIFEST, REPORT_FILE} | {
    f"{name}.parquet" for name in ("pagerank", "snapshot", "diff", "redirect_diff", "broken_links")
}


class Needed(NamedTuple):
    file: Location
    remedy: str


def _shared_files(warehouse: Warehouse, manifest: Manifest) -> list[Location]:
    """The files outside its own folder that a day is read from, or would be built from again."""
    chunks = (file for chunk in (*manifest.chunks, *manifest.lenders) for file in warehouse.chunk_files(chunk.version))
    return [*chunks, *_merged_files(warehouse, manifest)]


class Inventory:
    """Finds missing files with only two listings, which is cheap enough for every `run` and `status`."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse

    @cached_property
    def _listed(self) -> set[Location]:
        folders = (self._warehouse.root / name for name in ("chunks", "merged"))
        return {folder / name for folder in folders for name in folder.files()}

    def missing(self, manifest: Manifest) -> list[Location]:
        """Returns the day's missing files. An unlisted one is checked again, as it may have been published since."""
        files = _shared_files(self._warehouse, manifest)
        return [file for file in files if file not in self._listed and not file.exists()]


class Verifier:
    """Reads each file once, however many days share it."""

    def __init__(self) -> None:
        self.checked: set[Location] = set()
        self.without_checksum = 0

    def faults(self, site: Site, day: str) -> Iterator[str]:
        for file, remedy in _needed(site, day):
            if file not in self.checked:
                self.checked.add(file)
                if not file.exists():
                    yield f"{site.name}  {day}  {file} is missing. {remedy}."
                elif damage := self._damage(file):
                    removal = "" if file.name == MANIFEST or _REBUILD not in remedy else " Delete it first."
                    yield f"{site.name}  {day}  {file} is damaged: {damage}. {remedy}.{removal}"

    def is_sound(self, file: Location) -> bool:
        return file.exists() and not self._damage(file)

    def _damage(self, file: Location) -> str | None:
        with file.local_copy() as path:
            is_intact = checksums.is_intact(path)
            if is_intact is False:
                return "its checksum does not match"
            try:
                record = read_record(file) or {}
            except DamagedError:
                return "its record cannot be read"
            if is_intact:
                return None
            if record["format_version"] > 1:
                return "its checksum is gone"
            self.without_checksum += 1
            return None if _reads_to_its_end(path, file.name) else "it cannot be read to its end"


def _needed(site: Site, day: str) -> Iterator[Needed]:
    warehouse, folder = site.project.warehouse, site.published / day
    published = site.listing(site.published, day)
    if published:
        yield Needed(
            folder / MANIFEST, "Restore it from a backup. Without one, delete it: `run` needs the crawl's files"
        )
    for root in (site.published, site.state):
        names = (name for name in site.listing(root, day) if name in _PUBLISHED or name.endswith(".json"))
        yield from (Needed(root / day / name, _REBUILD) for name in names)
    if not (manifest := readable_manifest(site, day)):
        return
    with suppress(DamagedError):  # That record has been reported above.
        yield from (Needed(folder / name, _REBUILD) for name in _expected(site, day))
    yield from (Needed(file, _REBUILD) for file in _merged_files(warehouse, manifest))
    for chunk in listed_chunks(site, day):
        remedy = _remedy_for_only_copy(site, chunk) if chunk.is_only_copy else _REBUILD
        yield from (Needed(file, remedy) for file in warehouse.chunk_files(chunk.version))


def _remedy_for_only_copy(site: Site, chunk: ListedChunk) -> str:
    return (
        f"Restore it from a backup, or delete it and put {chunk.name} back in {site.crawls / chunk.origin}. "
        f"To do without it{', and so without the whole day' if is_whole_day(site, chunk) else ''}: "
        f"crawl-pipeline forget --site '{site.name}' --day {chunk.origin} --file '{chunk.name}'"
    )


def _expected(site: Site, day: str) -> Iterator[str]:
    """Yields the files that a stale asset should have, if it or an asset made from it was ever published."""
    plan = Plan(site)
    for name, asset in ASSETS.items():
        later = (ASSETS[each] for each in ASSETS if each == name or name in upstream_of(each))
        records = (site.record(site.published, day, file) for each in later for file in each.files)
        versions = {record["format_version"] for record in records if record}
        if versions and plan.status(day, name).state is State.STALE:
            yield from (file for file in asset.files if max(versions) > 1 or file in _IN_FIRST_FORMAT)


def _merged_files(warehouse: Warehouse, manifest: Manifest) -> list[Location]:
    borrows = any(chunk.revisits for chunk in manifest.chunks)
    return [warehouse.merged(manifest.merged) / name for name in merged_files(borrows, manifest.respells)]


def _reads_to_its_end(path: Path, name: str) -> bool:
    try:
        for _ in pq.ParquetFile(path).iter_batches() if name.endswith(".parquet") else ():
            pass
    except pa.ArrowException, OSError:
        return False
    return True
