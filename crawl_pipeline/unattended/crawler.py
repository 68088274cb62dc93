"""Runs a site's own crawler, and moves its output into today's folder once it is complete."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.project.crawl_folder import CRAWLED_MARKER, is_side_file
from crawl_pipeline.project.folder import Project
from crawl_pipeline.project.home import home_folder
from crawl_pipeline.runtime.processes import process_group
from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.storage.location import Location

# There while files arrive one by one. Being empty, it fails `complete_input`, so that half a crawl is never published.
_UNFINISHED_MARKER = "crawl-unfinished"
_WORK_PREFIX = ".crawling-"
_GRACE_SECONDS = 5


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
            _put_in_place(out, target)
    return True


@contextmanager
def _output_folder(site: Location, timeout: timedelta) -> Iterator[Path]:
    """Hidden in the site's folder, so that a rename puts it in place. For S3, a temporary folder."""
    with ExitStack() as stack:
        if site.is_local:
            Path(site.url).mkdir(parents=True, exist_ok=True)
            for abandoned in Path(site.url).glob(f"{_WORK_PREFIX}*"):  # by a power cut, say
                if abandoned.stat().st_mtime < time.time() - 2 * timeout.total_seconds():
                    shutil.rmtree(abandoned, ignore_errors=True)
            folder = Path(tempfile.mkdtemp(prefix=_WORK_PREFIX, dir=site.url))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
        else:
            folder = stack.enter_context(scratch_folder())
        out = folder / "out"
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


def _put_in_place(out: Path, target: Location) -> None:
    """The files keep their names if they can, since `carry_forward` goes by them."""
    names = sorted(Location(str(out)).files(), key=is_crawled_marker)
    hidden = target.parent / f"{_WORK_PREFIX}{uuid4().hex[:8]}"
    if _tops(names) & _tops(target.files()):  # the user's own files are in the way
        target /= f"crawl-{uuid4().hex[:8]}"
    if not target.is_local:
        with ExitStack() as tidying:  # the slow part goes to a hidden folder, from which S3 itself copies
            for name in names:
                (hidden / name).replace_with(out / name)
                tidying.callback((hidden / name).delete)
            with _all_or_nothing(target, names):
                for name in names:
                    target.filesystem.cp_file((hidden / name).url, (target / name).url)
    elif target.entries():
        with _all_or_nothing(target, names):
            for name in names:
                (target / name).replace_with(out / name)
    else:
        out.rename(target.url)


def _tops(paths: Iterable[str]) -> set[str]:
    return {path.partition("/")[0].casefold() for path in paths}


@contextmanager
def _all_or_nothing(target: Location, names: list[str]) -> Iterator[None]:
    unfinished = target / _UNFINISHED_MARKER
    unfinished.create(b"")
    try:
        yield
    except BaseException:
        for name in (*names, _UNFINISHED_MARKER):
            (target / name).delete()
        raise
    unfinished.delete()
