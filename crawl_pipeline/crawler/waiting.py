"""Keeps a finished crawl on local disk until all of it is stored in its day's folder."""

import logging
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from crawl_pipeline.errors import PipelineError, StorageError, explained_failures
from crawl_pipeline.warehouse.crawl_folder import CRAWLED_MARKER, content_digests, is_day
from crawl_pipeline.warehouse.home import home_folder
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import fingerprint
from crawl_pipeline.warehouse.storage.location import Location

# This file exists while a crawl's files are copied in. It is empty, so it fails `complete_input`, and half a crawl is
# never published.
UNFINISHED_MARKER = "crawl-unfinished"
# A folder with this prefix may be removed once it is abandoned. A finished crawl never has it.
WORK_PREFIX = ".crawling-"
_WAITING_PREFIX = ".finished-"


def holding_folder(project: Project, site: str) -> Path:
    """Where the site's crawls are written and then wait. On disk it is the site's folder, so a rename stores them."""
    if project.crawls.is_local:
        return Path(project.crawls.url, site)
    # In a container the project is often read-only, and Dagster's folder is the volume that lasts.
    parent = project.folder if os.access(project.folder, os.W_OK) else home_folder(project)
    return parent / ".waiting-crawls" / site


def waiting_folder(project: Project, site: str, day: str) -> Path:
    return holding_folder(project, site) / f"{_WAITING_PREFIX}{day}"


def waiting_days(project: Project, site: str) -> list[str]:
    """The days whose crawl is finished and not yet stored, oldest first."""
    folders = holding_folder(project, site).glob(f"{_WAITING_PREFIX}*")
    return sorted(filter(is_day, (folder.name.removeprefix(_WAITING_PREFIX) for folder in folders)))


def store_waiting_crawls(project: Project, site: str) -> list[str]:
    """Stores each waiting crawl under its own day, and returns those days. If none waits, S3 is not contacted."""
    days, faults = waiting_days(project, site), []
    for day in days:
        try:
            store(project, site, day)
        except StorageError as error:
            faults.append(str(error))
    if faults:
        raise StorageError("\n".join(faults))
    return days


def store(project: Project, site: str, day: str, pauses: Sequence[float] = ()) -> None:
    """Store one waiting crawl, and try again after each of the pauses. Any failure says where the crawl is."""
    folder = waiting_folder(project, site, day)
    kept = f"The finished crawl is kept in {folder}, and the next `run --crawl` or scheduled crawl stores it."
    try:
        with explained_failures(), FileLock(home_folder(project, "crawlers") / f"{site}.storing"):
            for pause in (*pauses, None):
                try:
                    if folder.exists():  # Another process may have stored it meanwhile.
                        _put_in_place(folder, project.crawls / site / day)
                    return
                except StorageError:
                    if pause is None:
                        raise
                    time.sleep(pause)
    except PipelineError as error:
        raise StorageError(f"{site} {day}: the crawl could not be stored. {kept} {error}") from error
    except BaseException:
        if folder.exists():
            logging.getLogger(__name__).warning("%s %s: storing was interrupted. %s", site, day, kept)
        raise


def _put_in_place(folder: Path, day_folder: Location) -> None:
    """Moves a crawl into its day's folder, and resumes an earlier attempt if there was one.

    Files keep their paths if they can, since `carry_forward` matches files by path.
    """
    (folder / CRAWLED_MARKER).touch()
    if day_folder.is_local and not day_folder.entries():
        folder.rename(day_folder.url)
        return
    source, target = Location(str(folder)), day_folder
    sizes = {name: info.size for name, info in source.files().items()}
    stored, others = _copies_and_others(target, source, sizes)
    if _top_level_names(sizes) & _top_level_names(others):
        # The user's own files are in the way, so the crawl gets a subfolder.
        target /= f"crawl-{fingerprint(sizes)[:8]}"
        stored, _ = _copies_and_others(target, source, sizes)
    names = sorted(sizes.keys() - stored, key=lambda name: (name == CRAWLED_MARKER, name))
    with _all_or_nothing(day_folder / UNFINISHED_MARKER, [target / name for name in names]):
        for name in names:
            _copy(folder / name, target / name, folder.parent)
    # It is renamed first, so that a kill cannot leave a part of it to be taken for a waiting crawl.
    shutil.rmtree(folder.rename(folder.with_name(f"{WORK_PREFIX}{uuid4().hex}")), ignore_errors=True)
    if target.is_local:  # Removing a hard link updates its file's change time, and the marker must be the newest file.
        Path(target.url, CRAWLED_MARKER).touch()


def _copies_and_others(target: Location, source: Location, sizes: dict[str, int]) -> tuple[set[str], set[str]]:
    """Splits the files in `target` into exact copies of the crawl's files, and all the others."""
    present = target.files()
    alike = [name for name, info in present.items() if sizes.get(name) == info.size]
    here, there = (content_digests([root / name for name in alike]) for root in (source, target))
    stored = {name for name, ours, theirs in zip(alike, here, there, strict=True) if ours == theirs}
    return stored, present.keys() - stored


def _top_level_names(paths: Iterable[str]) -> set[str]:
    return {path.partition("/")[0].casefold() for path in paths}


def _copy(file: Path, target: Location, holding: Path) -> None:
    """Copies a file so that the copy appears in one step."""
    if not target.is_local:
        target.replace_with(file)
        return
    with tempfile.TemporaryDirectory(prefix=WORK_PREFIX, dir=holding) as folder:
        staged = Path(folder, file.name)
        try:
            os.link(file.resolve(), staged)  # A hard link needs no disk space.
        except OSError:  # Some filesystems have no hard links.
            shutil.copyfile(file, staged)
        target.replace_with(staged)


@contextmanager
def _all_or_nothing(marker: Location, files: list[Location]) -> Iterator[None]:
    """Keeps the marker in place while the folder may hold half a crawl. A first attempt that fails is undone."""
    is_first_try = marker.create(b"")
    try:
        yield
    except StorageError, OSError:
        if is_first_try:
            with suppress(StorageError, OSError):
                for file in (*files, marker):
                    file.delete()
        raise
    marker.delete()
