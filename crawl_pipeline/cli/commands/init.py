import os
import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import note, say


def command(
    url: Annotated[str, typer.Argument(metavar="URL", help="Where the crawl starts. It stays in that folder.")],
    project: ProjectOption = None,
) -> None:
    """Write a project that crawls a site with wget every day."""
    from crawl_pipeline.crawler.starter import write_starter
    from crawl_pipeline.model.settings import SETTINGS_FILE
    from crawl_pipeline.warehouse.project import PROJECT_VARIABLE

    folder = Path(project or os.environ.get(PROJECT_VARIABLE) or ".")
    site = write_starter(folder, url)
    option = "" if folder == Path() else f" --project {shlex.quote(str(folder))}"
    say(f"Wrote {folder / SETTINGS_FILE}, with the site {site}. Next:")
    say(f"  crawl-pipeline run --crawl{option}    # the first crawl")
    say(f"  crawl-pipeline ui{option}             # one every day")
    if not shutil.which("wget"):
        note("wget is not installed, and the crawl needs it.")
