"""A crawl that did not arrive within the site's `expect_every`."""

from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from crawl_pipeline.alerts.alert import MISSING_CRAWL, Alert
from crawl_pipeline.errors import PipelineError, StorageError
from crawl_pipeline.model.manifests import Chunk, Manifest
from crawl_pipeline.warehouse.crawl_folder import REMOVED_SUFFIX, is_side_file
from crawl_pipeline.warehouse.site import MANIFEST, Site
from crawl_pipeline.warehouse.storage.location import Location

_LONGEST_GRACE = timedelta(days=1)


class _Files(NamedTuple):
    """The names of a day's own files, without any that it carries forward."""

    fetches: list[str]
    supplements: list[str]  # These files hold only measurements or links.
    unread: list[str]


def missing_crawl(site: Site, now: datetime, watched_since: datetime) -> Alert | None:
    """Returns an alert if a whole period has passed without a crawl, dated the latest day on which one was due."""
    period = site.settings.expect_every
    if not period:
        return None
    # A crawler in another time zone may be a day ahead. A later date is a mistake, and must not hide a missing crawl.
    tomorrow = (now.date() + timedelta(days=1)).isoformat()
    latest, names = _latest_crawl(site, tomorrow)
    since = _arrival(site, date.fromisoformat(latest), names, now) if latest else watched_since.astimezone(now.tzinfo)
    missed = (now - since - min(period / 4, _LONGEST_GRACE)) // period
    if missed < 1:
        return None
    due = since + missed * period
    history = f"The latest is that of {latest}." if latest else "There has been none yet."
    diagnosis = f"A crawl was due in {site.crawls} by {due:%Y-%m-%d %H:%M %Z}. {history}"
    return Alert(site.name, due.date().isoformat(), {MISSING_CRAWL: diagnosis})


def _latest_crawl(site: Site, until: str) -> tuple[str | None, list[str]]:
    """Returns the day and the file names of the latest crawl.

    A file that is not read yet may be a crawl, so it counts. Supplements count only if the site never had fetches.
    """
    crawl = anything = None
    for day in (day for day in reversed(site.folders) if day <= until):
        files = _files(site, day)
        if not crawl and (names := files.fetches + files.unread):
            crawl = day, names
        if not anything and (names := files.supplements + files.unread):
            anything = day, names
        if crawl and files.fetches:
            return crawl
    return anything or (None, [])


def _files(site: Site, day: str) -> _Files:
    names = [
        name for name in site.listing(site.crawls, day) if not (is_side_file(name) or name.endswith(REMOVED_SUFFIX))
    ]
    try:
        if not (manifest := site.manifest(day)):
            return _Files([], [], names)
        read = {file.name for file in manifest.files}
        files = _Files([], [], [name for name in names if name not in read])
        for chunk in manifest.chunks:
            if chunk.day == day:
                (files.fetches if _has_fetches(site, manifest, chunk) else files.supplements).append(chunk.name)
    except StorageError:
        raise
    except PipelineError, OSError, pa.ArrowException:  # Damage must not make a crawl seem missing.
        return _Files([], [], names or [MANIFEST])
    return files


def _has_fetches(site: Site, manifest: Manifest, chunk: Chunk) -> bool:
    """Whether the chunk holds real fetches. Its count includes measurements, so in doubt its rows are read."""
    if not (chunk.fetches and manifest.facts.fetches):
        return False
    return chunk.is_archive or not _holds_measurements(site.project.warehouse.chunk_files(chunk.version).pages)


@lru_cache(maxsize=10_000)
def _holds_measurements(pages: Location) -> bool:
    """A file holds either only measurements or none, so reading its first row is enough."""
    with pages.open() as file:
        first = next(pq.ParquetFile(file).iter_batches(1, columns=["outcome"]))
    return bool(first["outcome"][0].as_py() == "measurement")


def _arrival(site: Site, day: date, names: list[str], now: datetime) -> datetime:
    """Returns when the last of the files arrived.

    Copying a file changes its time, so the result is kept between the schedule's time and the end of that day.
    """
    earliest = datetime.combine(day, site.project.settings.schedule.at, now.tzinfo)
    end = datetime.combine(day, time.max, now.tzinfo)
    listing = site.listing(site.crawls, day.isoformat())
    times = [listing[name].modified for name in names if name in listing]
    return min(max(datetime.fromtimestamp(max(times), now.tzinfo), earliest), end) if times else end
