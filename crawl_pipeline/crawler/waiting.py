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

# There while files arrive one by one. Being empty, it fails `complete_input`, so that half a crawl is never published.
UNFINISHED_MARKER = "crawl-unfinished"
# Anything named like this may be removed once it is abandoned. A finished crawl is never named so.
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
    """Store each under its own day, and return those days. With none waiting, nothing is written or asked of S3."""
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
                    if folder.exists():  # or another process has stored it meanwhile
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
    """Takes up where an earlier try stopped. Files keep their names if they can, as `carry_forward` goes by them."""
    (folder / CRAWLED_MARKER).touch()
    if day_folder.is_local and not day_folder.entries():
        folder.rename(day_folder.url)
        return
    source, target = Location(str(folder)), day_folder
    sizes = {name: info.size for name, info in source.files().items()}
    stored, others = _sort_out(target, source, sizes)
    if _tops(sizes) & _tops(others):  # the user's own files are in the way
        target /= f"crawl-{fingerprint(sizes)[:8]}"
        stored, _ = _sort_out(target, source, sizes)
    names = sorted(sizes.keys() - stored, key=lambda name: (name == CRAWLED_MARKER, name))
    with _all_or_nothing(day_folder / UNFINISHED_MARKER, [target / name for name in names]):
        for name in names:
            _copy(folder / name, target / name, folder.parent)
    # It is renamed first, so that a kill cannot leave a part of it to be taken for a waiting crawl.
    shutil.rmtree(folder.rename(folder.with_name(f"{WORK_PREFIX}{uuid4().hex}")), ignore_errors=True)
    if target.is_local:  # removing a hard link counts as a change to its file, and the marker must be the newest
        Path(target.url, CRAWLED_MARKER).touch()


def _sort_out(target: Location, source: Location, sizes: dict[str, int]) -> tuple[set[str], set[str]]:
    """The files in `target` that are the crawl's own, byte for byte, and all the others."""
    present = target.files()
    alike = [name for name, info in present.items() if sizes.get(name) == info.size]
    here, there = (content_digests([root / name for name in alike]) for root in (source, target))
    stored = {name for name, ours, theirs in zip(alike, here, there, strict=True) if ours == theirs}
    return stored, present.keys() - stored


def _tops(paths: Iterable[str]) -> set[str]:
    return {path.partition("/")[0].casefold() for path in paths}


def _copy(file: Path, target: Location, holding: Path) -> None:
    """The copy appears in one step, and the file stays where it is."""
    if not target.is_local:
        target.replace_with(file)
        return
    with tempfile.TemporaryDirectory(prefix=WORK_PREFIX, dir=holding) as folder:
        staged = Path(folder, file.name)
        try:
            os.link(file.resolve(), staged)  # this needs no disk space
        except OSError:  # some filesystems have no hard links
            shutil.copyfile(file, staged)
        target.replace_with(staged)


@contextmanager
def _all_or_nothing(marker: Location, files: list[Location]) -> Iterator[None]:
    """The marker stays for as long as the folder may hold a part of the crawl."""
    is_first_try = marker.create(b"")
    try:
        yield
    except (StorageError, OSError):
        if is_first_try:
            with suppress(StorageError, OSError):
                for file in (*files, marker):
                    file.delete()
        raise
    marker.delete()
