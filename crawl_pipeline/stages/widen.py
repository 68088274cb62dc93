"""From readers' raw rows to a chunk's wide tables. Each distinct piece of URL text is parsed once."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa

from crawl_pipeline import robots, urls
from crawl_pipeline.database import Database, Layout, sql_text
from crawl_pipeline.limits import MAX_TEXT_LENGTH
from crawl_pipeline.readers.base import Mapper, Rows
from crawl_pipeline.schema import CHUNK_LINKS, CHUNK_PAGES, RAW_FETCHES, RAW_LINKS, Column
from crawl_pipeline.warehouse import Record

_CHUNK = Column("chunk", "integer", "Which file of the group it came from")
_INSERT_BYTES = 16 * 2**20
_URLS_PER_BATCH = 25_000
_NEW_LINKS = "models/chunk/new_links"
_OF_ONE_FILE = "models/chunk/of_one_file"
_FORM_TYPES = {"can_rank": pa.bool_()}


class Widener:
    """Takes the rows of a group of files, numbered from 0, and then writes each file's tables."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._fetches: list[pa.Table] = []
        self._links: list[pa.Table] = []
        self._waiting_bytes = 0
        db.empty_table("raw_fetches", (_CHUNK, *RAW_FETCHES))
        db.execute(sql_text("models/chunk/tables"))
        db.execute("set variable max_text = $length", length=MAX_TEXT_LENGTH)

    def add(self, chunk: int, rows: Rows) -> None:
        for waiting, table in ((self._fetches, rows.fetches), (self._links, rows.links)):
            if table:
                waiting.append(table.append_column("chunk", pa.repeat(pa.scalar(chunk, pa.int32()), len(table))))
                self._waiting_bytes += table.nbytes
        if self._waiting_bytes >= _INSERT_BYTES:
            self._insert()

    def add_queries(self, fetches_sql: str, links_sql: str) -> None:
        """Rows that come from other tables, with their `chunk`."""
        self._db.execute(f"insert into raw_fetches by name ({sql_text(fetches_sql)})")
        self._db.view("batch", links_sql)
        self._db.execute(f"insert into raw_links by name ({sql_text(_NEW_LINKS)}); drop view batch")

    def resolve(self, rewrite: Sequence[tuple[str, str]], mapper: Mapper, several_files: bool) -> dict[int, Record]:
        """Parse the URLs and robots rules of all that was added. Returns the counts of each file with fetches."""
        db = self._db
        self._insert()
        texts = [row["rules"] for row in db.rows("models/chunk/robots_texts")]
        if texts:
            rules = [{"rules": text, **robots.directives(text)._asdict()} for text in texts]
            db.insert("robots_rules", pa.Table.from_pylist(rules))
        db.table("link_sources", "models/chunk/link_sources")
        for forms in mapper(partial(_url_forms, rewrite=rewrite), self._wanted_urls()):
            db.insert("urls", forms, "select *, url_key(canonical) as key from batch")
        db.table("own_urls", "models/chunk/own_urls")
        for name in ("wide_fetches", "wide_links"):
            # One file's rows stream to disk, but several files would each repeat the joins.
            (db.table if several_files else db.view)(name, f"models/chunk/{name}")
        return {row.pop("chunk"): row for row in db.rows("models/chunk/facts")}

    def write_links(self, chunk: int, version: str, path: Path) -> None:
        self._db.write(
            _OF_ONE_FILE, CHUNK_LINKS, path, {}, Layout.REPETITIVE, name="wide_links", chunk=chunk, version=version
        )

    def write_no_links(self, path: Path) -> None:
        self._db.empty_table("no_links", (_CHUNK, *CHUNK_LINKS[1:]))
        self._db.write(_OF_ONE_FILE, CHUNK_LINKS, path, {}, name="no_links", chunk=0, version="")

    def write_pages(self, chunk: int, version: str, path: Path, facts: Record) -> None:
        self._db.write(
            _OF_ONE_FILE, CHUNK_PAGES, path, {"facts": facts}, name="wide_fetches", chunk=chunk, version=version
        )

    def _insert(self) -> None:
        if self._fetches:
            self._db.insert("raw_fetches", pa.concat_tables(self._fetches, promote_options="permissive"))
        if self._links:
            links = pa.concat_tables(self._links, promote_options="permissive")
            for column in RAW_LINKS:
                if column.name not in links.column_names:
                    links = links.append_column(column.name, pa.nulls(len(links), pa.string()))
            self._db.insert("raw_links", links, sql_text(_NEW_LINKS))
        self._fetches.clear()
        self._links.clear()
        self._waiting_bytes = 0

    def _wanted_urls(self) -> Iterator[pa.RecordBatch]:
        # A cursor of its own, since the results are inserted while this is still being read.
        with self._db.connection.cursor() as cursor:
            yield from cursor.sql(sql_text("models/chunk/wanted_urls")).to_arrow_reader(_URLS_PER_BATCH)


def _url_forms(wanted: pa.RecordBatch, rewrite: Sequence[tuple[str, str]]) -> pa.Table:
    pairs = zip(wanted["href"].to_pylist(), wanted["base"].to_pylist(), strict=True)
    # One flat list keeps no tuple alive, which the garbage collector would walk again and again.
    values = list(chain.from_iterable(urls.forms(href, base, rewrite) for href, base in pairs))
    table, names = pa.Table.from_batches([wanted]), urls.UrlForms._fields
    for place, name in enumerate(names):
        table = table.append_column(name, pa.array(values[place :: len(names)], _FORM_TYPES.get(name, pa.string())))
    return table
