"""Decides when each stale day may be built unattended, by how long its folder has been quiet."""

import time
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.crawler.command import is_crawled_marker
from crawl_pipeline.crawler.waiting import UNFINISHED_MARKER, waiting_days
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.warehouse.crawl_folder import CRAWLED_MARKER
from crawl_pipeline.warehouse.records import fingerprint
from crawl_pipeline.warehouse.site import Site
from crawl_pipeline.warehouse.storage.location import Location

# A day waits this long for an earlier one that is still being written, so that its diff need not be built twice.
_PATIENCE_SECONDS = 3600


class Work(NamedTuple):
    day: str
    assets: list[str]
    ready_at: float
    signature: str  # It stays the same while a retry would meet the same files and settings.


def backlog(plan: Plan) -> Iterator[Work]:
    """Yields the work for each stale day, oldest first."""
    site = plan.site
    earlier_quiet_at = 0.0
    for day in site.days():
        if not (assets := plan.stale_assets(day)):
            continue
        ready_at = 0.0
        if "pages" in assets:  # No other asset reads the crawl's files.
            own = _quiet_at(site, day)
            # A day that carries files forward must wait, or it would read the earlier day's half written.
            limit = inf if site.settings.carry_forward else own + _PATIENCE_SECONDS
            ready_at = max(own, min(earlier_quiet_at, limit))
            earlier_quiet_at = max(earlier_quiet_at, own)
        yield Work(day, assets, ready_at, _signature(plan, day, assets[0]))


def is_quiet(site: Site, day: str) -> bool:
    """Whether every folder that the day would be made from has been quiet for `quiet_for`."""
    days = site.list_all().folders if site.settings.carry_forward else [day]
    return all(_quiet_at(site, each) <= time.time() for each in days if each <= day)


def _quiet_at(site: Site, day: str) -> float:
    """Returns when the folder will have been quiet for `quiet_for`. Our own crawler's files need no wait."""
    files = site.listing(site.crawls, day)
    # Our own crawl is still being stored, so the day waits however long that takes.
    if UNFINISHED_MARKER in files and day in waiting_days(site.project, site.name):
        return inf
    ours = [
        (name.removesuffix(CRAWLED_MARKER), info.modified) for name, info in files.items() if is_crawled_marker(name)
    ]
    changes = [
        info.modified
        for name, info in files.items()
        if not any(name.startswith(folder) and info.modified <= finished for folder, finished in ours)
    ]
    return max(changes) + site.project.settings.schedule.quiet_for.total_seconds() if changes else 0.0


def site_signature(site: Site) -> str:
    """Returns a hash of all the settings and files that a plan for the site depends on."""
    roots = (site.crawls, site.published, site.state)
    return fingerprint([_settings(site), [(day, _stamps(site, day, *roots)) for day in site.folders]])


def _signature(plan: Plan, day: str, asset: str) -> str:
    site = plan.site
    try:
        inputs: object = plan.inputs(day, asset)
    except PipelineError as error:
        inputs = str(error)
    # Only the names count, since a failed attempt may have rewritten some of these files.
    published = list(site.listing(site.published, day))
    return fingerprint([site.name, day, asset, inputs, _settings(site), _stamps(site, day, site.crawls), published])


def _stamps(site: Site, day: str, *roots: Location) -> list[dict[str, str]]:
    return [site.stamps(root, day) for root in roots]


def _settings(site: Site) -> list[str]:
    return [site.project.settings.model_dump_json(exclude={"sites", "alerts"}), site.settings.model_dump_json()]
