"""A Site that notes damaged files and goes on, for the alerts and the sensor, which watch all of its days."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from crawl_pipeline.errors import PipelineError, StorageError, explained_failures
from crawl_pipeline.model.manifests import Manifest
from crawl_pipeline.warehouse.crawl_folder import is_day
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import Record
from crawl_pipeline.warehouse.site import Site
from crawl_pipeline.warehouse.storage.location import FileInfo, Location


class TolerantSite(Site):
    """Its listings leave out what cannot be listed, so nothing may be built from it or removed by it."""

    def __init__(self, project: Project, name: str) -> None:
        super().__init__(project, name)
        # Maps each day, or any other name beside the days' folders, to the first fault met in it.
        self.damage: dict[str, str] = {}
        self.unlisted: set[str] = set()
        self.unlisted_results: set[str] = set()  # These are the unlisted days whose fault is in the published folder.
        self._readable: dict[tuple[str, str], dict[str, FileInfo]] | None = None
        try:
            self.list_all()
        except OSError:
            self._readable = {}
            for root in (self.crawls, self.published, self.state):
                for path, info in root.files(partial(self._note_unlisted, root)).items():
                    day, _, file = path.partition("/")
                    if file:
                        self._readable.setdefault((root.url, day), {})[file] = info

    @cached_property
    def folders(self) -> list[str]:
        if self._readable is None:
            return super().folders
        return sorted(filter(is_day, {day for _, day in self._readable}))

    def listing(self, root: Location, day: str) -> dict[str, FileInfo]:
        return super().listing(root, day) if self._readable is None else self._readable.get((root.url, day), {})

    def record(self, root: Location, day: str, name: str) -> Record | None:
        with self._noting_damage(root, day):
            return super().record(root, day, name)

    def manifest(self, day: str) -> Manifest | None:
        with self._noting_damage(self.published, day):
            return super().manifest(day)

    @contextmanager
    def _noting_damage(self, root: Location, day: str) -> Iterator[None]:
        """Notes the fault, and raises it as a plain PipelineError, so that it fails only what needs this record."""
        try:
            with explained_failures():
                yield
        except PipelineError as error:
            if is_outage(error, root):
                raise
            self.damage.setdefault(day, str(error))
            raise PipelineError(str(error)) from error

    def _note_unlisted(self, root: Location, path: str, error: OSError) -> None:
        day = Path(path).relative_to(root.url).parts[0]
        self.damage.setdefault(day, f"{path} cannot be read: {error.strerror}.")
        self.unlisted.add(day)
        if root == self.published and is_day(day):
            self.unlisted_results.add(day)


def is_outage(error: Exception, location: Location) -> bool:
    """Whether S3 failed, which says nothing about the file that was asked for."""
    is_refusal = isinstance(error.__cause__, PermissionError)
    return isinstance(error, StorageError) and not location.is_local and not is_refusal
