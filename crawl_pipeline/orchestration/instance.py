"""The Dagster instance that `run` and `ui` share."""

import dagster as dg
from dagster._core.instance.ref import InstanceRef
from filelock import FileLock

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.orchestration.partitions import add_sites
from crawl_pipeline.warehouse.home import home_folder
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage.location import Location

_CONFIG = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Keeps each step's events out of the terminal. The UI has them all.
python_logs:
  python_log_level: INFO
# Steps print nothing, and capturing that starts four processes a run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
# Fails a run that never starts, which would otherwise keep its place in the queue.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600
concurrency:
  runs:
    max_concurrent_runs: 6
    tag_concurrency_limits:
      # Each build uses every core, and up to `memory_limit`.
      - key: dagster/partition
        limit: 2
      # A site's days are built one after another, since each diff needs the day before.
      - key: dagster/partition/site
        value: {applyLimitPerUniqueValue: true}
        limit: 1
      # Crawls take hours, and must leave room for builds.
      - key: crawl-pipeline/crawl
        limit: 4
"""


def open_instance(project: Project) -> dg.DagsterInstance:
    """Opens the instance in $DAGSTER_HOME, or else in the project's .dagster/, and adds a partition for each site."""
    home = home_folder(project)
    config = home / "dagster.yaml"
    with FileLock(home / "setup.lock"):  # Otherwise two first runs would both create its databases.
        if not config.exists():
            Location(str(config)).create(_CONFIG.encode())
        try:
            reference = InstanceRef.from_dir(str(home), overrides={"telemetry": {"enabled": False}})
            instance = dg.DagsterInstance.from_ref(reference)
        except Exception as error:
            # The cause may be bad YAML, an unset variable, a missing extra or a database outage.
            raise PipelineError(f"{config}: Dagster cannot start with this. {error}") from None
        add_sites(instance, project.sites())
    return instance
