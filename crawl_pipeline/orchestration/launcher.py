"""Runs one partition through Dagster from the command line, on the instance that the UI shows."""

import dagster as dg

from crawl_pipeline.orchestration.factory import JOB, build_definitions
from crawl_pipeline.orchestration.instance import open_instance
from crawl_pipeline.orchestration.partitions import partition_key
from crawl_pipeline.orchestration.resources import FORCE_TAG
from crawl_pipeline.plan import PUBLISHED_WITH_PAGES
from crawl_pipeline.project import Project

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def asset_keys(assets: list[str]) -> list[dg.AssetKey]:
    return [dg.AssetKey(name) for name in (*(PUBLISHED_WITH_PAGES if "pages" in assets else ()), *assets)]


class Launcher:
    def __init__(self, project: Project) -> None:
        self._instance = open_instance(project)
        self._job = build_definitions(project).resolve_job_def(JOB)

    def run(self, site: str, day: str, assets: list[str], force: str | None = None) -> list[str]:
        """Returns the errors, other than failed checks, which the warehouse keeps on record."""
        result = self._job.execute_in_process(
            run_config=_QUIET,
            instance=self._instance,
            partition_key=partition_key(site, day),
            asset_selection=asset_keys(assets),
            tags={FORCE_TAG: force} if force else None,
            raise_on_error=False,
        )
        errors = []
        for event in result.get_step_failure_events():
            failure, error = event.step_failure_data.user_failure_data, event.step_failure_data.error
            if failure is None:
                errors.append(f"{site} {day}: {event.step_key} met a fault in crawl-pipeline itself:\n{error}")
            elif "check" not in failure.metadata:
                errors.append(failure.description or "")
        return list(dict.fromkeys(errors))
