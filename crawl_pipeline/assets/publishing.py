"""Brings one asset of one day up to date: builds it in staging, and publishes it if its inputs are unchanged."""

from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.registry import ASSETS, upstream_of
from crawl_pipeline.assets.staleness import Plan, State, Status, failure_file
from crawl_pipeline.errors import CheckFailedError, InputsChangedError, PipelineError, explained_failures
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.site import Site

_ATTEMPTS = 5


def materialize(project: Project, site: str, day: str, asset: str, force: bool = False) -> Status:
    """Builds the asset if it is stale or forced, after any stale upstream. A failed check is returned as a status."""

    def fresh_plan() -> Plan:
        return Plan(Site(project, site, hashing=True))

    with explained_failures():
        for _ in range(_ATTEMPTS):
            plan = fresh_plan()
            # What the asset remembers is brought up to date first. An earlier day's fault must not silence this one.
            for earlier in plan.stale_before(day, asset) if ASSETS[asset].remembers else ():
                with suppress(PipelineError):
                    materialize(project, site, earlier, asset)
                plan = fresh_plan()
            for upstream in upstream_of(asset):
                if plan.status(day, upstream).state is State.STALE:
                    materialize(project, site, day, upstream)
                    plan = fresh_plan()
            status = plan.status(day, asset)
            if status.state in (State.NO_CRAWL, State.BLOCKED) or not (force or status.state is State.STALE):
                return status
            if _build_and_publish(plan, day, asset, force, fresh_plan):
                force = False
                if (status := fresh_plan().status(day, asset)).state is not State.STALE:
                    return status
    raise InputsChangedError(f"{site} {day}: the inputs of `{asset}` keep changing. Run again once they are complete.")


def _build_and_publish(plan: Plan, day: str, asset: str, force: bool, fresh_plan: Callable[[], Plan]) -> bool:
    """Builds and publishes the asset, or records its failed check. Returns False if the inputs changed meanwhile."""
    site, warehouse = plan.site, plan.site.project.warehouse
    inputs = plan.inputs(day, asset)
    for name in ASSETS[asset].files:
        # This raises if a later release wrote the file, which must not be replaced.
        site.record(site.published, day, name)
    failure = site.state / day / failure_file(asset)

    with warehouse.staging() as staging:
        try:
            resolve_name(ASSETS[asset].build)(Build(plan, day, inputs, staging, force))
        except Exception as error:
            if _has_changed_meanwhile(plan, fresh_plan(), day, asset):
                return False
            if not isinstance(error, CheckFailedError):
                raise
            check = Check(error.check, False, str(error), error.exit_code)
            warehouse.write_json(failure, {"inputs": inputs, "checks": [check]})
            return True
        # `gc` cannot run while the staging folder is open, so the files that the inputs name now will stay.
        fresh = fresh_plan()
        if fresh.inputs(day, asset) != inputs:
            return False
        # If another run has published the same result meanwhile, its files stay, since it may be reading them.
        if force or fresh.status(day, asset).state is not State.DONE:
            warehouse.replace(site.published / day, *(staging / name for name in ASSETS[asset].files))
    failure.delete()
    return True


def _has_changed_meanwhile(plan: Plan, fresh: Plan, day: str, asset: str) -> bool:
    """Whether another run changed the files meanwhile. That can break a query with any of several errors."""
    then, now = plan.site, fresh.site
    return fresh.inputs(day, asset) != plan.inputs(day, asset) or any(
        then.listing(then.published, each) != now.listing(now.published, each) for each in plan.trend(day)
    )
