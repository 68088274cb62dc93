"""Turns input files into chunks, on every core."""

import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from pydantic import ByteSize, TypeAdapter

from crawl_pipeline.database import Database
from crawl_pipeline.errors import InputsChangedError, UnreadableError
from crawl_pipeline.project.plan import EXTRACTOR_VERSION
from crawl_pipeline.readers import open_source
from crawl_pipeline.readers.base import Mapper, Source
from crawl_pipeline.runtime import progress
from crawl_pipeline.runtime.workers import Workers, usable_cores
from crawl_pipeline.stages.widen import Widener
from crawl_pipeline.storage.location import FileInfo, Location
from crawl_pipeline.warehouse import Record, Warehouse, fingerprint, read_record

# Small files are read in groups, which share their SQL work.
_GROUP_BYTES = 16 * 2**20
_GROUP_FILES = 250
_LEAST_MEMORY_EACH = 500_000_000
_NO_FETCHES = {"fetches": 0, "answers": 0, "revisits": 0, "bad_pages": 0}


@dataclass(frozen=True)
class Shaping:
    """The settings that shape a chunk."""

    rewrite: Sequence[tuple[str, str]]
    columns: dict[str, str]

    def version(self, digest: str) -> str:
        return fingerprint([digest, EXTRACTOR_VERSION, self.rewrite, self.columns])


@dataclass(frozen=True)
class Task:
    file: Location
    info: FileInfo
    version: str


def chunk_facts(warehouse: Warehouse, versions: Sequence[str]) -> dict[str, Record]:
    """For each version that has been read: its chunk's counts, or that it is `ignored` or `unreadable`."""

    def facts(version: str) -> Record | None:
        record = read_record(warehouse.chunk(version) / "pages.parquet") or read_record(warehouse.verdict(version))
        return record["facts"] if record else None

    with ThreadPoolExecutor(1 if warehouse.root.is_local else 16) as threads:
        return {version: found for version, found in zip(versions, threads.map(facts, versions), strict=True) if found}


def group_tasks(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    group: list[Task] = []
    size = 0
    for task in tasks:
        if group and (size + task.info.size > _GROUP_BYTES or len(group) == _GROUP_FILES):
            yield group
            group, size = [], 0
        group.append(task)
        size += task.info.size
    if group:
        yield group


def extract(tasks: Sequence[Task], shaping: Shaping, warehouse: Warehouse, memory_limit: str) -> None:
    """Publish a chunk, or a verdict, for each task."""
    groups = list(group_tasks(tasks))
    memory = int(TypeAdapter(ByteSize).validate_python(memory_limit))
    processes = max(1, min(usable_cores(), memory // _LEAST_MEMORY_EACH))
    done, total = 0, _size(tasks)
    # A group to a process is the cheapest way, unless the others would wait for it. Then they share its parsing.
    apart = [group for group in groups if _size(group) * 2 * processes <= total]
    here = [group for group in groups if _size(group) * 2 * processes > total]
    extract_group = partial(_extract_group, shaping=shaping, warehouse=warehouse)
    on_its_own = partial(extract_group, memory_limit=f"{memory // processes}B", threads=1)
    with Workers(processes) as workers:
        for size in workers.map(on_its_own, apart, worthwhile=2):
            done += size
            progress.report("Reading files", done, total)
        for group in here:
            done += extract_group(group, memory_limit=memory_limit, mapper=workers.map)
            progress.report("Reading files", done, total)


def _extract_group(
    tasks: list[Task],
    shaping: Shaping,
    warehouse: Warehouse,
    memory_limit: str,
    threads: int | None = None,
    mapper: Mapper = map,
) -> int:
    with Database(memory_limit, threads) as db, db.joins_as_written(), warehouse.staging() as staging:
        db.execute("set preserve_insertion_order = false")
        widener = Widener(db)
        readable: dict[int, Record] = {}
        for chunk, task in enumerate(tasks):
            with task.file.local_copy() as path:
                facts = _read(db, widener, chunk, task, Source(path, shaping.columns, mapper))
            # The version stands for the bytes that were hashed, and must never name any others.
            if task.file.info().stamp != task.info.stamp:
                raise InputsChangedError(f"{task.file} changed while it was being read. Run again once it is complete.")
            if "datasource" in facts:
                readable[chunk] = facts
            else:
                warehouse.write_json(warehouse.verdict(task.version), {"facts": facts})

        counts = widener.resolve(shaping.rewrite, mapper, several_files=len(tasks) > 1) if readable else {}
        links, pages, no_links = (staging / f"{name}.parquet" for name in ("links", "pages", "no-links"))
        for chunk, facts in readable.items():
            version = tasks[chunk].version
            if facts["links"]:
                widener.write_links(chunk, version, links)
            else:
                if not no_links.exists():
                    widener.write_no_links(no_links)
                shutil.copyfile(no_links, links)
            widener.write_pages(chunk, version, pages, facts | counts.get(chunk, _NO_FETCHES))
            warehouse.add(warehouse.chunk(version), links, pages)
    return _size(tasks)


def _size(tasks: Sequence[Task]) -> int:
    return sum(task.info.size for task in tasks)


def _read(db: Database, widener: Widener, chunk: int, task: Task, source: Source) -> Record:
    fetches = links = 0
    try:
        reading = open_source(source)
        if reading and reading.datasource in ("warc", "wacz"):
            # Parsing sets the pace here, so spilling the raw links costs little.
            db.lower_memory_limit(f"{450 + 100 * db.setting('threads')}MB")
        for rows in reading.rows if reading else ():
            widener.add(chunk, rows)
            fetches += len(rows.fetches or ())
            links += len(rows.links or ())
            if reading and reading.datasource == "warc" and rows.fetches:
                progress.report(task.file.name, rows.fetches["file_offset"][-1].as_py(), task.info.size)
    except UnreadableError as error:
        return {"unreadable": str(error)}
    finally:
        progress.report(task.file.name, task.info.size, task.info.size)
    if not reading or (reading.datasource == "warc" and not fetches):
        return {"ignored": True}
    return {"datasource": reading.datasource, "links": links}
