"""What `diff` does: compares two crawls, or opens their published diff, and prints the outcome."""

from contextlib import ExitStack
from datetime import date
from itertools import zip_longest
from typing import NamedTuple

import typer

from crawl_pipeline.assets.diff.patterns import shared_edit
from crawl_pipeline.assets.snapshot import SELF_DIFF_PASSED
from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.assets.stored import open_diff, open_findings, open_incidents
from crawl_pipeline.cli.terminal import note, progress_bars, say, say_check, say_findings, say_graded
from crawl_pipeline.model import tables
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.model.wording import diff_summary
from crawl_pipeline.query.export import export
from crawl_pipeline.warehouse.crawl_folder import is_day
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.records import Record
from crawl_pipeline.warehouse.site import MANIFEST, RANKS_FILE, Site
from crawl_pipeline.warehouse.storage.location import Location

_LINES_SHOWN = 10


class Outcome(NamedTuple):
    db: Database  # It holds the diff's relations, and `finding_rows` and `incident_rows` unless `day` is None.
    summary: Record
    checks: list[Check]
    day: str | None  # This is the day as of which the incidents stand.


def published_outcome(site: Site, locations: list[Location], limit: str, resources: ExitStack) -> Outcome | None:
    """Opens the later day's own results, if they are up to date and were made against the earlier day."""
    plan, (before, now) = Plan(site), locations
    if not before.parent == now.parent == site.published:
        return None
    diff = plan.status(now.name, "diff")
    if diff.facts.get("previous_day") != before.name or not plan.is_done(now.name, "incidents"):
        return None
    db = resources.enter_context(Database(limit, site.settings.own_fields))
    for open_views in (open_diff, open_findings, open_incidents):
        open_views(db, plan, now.name)
    return Outcome(db, diff.facts, [SELF_DIFF_PASSED, diff.checks[-1]], now.name)


def compared_outcome(
    locations: list[Location], settings: SiteSettings, limit: str, ignore_scope: bool, resources: ExitStack
) -> Outcome:
    """Reads and compares the sides. A failed check that leaves no diff is printed, and ends the command."""
    # These are slow to import, and a published diff needs none of them.
    from crawl_pipeline.assets.diff.crawls import compare, same_scope
    from crawl_pipeline.assets.diff.diagnosis import size_ratio
    from crawl_pipeline.assets.diff.sides import open_sides
    from crawl_pipeline.assets.findings.judging import declare_findings
    from crawl_pipeline.assets.incidents.tracking import track_plain

    with progress_bars():
        db, sides = open_sides(locations, settings, limit, resources)
    for location, side in zip(locations, sides, strict=True):
        unscoped = [f"{location} records no scope, so that is not checked."] if side.crawl.scope is None else []
        for text in (*side.notes, *unscoped):
            note(f"note: {text}")
    before, now = sides
    scope = same_scope(before.crawl, now.crawl)
    if not scope.passed and not ignore_scope:
        say_check(scope._replace(message=f"{scope.message} --ignore-scope compares them anyway."))
        raise typer.Exit(1)
    if not scope.passed:
        note("note: the scopes differ. Only URLs that fit both sides' `include` and `exclude` are compared.")
    self_diff = now.self_diff if before.self_diff.passed else before.self_diff
    if not self_diff.passed:
        say_check(self_diff)
        raise typer.Exit(1)
    summary = compare(db, before.crawl, now.crawl, settings, None)
    checks = [self_diff, size_ratio(db, now.crawl, summary, settings)]
    if not any(summary[count] for count in ("rows", "others_changed", "redirects_changed", "links_broken")):
        return Outcome(db, summary, checks, None)
    _open_ranks(db, [] if settings.rewrite else locations)
    declare_findings(db, settings.segments)
    day = locations[1].name if is_day(locations[1].name) else date.today().isoformat()
    track_plain(db, now.crawl, settings, day)
    return Outcome(db, summary, checks, day)


def _open_ranks(db: Database, locations: list[Location]) -> None:
    """Only a published day has ranks."""
    for view, day in zip_longest(("previous_ranks", "ranks"), locations):
        is_ranked = day and day.is_folder() and (day / MANIFEST).exists() and (day / RANKS_FILE).exists()
        db.parquet_view(view, [day / RANKS_FILE] if is_ranked else [], tables.PAGERANK)


def show(outcome: Outcome, target: Location | None) -> set[str]:
    """Writes the diff, and prints its incidents and first findings. Returns the severities that are not muted."""
    db = outcome.db
    if target:
        rows = db.connection.view("diff_rows").select(*(column.name for column in tables.DIFF))
        export(db.connection, rows.order("url"), target)
    say(diff_summary(outcome.summary))
    if not outcome.day:
        return set()
    incidents = db.rows("views/diff_incidents", day=outcome.day)
    grades = ["muted" if incident["state"] == "muted" else incident["severity"] for incident in incidents]
    for grade, incident in zip(grades[:_LINES_SHOWN], incidents, strict=False):
        say_graded(grade, incident["summary"])
    if len(incidents) > _LINES_SHOWN:
        say(f"  and {len(incidents) - _LINES_SHOWN:,} more incidents")
    if db.count("change_rows") > _LINES_SHOWN and (edit := shared_edit(db)):
        say_graded("info", edit)
    if incidents:
        say("The gravest findings:")
    say_findings(db, _LINES_SHOWN)
    return set(grades)
