"""Every reader and every command as a whole process, on a small site and a large one."""

import json
import tempfile
import time
import zipfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import duckdb

from benchmarks.synthetic import command, page_url, write_index
from crawl_pipeline.cli.demo.warc_writer import exchange

SIZES = (1_000, 100_000)
DAY = "2026-01-01"
_WITH_LINKS = """
    select pages.*, targets, texts from pages
    join (select src, list(dst) as targets, list(text) as texts from links group by src) on src = final_url
"""
_SCREAMING_FROG = """
    select final_url as Address, 'text/html' as "Content Type", status as "Status Code", title as "Title 1",
           if(indexable, 'Indexable', 'Non-Indexable') as Indexability, description as "Meta Description 1",
           h1 as "H1-1", canonical_url as "Canonical Link Element 1"
    from pages
"""
_SCREAMING_FROG_LINKS = """
    select 'Hyperlink' as Type, src as Source, dst as Destination, text as Anchor, not nofollow as Follow from links
"""
_ADVERTOOLS = f"""
    select final_url as url, status, title, description as meta_desc, h1, canonical_url as canonical,
           array_to_string(targets, '@@') as links_url, array_to_string(texts, '@@') as links_text,
           '2026-01-01 00:00:00' as crawl_time, 'text/html' as "resp_headers_Content-Type"
    from ({_WITH_LINKS})
"""
Tables = duckdb.DuckDBPyConnection


def copies(**queries: str) -> Callable[[Tables, Path], None]:
    """Each keyword is a file's name, with _ for its dot."""

    def write(tables: Tables, day: Path) -> None:
        for name, query in queries.items():
            tables.execute(f"copy ({query}) to ?", [str(day / name.replace("_", "."))])

    return write


def warc(tables: Tables, day: Path) -> None:
    rows = tables.sql(f"select final_url, status, title, description, targets, texts from ({_WITH_LINKS})").fetchall()
    with (day / "crawl.warc.gz").open("wb") as file:
        for url, status, title, text, targets, texts in rows:
            links = "".join(f'<a href="{href}">{words}</a>' for href, words in zip(targets, texts, strict=True))
            body = f"<title>{title}</title><h1>{title}</h1>{links}{f'<p>{text}</p>' * 30}".encode()
            file.write(exchange(url, datetime.fromisoformat(DAY), status, {"Content-Type": "text/html"}, body))


def wacz(tables: Tables, day: Path) -> None:
    warc(tables, day)
    with zipfile.ZipFile(day / "crawl.wacz", "w") as archive:
        archive.write(day / "crawl.warc.gz", "archive/crawl.warc.gz")
    (day / "crawl.warc.gz").unlink()


def lighthouse(tables: Tables, day: Path) -> None:
    """A report of about 300 kB for one page in twenty."""
    audits = {f"audit-{n}": {"details": {"items": [{"url": "x" * 80, "bytes": n}] * 20}} for n in range(150)}
    rows = tables.sql("select final_url, lcp_ms, composite from pages").fetchall()[::20]
    for number, (url, lcp, score) in enumerate(rows):
        report = {"lighthouseVersion": "12.0.0", "mainDocumentUrl": url}
        report["audits"] = audits | {"largest-contentful-paint": {"numericValue": lcp}}
        report["categories"] = {"performance": {"score": score / 100}}
        (day / f"{number}.json").write_text(json.dumps(report))


READERS = {
    "WARC": warc,
    "WACZ": wacz,
    "Screaming Frog": copies(pages_csv=_SCREAMING_FROG, links_csv=_SCREAMING_FROG_LINKS),
    "advertools": copies(crawl_jsonl=_ADVERTOOLS),
    "CSV tables": copies(pages_csv="from pages", links_csv="from links"),
    "JSON Lines tables": copies(pages_jsonl="from pages", links_jsonl="from links"),
    "Lighthouse": lighthouse,
    "Parquet tables": copies(pages_parquet="from pages", links_parquet="from links"),
}
COMMANDS = {
    "run, with nothing to do": ("run",),
    "run --only pagerank": ("run", "--only", "pagerank"),
    "run --only report": ("run", "--only", "report"),
    "query: count the pages": ("query", "select count(*) from pages"),
    "query: back-links": ("query", "back_links", page_url(1)),
    "query: all links as CSV": ("query", "--format", "csv", "from links"),
    "status": ("status",),
    "report": ("report",),
    "gc": ("gc",),
}


def seconds(*arguments: object) -> float:
    started = time.perf_counter()
    command(*arguments)
    return time.perf_counter() - started


def measure_size(pages: int, scratch: Path) -> dict[str, float]:
    write_index(scratch, pages, chunks=1)
    tables = duckdb.connect()
    for name in ("pages", "links"):
        tables.read_parquet(str(scratch / f"{name}-0000.parquet")).create_view(name)
    times = {}
    for number, (name, write) in enumerate(READERS.items()):
        project = scratch / str(number)
        day = project / "crawls/site" / DAY
        day.mkdir(parents=True)
        write(tables, day)
        times[f"run: {name}"] = seconds("run", "--project", project)
        times[f"diff: {name}"] = seconds("diff", day, day)
    return times | {name: seconds(*arguments, "--project", project) for name, arguments in COMMANDS.items()}


def main() -> None:
    columns = []
    for pages in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(measure_size(pages, Path(scratch)))
    print(f"\n{'Seconds, by pages (ten links each)':36}" + "".join(f"{pages:>10,}" for pages in SIZES))
    for name in columns[0]:
        print(f"  {name:34}" + "".join(f"{times[name]:10.1f}" for times in columns))


if __name__ == "__main__":
    main()
