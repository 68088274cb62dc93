from contextlib import ExitStack
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import note, progress_bars, say, say_check, say_findings
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.wording import diff_summary

if TYPE_CHECKING:
    from crawl_pipeline.model.manifests import Check
    from crawl_pipeline.model.settings import SiteSettings
    from crawl_pipeline.warehouse.database import Database
    from crawl_pipeline.warehouse.site import Site
    from crawl_pipeline.warehouse.storage.location import Location

    # The database with the diff's relations, its summary, and the result of `self_diff_empty`.
    Compared = tuple[Database, dict[str, Any], Check]

_FINDINGS_SHOWN = 10


def command(
    before: Annotated[str, typer.Argument(envvar="DIFF_PREV", help="A crawl file or folder; with --site, also a day.")],
    after: Annotated[str, typer.Argument(envvar="DIFF_CURR", help="The later one.")],
    out: Annotated[
        str | None,
        typer.Option(envvar="DIFF_OUT", metavar="FILE", help="Write the diff: .csv, .json, .jsonl or .parquet."),
    ] = None,
    site: Annotated[
        str | None, typer.Option(metavar="SITE", help="Use this site's published days, tolerances and own fields.")
    ] = None,
    url_map: Annotated[
        tuple[str, str] | None,
        typer.Option("--map", metavar="REGEX REPLACEMENT", help="Rewrite both sides' URLs, to compare two hosts."),
    ] = None,
    ignore_scope: Annotated[
        bool, typer.Option("--ignore-scope", help="Compare across a change of scope, on the URLs that are in both.")
    ] = False,
    lcp_tolerance_ms: Annotated[float | None, typer.Option(envvar="DIFF_LCP_TOLERANCE_MS", help="Default: 50.")] = None,
    score_tolerance: Annotated[float | None, typer.Option(envvar="DIFF_SCORE_TOLERANCE", help="Default: 0.5.")] = None,
    max_diff_ratio: Annotated[float | None, typer.Option(help="Default: 0.5.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="OURS=YOURS", help="Read a table's column under another name.")
    ] = None,
    memory_limit: Annotated[
        str | None, typer.Option(metavar="SIZE", help="As the setting `memory_limit`. Default: 4GB.")
    ] = None,
    project: ProjectOption = None,
) -> None:
    """Compare any two crawls. It needs no project."""
    from crawl_pipeline.assets.diff.diagnosis import size_ratio
    from crawl_pipeline.model.settings import Settings, SiteSettings, validate
    from crawl_pipeline.query.export import format_of
    from crawl_pipeline.warehouse.crawl_folder import is_day
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import Site
    from crawl_pipeline.warehouse.storage.location import Location

    opened = Project.open(project)
    inherited: dict[str, Any] = {}
    if site:
        days = Site(opened, opened.choose_site(site))
        kept = {"lcp_tolerance_ms", "score_tolerance", "max_diff_ratio", "segments", "fields"}
        inherited = days.settings.model_dump(include=kept)
        memory_limit = memory_limit or opened.settings.memory_limit
    elif len(with_fields := [name for name, each in opened.settings.sites.items() if each.fields]) == 1:
        inherited = opened.settings.site(with_fields[0]).model_dump(include={"fields"})
    elif with_fields:
        note(f"note: several sites have fields of their own. To compare one's, add --site: {', '.join(with_fields)}.")
    locations = [Location.parse(text) for text in (before, after)]
    for place, text in enumerate((before, after)):
        if site and (is_day(text) or not locations[place].exists()):
            locations[place] = days.published / days.choose_day(text)
    given = {
        "lcp_tolerance_ms": lcp_tolerance_ms,
        "score_tolerance": score_tolerance,
        "max_diff_ratio": max_diff_ratio,
        "rewrite": [url_map] if url_map else None,
        "columns": dict(pair.partition("=")[::2] for pair in column or ()),
    }
    settings = validate(SiteSettings, inherited | {k: v for k, v in given.items() if v is not None}, "Bad option")
    limit = validate(Settings, {"memory_limit": memory_limit} if memory_limit else {}, "Bad option").memory_limit
    target = Location.parse(out) if out else None
    if target:
        format_of(target)
        target.exists()  # This reports wrong keys or a missing bucket before the work is done.
        if any(map(target.is_within, locations)):
            raise PipelineError(f"{target}: --out would write over, or into, one of the crawls. Choose another place.")
        # A file that is compared shows a day's folder even where there is no project.
        day_folders = (location.parent for location in locations if is_day(location.parent.name))
        if format_of(target) == "jsonl" and any(map(target.is_within, (opened.crawls, *day_folders))):
            raise PipelineError(
                f"{target}: with no rows, a .jsonl file is empty, and among the crawls it would fail its day. "
                "Choose another place or format."
            )

    with ExitStack() as resources:
        is_same_question = site and not (settings.rewrite or settings.tolerances != days.settings.tolerances)
        compared = _published(days, locations, limit, resources) if is_same_question else None
        db, summary, self_diff = compared or _compared(locations, settings, limit, ignore_scope, resources)
        _show(db, summary, settings, target)
    size = size_ratio(summary, settings)
    say_check(self_diff)
    say_check(size)
    raise typer.Exit(0 if size.passed else 1)


def _published(site: "Site", locations: list["Location"], limit: str, resources: ExitStack) -> "Compared | None":
    """Opens the later day's own diff, if that is up to date and was made against the earlier day."""
    from crawl_pipeline.assets.snapshot import SELF_DIFF_PASSED
    from crawl_pipeline.assets.staleness import Plan, State
    from crawl_pipeline.query import views
    from crawl_pipeline.warehouse.database import Database

    plan, (before, now) = Plan(site), locations
    if not before.parent == now.parent == site.published:
        return None
    diff = plan.status(now.name, "diff")
    if diff.state is not State.DONE or diff.facts["previous_day"] != before.name:
        return None
    db = resources.enter_context(Database(limit, site.settings.own_fields))
    views.create_snapshot_view(db, plan, now.name)
    views.create_diff_views(db, plan, now.name)
    _open_ranks(db, locations)
    return db, diff.facts, SELF_DIFF_PASSED


def _compared(
    locations: list["Location"], settings: "SiteSettings", limit: str, ignore_scope: bool, resources: ExitStack
) -> "Compared":
    """Reads and compares the sides. A failed check is printed, and ends the command."""
    from crawl_pipeline.assets.diff.asset import compare, same_scope
    from crawl_pipeline.assets.diff.sides import open_sides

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
    _open_ranks(db, [] if settings.rewrite else locations)
    return db, summary, self_diff


def _open_ranks(db: "Database", locations: list["Location"]) -> None:
    """Only a published day has ranks."""
    from crawl_pipeline.model.tables import PAGERANK
    from crawl_pipeline.warehouse.site import MANIFEST, RANKS_FILE

    for view, day in zip_longest(("previous_ranks", "ranks"), locations):
        is_ranked = day and day.is_folder() and (day / MANIFEST).exists() and (day / RANKS_FILE).exists()
        db.parquet_view(view, [day / RANKS_FILE] if is_ranked else [], PAGERANK)


def _show(db: "Database", summary: dict[str, Any], settings: "SiteSettings", target: "Location | None") -> None:
    from crawl_pipeline.model.tables import DIFF
    from crawl_pipeline.query.export import export
    from crawl_pipeline.query.views import create_finding_views

    if target:
        export(db.connection, db.connection.view("diff_rows").select(*(c.name for c in DIFF)).order("url"), target)
    say(diff_summary(summary))
    if any(summary[count] for count in ("rows", "others_changed", "redirects_changed", "links_broken")):
        create_finding_views(db, settings.segments)
        say_findings(db, _FINDINGS_SHOWN)
