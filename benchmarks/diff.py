"""`diff` as a whole process, with its checks, findings and --out, beside plain SQL and Polars writing the same rows."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.harness import Contender, cached, compare, require
from benchmarks.synthetic import command, write_pages

DAYS = ("2026-01-01", "2026-01-02")
FIELDS = ("status", "indexable", "canonical_url")
TEXTS = ("title", "description", "h1")


def make_project(folder: Path, rows: int, has_text: bool) -> None:
    """Two days of Parquet tables, published with their ranks and diff, and the same tables as CSV."""
    for day, changed in zip(DAYS, (False, True), strict=True):
        table = folder / "crawls/site" / day / "pages.parquet"
        write_pages(table, rows, changed, has_text)
        duckdb.read_parquet(str(table)).write_csv(str(folder / f"{day}.csv"))
    command("run", "--project", folder)


def ours(*arguments: object) -> None:
    words = [sys.executable, "-m", "crawl_pipeline", "diff", *map(str, arguments)]
    subprocess.run(words, check=True, capture_output=True)


def peer(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "benchmarks.peers.plain_diff", *map(str, arguments)], check=True)


def require_same_urls(*paths: Path) -> None:
    urls = [duckdb.read_parquet(str(path)).select("url").to_arrow_table() for path in paths]
    require(all(each.equals(urls[0]) for each in urls), f"the same {len(urls[0]):,} URLs, in the same order")


def measure(project: Path, has_text: bool, parts: list[str], scratch: Path) -> None:
    out, by_sql, by_polars = (scratch / f"{name}.parquet" for name in ("ours", "sql", "polars"))
    fields = (*FIELDS, *TEXTS) if has_text else FIELDS
    folders = [project / "warehouse/sites/site" / day for day in DAYS]
    snapshots = [folder / "snapshot.parquet" for folder in folders]
    parquet = [project / "crawls/site" / day / "pages.parquet" for day in DAYS]
    csv = [project / f"{day}.csv" for day in DAYS]
    # Each part's title, our arguments, the peers' files, and how many times faster than plain SQL we aim to be.
    cases = {
        "published": ("Two published days in a row", ["--project", project, "--site", "site", *DAYS], snapshots, 2),
        "apart": ("Two published days, compared anew", folders, snapshots, 2),
        "parquet": ("Two foreign Parquet files", parquet, parquet, 1 / 1.5),
        "csv": ("Two CSV files", csv, csv, 1 / 2),
    }
    for title, arguments, files, target in (cases[part] for part in parts if part in cases):
        contenders = [
            Contender("crawl-pipeline", ours, (*arguments, "--out", out)),
            Contender("plain SQL", peer, ("sql", *files, by_sql, *fields), target=target),
        ]
        if files is not csv:
            contenders.append(Contender("Polars", peer, ("polars", *files, by_polars, *fields)))
        compare(f"{title}, {'with' if has_text else 'without'} text columns", contenders, repeat=3)
        require_same_urls(out, by_sql, *([] if files is csv else [by_polars]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("parts", nargs="*", default=["published", "apart", "parquet", "csv", "small"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for has_text in (False, True) if options.parts != ["small"] else ():
            name = f"tables-{options.rows}{'-text' if has_text else ''}"
            project = cached(name, partial(make_project, rows=options.rows, has_text=has_text))
            measure(project, has_text, options.parts, Path(scratch))
        if "small" in options.parts:
            files = [Path(scratch, f"{day}.parquet") for day in DAYS]
            for file, changed in zip(files, (False, True), strict=True):
                write_pages(file, 1000, changed)
            whole = Contender("crawl-pipeline", ours, (*files, "--out", Path(scratch, "ours.parquet")))
            compare("Two files of 1,000 rows (target: under a second)", [whole], repeat=5)


if __name__ == "__main__":
    main()
