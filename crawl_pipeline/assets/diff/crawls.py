"""Two crawls side by side in one database, and their diff."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crawl_pipeline.assets.diff.comparing import find_differences, find_suspects
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.extract import robots
from crawl_pipeline.model import tables
from crawl_pipeline.model.manifests import Check, DayFacts, Scope
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.records import Record, read_record
from crawl_pipeline.warehouse.scope import diff_patterns, differences
from crawl_pipeline.warehouse.site import SNAPSHOT_FILE, Site
from crawl_pipeline.warehouse.storage.location import Location


@dataclass(frozen=True)
class Crawl:
    """One side of a diff: any relation of a snapshot's shape, with the merged crawl that it was made from."""

    # This makes snapshot, day_fetches, day_redirects and day_links. It is None if they have been made already.
    create_views: Callable[[Database], None] | None
    facts: DayFacts
    scope: Scope | None  # It is None if the crawl recorded no scope.
    # For a snapshot that holds only suspects, how many pages it leaves out as being the same on the other side.
    settled: int | None = None

    @classmethod
    def stored(cls, snapshot: Location, merged: Merged, scope: Scope | None, recorded_fields: list[str]) -> Crawl:
        def create_views(db: Database) -> None:
            db.parquet_view("snapshot", [snapshot], tables.snapshot(db.own_fields, recorded_fields))
            merged.create_views(db)
            if merged.manifest.has_older_urls:
                # This loads the readers, which is slow, and which no other query or diff needs.
                from crawl_pipeline.assets.diff.respelling import respell_views

                respell_views(db)

        return cls(create_views, merged.manifest.facts, scope)

    @classmethod
    def published(cls, warehouse: Warehouse, day_folder: Location) -> Crawl:
        record = read_record(day_folder / SNAPSHOT_FILE)
        if not record:
            raise PipelineError(f"{day_folder / SNAPSHOT_FILE} is missing. `crawl-pipeline run` builds it.")
        merged = Merged.open(warehouse, record["inputs"]["merged"])
        return cls.stored(day_folder / SNAPSHOT_FILE, merged, record["scope"], record.get("fields", []))


def published_crawls(site: Site, day: str, previous_day: str | None) -> tuple[Crawl, Crawl]:
    """A site's first day stands in for its own previous crawl, which gives the empty diff."""
    now = Crawl.published(site.project.warehouse, site.published / day)
    return Crawl.published(site.project.warehouse, site.published / previous_day) if previous_day else now, now


def same_scope(before: Crawl, now: Crawl) -> Check:
    differing = differences(before.scope, now.scope) if before.scope is not None and now.scope is not None else []
    if differing:
        return Check("same_scope", False, f"The diff is refused, since the scope changed: {'; '.join(differing)}.")
    return Check("same_scope", True, "Both snapshots record the same scope.")


def open_crawl(db: Database, schema: str, crawl: Crawl) -> None:
    with db.schema(schema):
        if crawl.create_views:
            crawl.create_views(db)
        db.view("robots_files", "models/diff/robots_files")


def open_crawls(db: Database, before: Crawl, now: Crawl) -> None:
    """Makes each crawl's views, the earlier one's in the schema `previous`."""
    open_crawl(db, "previous", before)
    open_crawl(db, "main", now)
    db.execute("create view snapshot_before as from previous.snapshot")
    db.connection.create_function("is_disallowed", robots.is_disallowed)
    db.connection.create_function("disallow_patterns", robots.disallow_patterns)


def diff_params(before: Crawl, now: Crawl, settings: SiteSettings) -> dict[str, Any]:
    return {
        # A day that was only measured lists other pages than a crawl, so between the two no page appears or disappears.
        "presence_known": _kind_of_day(now.facts) == _kind_of_day(before.facts),
        "is_crawled": _kind_of_day(now.facts) == "crawled",
        **diff_patterns(before.scope, now.scope),
        "lcp_tolerance": settings.lcp_tolerance_ms,
        "score_tolerance": settings.score_tolerance,
        "links_known_now": now.facts.links_known,
        "has_previous": before is not now,
        "redirects_known_now": now.facts.redirects_known,
        "redirects_known_before": before.facts.redirects_known,
    }


def compare(db: Database, before: Crawl, now: Crawl, settings: SiteSettings, day_before: str | None) -> Record:
    """Makes the relations of DIFF_FILES, for the URLs in both scopes. Returns their summary."""
    open_crawls(db, before, now)
    params = diff_params(before, now, settings)
    db.execute("create table suspects (url_key bigint)")
    if now.settled is not None:
        db.execute("insert into suspects select url_key from snapshot union all select url_key from snapshot_before")
    elif before is not now:
        find_suspects(db, **params)
    find_differences(db, day_before, **params)
    with db.joins_as_written():
        db.table("redirect_diff_rows", "models/diff/redirect_diff", **params)
        db.table("broken_link_rows", "models/diff/broken_links", **params)
    (summary,) = db.rows("models/diff/summary", **params, settled_pages=now.settled or 0)
    return summary


def _kind_of_day(facts: DayFacts) -> str:
    if facts.fetches:
        return "crawled"
    return "only measured" if facts.only_measured else "only links"
