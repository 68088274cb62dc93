"""The chunks asset: a day's unread files, in batches that an executor may spread over machines."""

from collections.abc import Iterator
from dataclasses import dataclass

import dagster as dg

from crawl_pipeline.orchestration.metadata import column_schema
from crawl_pipeline.orchestration.partitions import site_and_day
from crawl_pipeline.orchestration.resources import ProjectResource
from crawl_pipeline.schema import CHUNK_PAGES
from crawl_pipeline.site import Site
from crawl_pipeline.stages.chunks import DayChunks
from crawl_pipeline.stages.extract import Shaping, Task, extract


@dataclass(frozen=True)
class Batch:
    tasks: list[Task]
    shaping: Shaping


@dg.op(out=dg.DynamicOut(Batch))
def find_unread_files(context: dg.OpExecutionContext, project: ProjectResource) -> Iterator[dg.DynamicOutput[Batch]]:
    name, day = site_and_day(context.partition_key)
    with project.opened() as opened:
        site = Site(opened, name, hashing=True)
        if site.has_crawl(day):
            chunks = DayChunks(site, day)
            if tasks := chunks.pending():
                yield dg.DynamicOutput(Batch(tasks, chunks.shaping), "0")


@dg.op
def read_files(project: ProjectResource, batch: Batch) -> int:
    with project.opened() as opened:
        extract(batch.tasks, batch.shaping, opened.warehouse, opened.settings.memory_limit)
    return len(batch.tasks)


@dg.op(out=dg.Out(dg.Nothing))
def count_files(counts: list[int]) -> dg.Output[None]:
    return dg.Output(None, metadata={"files_read": sum(counts)})


def chunks_asset(partitions: dg.MultiPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.graph_asset(
        description="Each input file as Parquet, under a hash of its content. A file is never read twice.",
        partitions_def=partitions,
        metadata=column_schema(CHUNK_PAGES),
        kinds={"python", "parquet"},
    )
    def chunks() -> object:
        return count_files(find_unread_files().map(read_files).collect())

    return chunks
