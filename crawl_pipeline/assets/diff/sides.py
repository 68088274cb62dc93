"""Prepares any two crawls for a diff with no project, by running the assets' own code on a temporary warehouse."""

from dataclasses import dataclass
from pathlib import Path

from crawl_pipeline.assets.diff.asset import Crawl
from crawl_pipeline.assets.pages.file_notes import fields_given, named
from crawl_pipeline.assets.pages.merge import NOTHING_READ, merge
from crawl_pipeline.assets.pages.revisits import find_lenders
from crawl_pipeline.assets.snapshot import SELF_DIFF_PASSED, self_diff, write_snapshot
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.extract.chunks import Task, chunk_facts, extract
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.model.fields import signatures
from crawl_pipeline.model.manifests import Check, Chunk, ChunkFacts, Rejection, Scope
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.model.wording import counted, first_few
from crawl_pipeline.warehouse.crawl_folder import content_digests, is_ignored, is_side_file
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.scope import recorded_scope, scope_of
from crawl_pipeline.warehouse.site import MANIFEST, SNAPSHOT_FILE
from crawl_pipeline.warehouse.storage import checksums
from crawl_pipeline.warehouse.storage.location import FileInfo, Location


@dataclass(frozen=True)
class Side:
    crawl: Crawl
    self_diff: Check
    notes: list[str]


def open_sides(
    before: Location, now: Location, settings: SiteSettings, memory_limit: str, scratch: Path
) -> tuple[Side, Side]:
    """Each side is a crawl file, a folder of them, or a published day's folder in a warehouse."""
    warehouse = Warehouse(Location(str(scratch)))
    shaping = Shaping.of(settings, settings.rewrite)
    inputs = [_Input(location, shaping) for location in (before, now)]
    # Both sides are extracted together, so that each can have a core.
    tasks = {task.version: task for side in inputs for task in side.tasks.values()}
    extract(list(tasks.values()), shaping, warehouse, memory_limit)
    facts = chunk_facts(warehouse, list(tasks))
    sides: list[Side] = []
    earlier: list[Chunk] = []
    for side in inputs:
        if side.published:
            sides.append(Side(side.published, SELF_DIFF_PASSED, []))  # A published snapshot has passed this check.
            continue
        chunks = side.chunks(facts)
        with Database(memory_limit, settings.own_fields) as db:
            lenders = find_lenders(db, warehouse, chunks, earlier)
            merged = merge(db, warehouse, chunks, lenders, shaping)
            snapshot = scratch / f"snapshot-{len(sides)}.parquet"
            write_snapshot(db, merged, None, snapshot, {})
            checksums.seal(snapshot)
            check = self_diff(db, snapshot)
        notes = [f"{side.location}: ignored {', '.join(sorted(side.ignored))}."] if side.ignored else []
        notes += [f"{('before', 'after')[len(sides)]}: {each}" for each in fields_given(chunks)]
        if unread := merged.manifest.facts.bad_pages:
            pages = counted(unread, "page")
            notes.append(f"{side.location}: {pages} could not be read in full, so some fields are not compared.")
        sides.append(
            Side(Crawl(Location(str(snapshot)), merged, side.scope(), signatures(settings.own_fields)), check, notes)
        )
        earlier = chunks
    return sides[0], sides[1]


class _Input:
    def __init__(self, location: Location, shaping: Shaping) -> None:
        self.published: Crawl | None = None
        self.tasks: dict[str, Task] = {}
        self.ignored: list[str] = []
        self.location = location
        if not location.exists():
            raise PipelineError(f"{location}: there is no such file or folder.")
        if location.is_folder() and (location / MANIFEST).exists():
            if not shaping.rewrite:
                self.published = Crawl.published(Warehouse(location.parent.parent.parent), location)
                return
            # The snapshot is read as an input file, so that its URLs are rewritten.
            self.location = location = location / SNAPSHOT_FILE

        self._is_folder = location.is_folder()
        folder = location if self._is_folder else location.parent
        files: dict[str, FileInfo] = location.files() if self._is_folder else {location.name: location.info()}
        self.ignored = [name for name in files if self._is_folder and is_ignored(name)]
        names = [name for name in files if not (self._is_folder and is_side_file(name))]
        for name, digest in zip(names, content_digests([folder / name for name in names]), strict=True):
            self.tasks[name] = Task(folder / name, files[name], shaping.version(digest))

    def chunks(self, facts: dict[str, ChunkFacts | Rejection]) -> list[Chunk]:
        chunks: dict[str, Chunk] = {}
        for name, task in self.tasks.items():
            if isinstance(found := facts[task.version], ChunkFacts):
                chunks.setdefault(task.version, found.as_chunk(name, "", task.version))
            elif found.unreadable:
                raise PipelineError(f"{task.file}: {found.unreadable.rstrip('.')}.")
            else:
                self.ignored.append(named(name, found))
        if not any(chunk.answers for chunk in chunks.values()):
            has_links = any(chunk.links for chunk in chunks.values())
            cause = "it holds links but no pages. Give a folder with the page export too" if has_links else NOTHING_READ
            ignored = f" (ignored: {first_few(self.ignored)})" if self.ignored else ""
            raise PipelineError(f"{self.location}: {cause}{ignored}.")
        return list(chunks.values())

    def scope(self) -> Scope | None:
        if self._is_folder:
            return scope_of(SiteSettings(), self.location)
        return recorded_scope(self.location)
