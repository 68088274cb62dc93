"""Turns input files into chunks, on every core."""

from collections import Counter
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

from crawl_pipeline.errors import InputsChangedError, NoCrawlError, UnreadableError
from crawl_pipeline.extract.readers import open_source
from crawl_pipeline.extract.readers.base import Rows, Source
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.extract.wide import WideRows, widen
from crawl_pipeline.extract.wide.files import write_wide
from crawl_pipeline.model.manifests import ChunkFacts, Rejection
from crawl_pipeline.runtime import progress
from crawl_pipeline.runtime.workers import Mapper, Workers, flat_map, processes_within
from crawl_pipeline.warehouse.layout import CHUNK_LINKS_FILE, CHUNK_PAGES_FILE, Warehouse
from crawl_pipeline.warehouse.records import parsed, read_record
from crawl_pipeline.warehouse.storage import leases
from crawl_pipeline.warehouse.storage.location import FileInfo, Location

# Small files go to a process in groups.
_GROUP_BYTES = 16 * 2**20
_GROUP_FILES = 250
_ANSWERS = pa.array(["answer", "measurement"])


@dataclass(frozen=True)
class Task:
    file: Location
    info: FileInfo
    version: str


def chunk_facts(warehouse: Warehouse, versions: Sequence[str]) -> dict[str, ChunkFacts | Rejection]:
    """Returns the facts or the rejection of each version that has been read."""

    def facts(version: str) -> ChunkFacts | Rejection | None:
        _, pages = warehouse.chunk_files(version)
        if record := read_record(pages):
            return parsed(ChunkFacts, record["facts"], pages)
        record = read_record(warehouse.rejection(version))
        return parsed(Rejection, record["facts"], warehouse.rejection(version)) if record else None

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
    """Publish a chunk, or a rejection, for each task."""
    groups = sorted(group_tasks(tasks), key=_size, reverse=True)
    processes = processes_within(memory_limit)
    total = _size(tasks)
    # A worker reads a whole group, which is cheapest. A group so large that the other workers would wait for it is read
    # here, and all the workers share its parsing.
    fair_share = 1.2 * total / processes
    apart = [group for group in groups if _size(group) <= fair_share]
    here = [group for group in groups if _size(group) > fair_share]
    # This process owns the staging folder, so that it is removed even if a worker is killed.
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
            rejection = _stage_chunk(task, shaping, folder, mapper)
            # The version names the bytes that were hashed, so a file that has changed since must not be published under
            # it.
            if task.file.info().stamp != task.info.stamp:
                raise InputsChangedError(f"{task.file} changed while it was being read. Run again once it is complete.")
            if rejection is None:
                files = (folder / CHUNK_LINKS_FILE, folder / CHUNK_PAGES_FILE)
                # The context is copied to the thread, since it holds this run's lease.
                publishing.append(
                    publishers.submit(copy_context().run, warehouse.add, warehouse.chunk(task.version), *files)
                )
            else:
                warehouse.write_json(warehouse.rejection(task.version), {"facts": rejection.as_json()})
        for published in publishing:
            published.result()
    return [task.info.size for task in tasks]


def _size(tasks: Sequence[Task]) -> int:
    return sum(task.info.size for task in tasks)


def _stage_chunk(task: Task, shaping: Shaping, staging: Path, mapper: Mapper) -> Rejection | None:
    """Leaves the chunk's files in `staging`, or returns why the file gives none."""
    counts: Counter[str] = Counter()
    try:
        with task.file.local_copy() as path:
            reading = open_source(Source(path, shaping.columns, shaping.own_fields))
            if not reading:
                return Rejection(ignored=True)
            to_wide = partial(_wide_rows, to_rows=reading.to_rows, version=task.version, shaping=shaping)
            batches = _counted(mapper(to_wide, reading.batches), counts, task, reading.datasource)
            with closing(reading.batches):
                files = staging / CHUNK_PAGES_FILE, staging / CHUNK_LINKS_FILE
                write_wide(batches, *files, shaping.own_fields, lambda: {"facts": reading.facts(counts).as_json()})
    except UnreadableError as error:
        return Rejection(unreadable=str(error))
    except NoCrawlError as error:
        return Rejection(ignored=str(error))
    finally:
        progress.report(task.file.name, task.info.size, task.info.size)
    return Rejection(ignored=True) if reading.datasource == "warc" and not counts["fetches"] else None


def _wide_rows(
    batch: Any, to_rows: Callable[[Any], Iterator[Rows]], version: str, shaping: Shaping
) -> Iterator[WideRows]:
    for rows in to_rows(batch):
        yield from widen(rows, version, shaping)


def _counted(batches: Iterable[WideRows], counts: Counter[str], task: Task, datasource: str) -> Iterator[WideRows]:
    """Passes the batches on, and adds their numbers of rows to `counts`."""
    for name, rows in batches:
        if name == "links":
            counts["links"] += len(rows)
        else:
            counts["fetches"] += len(rows)
            counts["answers"] += len(pc.indices_nonzero(pc.is_in(rows["outcome"], _ANSWERS)))
            counts["revisits"] += len(pc.indices_nonzero(rows["is_revisit"]))
            counts["bad_pages"] += len(rows) - rows["problem"].null_count
            if datasource == "warc":
                progress.report(task.file.name, rows["file_offset"][-1].as_py(), task.info.size)
        yield name, rows
