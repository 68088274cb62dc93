"""The Dagster instance that `run` and `ui` share."""

import os
from pathlib import Path

import dagster as dg
from filelock import FileLock

from crawl_pipeline.orchestration.partitions import SITES
from crawl_pipeline.project import Project

_CONFIG = """\
telemetry:
  enabled: false
# Each run uses every core, and up to `memory_limit`.
concurrency:
  runs:
    max_concurrent_runs: 2
"""


def open_instance(project: Project) -> dg.DagsterInstance:
    """The one in $DAGSTER_HOME, else in the project's .dagster/, with a partition for each site."""
    home = Path(os.environ.get("DAGSTER_HOME") or project.folder / ".dagster").expanduser().resolve()
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "setup.lock"):  # two first runs would both create its databases
        if not (home / "dagster.yaml").exists():
            (home / "dagster.yaml").write_text(_CONFIG)
        instance = dg.DagsterInstance.from_config(str(home))
        assert SITES.name
        instance.add_dynamic_partitions(SITES.name, project.sites())
    return instance
