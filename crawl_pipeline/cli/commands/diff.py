from contextlib import ExitStack
from enum import StrEnum
from typing import Annotated, Any

import typer

from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import note, say_check
from crawl_pipeline.errors import PipelineError

# These are taken from the settings of the site that --site names.
_INHERITED = {
    *("lcp_tolerance_ms", "score_tolerance", "max_diff_ratio", "segments", "fields"),
    *("critical_pages", "critical_site_share", "critical_segment_share", "mute"),
}


class Severity(StrEnum):
    CRITICAL = "critical"
    WARNING = "warning"


def command(
    before: Annotated[str, typer.Argument(envvar="DIFF_PREV", help="A crawl file or folder; with --site, also a day.")],
    after: Annotated[str, typer.Argument(envvar="DIFF_CURR", help="The later one.")],
    out: Annotated[
        str | None,
        typer.Option(envvar="DIFF_OUT", metavar="FILE", help="Write the diff: .csv, .json, .jsonl or .parquet."),
    ] = None,
    site: Annotated[
        str | None, typer.Option(metavar="SITE", help="Use this site's published days and settings.")
    ] = None,
    url_map: Annotated[
        tuple[str, str] | None,
        typer.Option("--map", metavar="REGEX REPLACEMENT", help="Rewrite both sides' URLs, to compare two hosts."),
    ] = None,
    ignore_scope: Annotated[
        bool, typer.Option("--ignore-scope", help="Compare across a change of scope, on the URLs that are in both.")
    ] = False,
    fail_on: Annotated[
        Severity | None,
        typer.Option(case_sensitive=False, help="Also exit with 1 on an incident of this severity, or a graver one."),
    ] = None,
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
    from crawl_pipeline.cli.diffing import compared_outcome, published_outcome, show
    from crawl_pipeline.model.manifests import Check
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
        inherited = days.settings.model_dump(include=_INHERITED)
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
        is_same_question = site and not settings.rewrite and settings.model_dump(include=_INHERITED) == inherited
        outcome = published_outcome(days, locations, limit, resources) if is_same_question else None
        outcome = outcome or compared_outcome(locations, settings, limit, ignore_scope, resources)
        severities = show(outcome, target)
    for check in outcome.checks:
        say_check(check)
    failing = {"critical"} if fail_on == Severity.CRITICAL else {"critical", "warning"} if fail_on else set()
    if found := sorted(failing & severities):
        say_check(Check("fail_on", False, f"There is a {found[0]} incident."))
    raise typer.Exit(0 if all(check.passed for check in outcome.checks) and not found else 1)
