"""Turns input files into chunks, on every core."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline.assets.staleness import EXTRACTOR_VERSION
from crawl_pipeline.errors import InputsChangedError, NoCrawlError, UnreadableError
from crawl_pipeline.extract.readers import open_source
from crawl_pipeline.extract.readers.base import FIELDS, Reading, Rows, Source
from crawl_pipeline.extract.wide import WideRows, widen
from crawl_pipeline.extract.wide.files import write_wide
from crawl_pipeline.model.urls import Rewrite
from crawl_pipeline.runtime import progress
from crawl_pipeline.runtime.workers import Mapper, Workers, flat_map, processes_within
from crawl_pipeline.warehouse.layout import Record, Warehouse, fingerprint, read_record
from crawl_pipeline.warehouse.storage import leases
from crawl_pipeline.warehouse.storage.location import FileInfo, Location

# Small files go to a process in groups.
_GROUP_BYTES = 16 * 2**20
_GROUP_FILES = 250
_COUNTS = ("links", "fetches", "answers", "revisits", "bad_pages")
_UNREAD_COLUMNS_KEPT = 20
_ANSWERS = pa.array(["answer", "measurement"])


@dataclass(frozen=True)
class Shaping:
    """The settings that shape a chunk."""

    rewrite: Rewrite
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
    groups = sorted(group_tasks(tasks), key=_size, reverse=True)
    processes = processes_within(memory_limit)
    total = _size(tasks)
    # A group to a process is the cheapest way, unless the others would wait for it. Then they share its parsing.
    fair_share = 1.2 * total / processes
    apart = [group for group in groups if _size(group) <= fair_share]
    here = [group for group in groups if _size(group) > fair_share]
    # The staging folder is this process's, so that it goes even if a worker is killed.
    with warehouse.staging() as staging, Workers(processes) as workers:
        extract_group = partial(_extract_group, shaping=shaping, warehouse=warehouse, staging=staging)
        sizes_apart = workers.flat_map(extract_group, apart, worthwhile=2)
        sizes_here = flat_map(partial(extract_group, mapper=workers.flat_map), here)
        for done in accumulate(chain(sizes_apart, sizes_here)):
            progress.report("Reading files", done, total)


def _extract_group(
    tasks: list[Task], shaping: Shaping, warehouse: Warehouse, staging: Path, mapper: Mapper = flat_map
) -> list[int]:
    """Returns the size of each file, for the progress bar."""
    # Publishing waits on the disk or on S3, so it goes on while the next file is read.
    with leases.shared(warehouse.root), TemporaryDirectory(dir=staging) as own, ThreadPoolExecutor(4) as publishers:
        publishing = []
        for number, task in enumerate(tasks):
            folder = Path(own, str(number))
            folder.mkdir()
            facts = _stage_chunk(task, shaping, folder, mapper)
            # The version stands for the bytes that were hashed, and must never name any others.
            if task.file.info().stamp != task.info.stamp:
                raise InputsChangedError(f"{task.file} changed while it was being read. Run again once it is complete.")
            if "datasource" in facts:
                files = (folder / "links.parquet", folder / "pages.parquet")
                # The context holds this run's lease.
                publishing.append(
                    publishers.submit(copy_context().run, warehouse.add, warehouse.chunk(task.version), *files)
                )
            else:
                warehouse.write_json(warehouse.verdict(task.version), {"facts": facts})
        for published in publishing:
            published.result()
    return [task.info.size for task in tasks]


def _size(tasks: Sequence[Task]) -> int:
    return sum(task.info.size for task in tasks)


def _stage_chunk(task: Task, shaping: Shaping, staging: Path, mapper: Mapper) -> Record:
    """Returns the chunk's counts, or that the file is `ignored` or `unreadable`."""
    try:
        with task.file.local_copy() as path:
            reading = open_source(Source(path, shaping.columns))
            if not reading:
                return {"ignored": True}
            to_wide = partial(_wide_rows, to_rows=reading.to_rows, version=task.version, rewrite=shaping.rewrite)
            facts: Record = {**_described(reading), **dict.fromkeys(_COUNTS, 0)}
            batches = _counted(mapper(to_wide, reading.batches), facts, task)
            with closing(reading.batches):
                write_wide(batches, staging / "pages.parquet", staging / "links.parquet", lambda: {"facts": facts})
    except UnreadableError as error:
        return {"unreadable": str(error)}
    except NoCrawlError as error:
        return {"ignored": str(error)}
    finally:
        progress.report(task.file.name, task.info.size, task.info.size)
    return {"ignored": True} if reading.datasource == "warc" and not facts["fetches"] else facts


def _described(reading: Reading) -> Record:
    """What the file is and which fields it gives, so that none is half read in silence."""
    facts: Record = {"datasource": reading.datasource, "fields": [name for name in FIELDS if name in reading.fields]}
    if reading.unread_columns is not None:
        facts["unread_columns"] = list(dict.fromkeys(reading.unread_columns))[:_UNREAD_COLUMNS_KEPT]
    return facts


def _wide_rows(
    batch: Any, to_rows: Callable[[Any], Iterator[Rows]], version: str, rewrite: Rewrite
) -> Iterator[WideRows]:
    for rows in to_rows(batch):
        yield from widen(rows, version, rewrite)


def _counted(batches: Iterable[WideRows], facts: Record, task: Task) -> Iterator[WideRows]:
    """Adds their counts to `facts` as they pass."""
    for name, rows in batches:
        if name == "links":
            facts["links"] += len(rows)
        else:
            facts["fetches"] += len(rows)
            facts["answers"] += len(pc.indices_nonzero(pc.is_in(rows["outcome"], _ANSWERS)))
            facts["revisits"] += len(pc.indices_nonzero(rows["is_revisit"]))
            facts["bad_pages"] += len(rows) - rows["problem"].null_count
            if facts["datasource"] == "warc":
                progress.report(task.file.name, rows["file_offset"][-1].as_py(), task.info.size)
        yield name, rows
