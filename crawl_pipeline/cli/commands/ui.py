from typing import Annotated

import typer

from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import note


def command(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to serve on.")] = 3000,
    project: ProjectOption = None,
) -> None:
    """Start Dagster's web interface, the daily schedule and the sensors, on loopback."""
    from crawl_pipeline.warehouse.project import Project

    opened = Project.open(project)

    from crawl_pipeline.orchestration.services import serve

    serve(opened, port, on_ready=lambda url: note(f"Serving {url} (Ctrl-C stops it)"))
