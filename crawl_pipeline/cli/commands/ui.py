import os
import sys
from typing import Annotated

import typer

from crawl_pipeline.cli.options import ProjectOption


def command(
    port: Annotated[int, typer.Option(help="The port to serve on.")] = 3000, project: ProjectOption = None
) -> None:
    """Start Dagster's web interface and its daemon, on loopback."""
    from crawl_pipeline.orchestration.instance import open_instance
    from crawl_pipeline.project import PROJECT_VARIABLE, Project

    opened = Project.open(project)
    with open_instance(opened) as instance:
        home = instance.root_directory
    environment = os.environ | {"DAGSTER_HOME": home, PROJECT_VARIABLE: str(opened.folder)}
    arguments = ["-m", "dagster", "dev", "-m", "crawl_pipeline.definitions", "-h", "127.0.0.1", "-p", str(port)]
    os.execve(sys.executable, [sys.executable, *arguments], environment)
