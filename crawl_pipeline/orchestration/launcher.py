"""Runs one partition through Dagster from the command line, on the instance that the UI shows."""

from datetime import date

from crawl_pipeline.orchestration.executor import execute
from crawl_pipeline.orchestration.factory import build_definitions
from crawl_pipeline.orchestration.instance import open_instance
from crawl_pipeline.orchestration.partitions import YEARS, day_range, partition_key
from crawl_pipeline.orchestration.resources import FORCE_TAG
from crawl_pipeline.orchestration.runs import (
    BUILD_JOB,
    LOCATION,
    asset_keys,
    fail_dead_runs,
    step_errors,
    was_interrupted,
)
from crawl_pipeline.warehouse.project import Project

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# The job's page in the UI lists only the runs that say where the job was loaded from.
_ORIGIN = {".dagster/repository": f"__repository__@{LOCATION}"}


class Launcher:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._instance = open_instance(project)
        fail_dead_runs(self._instance)
        self._load()

    def run(self, site: str, day: str, assets: list[str], force: str | None = None) -> list[str]:
        """Builds the assets, and returns the errors. Failed checks are left out, since the warehouse records them."""
        if date.fromisoformat(day).year not in YEARS:
            folder = self._project.crawls / site / day
            return [f"{folder}: the year must be from {YEARS[0]} to {YEARS[-1]}. Rename the folder."]
        # The day's folder arrived after the partitions were loaded.
        if not self._first <= date.fromisoformat(day) <= self._last:
            self._load()
        tags = _ORIGIN | ({FORCE_TAG: force} if force else {})
        key = partition_key(site, day)
        result = execute(self._project, self._job, self._instance, key, asset_keys(assets), _QUIET, tags)
        failures = result.get_step_failure_events()
        if any(map(was_interrupted, failures)):
            raise KeyboardInterrupt
        return step_errors(site, day, failures)

    def _load(self) -> None:
        self._first, self._last = day_range(self._project)
        self._job = build_definitions(self._project).resolve_job_def(BUILD_JOB)
