"""Redis: the queue of steps, their results, and which workers are alive."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import redis
from celery import Celery
from kombu.exceptions import OperationalError

from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.extract.shaping import EXTRACTOR_VERSION
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import Record, fingerprint

QUEUE = "crawl-pipeline"
TASK = "crawl-pipeline.step"
NO_WORKERS = "No worker is running. Start one with `crawl-pipeline worker`, and run again."
# The URL holds a password, so it lives in the environment alone, and never in a run's config.
_URL_VARIABLE = "CELERY_BROKER_URL"
_TIMEOUT_VARIABLE = "CRAWL_PIPELINE_WORKER_TIMEOUT"
_WORKERS = f"{QUEUE}:workers"
_SOCKET_SECONDS = 30
_RESULT_SECONDS = 3600


class Broker:
    def __init__(self) -> None:
        self._url = os.environ.get(_URL_VARIABLE, "")
        timeouts: dict[str, Any] = {"socket_timeout": _SOCKET_SECONDS, "socket_connect_timeout": _SOCKET_SECONDS}
        try:
            self._redis = redis.Redis.from_url(self._url, **timeouts)
        except ValueError:  # Its message may quote the password.
            raise PipelineError(
                f'`executor = "celery"` needs a broker. Set ${_URL_VARIABLE} to redis://:PASSWORD@HOST:6379/0, '
                "with any punctuation in the password percent-encoded."
            ) from None
        timeout = os.environ.get(_TIMEOUT_VARIABLE) or "60"
        if not timeout.isdecimal() or int(timeout) < 10:
            raise PipelineError(
                f"${_TIMEOUT_VARIABLE} is {timeout!r}. Set it to a whole number of seconds, 10 or more."
            )
        # A dead worker's heartbeat takes this long to expire, and the run then waits as long again.
        self.patience = int(timeout) / 2
        self.celery_options = {
            "broker": self._url,
            "set_as_current": False,
            "changes": {
                "task_default_queue": QUEUE,
                "worker_prefetch_multiplier": 1,
                "worker_enable_remote_control": False,
                "worker_redirect_stdouts": False,
                "broker_connection_max_retries": None,
                # A run resends lost steps itself. With its default timeout of an hour, Celery would repeat a slow step.
                "broker_transport_options": timeouts | {"visibility_timeout": 7 * 24 * 3600},
            },
        }

    def celery(self) -> Celery:
        return Celery(QUEUE, **self.celery_options)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OperationalError) as error:
            raise PipelineError(f"The Redis in ${_URL_VARIABLE} cannot be used: {error}") from None

    def check(self, needs_workers: bool) -> None:
        with self.explained():
            if not self.has_workers() and needs_workers:
                raise PipelineError(NO_WORKERS)

    def send_heartbeat(self, task: str | None) -> None:
        """Say that a worker is alive, and what it is working on."""
        for key in (_WORKERS, f"{QUEUE}:running:{task}") if task else (_WORKERS,):
            self._redis.set(key, "", px=int(self.patience * 1000))

    def has_workers(self) -> bool:
        return bool(self._redis.exists(_WORKERS))

    def is_running(self, task: str) -> bool:
        return bool(self._redis.exists(f"{QUEUE}:running:{task}"))

    def queue_is_empty(self) -> bool:
        return not self._redis.exists(QUEUE)

    def put_result(self, task: str, result: Record) -> None:
        self._redis.set(f"{QUEUE}:result:{task}", json.dumps(result), ex=_RESULT_SECONDS)

    def result(self, task: str) -> Record | None:
        text = self._redis.get(f"{QUEUE}:result:{task}")
        return dict(json.loads(text)) if text else None


def terms(project: Project, site: str) -> dict[str, str]:
    """Returns hashes of the release and the settings, which a worker must share with the run that it works for."""
    logic = {name: asset.logic for name, asset in ASSETS.items()}
    return {
        "release of crawl-pipeline": fingerprint([version("crawl-pipeline"), EXTRACTOR_VERSION, logic]),
        "`crawls`": fingerprint(str(project.crawls)),
        "`warehouse`": fingerprint(str(project.warehouse.root)),
        f"[sites.{site}]": fingerprint(project.settings.site(site).model_dump(mode="json")),
    }
