"""A sample project: five days of crawls of a small shop, the last of them after a bad release."""

import random
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

from crawl_pipeline.cli.demo.crawler import crawl_files, lighthouse_files
from crawl_pipeline.cli.demo.shop import SITE
from crawl_pipeline.cli.demo.story import CHANGES_BY_DAY, site_by_day
from crawl_pipeline.model.settings import SETTINGS_FILE

_SETTINGS = f"""\
# This file is optional: without it, every folder under crawls/ is a site with the default settings.

[sites."{SITE}"]
# A page is slower or faster once its LCP moves by more than this, and by more than its own runs differ.
lcp_tolerance_ms = 50

# Changes are summarised by segment: a name, and a regular expression for its URLs.
[sites."{SITE}".segments]
categories = "/category/"
products = "/product/"
blog = "/blog/"
help = "/help/"
"""


def write_demo(folder: Path) -> list[str]:
    """Write the crawls and settings, and return the days, of which the last is today in UTC."""
    today = datetime.combine(datetime.now(UTC), time())
    days = []
    for number, site in enumerate(site_by_day(), start=1):
        start = today - timedelta(days=len(CHANGES_BY_DAY) - number)
        day = start.date().isoformat()
        rng = random.Random(number)
        for name, content in (*crawl_files(site, start, rng), *lighthouse_files(site, start, rng)):
            path = folder / "crawls" / SITE / day / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        days.append(day)
    (folder / SETTINGS_FILE).write_text(_SETTINGS, encoding="utf-8")
    return days
