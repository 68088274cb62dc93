"""Where a run's steps are carried out: in the run's own process, or on Celery workers."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.events import RunFailureReason
from dagster._core.execution.execute_in_process import core_execute_in_process, merge_run_tags

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.orchestration.io_manager import WarehouseIOManager
from crawl_pipeline.warehouse.project import Project

_SETTING = '`executor = "celery"`'


def executor_for(project: Project) -> tuple[dg.ExecutorDefinition, dg.IOManagerDefinition]:
    if project.settings.executor == "local":
        # Each asset's build uses every core already, and a process for each step would cost seconds.
        return dg.in_process_executor, dg.mem_io_manager

    # The set-up is checked in a run, whose failure sends an alert. An error on loading would stop the sensors.
    @dg.executor(name="celery")
    def on_workers(context: dg.InitExecutorContext) -> dg.Executor:
        check_celery(project, context.instance)
        from crawl_pipeline.orchestration.dispatch import Dispatcher

        return Dispatcher(project)

    return on_workers, dg.IOManagerDefinition.hardcoded_io_manager(WarehouseIOManager(project.warehouse))


def check_celery(project: Project, instance: dg.DagsterInstance, needs_workers: bool = False) -> None:
    """Raises unless this machine can reach all that it has to share with the others."""
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise PipelineError(f"{_SETTING} needs an extra. In crawl-pipeline's source folder: pip install '.[celery]'")
    from dagster_postgres import PostgresRunStorage

    from crawl_pipeline.orchestration.broker import Broker

    for setting, location in {"warehouse": project.warehouse.root, "crawls": project.crawls}.items():
        if location.is_local:
            raise PipelineError(f"{location}: workers share no disk. With {_SETTING}, set `{setting}` to an s3:// URL.")
    if not isinstance(instance.run_storage, PostgresRunStorage):
        raise PipelineError(
            f"{instance.root_directory}/dagster.yaml: with {_SETTING}, Dagster's storage must be a Postgres that "
            "the workers share. Use deploy/dagster.yaml."
        )
    Broker().check(needs_workers)


def execute(
    project: Project,
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    partition: str,
    assets: list[dg.AssetKey],
    run_config: Mapping[str, Any],
    tags: Mapping[str, str],
) -> dg.ExecuteInProcessResult:
    """Executes a run from this process. Unlike `job.execute_in_process`, this keeps the job's executor."""
    if project.settings.executor == "celery":
        check_celery(project, instance, needs_workers=True)
    result = core_execute_in_process(
        run_config,
        InMemoryJob(job.get_subset(asset_selection=frozenset(assets))),
        instance,
        output_capturing_enabled=False,
        raise_on_error=False,
        run_tags=merge_run_tags(job, partition, tags, assets, instance, run_config),
        asset_selection=frozenset(assets),
    )
    # The run failed outside any step, so the cause is reported here.
    if not result.success and not result.get_step_failure_events():
        ending = next((event for event in result.all_events if event.is_job_failure), None)
        if ending is None or ending.job_failure_data.failure_reason is RunFailureReason.UNEXPECTED_TERMINATION:
            raise KeyboardInterrupt
        error = ending.job_failure_data.error
        raise PipelineError(f"Run {result.run_id} failed: {error.message.strip() if error else ending.message}")
    return result
