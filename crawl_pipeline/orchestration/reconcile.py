"""The sensor that requests whatever is stale: one day of a site at a time, oldest first."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from typing import NamedTuple

import dagster as dg

from crawl_pipeline.alerts import note_failed_run
from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.errors import explained_failures
from crawl_pipeline.orchestration.backlog import Work, backlog, site_signature
from crawl_pipeline.orchestration.partitions import add_sites
from crawl_pipeline.orchestration.runs import BUILD_JOB, build_request, fail_dead_runs, sites_with_runs, unfinished
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import fingerprint
from crawl_pipeline.warehouse.tolerant import TolerantSite

_WORK_TAG = "crawl-pipeline/work"
# Failed work is retried after these pauses. After the last retry it waits for its files or settings to change.
RETRY_SECONDS = (60, 600, 3600, 6 * 3600)
# Dagster gives up on a tick after a minute. The sites that one leaves out come first in the next.
_TICK_SECONDS = 20


class _Idle(NamedTuple):
    """There is nothing to request for a site until this time, unless its signature changes."""

    signature: str
    until: float


class Reconciler:
    """Requests stale work. Its state is only a cache of the warehouse and of Dagster's runs, and is safe to lose."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._rests_until: dict[str, float] = {}
        self._last_tick = datetime.now(UTC)
        self._idle: dict[str, _Idle] = {}

    def sensor(self) -> dg.SensorDefinition:
        return dg.SensorDefinition(
            name="reconcile",
            description="Builds whatever is missing or stale, once its folder has been quiet for `quiet_for`.",
            evaluation_fn=self._requests,
            job_name=BUILD_JOB,
            minimum_interval_seconds=10,
            default_status=dg.DefaultSensorStatus.RUNNING,
        )

    def _requests(self, context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        deadline = time.monotonic() + _TICK_SECONDS
        project, instance = Project.open(self._folder), context.instance
        sites = project.sites()
        add_sites(instance, sites)
        fail_dead_runs(instance)
        building, crawling = unfinished(instance)
        since, self._last_tick = self._last_tick, datetime.now(UTC)
        for name in sites_with_runs(instance, since):
            self._rests_until.pop(name, None)
        awake = [name for name in sites if name not in building and self._rests_until.get(name, 0) <= time.time()]
        for name in sorted(awake, key=lambda name: self._rests_until.get(name, 0)):
            self._rests_until[name] = time.time() + _rest_seconds(project)
            try:
                with explained_failures():
                    work = self._next_work(instance, TolerantSite(project, name), crawling)
            except Exception as error:  # One bad site must not stop the others.
                context.log.warning(f"{name}: {error}")
                note_failed_run(project, name, project.settings.schedule.today(), f"{name}: {error}")
            else:
                if work:
                    self._rests_until[name] = time.time()
                    yield build_request(name, work.day, work.assets, {_WORK_TAG: work.signature})
            if time.monotonic() > deadline:
                return

    def _next_work(
        self, instance: dg.DagsterInstance, site: TolerantSite, crawling: set[tuple[str, str]]
    ) -> Work | None:
        """Returns the site's oldest work that is due. A day that cannot be listed is skipped, and gets an alert."""
        now, signature = time.time(), fingerprint([site_signature(site), sorted(site.unlisted)])
        idle = self._idle.get(site.name)
        if idle and idle.signature == signature and now < idle.until:
            return None
        until = inf
        for work in backlog(Plan(site)):
            if work.day in site.unlisted:
                continue
            due = max(work.ready_at, _next_try(instance, work))
            if due <= now and (site.name, work.day) not in crawling:
                return work
            until = min(until, due)
        self._idle[site.name] = _Idle(signature, until)
        self._rests_until[site.name] = min(self._rests_until[site.name], max(until, now))
        return None


def _rest_seconds(project: Project) -> float:
    """Returns the pause between listings of an idle site. S3 charges for each, and new files must wait anyway."""
    return min(project.settings.schedule.quiet_for.total_seconds(), 60 if project.crawls.is_local else 300)


def _next_try(instance: dg.DagsterInstance, work: Work) -> float:
    runs = instance.get_run_records(dg.RunsFilter(tags={_WORK_TAG: work.signature}), limit=len(RETRY_SECONDS) + 1)
    if not runs:
        return 0.0
    ended = runs[0].end_time or runs[0].update_timestamp.timestamp()
    if len(runs) <= len(RETRY_SECONDS):
        return ended + RETRY_SECONDS[len(runs) - 1]
    # Work that succeeded and is needed again, because its result was deleted, is never given up.
    return ended + RETRY_SECONDS[-1] if runs[0].dagster_run.is_success else inf
