"""A crawl that did not arrive within the site's `expect_every`."""

from datetime import date, datetime, time, timedelta

from crawl_pipeline.alerts.alert import MISSING_CRAWL, Alert
from crawl_pipeline.project.site import Site

_LONGEST_GRACE = timedelta(days=1)


def missing_crawl(site: Site, now: datetime, watched_since: datetime) -> Alert | None:
    """The latest period that has passed without a crawl, under the day on which that crawl was due."""
    period = site.settings.expect_every
    if not period:
        return None
    # A crawler in another time zone may be a day ahead. Any later date is a slip, which must not silence us.
    tomorrow = (now.date() + timedelta(days=1)).isoformat()
    latest = site.latest_crawl(until=tomorrow)
    since = _arrival(site, date.fromisoformat(latest), now) if latest else watched_since.astimezone(now.tzinfo)
    missed = (now - since - min(period / 4, _LONGEST_GRACE)) // period
    if missed < 1:
        return None
    due = since + missed * period
    history = f"The latest is that of {latest}." if latest else "There has been none yet."
    diagnosis = f"A crawl was due in {site.crawls} by {due:%Y-%m-%d %H:%M %Z}. {history}"
    return Alert(site.name, due.date().isoformat(), {MISSING_CRAWL: diagnosis})


def _arrival(site: Site, day: date, now: datetime) -> datetime:
    """When the day's last file came, held between the schedule's time and the day's end: files get copied later."""
    earliest = datetime.combine(day, site.project.settings.schedule.at, now.tzinfo)
    end = datetime.combine(day, time.max, now.tzinfo)
    times = [info.modified for info in site.listing(site.crawls, day.isoformat()).values()]
    return min(max(datetime.fromtimestamp(max(times), now.tzinfo), earliest), end) if times else end
