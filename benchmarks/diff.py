"""The diff: of two published snapshots, and of two foreign Parquet files, against plain SQL and Polars."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import polars as pl

from benchmarks.harness import Contender, cached, compare, require
from benchmarks.synthetic import command, write_pages
from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.cli import app
from crawl_pipeline.warehouse.project import Project

DAYS = ("2026-01-01", "2026-01-02")
EXACT = ("status", "indexable", "canonical_url", "title", "description", "h1")
TOLERANCES = {"lcp_ms": 50, "composite": 0.5}


def make_project(folder: Path, rows: int) -> None:
    for day, changed in zip(DAYS, (False, True), strict=True):
        write_pages(folder / "crawls/site" / day / "pages.parquet", rows, changed)
    command("run", "--only", "snapshot", "--project", folder)


def recompute(project: Path) -> None:
    materialize(Project.open(project), "site", DAYS[1], "diff", force=True)


def diff_command(before: Path, now: Path, out: Path) -> None:
    app(["diff", str(before), str(now), "--out", str(out)], standalone_mode=False)


def plain_sql(before: Path, now: Path, out: Path) -> None:
    flags = {name: f"a.{name} is distinct from b.{name}" for name in EXACT}
    flags |= {name: f"abs(a.{name} - b.{name}) > {tolerance}" for name, tolerance in TOLERANCES.items()}
    columns = ", ".join(
        f"a.{name} as {name}_now, b.{name} as {name}_before, {flag} as {name}_changed" for name, flag in flags.items()
    )
    query = f"""
        copy (
            select coalesce(a.final_url, b.final_url) as url, {columns}
            from read_parquet($now) as a full outer join read_parquet($before) as b on a.final_url = b.final_url
            where a.final_url is null or b.final_url is null or {" or ".join(flags.values())}
        ) to $out (format parquet, compression zstd)
    """
    connection = duckdb.connect().execute("set enable_progress_bar = false")
    connection.execute(query, {"before": str(before), "now": str(now), "out": str(out)})


def polars(before: Path, now: Path, out: Path) -> None:
    new, old = (pl.scan_parquet(path).select("final_url", *EXACT, *TOLERANCES) for path in (now, before))
    flags = {f"{name}_changed": pl.col(name).ne_missing(pl.col(f"{name}_before")) for name in ("final_url", *EXACT)}
    flags |= {
        f"{name}_changed": (pl.col(name) - pl.col(f"{name}_before")).abs() > most for name, most in TOLERANCES.items()
    }
    joined = new.join(old, on="final_url", how="full", suffix="_before").with_columns(**flags)
    joined.filter(pl.any_horizontal(*flags)).with_columns(
        url=pl.coalesce("final_url", "final_url_before")
    ).sink_parquet(out)


def require_same_urls(*paths: Path) -> None:
    sums = {duckdb.read_parquet(str(path)).aggregate("count(*), sum(hash(url))").fetchall()[0] for path in paths}
    require(len(sums) == 1, f"the same {min(sums)[0]:,} URLs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("parts", nargs="*", default=["published", "foreign", "small"])
    options = parser.parse_args()
    project = cached(f"snapshots-{options.rows}", partial(make_project, rows=options.rows))
    published = [project / "warehouse/sites/site" / day for day in DAYS]
    with tempfile.TemporaryDirectory() as scratch:
        ours, by_sql, by_polars = (Path(scratch, f"{name}.parquet") for name in ("ours", "sql", "polars"))
        if "published" in options.parts:
            snapshots = [folder / "snapshot.parquet" for folder in published]
            contenders = [
                Contender("crawl-pipeline", recompute, (project,)),
                Contender("plain SQL", plain_sql, (*snapshots, by_sql), target=2),
                Contender("Polars", polars, (*snapshots, by_polars), target=4),
            ]
            compare(f"Diff of two published snapshots of {options.rows:,} rows", contenders, repeat=2)
            require_same_urls(published[1] / "diff.parquet", by_sql, by_polars)
        if "foreign" in options.parts:
            files = [project / "crawls/site" / day / "pages.parquet" for day in DAYS]
            contenders = [
                Contender("crawl-pipeline", diff_command, (*files, ours)),
                Contender("plain SQL", plain_sql, (*files, by_sql)),
            ]
            compare(f"`diff` on two foreign Parquet files of {options.rows:,} rows", contenders)
            require_same_urls(ours, by_sql)
        if "small" in options.parts:
            files = [Path(scratch, f"{day}.parquet") for day in DAYS]
            for file, changed in zip(files, (False, True), strict=True):
                write_pages(file, 1000, changed)
            whole = Contender("crawl-pipeline", command, ("diff", *files, "--out", ours))
            compare("`diff` on two files of 1,000 rows, whole process (target: under a second)", [whole], repeat=5)


if __name__ == "__main__":
    main()
