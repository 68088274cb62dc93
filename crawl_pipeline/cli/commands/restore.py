from typing import Annotated

import typer

from crawl_pipeline.cli.options import NamedDayOption, ProjectOption, SiteOption
from crawl_pipeline.cli.terminal import progress_bars, say


def command(
    day: NamedDayOption,
    site: SiteOption = None,
    file: Annotated[str | None, typer.Option(metavar="NAME", help="Default: every replaced file.")] = None,
    project: ProjectOption = None,
) -> None:
    """Put back the files that others replaced within the last 30 days, beside those others."""
    from crawl_pipeline.assets.publishing import materialize
    from crawl_pipeline.assets.upkeep.forgetting import restore_files
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import Site

    opened = Project.open(project)
    chosen = Site(opened, opened.choose_site(site))
    names = restore_files(chosen, day, file)
    with progress_bars():
        materialize(opened, chosen.name, day, "pages")
    say(f"Restored {', '.join(names)} to {chosen.name} {day}. `crawl-pipeline run` builds the rest.")
