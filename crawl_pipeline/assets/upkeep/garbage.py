"""What `gc` removes, and in which order."""

import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from crawl_pipeline.assets.upkeep.references import find_references
from crawl_pipeline.errors import BusyError
from crawl_pipeline.runtime.scratch import abandoned_scratch
from crawl_pipeline.warehouse.layout import CHUNK_PAGES_FILE, STAGING_PREFIX
from crawl_pipeline.warehouse.merged import MERGED_MANIFEST
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage import leases
from crawl_pipeline.warehouse.storage.location import FileInfo, Location

# On S3, staging/ holds only the outputs that a run's steps pass on. No lease protects those, so they go only at this
# age.
_STEP_OUTPUT_SECONDS = 7 * 24 * 3600


class Garbage(NamedTuple):
    kind: str
    location: Location
    size: int
    remove: Callable[[], None]


def collect(project: Project, dry_run: bool, wait_seconds: float) -> Iterator[Garbage]:
    """Removes the garbage, and yields each item. Raises BusyError if runs hold the warehouse for all of the wait."""
    root = project.warehouse.root
    try:
        if root.exists():
            find_references(project)  # This caches the records, so that runs are locked out for less time.
            with leases.exclusive(root, wait_seconds):
                yield from _removed(_in_warehouse(project), dry_run)
    except BusyError:
        yield from _removed(_in_scratch(), dry_run)
        raise
    # Temporary folders go last, since an abandoned one is what shows that a lease's process is dead.
    yield from _removed(_in_scratch(), dry_run)


def _removed(found: Iterator[Garbage], dry_run: bool) -> Iterator[Garbage]:
    for garbage in found:
        if not dry_run:
            garbage.remove()
        yield garbage


def _in_scratch() -> Iterator[Garbage]:
    return (_local_folder("temporary folder", folder) for folder in abandoned_scratch())


def _in_warehouse(project: Project) -> Iterator[Garbage]:
    root, needed = project.warehouse.root, find_references(project)
    yield from _local_staging(root) if root.is_local else _s3_staging(root)
    for parent, kind, versions, marker in (
        ("merged", "merged folder", needed.merged, MERGED_MANIFEST),
        ("chunks", "chunk", needed.chunks, CHUNK_PAGES_FILE),
    ):
        for version, files in _subfolders(root / parent).items():
            ours = {name: info for name, info in files.items() if name == marker or name.endswith(".parquet")}
            if version not in versions and (ours or not files):
                yield _folder(kind, root, root / parent / version, ours, marker)
    for name, info in (root / "verdicts").files().items():
        if name.endswith(".json") and name.removesuffix(".json") not in needed.chunks:
            rejection = root / "verdicts" / name
            yield Garbage("rejection", rejection, info.size, partial(_delete, root, rejection))


def _local_staging(root: Location) -> Iterator[Garbage]:
    for folder in sorted(Path(root.url, "staging").glob(f"{STAGING_PREFIX}*")):
        yield _local_folder("staging folder", folder)


def _s3_staging(root: Location) -> Iterator[Garbage]:
    for name, files in _subfolders(root / "staging").items():
        if name.startswith("run-") and all(
            info.modified < time.time() - _STEP_OUTPUT_SECONDS for info in files.values()
        ):
            yield _folder("staging folder", root, root / "staging" / name, files)
    for parent in ("chunks", "merged", "sites"):
        for url, upload in root.filesystem.unfinished_uploads((root / parent).url):
            yield Garbage("unfinished upload", Location(url), 0, partial(_abort, root, url, upload))


def _subfolders(parent: Location) -> dict[str, dict[str, FileInfo]]:
    """Maps the name of each subfolder to the files directly in it."""
    found: dict[str, dict[str, FileInfo]] = defaultdict(dict)
    if parent.is_local:  # A killed process can leave an empty folder.
        found |= {name: {} for name in parent.folders()}
    for path, info in parent.files().items():
        if path.count("/") == 1:
            folder, _, name = path.partition("/")
            found[folder][name] = info
    return found


def _folder(kind: str, root: Location, folder: Location, files: dict[str, FileInfo], marker: str = "") -> Garbage:
    """Describes a folder to remove. The `marker` file makes it count as complete, so that is deleted first."""

    def remove() -> None:
        for name in sorted(files, key=lambda name: name != marker):
            _delete(root, folder / name)
        if folder.is_local:
            with suppress(OSError):  # The folder stays if it holds a file of the user's.
                Path(folder.url).rmdir()

    return Garbage(kind, folder, sum(info.size for info in files.values()), remove)


def _local_folder(kind: str, folder: Path) -> Garbage:
    location = Location(str(folder))
    return Garbage(kind, location, sum(info.size for info in location.files().values()), partial(shutil.rmtree, folder))


def _delete(root: Location, file: Location) -> None:
    leases.confirm(root)
    file.delete()


def _abort(root: Location, url: str, upload: str) -> None:
    leases.confirm(root)
    root.filesystem.request("abort_multipart_upload", url, UploadId=upload)
