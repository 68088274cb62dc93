"""Prepares any two crawls for a diff with no project, by running the assets' own code on them."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crawl_pipeline.assets.diff.crawls import Crawl
from crawl_pipeline.assets.diff.table_sides import SCHEMAS, open_tables
from crawl_pipeline.assets.pages.file_notes import fields_given, named
from crawl_pipeline.assets.pages.merge import NOTHING_READ, merge
from crawl_pipeline.assets.snapshot import SELF_DIFF_PASSED, self_diff, view_snapshot, write_snapshot
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.extract.chunks import Task, chunk_facts, extract
from crawl_pipeline.extract.readers.base import Source
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.model.fields import signatures
from crawl_pipeline.model.manifests import Check, Chunk, ChunkFacts, DayFacts, Rejection, Scope
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.model.wording import counted, first_few
from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.warehouse.crawl_folder import content_digests, is_ignored, is_side_file
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.scope import patterns, recorded_scope, scope_of
from crawl_pipeline.warehouse.site import MANIFEST, SNAPSHOT_FILE
from crawl_pipeline.warehouse.storage import checksums
from crawl_pipeline.warehouse.storage.location import FileInfo, Location


@dataclass(frozen=True)
class Side:
    crawl: Crawl
    self_diff: Check
    notes: list[str]


def open_sides(
    locations: list[Location], settings: SiteSettings, memory_limit: str, resources: ExitStack
) -> tuple[Database, list[Side]]:
    """Each side is a crawl file, a folder of them, or a published day's folder. Returns a database to compare in."""
    inputs = [_Input(location, is_rewritten=bool(settings.rewrite)) for location in locations]
    # A rewrite rule could make any two rows one page, and a scope's patterns would have to be tried on every row.
    if not settings.rewrite and all(len(side.files) == 1 and not any(patterns(side.scope)) for side in inputs):
        with ExitStack() as held:
            db = held.enter_context(Database(memory_limit, settings.own_fields))
            if sides := _table_sides(db, inputs, settings, held):
                resources.push(held.pop_all())
                return db, sides
    sides = _stored_sides(inputs, settings, memory_limit, resources.enter_context(scratch_folder()))
    return resources.enter_context(Database(memory_limit, settings.own_fields)), sides


def _table_sides(db: Database, inputs: list[_Input], settings: SiteSettings, held: ExitStack) -> list[Side] | None:
    files = [side.folder / name for side in inputs for name in side.files]
    # A download is kept as long as the database, whose views may read it again.
    paths = [held.enter_context(file.local_copy()) for file in files]
    tables = open_tables(db, [Source(path, settings.columns, settings.own_fields) for path in paths], settings)
    sides = []
    for schema, side, file, table in zip(SCHEMAS, inputs, files, tables or (), strict=False):
        with db.schema(schema):
            view_snapshot(db, table.facts)
        notes = side.notes([table.given.as_chunk(file.name, "", "")], table.facts)
        crawl = Crawl(None, table.facts, side.scope, table.settled)
        sides.append(Side(crawl, self_diff(db, f"{schema}.snapshot"), notes))
    return sides


def _stored_sides(inputs: list[_Input], settings: SiteSettings, memory_limit: str, scratch: Path) -> list[Side]:
    warehouse, shaping = Warehouse(Location(str(scratch))), Shaping.of(settings, settings.rewrite)
    # Both sides are extracted together, so that each can have a core.
    tasks = [side.tasks(shaping) for side in inputs]
    by_version = {task.version: task for each in tasks for task in each.values()}
    extract(list(by_version.values()), shaping, warehouse, memory_limit)
    facts = chunk_facts(warehouse, list(by_version))
    sides: list[Side] = []
    earlier: list[Chunk] = []
    for side, own_tasks in zip(inputs, tasks, strict=True):
        if side.published:
            sides.append(Side(side.published, SELF_DIFF_PASSED, []))  # A published snapshot has passed this check.
            continue
        chunks = side.chunks(own_tasks, facts)
        with Database(memory_limit, settings.own_fields) as db:
            merged = merge(db, warehouse, chunks, earlier, shaping)
            snapshot = scratch / f"snapshot-{len(sides)}.parquet"
            write_snapshot(db, merged, None, snapshot, {})
            check = self_diff(db)
        checksums.seal(snapshot)
        crawl = Crawl.stored(Location(str(snapshot)), merged, side.scope, signatures(settings.own_fields))
        sides.append(Side(crawl, check, side.notes(chunks, crawl.facts)))
        earlier = chunks
    return sides


class _Input:
    def __init__(self, location: Location, is_rewritten: bool) -> None:
        self.published: Crawl | None = None
        self.files: dict[str, FileInfo] = {}
        self.ignored: list[str] = []
        self.location = self.folder = location
        if not location.exists():
            raise PipelineError(f"{location}: there is no such file or folder.")
        if location.is_folder() and (location / MANIFEST).exists():
            if not is_rewritten:
                self.published = Crawl.published(Warehouse(location.parent.parent.parent), location)
                return
            # The snapshot is read as an input file, so that its URLs are rewritten.
            self.location = location = location / SNAPSHOT_FILE
        if location.is_folder():
            listed = location.files()
            self.ignored = list(filter(is_ignored, listed))
            self.files = {name: info for name, info in listed.items() if not is_side_file(name)}
        else:
            self.folder, self.files = location.parent, {location.name: location.info()}

    @cached_property
    def scope(self) -> Scope | None:
        return scope_of(SiteSettings(), self.folder) if self.folder == self.location else recorded_scope(self.location)

    def tasks(self, shaping: Shaping) -> dict[str, Task]:
        digests = content_digests([self.folder / name for name in self.files])
        return {
            name: Task(self.folder / name, info, shaping.version(digest))
            for (name, info), digest in zip(self.files.items(), digests, strict=True)
        }

    def notes(self, chunks: list[Chunk], facts: DayFacts) -> list[str]:
        notes = [f"ignored {', '.join(sorted(self.ignored))}."] if self.ignored else []
        if facts.bad_pages:
            pages = counted(facts.bad_pages, "page")
            notes.append(f"{pages} could not be read in full, so some fields are not compared.")
        return [f"{self.location}: {text}" for text in notes] + [
            f"{self.folder}: {text}" for text in fields_given(chunks)
        ]

    def chunks(self, tasks: dict[str, Task], facts: dict[str, ChunkFacts | Rejection]) -> list[Chunk]:
        chunks: dict[str, Chunk] = {}
        for name, task in tasks.items():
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
