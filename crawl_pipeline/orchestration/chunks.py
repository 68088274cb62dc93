"""The chunks asset: a day's unread files, in batches that an executor may spread over machines."""

from collections.abc import Iterator
from dataclasses import dataclass

import dagster as dg

from crawl_pipeline.assets.pages.day_chunks import DayChunks
from crawl_pipeline.extract.chunks import Task, chunk_facts, extract, group_tasks
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.model.tables import chunk_pages
from crawl_pipeline.orchestration.metadata import column_schema
from crawl_pipeline.orchestration.partitions import site_and_day
from crawl_pipeline.orchestration.resources import ProjectResource
from crawl_pipeline.warehouse.site import Site

# Batches are limited, since a step costs about a second and is sent the state of all the steps before it.
_MOST_BATCHES = 100


@dataclass(frozen=True)
class Batch:
    tasks: list[Task]
    shaping: Shaping


def deal(tasks: list[Task], most: int) -> list[list[Task]]:
    """Spreads the tasks over at most `most` batches, and keeps each group of small files together."""
    groups = list(group_tasks(tasks))
    return [[task for group in groups[first::most] for task in group] for first in range(min(most, len(groups)))]


@dg.op(out=dg.DynamicOut(Batch))
def find_unread_files(context: dg.OpExecutionContext, project: ProjectResource) -> Iterator[dg.DynamicOutput[Batch]]:
    name, day = site_and_day(context.partition_key)
    with project.opened() as opened:
        site = Site(opened, name, hashing=True)
        if site.has_crawl(day):
            chunks = DayChunks(site, day)
            # Without Celery one batch is best, since `extract` spreads its files over the cores.
            count = _MOST_BATCHES if opened.settings.executor == "celery" else 1
            for number, tasks in enumerate(deal(chunks.pending(), count)):
                yield dg.DynamicOutput(Batch(tasks, chunks.shaping), str(number))


@dg.op
def read_files(project: ProjectResource, batch: Batch) -> int:
    with project.opened() as opened:
        # Another day's run, or a worker that has died since, may have read some.
        done = chunk_facts(opened.warehouse, [task.version for task in batch.tasks])
        tasks = [task for task in batch.tasks if task.version not in done]
        extract(tasks, batch.shaping, opened.warehouse, opened.settings.memory_limit)
    return len(tasks)


@dg.op(out=dg.Out(dg.Nothing))
def count_files(counts: list[int]) -> dg.Output[None]:
    return dg.Output(None, metadata={"files_read": sum(counts)})


def chunks_asset(partitions: dg.MultiPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.graph_asset(
        description="Each input file as Parquet, under a hash of its content. A file is never read twice.",
        partitions_def=partitions,
        metadata=column_schema(chunk_pages(())),
        kinds={"python", "parquet"},
    )
    def chunks() -> object:
        return count_files(find_unread_files().map(read_files).collect())

    return chunks
