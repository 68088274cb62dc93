from typing import Annotated

import typer

from crawl_pipeline.cli.options import ProjectOption, SitesOption


def command(
    site: SitesOption = None,
    day: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="Default: every day.")] = None,
    only: Annotated[
        str | None, typer.Option(metavar="ASSET", help="Redo this asset, build what it lacks, and go no further.")
    ] = None,
    rescope: Annotated[bool, typer.Option("--rescope", help="Give published days the scope now in force.")] = False,
    crawl: Annotated[bool, typer.Option("--crawl", help="First run each site's crawler, for today.")] = False,
    project: ProjectOption = None,
) -> None:
    """Build all that is missing or stale."""
    from crawl_pipeline.cli.running import run_project
    from crawl_pipeline.warehouse.project import Project

    raise typer.Exit(run_project(Project.open(project), site, day, only, rescope, crawl))
