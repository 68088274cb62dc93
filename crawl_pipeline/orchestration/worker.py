"""The worker's side of Celery: carries out one step at a time, with this machine's own project and instance."""

import logging
import threading
import time
import traceback
from typing import Any

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import create_execution_plan, execute_plan_iterator
from dagster._core.execution.plan.state import KnownExecutionState
from dagster._core.instance.ref import InstanceRef

from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.orchestration.broker import TASK, Broker, terms
from crawl_pipeline.orchestration.factory import build_definitions
from crawl_pipeline.orchestration.io_manager import WarehouseIOManager
from crawl_pipeline.orchestration.runs import PARTITION_TAG
from crawl_pipeline.warehouse.home import home_folder
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import Record

_log = logging.getLogger(__name__)


class Worker:
    def __init__(self, project: Project, name: str) -> None:
        self._folder = project.folder
        # The worker has its own folder, so that a daemon on this machine does not take its death for that of the run.
        reference = InstanceRef.from_dir(str(home_folder(project, "worker")), config_dir=str(home_folder(project)))
        self._instance = dg.DagsterInstance.from_ref(reference)
        self._name = name
        self._broker = Broker()
        self._task: str | None = None

    def serve(self) -> None:
        """Takes steps until SIGTERM, which lets the current step finish."""
        app = self._broker.celery()

        def take(task: Any, order: Record) -> None:
            self._take(task.request.id, order)

        app.task(take, name=TASK, bind=True, shared=False)
        threading.Thread(target=self._send_heartbeats, daemon=True).start()
        _log.setLevel(logging.INFO)
        # The solo pool is used because a step starts processes of its own, which Celery's default pool forbids.
        app.Worker(hostname=self._name, pool="solo", concurrency=1, quiet=True, without_heartbeat=True).start()

    def _send_heartbeats(self) -> None:
        while True:
            try:
                with self._broker.explained():
                    self._broker.send_heartbeat(self._task)
            except PipelineError as error:
                _log.warning("%s", error)
            time.sleep(self._broker.patience / 4)

    def _take(self, task: str, order: Record) -> None:
        self._task = task
        try:
            self._broker.send_heartbeat(task)
            self._broker.put_result(task, self._attempt(order))
        finally:
            self._task = None

    def _attempt(self, order: Record) -> Record:
        try:
            with explained_failures():
                return {"events": [dg.serialize_value(event) for event in self._execute(order)]}
        except PipelineError as error:
            message = f"Worker {self._name}: {error}"
        except Exception:
            message = f"Worker {self._name} met a fault:\n{traceback.format_exc()}"
        _log.error("%s", message)
        return {"failure": message}

    def _execute(self, order: Record) -> list[dg.DagsterEvent]:
        instance, step = self._instance, order["step"]
        run = instance.get_run_by_id(order["run_id"])
        if run is None:
            raise PipelineError("its Postgres does not know this run. Give every machine the same dagster.yaml.")
        if run.status is not dg.DagsterRunStatus.STARTED:
            return []
        project = Project.open(self._folder)
        if differing := [
            name for name, own in terms(project, order["site"]).items() if own != order["terms"].get(name)
        ]:
            raise PipelineError(
                f"its {' and '.join(differing)} must be the same as the run's. "
                "Give every machine the same release and crawl-pipeline.toml."
            )

        partition = run.tags[PARTITION_TAG]
        _log.info("%s: %s begins", partition, step)
        instance.report_engine_event(f"Worker {self._name} takes {step}.", run, step_key=step)
        # The job is built anew for each step, since days and sites are added over time.
        job = build_definitions(project).get_repository_def().get_job(run.job_name)
        job = job.get_subset(asset_selection=run.asset_selection, asset_check_selection=run.asset_check_selection)
        # A resource's config names a folder on the machine that launched the run.
        config = {key: value for key, value in run.run_config.items() if key != "resources"}
        known = dg.deserialize_value(order["known_state"], KnownExecutionState)
        plan = create_execution_plan(job, config, step_keys_to_execute=[step], known_state=known)
        events = list(execute_plan_iterator(plan, InMemoryJob(job), run, instance, run_config=config))
        _log.info("%s: %s ends", partition, step)
        # If the run has ended, it has cleaned up already, so this step's output must be removed here.
        if (now := instance.get_run_by_id(run.run_id)) is None or now.is_finished:
            WarehouseIOManager(project.warehouse).discard(run.run_id)
        return events
