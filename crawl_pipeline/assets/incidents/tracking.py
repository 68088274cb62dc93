"""Groups a day's findings by cause, and carries earlier incidents on. Each step is in sql/models/incidents/."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pyarrow as pa

from crawl_pipeline.assets.diff.crawls import Crawl
from crawl_pipeline.assets.findings.judging import matches, view_plain_findings
from crawl_pipeline.model import incident_tables
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.warehouse.database import Database, sql_text
from crawl_pipeline.warehouse.scope import patterns
from crawl_pipeline.warehouse.site import INCIDENT_PAGES_FILE, INCIDENTS_FILE
from crawl_pipeline.warehouse.storage.location import Location

# Places are chosen on a sample of about this many healthy pages, and as many of each lot. Counts are always exact.
_SAMPLE = 10_000
# A lot is split into at most three places. Finding a fourth shows that the damage is widespread.
_ROUNDS = 4
# This many damaged pages with no place in common are one scattered fault. Fewer are taken to be unrelated.
_SEVERAL = 4
_MUTES = pa.schema({"mute": pa.int32(), "kind": pa.string(), "last_day": pa.date32(), "reason": pa.string()})


@dataclass(frozen=True)
class Moment:
    """Where a day stands in its site's story."""

    site: str
    day: str
    earlier: Location | None = None  # This is the folder of the latest earlier day with incidents.
    forget_through: str | None = None  # What has not been seen since this day is too old to keep.
    close_through: str | None = None  # What was resolved by this day can no longer reopen.


def track(db: Database, now: Crawl, settings: SiteSettings, moment: Moment, of_any_direction: bool = False) -> None:
    """Makes the tables `incident_rows` and `members`, from `finding_rows` and the views of the two crawls."""
    included, excluded = patterns(now.scope)
    params = {
        **vars(moment),
        "of_any_direction": of_any_direction,
        "included": included,
        "excluded": excluded,
        "is_crawled": now.facts.fetches > 0,
        "links_known": now.facts.links_known,
        "lcp_tolerance": settings.lcp_tolerance_ms,
        "score_tolerance": settings.score_tolerance,
        "has_segments": bool(settings.segments),
        "critical_pages": settings.critical_pages,
        "site_share": settings.critical_site_share,
        "segment_share": settings.critical_segment_share,
        "accept_after_days": settings.accept_after / timedelta(days=1),
        "stride": (now.facts.documents + (now.settled or 0)) // _SAMPLE + 1,
        "sample": _SAMPLE,
        "several": _SEVERAL,
    }

    def make(*names: str) -> None:
        for name in names:
            db.table(name, f"models/incidents/{name}", **params)

    db.execute(sql_text("models/incidents/macros"))
    _declare_mutes(db, settings, moment.day)
    _open_earlier(db, moment.earlier)
    if now.settled is None:
        db.execute("create view settled_pages as select '' as url, '' as template, true as is_indexable where false")
    db.view("site_pages", "models/incidents/site_pages")
    with db.in_any_order():
        make("damage", "sightings", "healed", "held")
        _find_followers(db)
        db.view("roots", "models/incidents/roots")
        make("lots", "census", "mentions", "healthy")
        _choose_places(db, params)
        make("placed", "groups", "members", "ill_pages", "tallies", "arrivals", "weighed", "massive", "worded")
        db.table("incident_rows", "models/incidents/incidents", **params)


def track_plain(db: Database, now: Crawl, settings: SiteSettings, day: str, of_any_direction: bool = False) -> None:
    """Makes findings and incidents from a diff's relations alone, with no memory of earlier crawls."""
    view_plain_findings(db)
    with db.in_any_order(), db.joins_as_written():  # The findings are read several times.
        db.execute("create table findings as from finding_rows; create or replace view finding_rows as from findings")
    track(db, now, settings, Moment("", day), of_any_direction)


def _declare_mutes(db: Database, settings: SiteSettings, day: str) -> None:
    """Makes the table `mutes` of those in force, and the macro that tests a URL against one of them."""
    in_force = {n: mute for n, mute in enumerate(settings.mute) if not mute.until or day <= mute.until.isoformat()}
    rows = [
        {"mute": n, "kind": mute.kind, "last_day": mute.until, "reason": mute.reason} for n, mute in in_force.items()
    ]
    db.table_of("mutes", rows, _MUTES)
    cases = "".join(
        f" when mute = {n} then {matches(db, f'mute_pattern_{n}', mute.url)}"
        for n, mute in in_force.items()
        if mute.url
    )
    db.execute(f"create macro fits_mute(mute, url) as case when mute is null then true{cases} else true end")


def _open_earlier(db: Database, folder: Location | None) -> None:
    db.parquet_view("members_before", [folder / INCIDENT_PAGES_FILE] if folder else [], incident_tables.INCIDENT_PAGES)
    db.parquet_view("stored_incidents", [folder / INCIDENTS_FILE] if folder else [], incident_tables.INCIDENTS)
    db.table("incidents_before", "models/incidents/earlier")


def _find_followers(db: Database) -> None:
    """Makes the table `followers`, of the findings that are only consequences of another."""
    db.table("followers", "models/incidents/echoes")
    db.table("lost_links", "models/incidents/lost_links")
    for hubs in ("failed_hubs", "dropped_hubs") if db.count("lost_links") else ():
        db.table("hubs", f"models/incidents/{hubs}")
        db.execute(f"insert into followers {db.text('models/incidents/cut_off')}")


def _choose_places(db: Database, params: dict[str, Any]) -> None:
    """Fills `chosen` with the places in which each lot's damage stands out, the best first."""
    db.execute(
        "create table chosen (lot ubigint, place struct(type varchar, value varchar), coverage double, round int)"
    )
    for number in range(1, _ROUNDS + 1):
        found = db.execute(f"insert into chosen {db.text('models/incidents/best_places')}", **params, round=number)
        if not found.fetchall()[0][0]:
            return
