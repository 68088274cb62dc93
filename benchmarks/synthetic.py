"""Synthetic crawl tables of any size, as a user's crawler might export them."""

import subprocess
import sys
from pathlib import Path

import duckdb

PAGES_PER_HOST = 200
LINKS_PER_PAGE = 10

_MACROS = f"""
    create macro word(seed) as (
        ['garden', 'river', 'guide', 'winter', 'market', 'review', 'travel', 'recipe', 'history', 'music', 'paper',
         'engine', 'school', 'health', 'island', 'coffee', 'museum', 'летом', 'family', 'repair', 'harbour', 'signal']
    )[(hash(seed) % 22 + 1)::integer] || (hash(seed, 1) % 89)::varchar;
    create macro words(seed, salt) as
        concat_ws(' ', word(hash(seed, salt)), word(hash(seed, salt + 1)), word(hash(seed, salt + 2)));
    create macro page_url(n) as
        concat('https://www.site', n // {PAGES_PER_HOST}, '.example/', ['blog', 'products', 'docs'][n % 3 + 1],
               '/item-', hash(n) % 100000, '-', n, '.html');
    create macro uniform(a, b) as (hash(a, b) % 1000003) / 1000003;
"""
_PAGES = """
    select page_url(n) as final_url,
           case when n % 50 = 7 then 404 when $changed and n % 1000 between 10 and 24 then 500 else 200 end as status,
           status = 200 and not ($changed and n % 1000 between 25 and 29) as indexable,
           page_url(n) as canonical_url,
           words(n, 0) || if($changed and n % 1000 between 30 and 34, ' | New', ' | Site') as title,
           concat_ws('. ', words(n, 3), words(n, 6), words(n, 9), words(n, 12)) as description,
           words(n, 0) as h1,
           round(800 + 3000 * uniform(n, 1)
                 + if($changed, if(n % 1000 between 35 and 39, 400, 40 * uniform(n, 2)), 0), 1) as lcp_ms,
           round(50 + 49 * uniform(n, 3) + if($changed, 0.3 * uniform(n, 4), 0), 1) as composite
    from range($start, $stop) as t(n)
    where n % 1000 not between if($changed, 100, 200) and if($changed, 106, 207)
"""
# Four links in five stay on their host. The rest favour a few hosts' pages, and some lead to pages never crawled.
_LINKS = f"""
    with picked as (
        select i // {LINKS_PER_PAGE} as n, i,
               if(uniform(i, 1) < 0.8,
                  n - n % {PAGES_PER_HOST} + floor({PAGES_PER_HOST} * uniform(i, 2) ** 2),
                  floor($pages * (uniform(i, 2) + uniform(i, 3) / 1000003) ** 4))::bigint as target
        from range($start * {LINKS_PER_PAGE}, $stop * {LINKS_PER_PAGE}) as t(i)
    )
    select page_url(n) as src, page_url(target) as dst, word(target) as text, i % 31 = 0 as nofollow from picked
"""


def _connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"memory_limit": "2GB"})
    connection.execute(f"set enable_progress_bar = false; {_MACROS}")
    return connection


def _write(connection: duckdb.DuckDBPyConnection, query: str, path: Path, **params: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    connection.execute(f"copy ({query}) to $path (format parquet, compression zstd)", {"path": str(path), **params})


def write_pages(path: Path, pages: int, changed: bool, has_text: bool = True) -> None:
    """With `changed`, 4.5% of the rows differ from those without, and the rest have noise within the tolerances."""
    query = _PAGES if has_text else f"select * exclude (title, description, h1) from ({_PAGES})"
    _write(_connect(), query, path, start=0, stop=pages, changed=changed)


def write_index(day: Path, pages: int, chunks: int) -> None:
    """A search index: a table of pages and one of links for each chunk."""
    connection = _connect()
    for chunk in range(chunks):
        span = {"start": pages * chunk // chunks, "stop": pages * (chunk + 1) // chunks}
        _write(connection, _PAGES, day / f"pages-{chunk:04}.parquet", changed=False, **span)
        _write(connection, _LINKS, day / f"links-{chunk:04}.parquet", pages=pages, **span)


def page_url(number: int) -> str:
    return _connect().execute("select page_url(?::bigint)", [number]).fetchall()[0][0]


def command(*arguments: object) -> str:
    """Run crawl-pipeline as a process of its own."""
    words = [sys.executable, "-m", "crawl_pipeline", *map(str, arguments)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
