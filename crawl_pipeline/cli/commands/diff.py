from typing import TYPE_CHECKING, Annotated, Any

import typer

from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import note, progress_bars, say, say_check, say_findings
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.wording import diff_summary
from crawl_pipeline.runtime.scratch import scratch_folder

if TYPE_CHECKING:
    from crawl_pipeline.assets.diff.sides import Side
    from crawl_pipeline.model.settings import SiteSettings
    from crawl_pipeline.warehouse.storage.location import Location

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
    from crawl_pipeline.assets.diff.sides import open_sides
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

    with scratch_folder() as scratch:
        with progress_bars():
            sides = open_sides(locations[0], locations[1], settings, limit, scratch)
        for location, side in zip(locations, sides, strict=True):
            unscoped = [f"{location} records no scope, so that is not checked."] if side.crawl.scope is None else []
            for text in (*side.notes, *unscoped):
                note(f"note: {text}")
        if not _compare(*sides, settings, limit, ignore_scope, target):
            raise typer.Exit(1)


def _compare(
    before: "Side", now: "Side", settings: "SiteSettings", limit: str, ignore_scope: bool, target: "Location | None"
) -> bool:
    """Compares the sides, prints the result, and returns whether every check passed."""
    from crawl_pipeline.assets.diff.asset import compare, same_scope
    from crawl_pipeline.assets.diff.diagnosis import size_ratio
    from crawl_pipeline.model.tables import DIFF, PAGERANK
    from crawl_pipeline.query.export import export
    from crawl_pipeline.query.views import create_finding_views
    from crawl_pipeline.warehouse.database import Database
    from crawl_pipeline.warehouse.site import RANKS_FILE

    scope = same_scope(before.crawl, now.crawl)
    if not scope.passed and not ignore_scope:
        say_check(scope._replace(message=f"{scope.message} --ignore-scope compares them anyway."))
        return False
    if not scope.passed:
        note("note: the scopes differ. Only URLs that fit both sides' `include` and `exclude` are compared.")
    self_diff = now.self_diff if before.self_diff.passed else before.self_diff
    if not self_diff.passed:
        say_check(self_diff)
        return False

    with Database(limit, settings.own_fields) as db:
        summary = compare(db, before.crawl, now.crawl, settings, None)
        if target:
            rows = db.connection.view("diff_rows").select(*(column.name for column in DIFF)).order("url")
            export(db.connection, rows, target)
        say(diff_summary(summary))
        if any(summary[count] for count in ("rows", "others_changed", "redirects_changed", "links_broken")):
            for view, crawl in (("ranks", now.crawl), ("previous_ranks", before.crawl)):
                ranks = crawl.snapshot.parent / RANKS_FILE
                db.parquet_view(view, [ranks] if ranks.exists() else [], PAGERANK)
            create_finding_views(db, settings.segments)
            say_findings(db, _FINDINGS_SHOWN)
    size = size_ratio(summary, settings)
    say_check(self_diff)
    say_check(size)
    return size.passed
