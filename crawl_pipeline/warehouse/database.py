"""Running the files in sql/ on DuckDB."""

import glob
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from crawl_pipeline.model.fields import Fields
from crawl_pipeline.model.tables import Column, Table, footer_texts
from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.runtime.workers import usable_cores
from crawl_pipeline.warehouse.field_lines import with_field_lines
from crawl_pipeline.warehouse.storage.checksums import refuse_damaged
from crawl_pipeline.warehouse.storage.location import Location

_TINY_BYTES = 2**18


class Layout(StrEnum):
    """Parquet options, by how a file is used."""

    COMPACT = "compression zstd, compression_level 1"
    # This is for text that every diff scans, where decompressing takes most of the time.
    QUICK = "compression lz4"


@cache
def sql_text(name: str) -> str:
    """The text of sql/NAME.sql."""
    return (resources.files("crawl_pipeline") / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def literal_path(path: Path | Location) -> str:
    """Escapes a path, since DuckDB treats even a bound one as a glob."""
    return glob.escape(str(path))


def declared_schema(table: Table) -> str:
    """The `schema` option of read_parquet. A column that an older file lacks is NULL, and its `_known` flag false."""

    def entry(column: Column) -> str:
        default = "'false'" if column.name.endswith("_known") else "null"
        return f"'{column.stored_name}': {{name: '{column.name}', type: '{column.type}', default_value: {default}}}"

    return f"map {{{', '.join(map(entry, table))}}}"


def _is_tiny(files: Sequence[Path | Location]) -> bool:
    is_local = all(isinstance(file, Path) or file.is_local for file in files)
    return is_local and sum(Path(str(file)).stat().st_size for file in files) <= _TINY_BYTES


def _named_in(query: str, params: Mapping[str, Any]) -> dict[str, Any]:
    named = set(re.findall(r"\$(\w+)", query))
    return {name: value for name, value in params.items() if name in named}


class Database:
    """An in-memory DuckDB. Table and view names come from our code; everything from users is bound."""

    def __init__(self, memory_limit: str, own_fields: Fields = (), threads: int | None = None) -> None:
        self.own_fields = own_fields
        self.memory_limit = memory_limit
        self._serials = itertools.count()
        self._resources = ExitStack()
        spill = self._resources.enter_context(scratch_folder())
        config: dict[str, Any] = {"temp_directory": str(spill), "autoinstall_known_extensions": False}
        config["checkpoint_threshold"] = "1TB"  # a checkpoint would compress tables that are read once
        config["memory_limit"] = memory_limit
        config["threads"] = threads or usable_cores()
        self.connection = duckdb.connect(config=config)
        self.connection.execute("set enable_progress_bar = false")
        self._read_ahead(False)
        self.connection.execute(sql_text("macros"))

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()
        self._resources.close()

    def text(self, sql: str) -> str:
        """The text of sql/SQL.sql, with its column lists filled in."""
        return with_field_lines(sql_text(sql), self.own_fields)

    def execute(self, query: str, **params: Any) -> duckdb.DuckDBPyConnection:
        """Run a statement, binding those of `params` that it names."""
        return self.connection.execute(query, _named_in(query, params))

    def rows(self, sql: str, **params: Any) -> list[dict[str, Any]]:
        result = self.execute(self.text(sql), **params)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def count(self, relation: str) -> int:
        return int(self.connection.execute(f"select count(*) from {relation}").fetchall()[0][0])

    def table(self, name: str, sql: str, **params: Any) -> None:
        self.execute(f"create or replace table {name} as {self.text(sql)}", **params)

    def relation(self, sql: str, **params: Any) -> duckdb.DuckDBPyRelation:
        return self.connection.sql(self.text(sql), params=_named_in(self.text(sql), params))

    def view(self, name: str, sql: str, **params: Any) -> None:
        if params:  # The statement CREATE VIEW takes none.
            self.relation(sql, **params).create_view(name)
        else:
            self.connection.execute(f"create or replace view {name} as {self.text(sql)}")

    def table_of(self, name: str, rows: Sequence[Mapping[str, Any]], schema: pa.Schema | None = None) -> None:
        self.connection.from_arrow(pa.Table.from_pylist(rows, schema)).create(name)

    def constant(self, name: str, text: str) -> str:
        """Binds text for use in views and macros, which take no parameters, and returns the SQL that stands for it.

        It is kept as a one-value enum, since a variable would not reach the connection's cursors.
        """
        self.execute(f"create type {name} as enum (select $text)", text=text)
        return f"enum_first(null::{name})::varchar"

    def digest(self, relation: str) -> str:
        """A hash of the relation's rows, in any order."""
        query = f"select count(*) || '-' || coalesce(sum(hash(each)), 0) from {relation} as each"
        return str(self.connection.execute(query).fetchall()[0][0])

    @contextmanager
    def schema(self, name: str) -> Iterator[None]:
        """Views made meanwhile go into a schema of their own, so that two crawls can be open at once."""
        self.connection.execute(f"create schema if not exists {name}; use {name}")
        try:
            yield
        finally:
            self.connection.execute("use main")

    def setting(self, name: str) -> Any:
        return self.execute("select current_setting($name)", name=name).fetchall()[0][0]

    def release_memory(self) -> None:
        """DuckDB hands the memory of finished joins back to the system only when its limit is set."""
        self.execute("set memory_limit = $limit", limit=self.setting("memory_limit"))

    @contextmanager
    def joins_as_written(self) -> Iterator[None]:
        """Each join streams its left side past its right. The planner's guesses would put the links in hash tables."""
        with self._with_setting("disabled_optimizers", "join_order, build_side_probe_side"):
            yield

    @contextmanager
    def in_any_order(self) -> Iterator[None]:
        """To keep rows in order, a writer would hold a copy of them, and a stream's threads would have to wait."""
        with self._with_setting("preserve_insertion_order", False), self._with_setting("streaming_buffer_size", "16MB"):
            yield

    def parquet_view(self, name: str, files: Sequence[Path | Location], table: Table) -> None:
        """A view of Parquet files that we wrote, in any release, which is empty if there are none."""
        if not files:
            nulls = ", ".join(f'null::{column.type} as "{column.name}"' for column in table)
            self.connection.execute(f"create or replace view {name} as select {nulls} where false")
            return
        first = files[0]
        if isinstance(first, Location) and not first.is_local and not self.connection.filesystem_is_registered("s3"):
            self.connection.register_filesystem(first.query_files)
            self._read_ahead(True)
        refuse_damaged(files)
        # A folder named like `site=007` must not become a column.
        query = f"from read_parquet($files, hive_partitioning = false, schema = {declared_schema(table)})"
        paths = [literal_path(file) for file in files]
        if _is_tiny(files):
            # Each mention of a Parquet view takes milliseconds to plan, which is more than loading a tiny file once.
            loaded = f"loaded_{next(self._serials)}"
            self.execute(f"create table {loaded} as {query}", files=paths)
            self.connection.execute(f"create or replace view {name} as from {loaded}")
        else:
            self.connection.sql(query, params={"files": paths}).create_view(name)

    def declared(self, sql: str, table: Table) -> str:
        """Returns a query that gives a model's rows with just the declared columns, in their declared types."""
        columns = ", ".join(f'"{column.name}"::{column.type} as "{column.name}"' for column in table)
        return f"select {columns} from ({self.text(sql)})"

    def write(
        self,
        sql: str,
        table: Table,
        path: Path,
        footer: Mapping[str, Any],
        layout: Layout = Layout.COMPACT,
        **params: Any,
    ) -> int:
        """Write a query's rows to local Parquet with the declared columns, in any order. Returns their number."""
        stored = ", ".join(f'"{column.name}" as "{column.stored_name}"' for column in table)
        copy = f"""
            copy (select {stored} from ({self.declared(sql, table)})) to $target
            (format parquet, {layout}, use_tmp_file false, kv_metadata $metadata)
        """
        with self.in_any_order():
            return int(self.execute(copy, target=str(path), metadata=footer_texts(footer), **params).fetchall()[0][0])

    @contextmanager
    def _with_setting(self, name: str, value: object) -> Iterator[None]:
        before = self.setting(name)
        self.execute(f"set {name} = $value", value=value)
        try:
            yield
        finally:
            self.execute(f"set {name} = $value", value=before)

    def _read_ahead(self, wanted: bool) -> None:
        """Turns read-ahead on or off. It hides the latency of S3, but on a disk it only costs time and memory."""
        self.execute("set global read_ahead_depth = $depth", depth=-1 if wanted else 0)
        self.execute("set global disable_parquet_prefetching = $disabled", disabled=not wanted)
