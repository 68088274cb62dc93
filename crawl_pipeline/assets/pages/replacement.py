"""Whether a day's new files add to the ones that were deleted from its folder, or take their place.

A replaced file's chunk is its only copy, so the manifest lists it under `replaced`, where `gc` spares it for a time.
"""

from datetime import UTC, date, datetime, timedelta

import pyarrow as pa

from crawl_pipeline.assets.pages.chunk_views import create_view_of, is_link_table
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Record, Warehouse

RECOVERABLE_FOR = timedelta(days=30)
_FILE_KEYS = ("name", "day", "digest", "version", "came", "missed")


def today() -> date:
    return datetime.now(UTC).date()


def recoverable(manifest: Record) -> list[Record]:
    """The replaced files that `restore` can still bring back, oldest first."""
    return [file for file in manifest.get("replaced", ()) if file["until"] >= today().isoformat()]


def next_change(files: list[Record]) -> int:
    """Changes to a day are numbered, to tell which files `came` only after another was first `missed`."""
    return 1 + max((file.get(key, 0) for file in files for key in ("came", "missed")), default=0)


def settle_files(
    db: Database,
    warehouse: Warehouse,
    files: list[Record],
    deleted: set[str],
    manifest: Record | None,
    removed: list[str],
) -> tuple[list[Record], list[Record]]:
    """The `files` and `replaced` of a day's next manifest, given the one that is published."""
    replaced = []
    if manifest:
        files = _numbered(files, deleted, manifest["files"])
        successors = _successors(db, warehouse, files)
        digests = {file["digest"] for file in files if file["name"] not in successors}
        read = {chunk["version"] for chunk in manifest["chunks"]}
        until = (today() + RECOVERABLE_FOR).isoformat()
        replaced = [file for file in recoverable(manifest) if file["digest"] not in digests]
        # A file whose content is gone and that has no successor was written over, under its own name.
        replaced += [
            _listed(file) | {"by": successors.get(file["name"], [file["name"]]), "until": until}
            for file in manifest["files"]
            if file["version"] in read and file["digest"] not in digests and file["name"] not in removed
        ]
        files = [file for file in files if file["name"] not in successors]
    return list(map(_listed, files)), replaced


def _listed(file: Record) -> Record:
    return {key: file[key] for key in _FILE_KEYS if key in file}


def _numbered(files: list[Record], deleted: set[str], published: list[Record]) -> list[Record]:
    change, known = next_change(published), {file["digest"]: file for file in published}
    numbered = []
    for file in files:
        before = known.get(file["digest"])
        if file["name"] in deleted:
            before = before or {}
            file = file | {"came": before.get("came", 0), "missed": before.get("missed", change)}
        elif deleted:
            file = file | {"came": before.get("came", 0) if before else change}
        numbered.append(file)
    return numbered


def _successors(db: Database, warehouse: Warehouse, files: list[Record]) -> dict[str, list[str]]:
    """For each deleted file that later ones have made obsolete, the names of the first few of those."""
    chunks = [file for file in files if "datasource" in file and (file.get("came") or file.get("missed"))]
    if not any(chunk["came"] for chunk in chunks):
        return {}
    keys = ("name", "version", "datasource", "came", "missed")
    db.connection.register("day_files", pa.table({key: [chunk.get(key, 0) for chunk in chunks] for key in keys}))
    create_view_of(db, "file_pages", warehouse, chunks, "pages")
    create_view_of(db, "file_links", warehouse, list(filter(is_link_table, chunks)), "links")
    return {row["name"]: row["successors"] for row in db.rows("models/day/replaced_files")}
