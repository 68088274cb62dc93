"""What the assets are given."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import dagster as dg

from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.orchestration.runs import heartbeat
from crawl_pipeline.warehouse.project import Project

# This run tag names an asset to build even though it is up to date.
FORCE_TAG = "crawl-pipeline/force"


class ProjectResource(dg.ConfigurableResource["ProjectResource"]):
    """The settings are read anew by every step, so that an edit needs no restart."""

    folder: str

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        assert context.instance and context.run
        with heartbeat(context.instance, context.run.run_id):
            yield self

    @contextmanager
    def opened(self) -> Iterator[Project]:
        with as_step_failure():
            yield Project.open(self.folder)


@contextmanager
def as_step_failure() -> Iterator[None]:
    """Turns a PipelineError into a step failure with the same message, which Dagster does not retry."""
    try:
        with explained_failures():
            yield
    except PipelineError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
