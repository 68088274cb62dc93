"""What the reconciling sensor costs with 50 sites of 365 built days: python -m benchmarks.sensor"""

import resource
import time
from datetime import date, timedelta
from pathlib import Path

import dagster as dg

from benchmarks.harness import cached
from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.orchestration import reconcile
from crawl_pipeline.orchestration.factory import build_definitions
from crawl_pipeline.orchestration.instance import open_instance
from crawl_pipeline.warehouse.project import Project

SITES = 50
DAYS = [(date(2026, 1, 1) + timedelta(number)).isoformat() for number in range(365)]


def write_project(folder: Path) -> None:
    (folder / "crawl-pipeline.toml").write_text('[schedule]\nquiet_for = "0s"\n')
    for day in DAYS:
        crawl = folder / "crawls" / "site0" / day
        crawl.mkdir(parents=True)
        (crawl / "pages.csv").write_text("url,status\nhttps://example.com/,200\n")
    # Links spare building each site. The sensor lists and reads them all the same.
    for name in ("crawls", "warehouse/sites", "warehouse/state"):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(1, SITES):
            (folder / name / f"site{number}").symlink_to("site0")


def main() -> None:
    project = Project.open(cached("sensor", write_project))
    for day in DAYS:
        materialize(project, "site0", day, "report")
    repository = build_definitions(project).get_repository_def()
    reconcile._TICK_SECONDS = 3600  # so that one tick covers every site
    with open_instance(project) as instance, dg.build_sensor_context(instance, repository_def=repository) as context:
        for label in ("first look", "nothing changed"):
            start = time.process_time()
            assert not repository.get_sensor_def("reconcile").evaluate_tick(context).run_requests
            print(f"{label}: {time.process_time() - start:.1f} s of CPU")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
