"""Findings and incidents beside the diff that they start from, and the cost of a day as a site's story grows."""

import argparse
import shutil
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.harness import Contender, cached, compare, require
from benchmarks.synthetic import command, write_pages
from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.warehouse.project import Project

DAYS = ("2026-01-01", "2026-01-02")
# A quarter of the pages are hit: those in /docs/ stop being indexable, and the others answer 500.
_FLOOD = """
    select * replace (
        if(is_hit and not contains(final_url, '/docs/'), 500, status) as status, indexable and not is_hit as indexable
    )
    from (select *, status = 200 and hash(final_url) % 1000 < 255 as is_hit from read_parquet($table))
"""
# Each day 10 of 2,000 pages leave and 10 arrive, and 3 fail for that day.
_CHURN = """
    select 'https://example.com/product/' || n as url, if(hash(n, $day) % 700 = 0, 503, 200) as status
    from range($day * 10, $day * 10 + 2000) as pages(n)
"""


def make_flood(folder: Path, pages: int) -> None:
    first, second = (folder / "crawls/site" / day / "pages.parquet" for day in DAYS)
    write_pages(first, pages, changed=False)
    second.parent.mkdir()
    duckdb.sql(_FLOOD, params={"table": str(first)}).select("* exclude (is_hit)").write_parquet(str(second))
    command("run", "--project", folder)


def build(folder: Path, day: str, *assets: str) -> dict:
    """Builds the assets again, and returns the facts of the last."""
    return [materialize(Project.open(folder), "site", day, asset, force=True).facts for asset in assets][-1]


def flood(pages: int) -> None:
    folder = cached(f"flood-{pages}", partial(make_flood, pages=pages))
    modules = tuple(f"crawl_pipeline.assets.{name}.asset" for name in ("diff", "findings", "incidents"))
    contenders = [
        Contender("findings and incidents", build, (folder, DAYS[1], "findings", "incidents"), modules),
        Contender("the diff", build, (folder, DAYS[1], "diff"), modules, target=1),
    ]
    ours, diff = compare(f"A quarter of {pages:,} pages are damaged", contenders, repeat=3)
    covered = command("query", "--project", folder, "--format", "csv", "select count(*) from incident_pages").split()[
        -1
    ]
    require(
        int(covered) == diff.result["changed"], f"{ours.result['critical']} incidents hold all {int(covered):,} pages"
    )


def run_again(folder: Path) -> Path:
    """Takes back the latest day's results, so that `run` builds that day anew."""
    shutil.rmtree(max((folder / "warehouse/sites/site").iterdir()))
    return folder


def run(folder: Path) -> None:
    command("run", "--project", folder)


def run_latest_day(folder: Path) -> None:
    command("run", "--project", folder, "--day", max((folder / "crawls/site").iterdir()).name)


def make_year(folder: Path) -> None:
    """A project of 365 days in `365`, and a copy of it as it was after 30 in `30`."""
    project = folder / "365"
    for number in range(1, 366):
        (table := project / "crawls/site" / day_of(number)).mkdir(parents=True)
        duckdb.sql(_CHURN, params={"day": number}).write_parquet(str(table / "pages.parquet"))
        materialize(Project.open(project), "site", day_of(number), "report")
        if number == 30:
            shutil.copytree(project, folder / "30")


def day_of(number: int) -> str:
    return str(date(2025, 12, 31) + timedelta(number))


def year() -> None:
    projects = {number: cached("year", make_year) / str(number) for number in (365, 30)}
    for title, way in (("`run`", run), ("`run --day`", run_latest_day)):
        runs = [Contender(f"day {number}", way, (folder,), prepare=run_again) for number, folder in projects.items()]
        compare(f"{title} on the new day of a site with churn, whole process", runs, repeat=3)
    assets = [
        Contender(f"day {number}", build, (folder, day_of(number), "findings", "incidents"))
        for number, folder in projects.items()
    ]
    compare("Its findings and incidents alone", assets, repeat=5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=4_000_000)
    parser.add_argument("parts", nargs="*", default=["flood", "year"])
    options = parser.parse_args()
    if "flood" in options.parts:
        flood(options.pages)
    if "year" in options.parts:
        year()


if __name__ == "__main__":
    main()
