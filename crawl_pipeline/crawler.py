"""Runs a site's own crawler, and moves its output into today's folder once it is complete."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from crawl_pipeline.crawl_folder import is_side_file
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.home import home_folder
from crawl_pipeline.processes import process_group
from crawl_pipeline.project import Project
from crawl_pipeline.storage import Location

# Written last, beside the crawler's files: they are whole, and the day needs no second crawl.
CRAWLED_MARKER = ".crawled"
# S3 cannot move several files in one step. Being empty, this fails `complete_input` while only some are there.
_UNFINISHED_MARKER = "upload-unfinished"
_WORK_PREFIX = ".crawling-"
_GRACE_SECONDS = 10


def is_crawled_marker(name: str) -> bool:
    return name.rpartition("/")[2] == CRAWLED_MARKER


def crawl(project: Project, site: str, day: str) -> bool:
    """False if the day has been crawled already. `day` is today's date, since that is what a crawler sees."""
    target = project.crawls / site / day
    with explained_failures(), FileLock(home_folder(project, "crawlers") / f"{site}.lock"):
        if any(map(is_crawled_marker, target.files())):
            return False
        with _output_folder(target.parent, project.settings.site(site).crawl_timeout) as out:
            if fault := _run_crawler(project, site, out):
                raise PipelineError(f"{site} {day}: {fault}")
            (out / CRAWLED_MARKER).touch()
            if target.entries():  # the user's own files are there
                target /= f"crawl-{uuid4().hex[:8]}"
            if target.is_local:
                out.rename(target.url)
            else:
                _upload(out, target, project.crawls / site / out.parent.name)
    return True


@contextmanager
def _output_folder(site: Location, timeout: timedelta) -> Iterator[Path]:
    """Hidden in the site's folder, so that a rename puts it in place. For S3, a temporary folder."""
    parent = Path(site.url) if site.is_local else None
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
        for abandoned in parent.glob(f"{_WORK_PREFIX}*"):  # by a power cut, say
            if abandoned.stat().st_mtime < time.time() - 2 * timeout.total_seconds():
                shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_WORK_PREFIX, dir=parent, ignore_cleanup_errors=True) as folder:
        out = Path(folder, "out")
        out.mkdir()
        yield out


def _run_crawler(project: Project, site: str, out: Path) -> str | None:
    """Returns what went wrong. It quotes neither the arguments nor the output, which may hold secrets."""
    settings = project.settings.site(site)
    arguments = [argument.replace("{out}", str(out)) for argument in settings.crawl]
    log = home_folder(project, "crawlers") / f"{site}.log"
    log.touch(mode=0o600)
    sequel = f"Nothing was kept. What it printed is in {log}."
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
            return f"the crawler was stopped after its `crawl_timeout` of {settings.crawl_timeout}. {sequel}"
    if code not in settings.crawl_exit_codes:
        ending = (
            f"was ended by signal {-code}" if code < 0 else f"exited with {code}, which is not in `crawl_exit_codes`"
        )
        return f"the crawler {ending}. {sequel}"
    if all(map(is_side_file, Location(str(out)).files())):
        return f"the crawler wrote no crawl file in {{out}}. {sequel}"
    return None


def _upload(out: Path, target: Location, hidden: Location) -> None:
    """The slow part goes to a hidden folder, from which S3 itself copies."""
    names = sorted(Location(str(out)).files(), key=is_crawled_marker)
    unfinished = target / _UNFINISHED_MARKER
    with ExitStack() as always:
        for name in names:
            (hidden / name).replace_with(out / name)
            always.callback((hidden / name).delete)
        target.filesystem.pipe_file(unfinished.url, b"")
        try:
            for name in names:
                target.filesystem.cp_file((hidden / name).url, (target / name).url)
        except BaseException:
            for name in names:
                (target / name).delete()
            unfinished.delete()
            raise
        unfinished.delete()
