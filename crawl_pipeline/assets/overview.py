"""The state of each of a site's days, and the reason for it, as `status` shows them."""

from collections.abc import Callable
from typing import NamedTuple

from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.model.manifests import Manifest
from crawl_pipeline.model.wording import counted, diff_summary, open_incidents
from crawl_pipeline.warehouse.site import REPORT_FILE, Site
from crawl_pipeline.warehouse.storage.location import Location

Missing = Callable[[Manifest], list[Location]]


class DayStatus(NamedTuple):
    site: str
    day: str
    state: State
    detail: str  # Says what a done day found, what a stale one lacks, or why one failed.
    ignored: list[str]
    deleted: list[str]  # These files were published, and are gone from the day's folder.
    critical: int  # This many critical incidents are open, as far as is known.


def day_statuses(site: Site, first_day: str, missing: Missing) -> list[DayStatus]:
    """Covers every crawl from `first_day` on, the latest crawl, and any earlier one that never got a report."""
    plan, days = Plan(site), site.days()
    return [
        _day_status(plan, day, missing)
        for day in days
        if day >= first_day or day == days[-1] or REPORT_FILE not in site.listing(site.published, day)
    ]


def _day_status(plan: Plan, day: str, missing: Missing) -> DayStatus:
    statuses = {asset: plan.status(day, asset) for asset in ASSETS}
    details = [f"{check.name}: {check.message}" for check in plan.checks(day) if not check.passed]
    details += [status.record["error"] for status in statuses.values() if "error" in status.record]
    if stale := plan.stale_assets(day):
        is_new = not plan.site.listing(plan.site.published, day)
        details.append("not built yet" if is_new else f"{', '.join(stale)} to be built")
    elif not details:
        diff = statuses["diff"].facts
        change = diff_summary(diff) if diff["previous_day"] else "first crawl"
        details.append(f"{counted(statuses['pages'].facts['pages'], 'page')}; {change}")
    incidents = statuses["incidents"].facts
    if incidents and (still_open := open_incidents(incidents)):
        details.append(f"open: {still_open}")
        details += [each["summary"] for each in incidents["open"] if each["severity"] == "critical"]
    state, pages = plan.day_state(day), statuses["pages"]
    if pages.state is State.DONE and (files := missing(plan.site.published_manifest(day))):
        state, details = State.STALE, [f"{files[0]} is missing. `crawl-pipeline verify` says more."]
    deleted = [] if "error" in pages.record else plan.site.deleted_files(day)
    ignored, critical = pages.record.get("ignored", []), incidents.get("critical", 0)
    return DayStatus(plan.site.name, day, state, "\n".join(details), ignored, deleted, critical)
