import shutil
import sys
import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import duckdb
import typer

from crawl_pipeline.cli.options import DayOption, ProjectOption, SiteOption
from crawl_pipeline.cli.terminal import say
from crawl_pipeline.errors import PipelineError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def command(
    sql: str,
    site: SiteOption = None,
    day: DayOption = None,
    output_format: Annotated[Format, typer.Option("--format")] = Format.TABLE,
    project: ProjectOption = None,
) -> None:
    """Run SQL on the views of one site and day."""
    from crawl_pipeline.database import Database
    from crawl_pipeline.export import write
    from crawl_pipeline.plan import Plan
    from crawl_pipeline.project import Project
    from crawl_pipeline.site import Site
    from crawl_pipeline.views import create_day_views

    opened = Project.open(project)
    plan = Plan(Site(opened, opened.choose_site(site)))
    with Database(opened.settings.memory_limit) as db, tempfile.TemporaryDirectory() as folder:
        absent = create_day_views(db, plan, plan.site.choose_day(day))
        try:
            result = db.connection.sql(sql)
            if output_format is Format.TABLE:
                say(str(result))
                return
            write(db.connection, result, Path(folder, "result"), output_format)
        except duckdb.Error as error:
            reason = next((why for view, why in absent.items() if f"name {view} does not exist" in str(error)), None)
            raise PipelineError(reason or str(error)) from error
        with Path(folder, "result").open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
