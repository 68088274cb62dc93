import shutil
from typing import TYPE_CHECKING, Annotated

import typer

from crawl_pipeline.cli.options import DayOption, ProjectOption, SiteOption
from crawl_pipeline.cli.terminal import note, progress_bars, say
from crawl_pipeline.errors import CheckFailedError, PipelineError

if TYPE_CHECKING:
    from crawl_pipeline.assets.staleness import Plan


def command(
    site: SiteOption = None,
    day: DayOption = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Copy the report to this file or folder.")] = None,
    project: ProjectOption = None,
) -> None:
    """Print the path of a day's HTML report, after building it if it is stale."""
    from crawl_pipeline.assets.staleness import Plan, State
    from crawl_pipeline.cli.output import out_location
    from crawl_pipeline.query.export import staged_for
    from crawl_pipeline.warehouse.crawl_folder import check_day_option
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import REPORT_FILE, Site

    opened = Project.open(project)
    target = out_location(opened, out) if out else None
    if out and target and (out.endswith("/") or target.is_folder()):
        target = target / REPORT_FILE
    plan = Plan(Site(opened, opened.choose_site(site), hashing=True))
    check_day_option(day)
    # The latest crawl is meant even if it is not built yet, or failed: an older report would mislead.
    if not (chosen := plan.site.choose_crawl(day)):
        raise PipelineError(f"There is no crawl in {plan.site.crawls / (day or '')}, and so no report.")
    day = chosen
    plan = _bring_up_to_date(plan, day)

    failed = [check for check in plan.checks(day) if not check.passed]
    if failed and plan.status(day, "report").state is not State.DONE:
        message = f"There is no report for {plan.site.name} on {day}, because {failed[0].name} failed. "
        raise CheckFailedError(failed[0].name, message + failed[0].message, failed[0].exit_code)
    for check in failed:
        note(f"note: {check.name} failed: {check.message}")
    report = plan.site.published / day / REPORT_FILE
    if target:
        with staged_for(target) as staged, report.local_copy() as source:
            shutil.copyfile(source, staged)
    say(str(target or report))


def _bring_up_to_date(plan: Plan, day: str) -> Plan:
    """Builds the day's report if it is stale, after the earlier days that it is compared with."""
    from crawl_pipeline.assets.staleness import Plan, State
    from crawl_pipeline.warehouse.site import Site

    project, name = plan.site.project, plan.site.name
    work = [(each, asset) for each in plan.site.folders if each < day for asset in ("pagerank", "diff", "incidents")]
    for each, asset in (*work, (day, "report")):
        if plan.status(each, asset).state is State.STALE:
            from crawl_pipeline.assets.publishing import materialize

            note(f"Building {asset} for {name} on {each}")
            with progress_bars():
                materialize(project, name, each, asset)
            plan = Plan(Site(project, name, hashing=True))
    return plan
