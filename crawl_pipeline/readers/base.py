"""What every reader takes and gives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from crawl_pipeline.schema import Table

# Like the built-in map, but free to spread the calls over processes.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True)
class Source:
    """One crawl file on local disk. Its name says nothing: readers go by content."""

    path: Path
    columns: Mapping[str, str] = field(default_factory=dict)  # our column name -> the name in the user's files
    map: Mapper = map


@dataclass(frozen=True)
class Rows:
    """A bounded batch, with any of the columns of schema.RAW_FETCHES and RAW_LINKS. The rest are NULL."""

    fetches: pa.Table | None = None
    links: pa.Table | None = None


@dataclass(frozen=True)
class Reading:
    """A recognised file. `rows` is lazy, and raises UnreadableError if the file turns out to be damaged."""

    datasource: str
    rows: Iterator[Rows]


def arrow_schema(table: Table) -> pa.Schema:
    aliases = {"varchar": "string", "bigint": "int64", "integer": "int32", "timestamp": "timestamp[us]"}
    return pa.schema([(column.name, pa.type_for_alias(aliases.get(column.type, column.type))) for column in table])
