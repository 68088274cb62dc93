"""The whole pipeline and three questions on a search index, and on a tenth of it. Target: 12x the time, in 8 GB."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.harness import DATA, Contender, cached, compare, require
from benchmarks.synthetic import command, page_url, write_index
from crawl_pipeline.assets.registry import ASSETS

PAGES = 32_000_000
PAGES_PER_CHUNK = 320_000


def whole_job(crawls: Path) -> tuple[int, dict[str, float]]:
    """The page count, and each step's seconds."""
    project = Path(tempfile.mkdtemp(dir=DATA))
    (project / "crawls").symlink_to(crawls)
    steps = {asset: ("run", "--only", asset) for asset in ASSETS} | {
        "back-links": ("query", "back_links", page_url(1234)),
        "missing pages": ("query", "most_wanted_missing_pages"),
        "page count": ("query", "--format", "csv", "select count(*) from pages"),
    }
    seconds = {}
    for name, arguments in steps.items():
        started = time.perf_counter()
        printed = command(*arguments, "--project", project)
        seconds[name] = time.perf_counter() - started
        print(f"    {name}: {seconds[name]:.1f} s", flush=True)
    shutil.rmtree(project)
    return int(printed.split()[-1]), seconds


def index_crawls(pages: int) -> Path:
    chunks = max(1, pages // PAGES_PER_CHUNK)
    return cached(f"crawls-{pages}", lambda folder: write_index(folder / "index/2026-01-01", pages, chunks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=PAGES)
    full = parser.parse_args().pages
    contenders = [Contender(f"{pages:,} pages", whole_job, (index_crawls(pages),)) for pages in (full // 10, full)]
    tenth, whole = compare("A search index with ten links a page, through the command line", contenders)
    require(whole.result[0] == 10 * tenth.result[0], f"{whole.result[0]:,} pages, ten times those of the tenth")


if __name__ == "__main__":
    main()
