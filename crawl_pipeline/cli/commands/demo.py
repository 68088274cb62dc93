import shlex
from pathlib import Path
from typing import Annotated

import typer

from crawl_pipeline.cli.terminal import note, say, say_check, say_findings
from crawl_pipeline.errors import PipelineError

_MARKER = ".crawl-pipeline-demo"


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new or empty folder.")] = Path(
        "crawl-pipeline-demo"
    ),
) -> None:
    """Write a sample site's crawls, run the pipeline on them, and show what it finds."""
    from crawl_pipeline.assets.build import open_database
    from crawl_pipeline.assets.staleness import Plan
    from crawl_pipeline.cli.demo import write_demo
    from crawl_pipeline.cli.running import run_project
    from crawl_pipeline.query.views import create_day_views
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import Site

    if not (folder / _MARKER).exists():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise PipelineError(f"{folder} is not an empty folder. Name a new one: crawl-pipeline demo DIR")
        note(f"Writing the sample crawls to {folder}")
        write_demo(folder)
        (folder / _MARKER).touch()
    project = Project.open(folder)
    if exit_code := run_project(project):
        raise typer.Exit(exit_code)

    plan = Plan(Site(project, project.choose_site(None)))
    day = plan.site.choose_day(None)
    say(f"\nWhat changed on {day}, gravest first:")
    with open_database(plan.site) as db:
        create_day_views(db, plan, day)
        say_findings(db, 20)
    say()
    for check in plan.checks(day):
        say_check(check)
    say(f"\nNext, in {shlex.quote(str(folder))}:")
    say('  crawl-pipeline query "select url, url_pagerank from pages order by 2 desc limit 5"')
    say("  crawl-pipeline incidents")
    say("  crawl-pipeline report")
    say("  crawl-pipeline ui")
