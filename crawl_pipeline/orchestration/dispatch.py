"""The run's side of Celery: sends steps to workers, and sends again what a dead worker took with it."""

import time
from collections.abc import Iterator
from typing import Any

import dagster as dg
from celery import Celery
from celery.exceptions import TaskRevokedError
from dagster._core.execution.context.system import IStepContext, PlanOrchestrationContext
from dagster._core.execution.plan.objects import StepFailureData, UserFailureData
from dagster._core.execution.plan.plan import ExecutionPlan
from dagster._core.execution.plan.state import KnownExecutionState
from dagster._core.execution.plan.step import ExecutionStep
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.orchestration.broker import NO_WORKERS, TASK, Broker, terms
from crawl_pipeline.orchestration.io_manager import WarehouseIOManager
from crawl_pipeline.orchestration.partitions import site_and_day
from crawl_pipeline.orchestration.runs import PARTITION_TAG, heartbeat
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import Record

_ATTEMPTS = 3


class Dispatcher(dg.Executor):
    """Runs dagster-celery's loop with our own task.

    The library's task sends this machine's paths to the workers, and waits for ever for a worker that has died.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._broker = Broker()

    @property
    def retries(self) -> RetryMode:
        return RetryMode.DISABLED

    def app_args(self) -> dict[str, Any]:
        return self._broker.celery_options

    def execute(
        self, plan_context: PlanOrchestrationContext, execution_plan: ExecutionPlan
    ) -> Iterator[dg.DagsterEvent]:
        site, _ = site_and_day(plan_context.run_tags[PARTITION_TAG])
        order = {"run_id": plan_context.run_id, "site": site, "terms": terms(self._project, site)}

        def send(
            _app: Celery, _run: Any, step: ExecutionStep, _queue: str, _rank: int, known: KnownExecutionState
        ) -> Any:
            step_order = order | {"step": step.key, "known_state": dg.serialize_value(known)}
            return _SentStep(self._broker, app, plan_context.for_step(step), step_order)

        try:
            with heartbeat(plan_context.instance, plan_context.run_id), self._broker.celery() as app:
                yield from core_celery_execution_loop(plan_context, execution_plan, send)
        finally:
            WarehouseIOManager(self._project.warehouse).discard(plan_context.run_id)


class _SentStep:
    """Stands in for Celery's AsyncResult: `ready`, `get` and `revoke` are what the loop calls."""

    def __init__(self, broker: Broker, app: Celery, context: IStepContext, order: Record) -> None:
        self._broker = broker
        self._app = app
        self._context = context
        self._order = order
        self._task = ""
        self._attempts = 0
        self._has_begun = False
        self._last_seen = time.monotonic()
        self._result: Record | None = None
        self.ready()

    def ready(self) -> bool:
        if self._result is None:
            try:
                with self._broker.explained():
                    self._result = self._poll()
            except PipelineError as error:
                if self._is_overdue():  # The step does not fail at once, since Redis may only be restarting.
                    self._result = {"failure": str(error)}
        return self._result is not None

    def get(self) -> list[str]:
        if not self._result:
            raise TaskRevokedError
        if message := self._result.get("failure"):
            failure = StepFailureData(None, UserFailureData("workers", message))
            return [dg.serialize_value(dg.DagsterEvent.step_failure_event(self._context, failure, message))]
        return list(self._result["events"])

    def revoke(self) -> None:
        """Stops waiting. Workers skip the steps of a run that has ended, and one that has begun may safely finish."""
        self._result = {}

    def _poll(self) -> Record | None:
        broker = self._broker
        if not self._task:
            self._send()
        elif result := broker.result(self._task):
            return result
        elif broker.is_running(self._task):
            self._has_begun, self._last_seen = True, time.monotonic()
        elif not self._has_begun and broker.has_workers() and not broker.queue_is_empty():
            self._last_seen = time.monotonic()
        elif self._is_overdue():
            if not broker.has_workers():
                return {"failure": NO_WORKERS}
            step = self._context.step.key
            if self._attempts == _ATTEMPTS:
                return {"failure": f"{_ATTEMPTS} workers died on {step}. Give them more memory, and run again."}
            self._context.log.warning(f"The worker that had {step} is gone. Sending it again.")
            self._send()
        return None

    def _send(self) -> None:
        self._task = self._app.send_task(TASK, [self._order]).id
        self._attempts += 1
        self._has_begun, self._last_seen = False, time.monotonic()

    def _is_overdue(self) -> bool:
        return time.monotonic() - self._last_seen > self._broker.patience
