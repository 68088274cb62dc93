"""The diff asset: what changed between two crawls."""

from dataclasses import dataclass
from pathlib import Path

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.diff.diagnosis import size_ratio
from crawl_pipeline.assets.diff.page_changes import find_page_changes
from crawl_pipeline.assets.diff.respelling import respell_views
from crawl_pipeline.assets.staleness import Check
from crawl_pipeline.errors import CheckFailedError, PipelineError
from crawl_pipeline.extract import robots
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.model.tables import BROKEN_LINKS, DIFF, REDIRECT_DIFF, SNAPSHOT
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Record, Warehouse, read_record
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.scope import Scope, diff_patterns, differences
from crawl_pipeline.warehouse.site import SNAPSHOT_FILE
from crawl_pipeline.warehouse.storage.location import Location


@dataclass(frozen=True)
class Crawl:
    """One side of a diff."""

    snapshot: Location
    merged: Merged
    scope: Scope | None  # None where it was not recorded

    @classmethod
    def published(cls, warehouse: Warehouse, day_folder: Location) -> "Crawl":
        record = read_record(day_folder / SNAPSHOT_FILE)
        if not record:
            raise PipelineError(f"{day_folder / SNAPSHOT_FILE} is missing. `crawl-pipeline run` builds it.")
        return cls(day_folder / SNAPSHOT_FILE, Merged.open(warehouse, record["inputs"]["merged"]), record["scope"])

    def create_views(self, db: Database) -> None:
        db.parquet_view("snapshot", [self.snapshot], SNAPSHOT)
        self.merged.create_views(db)
        respell_views(db, self.merged)


def build_diff(build: Build) -> None:
    site, previous_day = build.site, build.inputs["previous_day"]
    now = Crawl.published(build.warehouse, site.published / build.day)
    # A site's first day stands in for its own previous crawl, which gives the empty diff.
    before = Crawl.published(build.warehouse, site.published / previous_day) if previous_day else now
    scope_check = same_scope(before, now)
    if not scope_check.passed:
        advice = (
            f" `crawl-pipeline diff --site '{site.name}' {previous_day} {build.day} --ignore-scope` compares them "
            "anyway. The next crawl's diff will work unaided."
        )
        raise CheckFailedError(scope_check.name, scope_check.message + advice)
    with build.database() as db:
        summary = compare(db, before, now, site.settings) | {"previous_day": previous_day}
        write_diff(db, build.staging, build.record(scope_check, size_ratio(summary, site.settings), facts=summary))


def same_scope(before: Crawl, now: Crawl) -> Check:
    differing = differences(before.scope, now.scope) if before.scope is not None and now.scope is not None else []
    if differing:
        return Check("same_scope", False, f"The diff is refused, since the scope changed: {'; '.join(differing)}.")
    return Check("same_scope", True, "Both snapshots record the same scope.")


def compare(db: Database, before: Crawl, now: Crawl, settings: SiteSettings) -> Record:
    """Make diff_rows, redirect_diff and broken_links, of the URLs in both scopes. Returns their summary."""
    now.create_views(db)
    with db.schema("previous"):
        before.create_views(db)
    db.connection.create_function("is_disallowed", robots.is_disallowed)
    now_facts, before_facts = now.merged.facts, before.merged.facts
    params = {
        # Crawled pages and pages that were only measured are no sample of each other.
        "presence_known": _kind_of_day(now_facts) == _kind_of_day(before_facts),
        **diff_patterns(before.scope, now.scope),
        "lcp_tolerance": settings.lcp_tolerance_ms,
        "score_tolerance": settings.score_tolerance,
        "links_known_now": now_facts["links_known"],
        "has_previous": before is not now,
        "redirects_known_now": now_facts["redirects_known"],
        "redirects_known_before": before_facts["redirects_known"],
    }
    find_page_changes(db, **params)
    db.table("page_changes", "models/diff/routes", is_crawled=_kind_of_day(now_facts) == "crawled")
    for table in ("reasons", "redirect_diff", "broken_links"):
        db.table(table, f"models/diff/{table}", **params)
    db.view("diff_rows", "models/diff/diff")
    (summary,) = db.rows("models/diff/summary", **params)
    return summary


def _kind_of_day(facts: Record) -> str:
    if facts["fetches"]:
        return "crawled"
    return "only measured" if facts["only_measured"] else "only links"


def write_diff(db: Database, folder: Path, footer: Record) -> None:
    for name, table in (("redirect_diff", REDIRECT_DIFF), ("broken_links", BROKEN_LINKS)):
        db.write("models/diff/as_made", table, folder / f"{name}.parquet", footer, name=name)
    db.write("models/diff/diff", DIFF, folder / "diff.parquet", footer)
