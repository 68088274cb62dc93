"""Back-links and missing pages, against the same questions on plain views over wide Parquet in crawl order."""

import argparse
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.harness import Contender, cached, compare, require
from benchmarks.scale import PAGES, PAGES_PER_CHUNK, index_crawls
from benchmarks.synthetic import LINKS_PER_PAGE, command, page_url
from crawl_pipeline.query.asking import OpenDay
from crawl_pipeline.query.cookbook import examples
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.site import Site

PLAIN = {
    "back_links": "select src_canonical, text, nofollow from links where dst_canonical = $url order by all",
    "most_wanted_missing_pages": """
        select min(dst_canonical) as url, count(distinct src_normid) as inlinks
        from links anti join pages on dst_normid = url_normid
        where not nofollow and dst_can_rank and src_normid != dst_normid
        group by dst_normid
        order by inlinks desc
        limit 100
    """,
}


def make_project(folder: Path, chunks: int) -> None:
    """Our warehouse of an index's first chunks, and beside it the same wide rows as DuckDB writes them by default."""
    day = folder / "crawls/index/2026-01-01"
    day.mkdir(parents=True)
    for kind in ("pages", "links"):
        for file in sorted(index_crawls(PAGES).glob(f"index/*/{kind}-*"))[:chunks]:
            (day / file.name).symlink_to(file)
    command("run", "--only", "pagerank", "--project", folder)
    (folder / "plain").mkdir()
    for chunk in (folder / "warehouse/chunks").iterdir():
        wide = duckdb.read_parquet(str(chunk / "links.parquet")).select(
            "* exclude (chunk_version, position, dst_key, href, rel_nofollow)"
        )
        wide.write_parquet(str(folder / "plain" / f"{chunk.name}.parquet"), compression="zstd")


def ours(folder: Path, name: str, *arguments: str) -> list[tuple]:
    with Database("4GB") as db:
        project = Project.open(folder)
        return (
            OpenDay(db, Site(project, project.choose_site(None)), None, print)
            .example(examples()[name], arguments)
            .fetchall()
        )


def plain(folder: Path, name: str, *arguments: str) -> list[tuple]:
    connection = duckdb.connect().execute("set enable_progress_bar = false")
    connection.read_parquet(str(folder / "plain/*.parquet")).create_view("links")
    fetches = connection.read_parquet(str(folder / "warehouse/chunks/*/pages.parquet"))
    fetches.filter("status between 200 and 299").create_view("pages")
    return connection.execute(PLAIN[name], {"url": arguments[0]} if arguments else {}).fetchall()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=32)
    chunks = parser.parse_args().chunks
    links = chunks * PAGES_PER_CHUNK * LINKS_PER_PAGE
    folder = cached(f"index-{links}", partial(make_project, chunks=chunks))
    for name, arguments in (("back_links", (page_url(1234),)), ("most_wanted_missing_pages", ())):
        contenders = [
            Contender("crawl-pipeline", ours, (folder, name, *arguments)),
            Contender("plain views", plain, (folder, name, *arguments), target=2),
        ]
        got, expected = (run.result for run in compare(f"{name}, {links:,} links", contenders, repeat=2))
        # Missing pages with equally many links may come in either order.
        same = [row[:3] for row in got] == expected if arguments else [r[1] for r in got] == [r[1] for r in expected]
        require(same and bool(got), f"{len(got):,} rows")


if __name__ == "__main__":
    main()
