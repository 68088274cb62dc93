"""Every asset is partitioned by day x site."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg

from crawl_pipeline.project import Project
from crawl_pipeline.site import Site

SITES = dg.DynamicPartitionsDefinition(name="sites")
_DAYS_BACK = 30


def day_by_site(project: Project) -> dg.MultiPartitionsDefinition:
    """The days reach from the oldest folder to today, or to the newest folder if that is later."""
    timezone = project.settings.schedule.timezone
    today = datetime.now(ZoneInfo(timezone)).date()
    folders = [date.fromisoformat(day) for site in project.sites() for day in Site(project, site).folders]
    first, last = min([today - timedelta(_DAYS_BACK), *folders]), max([today, *folders])
    days = dg.DailyPartitionsDefinition(first.isoformat(), timezone=timezone, end_offset=1 + (last - today).days)
    return dg.MultiPartitionsDefinition({"day": days, "site": SITES})


def partition_key(site: str, day: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"day": day, "site": site})


def site_and_day(key: str) -> tuple[str, str]:
    day, _, site = key.partition("|")
    return site, day
