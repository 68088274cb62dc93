import json
from typing import Annotated

import typer

from crawl_pipeline.cli.options import Format, FormatOption, ProjectOption, SitesOption
from crawl_pipeline.cli.terminal import note, say
from crawl_pipeline.model.wording import counted


def command(
    site: SitesOption = None,
    days: Annotated[int, typer.Option(min=1, metavar="N", help="How many of the latest crawl days to show.")] = 14,
    output_format: FormatOption = Format.TABLE,
    project: ProjectOption = None,
) -> None:
    """Show which days are done, stale or failed, and why."""
    from crawl_pipeline.assets.overview import day_statuses
    from crawl_pipeline.assets.upkeep.verification import Inventory
    from crawl_pipeline.cli.output import quiet_if_pipe_closes
    from crawl_pipeline.cli.status_text import day_list, grid
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import Site

    opened = Project.open(project)
    for fault in opened.misplaced(site):
        note(f"ignored: {fault}")
    names = opened.choose_sites(site)
    sites = [Site(opened, name).list_all() for name in names]
    crawl_days = sorted({day for each in sites for day in each.days()})
    shown = crawl_days[-days:]
    missing = Inventory(opened.warehouse).missing
    statuses = {each.name: day_statuses(each, shown[0], missing) if shown else [] for each in sites}

    with quiet_if_pipe_closes():
        if output_format == Format.JSON:
            say(json.dumps([status._asdict() for name in names for status in statuses[name]], indent=1))
        elif not shown:
            say("\n".join(f"{name}  no crawl yet" for name in names))
        else:
            typer.echo("\n".join(grid(statuses, shown) if len(names) > 1 else day_list(statuses[names[0]], shown[0])))
    if earlier := len(crawl_days) - len(shown):
        note(
            f"note: of {counted(earlier, 'earlier day')}, only those without a report were looked at. "
            f"--days {len(crawl_days)} shows them all."
        )
