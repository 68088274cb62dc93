"""Whether a day's new files add to the ones that were deleted from its folder, or take their place.

A replaced file's chunk is its only copy, so the manifest lists it under `replaced`, where `gc` spares it for a time.
"""

from datetime import UTC, date, datetime, timedelta

import pyarrow as pa

from crawl_pipeline.assets.pages.chunk_views import create_view_of
from crawl_pipeline.model.manifests import Chunk, DayFile, Manifest, ReplacedFile
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse

RECOVERABLE_FOR = timedelta(days=30)


def today() -> date:
    return datetime.now(UTC).date()


def recoverable(manifest: Manifest) -> list[ReplacedFile]:
    """The replaced files that `restore` can still bring back, oldest first."""
    return [file for file in manifest.replaced if file.until >= today().isoformat()]


def next_change(manifest: Manifest) -> int:
    """Returns the number of the day's next change. The numbers show which files came after another was deleted."""
    return 1 + max((max(file.came, file.missed) for file in manifest.files), default=0)


def numbered(files: list[DayFile], deleted: set[str], published: Manifest) -> list[DayFile]:
    """Sets each file's `came` and `missed` numbers. They are needed only while the day has deleted files."""
    change, known = next_change(published), {file.digest: file for file in published.files}

    def with_numbers(file: DayFile) -> DayFile:
        before = known.get(file.digest)
        if file.name in deleted:
            numbers = {"came": (before or file).came, "missed": (before or file).missed or change}
        else:
            numbers = {"came": before.came if before else change}
        return file.model_copy(update=numbers)

    return list(map(with_numbers, files)) if deleted else files


def find_successors(
    db: Database, warehouse: Warehouse, files: list[DayFile], chunks: list[Chunk]
) -> dict[str, list[str]]:
    """Maps each deleted file that later files have made obsolete to the names of the first few of those."""
    by_version = {chunk.version: chunk for chunk in chunks}
    files = [file for file in files if file.version in by_version and (file.came or file.missed)]
    if not any(file.came for file in files):
        return {}
    rows = [file.as_json() | _described(by_version[file.version]) for file in files]
    db.connection.register("day_files", pa.Table.from_pylist(rows))
    chunks = [by_version[file.version] for file in files]
    create_view_of(db, "file_pages", warehouse, chunks, "pages")
    create_view_of(db, "file_links", warehouse, [chunk for chunk in chunks if chunk.is_link_table], "links")
    return {row["name"]: row["successors"] for row in db.rows("models/day/replaced_files")}


def _described(chunk: Chunk) -> dict[str, object]:
    """A crawler may give its links in a file apart. A chunk of format version 1 does not list its fields."""
    assumed = ["status", "title"] if chunk.fetches else []
    fields = assumed if chunk.fields is None else chunk.fields
    return {"datasource": chunk.datasource, "fields": [field for field in fields if field != "links"]}


def replaced_files(
    published: Manifest, files: list[DayFile], removed: list[str], successors: dict[str, list[str]]
) -> list[ReplacedFile]:
    """Lists the published files whose content is no longer in `files`. One with no successor was overwritten."""
    digests, read = {file.digest for file in files}, {chunk.version for chunk in published.chunks}
    until = (today() + RECOVERABLE_FOR).isoformat()
    newly = (
        ReplacedFile(**dict(file), by=successors.get(file.name, [file.name]), until=until)
        for file in published.files
        if file.version in read and file.name not in removed
    )
    return [file for file in (*recoverable(published), *newly) if file.digest not in digests]
