"""Every asset is partitioned by day x site."""

from contextlib import suppress
from datetime import date

import dagster as dg

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.site import Site

_SITES = "sites"
# Dagster walks through every day of its range, so a mistyped year would stall every site.
YEARS = range(1970, 2100)


def day_range(project: Project) -> tuple[date, date]:
    """From the oldest folder to today, or to the newest folder if that is later."""
    today = date.fromisoformat(project.settings.schedule.today())
    days = [today]
    for site in project.sites():
        with suppress(OSError, PipelineError):  # The error is reported when the site is built.
            days += map(date.fromisoformat, Site(project, site).folders)
    days = [day for day in days if day.year in YEARS]
    return min(days), max(days)


def day_by_site(project: Project) -> dg.MultiPartitionsDefinition:
    schedule = project.settings.schedule
    first, last = day_range(project)
    ahead = (last - date.fromisoformat(schedule.today())).days
    days = dg.DailyPartitionsDefinition(first.isoformat(), timezone=schedule.timezone, end_offset=1 + max(ahead, 0))
    return dg.MultiPartitionsDefinition({"day": days, "site": dg.DynamicPartitionsDefinition(name=_SITES)})


def add_sites(instance: dg.DagsterInstance, sites: list[str]) -> None:
    instance.add_dynamic_partitions(_SITES, sites)


def partition_key(site: str, day: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"day": day, "site": site})


def site_and_day(key: str) -> tuple[str, str]:
    day, _, site = key.partition("|")
    return site, day
