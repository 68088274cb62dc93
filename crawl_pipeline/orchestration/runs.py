"""What Dagster's runs are working on, why they failed, and whether they are still alive."""

import fcntl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import dagster as dg

from crawl_pipeline.assets.registry import OUTPUTS
from crawl_pipeline.orchestration.partitions import partition_key, site_and_day

LOCATION = "crawl-pipeline"
BUILD_JOB = "build_day"
# The day and site of a crawl, written like a partition key. A crawl has no partition, so that no backfill starts one.
CRAWL_TAG = "crawl-pipeline/crawl"
PARTITION_TAG = "dagster/partition"
_SITE_TAG = f"{PARTITION_TAG}/site"
_RUNNING = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
_UNFINISHED = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, *_RUNNING]


def asset_keys(assets: list[str]) -> list[dg.AssetKey]:
    return [dg.AssetKey(output) for output, asset in OUTPUTS.items() if asset in assets]


def build_request(site: str, day: str, assets: list[str], tags: dict[str, str]) -> dg.RunRequest:
    # With these tags set, Dagster does not validate the partition. That matters because the day may lie outside the
    # range loaded here. The run itself loads the range anew.
    key = partition_key(site, day)
    partition = {PARTITION_TAG: str(key), _SITE_TAG: site, f"{PARTITION_TAG}/day": day}
    return dg.RunRequest(partition_key=key, asset_selection=asset_keys(assets), tags=tags | partition)


def subject(run: dg.DagsterRun) -> tuple[str, str] | None:
    """The site and day that the run builds or crawls. None for other code's runs on a shared instance."""
    key = run.tags.get(PARTITION_TAG if _SITE_TAG in run.tags else CRAWL_TAG)
    return site_and_day(key) if key else None


def unfinished(instance: dg.DagsterInstance) -> tuple[set[str], set[tuple[str, str]]]:
    """The sites that have a build queued or running, and the sites and days that have a crawl."""
    building, crawling = set(), set()
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)):
        if CRAWL_TAG in run.tags:
            crawling.add(site_and_day(run.tags[CRAWL_TAG]))
        elif _SITE_TAG in run.tags:
            building.add(run.tags[_SITE_TAG])
    return building, crawling


def sites_with_runs(instance: dg.DagsterInstance, since: datetime) -> set[str]:
    """Returns the sites that have a run which started or ended after `since`."""
    # Some of Dagster's times are whole seconds.
    runs = instance.get_runs(dg.RunsFilter(updated_after=since - timedelta(seconds=1)))
    return {about[0] for about in map(subject, runs) if about}


def step_errors(site: str, day: str, failures: Iterable[dg.DagsterEvent]) -> list[str]:
    """Returns the failed steps' messages. Failed checks are left out, since the warehouse records them."""
    errors = []
    for event in failures:
        failure, error = event.step_failure_data.user_failure_data, event.step_failure_data.error
        if was_interrupted(event):
            errors.append(f"{site} {day}: the run was interrupted.")
        elif failure is None:
            errors.append(f"{site} {day}: {event.step_key} met a fault in crawl-pipeline itself:\n{error}")
        elif "check" not in failure.metadata:
            errors.append(failure.description or "")
    return list(dict.fromkeys(errors))


def was_interrupted(failure: dg.DagsterEvent) -> bool:
    error = failure.step_failure_data.error
    return error is not None and error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt")


@contextmanager
def heartbeat(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Holds a lock on a file, which is left behind unlocked only if this process is killed."""
    path = _heartbeat_file(instance, run_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def fail_dead_runs(instance: dg.DagsterInstance) -> None:
    """Marks killed runs as failed. Dagster would show them as running for ever, and their sites would wait."""
    for run in instance.get_runs(dg.RunsFilter(statuses=_RUNNING)):
        path = _heartbeat_file(instance, run.run_id)
        try:
            with path.open() as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
        except FileNotFoundError, BlockingIOError:
            continue
        instance.report_run_failed(run, "Its process was killed, or the machine stopped.")


def _heartbeat_file(instance: dg.DagsterInstance, run_id: str) -> Path:
    return Path(instance.root_directory, "running", run_id)
