"""Runs a site's own crawler, and moves its output into today's folder once it is complete."""

import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from crawl_pipeline.crawler import waiting
from crawl_pipeline.errors import PipelineError, StorageError, explained_failures
from crawl_pipeline.runtime.processes import process_group
from crawl_pipeline.warehouse.crawl_folder import CRAWLED_MARKER, is_side_file
from crawl_pipeline.warehouse.home import home_folder
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage.location import Location

# Storing a new crawl is retried after these pauses, in seconds, to outlast a short outage.
STORING_PAUSES = (3, 10)
_GRACE_SECONDS = 5


def is_crawled_marker(name: str) -> bool:
    return name.rpartition("/")[2] == CRAWLED_MARKER


def crawl(project: Project, site: str, day: str) -> bool:
    """Stores any waiting crawls, and then crawls `day`, which is today. Returns False if it was crawled already."""
    faults, is_due = [], False
    with explained_failures(), FileLock(home_folder(project, "crawlers") / f"{site}.lock"):
        try:
            waiting.store_waiting_crawls(project, site)
        except PipelineError as error:  # Today's crawl cannot be made up later, so it goes ahead anyway.
            faults.append(str(error))
        try:
            with explained_failures():
                is_waiting = day in waiting.waiting_days(project, site)
                if is_due := not (is_waiting or any(map(is_crawled_marker, (project.crawls / site / day).files()))):
                    _make_waiting_crawl(project, site, day)
                    waiting.store(project, site, day, STORING_PAUSES)
        except PipelineError as error:
            raise type(error)("\n".join([*faults, str(error)])) from error
    if faults:
        raise StorageError(faults[0])
    return is_due


def _make_waiting_crawl(project: Project, site: str, day: str) -> None:
    holding = waiting.holding_folder(project, site)
    holding.mkdir(parents=True, exist_ok=True)
    for abandoned in holding.glob(f"{waiting.WORK_PREFIX}*"):  # A power cut can leave these behind.
        if abandoned.stat().st_mtime < time.time() - 2 * project.settings.site(site).crawl_timeout.total_seconds():
            shutil.rmtree(abandoned, ignore_errors=True)
    out = holding / f"{waiting.WORK_PREFIX}{uuid4().hex}"
    out.mkdir()
    try:
        if fault := _run_crawler(project, site, out):
            raise PipelineError(f"{site} {day}: {fault}")
    except BaseException:
        shutil.rmtree(out, ignore_errors=True)
        raise
    out.rename(waiting.waiting_folder(project, site, day))


def _run_crawler(project: Project, site: str, out: Path) -> str | None:
    """Runs the crawler, and returns any fault. That quotes no argument or output, since they may hold secrets."""
    settings = project.settings.site(site)
    arguments = [argument.replace("{out}", str(out)) for argument in settings.crawl]
    log = home_folder(project, "crawlers") / f"{site}.log"
    log.touch(mode=0o600)
    advice = f"Nothing was kept. What it printed is in {log}."
    with log.open("wb") as output, ExitStack() as stack:
        try:
            crawler = stack.enter_context(
                process_group(arguments, _GRACE_SECONDS, cwd=project.folder, stdout=output, stderr=output)
            )
        except OSError as error:
            return (
                f"the crawler could not be started ({error.strerror}). "
                "The first item of `crawl` must be an installed program, and each argument an item of its own."
            )
        try:
            code = crawler.wait(settings.crawl_timeout.total_seconds())
        except subprocess.TimeoutExpired:
            return f"the crawler was stopped after its `crawl_timeout` of {settings.crawl_timeout}. {advice}"
    if code not in settings.crawl_exit_codes:
        ending = (
            f"was ended by signal {-code}" if code < 0 else f"exited with {code}, which is not in `crawl_exit_codes`"
        )
        return f"the crawler {ending}. {advice}"
    if all(map(is_side_file, Location(str(out)).files())):
        return f"the crawler wrote no crawl file in {{out}}. {advice}"
    return None
