"""The local folder for what is neither a crawl nor a result: Dagster's databases, locks and the crawlers' logs."""

import os
from pathlib import Path

from crawl_pipeline.warehouse.project import Project


def home_folder(project: Project, *names: str) -> Path:
    """$DAGSTER_HOME, else the project's .dagster/, or a folder in it. It is made if need be."""
    folder = Path(os.environ.get("DAGSTER_HOME") or project.folder / ".dagster").expanduser().resolve().joinpath(*names)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
