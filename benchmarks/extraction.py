"""Extraction, WARC to Parquet: against two scripts on one core, on two cores against one, and on a 2 GB file."""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import duckdb

from benchmarks.crawls import PACKAGES, crawl
from benchmarks.harness import Contender, compare, require
from benchmarks.peers import expert_script, usual_script
from crawl_pipeline.extract.chunks import Task, extract
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.warehouse.crawl_folder import content_digests
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.storage.location import Location

LINK_HEAVY = ("openjdk", "python")  # over 100 links a page
BIG_BYTES = 2 * 10**9


def ours(warc: Path, out: Path) -> None:
    file, shaping = Location(str(warc)), Shaping([], {})
    (digest,) = content_digests([file])
    extract([Task(file, file.info(), shaping.version(digest))], shaping, Warehouse(Location(str(out))), "4GB")


def on_cores(cores: int, run: Callable[[Path, Path], None], warc: Path, out: Path) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    run(warc, out)


def checksum(out: Path, columns: str) -> tuple:
    (pages,), (links,) = (list(out.rglob(f"{name}.parquet")) for name in ("pages", "links"))
    counts = duckdb.read_parquet(str(pages)).aggregate("count(status), sum(status)").fetchall()
    return *counts, *duckdb.read_parquet(str(links)).aggregate(f"count(*), sum(hash({columns}))").fetchall()


def against_scripts(name: str, scratch: Path) -> None:
    warc = crawl(name)
    contenders = [
        Contender("crawl-pipeline", on_cores, (1, ours, warc, scratch / "ours")),
        Contender(
            "expert script",
            on_cores,
            (1, expert_script.extract, warc, scratch / "expert"),
            target=3 if name in LINK_HEAVY else 2,
        ),
    ]
    if name == "openjdk":
        contenders.append(
            Contender("usual script", on_cores, (1, usual_script.extract, warc, scratch / "usual"), target=10)
        )
    compare(f"Extraction of the {name} crawl, on one core", contenders, by="cpu", repeat=3)
    columns = "src_canonical, dst_canonical, dst_can_rank, nofollow"
    found = checksum(scratch / "ours", columns)
    require(found == checksum(scratch / "expert", columns), f"{found[0][0]:,} answers, and {found[1][0]:,} links' URLs")
    if name == "openjdk":  # w3lib spells some URLs in its own way
        require(checksum(scratch / "ours", "1") == checksum(scratch / "usual", "1"), "the usual script's counts")


def on_one_file(scratch: Path) -> None:
    warc = crawl("openjdk")
    big = scratch / "big.warc.gz"
    for copies in (3, -(-BIG_BYTES // warc.stat().st_size)):
        with big.open("wb") as file:  # gzip members can follow each other
            for _ in range(copies):
                file.write(warc.read_bytes())
        contenders = [
            Contender("two cores", on_cores, (2, ours, big, scratch / "ours")),
            Contender("one core", on_cores, (1, ours, big, scratch / "ours"), target=1.7),
        ]
        compare(f"One WARC of {big.stat().st_size / 1e9:.1f} GB: the openjdk crawl, {copies} times over", contenders)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=[*PACKAGES, "big"], help=f"of {', '.join(PACKAGES)} and big")
    with tempfile.TemporaryDirectory() as scratch:
        for name in parser.parse_args().inputs:
            if name == "big":
                on_one_file(Path(scratch))
            else:
                against_scripts(name, Path(scratch))


if __name__ == "__main__":
    main()
