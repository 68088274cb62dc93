"""A site's files at one moment: which make up each day, and what has been published for it."""

from bisect import bisect_left
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import quote

from crawl_pipeline.errors import DamagedError, PipelineError
from crawl_pipeline.model.manifests import DayFile, Manifest, Scope
from crawl_pipeline.warehouse.crawl_folder import (
    REMOVED_SUFFIX,
    SCOPE_FILE,
    content_digests,
    is_day,
    is_hidden,
    is_ignored,
    is_side_file,
)
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import Record, parsed, read_record
from crawl_pipeline.warehouse.scope import scope_of
from crawl_pipeline.warehouse.storage.location import FileInfo, Location

MANIFEST = "chunks.json"
SNAPSHOT_FILE = "snapshot.parquet"
RANKS_FILE = "pagerank.parquet"
FINDINGS_FILE = "findings.parquet"
GAP_CHANGES_FILE = "gap_changes.parquet"
LAST_KNOWN_FILE = "last_known.parquet"
INCIDENTS_FILE = "incidents.parquet"
INCIDENT_PAGES_FILE = "incident_pages.parquet"
REPORT_FILE = "report.html"
HASHES_FILE = "hashes.json"


@dataclass(frozen=True)
class InputFile:
    day: str
    name: str
    digest: str | None  # It is None until the file has been hashed.
    info: FileInfo | None = None  # It is None once the file has been deleted.
    kept_version: str | None = None  # For a deleted file, this is the version of the chunk that stands in for it.
    was_ignored: bool = False  # A deleted file that held no crawl needs nothing to stand in for it.


@dataclass(frozen=True)
class DayFiles:
    files: list[InputFile] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


class Site:
    """Lists each folder at most once, so make a new one to see what has changed.

    With `hashing`, new and touched files are hashed when first met. Without it nothing is written, and no
    crawl file is opened.
    """

    def __init__(self, project: Project, name: str, hashing: bool = False) -> None:
        self.project = project
        self.name = name
        self.settings = project.settings.site(name)
        self.crawls = project.crawls / name
        self.published = project.warehouse.published(name)
        self.state = project.warehouse.state(name)
        self._hashing = hashing
        self._listings: dict[tuple[str, str], dict[str, FileInfo]] = {}
        self._listed_in_full = False
        self._day_files: dict[str, DayFiles] = {}

    def list_all(self) -> Site:
        """Lists all days at once, in three listings instead of three a day, for callers that look at every day."""
        for root in (self.crawls, self.published, self.state):
            for path, info in root.files().items():
                day, _, name = path.partition("/")
                if name:
                    self._listings.setdefault((root.url, day), {})[name] = info
        self._listed_in_full = True
        if not self.published.is_local:  # Fetched one at a time, a year's records would take minutes.
            with ThreadPoolExecutor(16) as threads:
                for root in (self.published, self.state):
                    for day in self.folders:
                        for name in self.listing(root, day):
                            # This fills the cache. Any error is raised again when the record is needed.
                            threads.submit(self.record, root, day, name)
        return self

    def listing(self, root: Location, day: str) -> dict[str, FileInfo]:
        if (root.url, day) not in self._listings:
            self._listings[root.url, day] = {} if self._listed_in_full else (root / day).files()
        return self._listings[root.url, day]

    def stamps(self, root: Location, day: str) -> dict[str, str]:
        return {name: info.stamp for name, info in self.listing(root, day).items()}

    def record(self, root: Location, day: str, name: str) -> Record | None:
        info = self.listing(root, day).get(name)
        return _cached_record(f"{root.url}/{day}/{name}", info.stamp) if info else None

    def manifest(self, day: str) -> Manifest | None:
        info = self.listing(self.published, day).get(MANIFEST)
        return _cached_manifest(f"{self.published}/{day}/{MANIFEST}", info.stamp) if info else None

    def published_manifest(self, day: str) -> Manifest:
        if manifest := self.manifest(day):
            return manifest
        raise DamagedError(f"{self.published / day / MANIFEST} is missing")

    @cached_property
    def folders(self) -> list[str]:
        """Every day of which there is any trace, oldest first."""
        names = {name for root in (self.crawls, self.published, self.state) for name in root.folders()}
        return sorted(filter(is_day, names))

    def days(self) -> list[str]:
        """Lists the days with a crawl, oldest first. A published day counts even after its files are deleted."""
        return [day for day in self.folders if self.has_crawl(day)]

    def has_crawl(self, day: str) -> bool:
        return MANIFEST in self.listing(self.published, day) or not all(map(is_hidden, self.listing(self.crawls, day)))

    def choose_crawl(self, day: str | None) -> str | None:
        """The given day if it has a crawl. With none given, the latest that has."""
        if day is None:
            return self.latest_crawl()
        return day if day in self.folders and self.has_crawl(day) else None

    def latest_crawl(self) -> str | None:
        """Returns the latest day with a crawl, without listing the folders of earlier days."""
        return next((day for day in reversed(self.folders) if self.has_crawl(day)), None)

    def days_before(self, day: str) -> Iterator[str]:
        """Yields the earlier days, latest first."""
        return reversed(self.folders[: bisect_left(self.folders, day)])

    def has_snapshot(self, day: str) -> bool:
        return SNAPSHOT_FILE in self.listing(self.published, day)

    def previous_crawl(self, day: str) -> str | None:
        """Returns the day to compare with, which is the latest earlier one with a snapshot.

        A day with fetches skips days that hold only measurements or links, unless there are no others.
        """
        latest = next(filter(self.has_snapshot, self.days_before(day)), None)
        if not latest or not self._has_fetches(day):
            return latest
        return next(
            (each for each in self.days_before(day) if self.has_snapshot(each) and self._has_fetches(each)), latest
        )

    def choose_day(self, day: str | None) -> str:
        """The given day, which must have been published, or else the latest that has."""
        published = (each for each in reversed(self.folders) if MANIFEST in self.listing(self.published, each))
        if chosen := next((each for each in published if day in (None, each)), None):
            return chosen
        if day is not None and not is_day(day):
            raise PipelineError(f"{day!r} is not a date. Write it like 2027-01-31.")
        raise PipelineError(
            f"Nothing is published for {self.name}{f' on {day}' if day else ''}. "
            "`crawl-pipeline status` shows what there is, and `crawl-pipeline run` builds it."
        )

    def report_url(self, day: str) -> str:
        """Returns the report's address: under the setting `report_url` if there is one, or else that of the file."""
        if served := self.project.settings.alerts.report_url:
            return f"{served.rstrip('/')}/sites/{quote(self.name)}/{day}/{REPORT_FILE}"
        report = self.published / day / REPORT_FILE
        return Path(report.url).as_uri() if report.is_local else report.url

    def scope(self, day: str) -> Scope:
        """The scope that the day was first published with, or else the one that it would get now."""
        if pinned := self.record(self.state, day, SCOPE_FILE):
            return dict(pinned["scope"])
        return manifest.scope if (manifest := self.manifest(day)) else self._present_scope(day)

    def rescope(self, day: str) -> None:
        """Give a published day the scope that it would get now, as far as its remaining files allow."""
        if not self.manifest(day):
            return
        old, scope = self.scope(day), self._present_scope(day)
        if any(file.kept_version for file in self.day_files(day).files):
            scope |= {key: value for key, value in old.items() if key == "rewrite" or key not in scope}
        if scope != old:
            self.project.warehouse.write_json(self.state / day / SCOPE_FILE, {"scope": scope})

    def day_files(self, day: str) -> DayFiles:
        """The day's own files, before any are carried forward."""
        if day not in self._day_files:
            self._day_files[day] = self._find_day_files(day)
        return self._day_files[day]

    def deleted_files(self, day: str) -> list[str]:
        """The day's published crawl files that are gone from its folder, so that their chunks are the only copy."""
        manifest = self.manifest(day)
        read = {chunk.version for chunk in manifest.chunks} if manifest else ()
        return [file.name for file in self.day_files(day).files if file.kept_version in read]

    def _has_fetches(self, day: str) -> bool:
        manifest = self.manifest(day)
        return bool(manifest and manifest.facts.fetches)

    def _present_scope(self, day: str) -> Scope:
        return scope_of(self.settings, self.crawls / day if SCOPE_FILE in self.listing(self.crawls, day) else None)

    def _find_day_files(self, day: str) -> DayFiles:
        listing = self.listing(self.crawls, day)
        ignored = [name for name in listing if is_ignored(name)]
        present = {name: info for name, info in listing.items() if not is_side_file(name)}
        markers = [name for name, info in present.items() if name.endswith(REMOVED_SUFFIX) and not info.size]
        removed = {marker.removesuffix(REMOVED_SUFFIX) for marker in markers}
        for name in (*markers, *removed):
            present.pop(name, None)
        digests = self._digests(day, present)
        files = {name: InputFile(day, name, digests[name], info) for name, info in present.items()}

        if manifest := self.manifest(day):
            removed |= {*manifest.removed, *self._orphaned_removals(day, manifest)} - present.keys()
            # A file that was renamed is there under its new name.
            known = {file.name for file in manifest.files}
            renamed = {digest for name, digest in digests.items() if name not in known}
            read = {chunk.version for chunk in manifest.chunks}
            for file in (*manifest.files, *self._orphans(day, manifest)):
                if file.name not in removed and file.name not in files and file.digest not in renamed:
                    was_ignored = file.version not in read and manifest.ignores(file.name)
                    kept = None if was_ignored else file.version
                    files[file.name] = InputFile(file.day or day, file.name, file.digest, None, kept, was_ignored)
        elif not listing and (hashes := self.record(self.state, day, HASHES_FILE)):
            # The day failed and its folder was then deleted. Later days may still carry its readable files.
            return DayFiles([InputFile(day, name, digest) for name, (_, digest) in hashes["files"].items()])
        return DayFiles([files[name] for name in sorted(files)], sorted(removed), ignored)

    def _orphans(self, day: str, manifest: Manifest) -> list[DayFile]:
        """Returns the files that the day carries from forgotten days. The next published day takes those as its own."""
        carried = [chunk for chunk in manifest.chunks if chunk.day != day]
        if not carried:
            return []
        previous = self._published_before(day)
        return [
            DayFile(name=chunk.name, day=chunk.day, digest=chunk.digest or chunk.version, version=chunk.version)
            for chunk in carried
            if chunk.day > previous and chunk.name not in self.listing(self.crawls, chunk.day)
        ]

    def _orphaned_removals(self, day: str, manifest: Manifest) -> list[str]:
        """Returns the names that forgotten days dropped. The next published day takes those over too."""
        previous = self._published_before(day) if manifest.carried_removals else ""
        return [
            name
            for name, origin in manifest.carried_removals.items()
            if origin > previous and not self.listing(self.crawls, origin).keys() & {name, name + REMOVED_SUFFIX}
        ]

    def _published_before(self, day: str) -> str:
        return next((each for each in self.days_before(day) if MANIFEST in self.listing(self.published, each)), "")

    def _digests(self, day: str, present: dict[str, FileInfo]) -> dict[str, str | None]:
        record = self.record(self.state, day, HASHES_FILE)
        known = record["files"] if record else {}
        digests = {
            name: known[name][1] if name in known and known[name][0] == info.stamp else None
            for name, info in present.items()
        }
        touched = [name for name, digest in digests.items() if digest is None]
        if touched and self._hashing:
            digests.update(zip(touched, content_digests([self.crawls / day / name for name in touched]), strict=True))
            hashes = {name: [present[name].stamp, digest] for name, digest in digests.items()}
            self.project.warehouse.write_json(self.state / day / HASHES_FILE, {"files": hashes})
        return digests


@lru_cache(maxsize=250_000)
def _cached_record(url: str, _stamp: str) -> Record | None:
    return read_record(Location(url))


@lru_cache(maxsize=50_000)
def _cached_manifest(url: str, stamp: str) -> Manifest | None:
    record = _cached_record(url, stamp)
    return None if record is None else parsed(Manifest, record, Location(url))
