"""Brings one asset of one day up to date: build aside, check, look at the inputs again, publish."""

from collections.abc import Callable

from crawl_pipeline.errors import CheckFailedError, InputsChangedError, explained_failures
from crawl_pipeline.plan import ASSETS, Check, Plan, State, Status, failure_file
from crawl_pipeline.project import Project
from crawl_pipeline.report import build_report
from crawl_pipeline.site import Site
from crawl_pipeline.stages.base import Build
from crawl_pipeline.stages.chunks import build_pages
from crawl_pipeline.stages.diff import build_diff
from crawl_pipeline.stages.rank import build_pagerank
from crawl_pipeline.stages.snapshot import build_snapshot

STAGES: dict[str, Callable[[Build], None]] = {
    "pages": build_pages,
    "pagerank": build_pagerank,
    "snapshot": build_snapshot,
    "diff": build_diff,
    "report": build_report,
}
_ATTEMPTS = 3


def materialize(project: Project, site: str, day: str, asset: str, force: bool = False) -> Status:
    """Build the asset if it is stale (or `force`), after whatever is stale upstream. A failed check is a status."""

    def look() -> Plan:
        return Plan(Site(project, site, hashing=True))

    with explained_failures():
        for _ in range(_ATTEMPTS):
            plan = look()
            for upstream in ASSETS[asset].upstream:
                if plan.status(day, upstream).state is State.STALE:
                    materialize(project, site, day, upstream)
                    plan = look()
            status = plan.status(day, asset)
            if status.state in (State.NO_CRAWL, State.BLOCKED) or not (force or status.state is State.STALE):
                return status
            if _build_and_publish(plan, day, asset, look):
                force = False
                if (status := look().status(day, asset)).state is not State.STALE:
                    return status
    raise InputsChangedError(f"{site} {day}: the inputs of `{asset}` keep changing. Run again once they are complete.")


def _build_and_publish(plan: Plan, day: str, asset: str, look: Callable[[], Plan]) -> bool:
    """False if the inputs changed meanwhile."""
    site, warehouse = plan.site, plan.site.project.warehouse
    inputs = plan.inputs(day, asset)
    for name in ASSETS[asset].files:
        site.record(site.published, day, name)  # raises rather than replace a later release's file
    failure = site.state / day / failure_file(asset)

    def inputs_changed() -> bool:
        return look().inputs(day, asset) != inputs

    with warehouse.staging() as staging:
        try:
            STAGES[asset](Build(plan, day, inputs, staging))
        except CheckFailedError as error:
            check = Check(error.check, False, str(error), error.exit_code)
            warehouse.write_json(failure, {"inputs": inputs, "checks": [check]})
            return True
        except Exception:
            if inputs_changed():  # a file that is replaced under a query breaks it in any of several ways
                return False
            raise
        if inputs_changed():
            return False
        for name in ASSETS[asset].files:
            (site.published / day / name).replace_with(staging / name)
    failure.delete()
    return True
