"""What every reader takes and gives."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from crawl_pipeline.model.tables import Table

# What a diff compares, in the order in which a chunk's facts list it.
FIELDS = ("status", "indexable", "canonical_url", "title", "description", "h1", "lcp_ms", "composite", "links")
MEASUREMENTS = frozenset({"lcp_ms", "composite"})


@dataclass(frozen=True)
class Source:
    """One crawl file on local disk. Its name says nothing: readers go by content."""

    path: Path
    columns: Mapping[str, str] = field(default_factory=dict)  # our column name -> the name in the user's files


@dataclass(frozen=True)
class Rows:
    """A bounded batch, with any of the columns of schema.RAW_FETCHES and RAW_LINKS. The rest are NULL.

    A fetch's links are in the same batch.
    """

    fetches: pa.Table | None = None
    links: pa.Table | None = None


def _as_they_are(rows: Rows) -> Iterator[Rows]:
    yield rows


@dataclass(frozen=True)
class Reading:
    """A recognised file. `batches` is lazy, and raises UnreadableError if the file turns out to be damaged."""

    datasource: str
    batches: Generator[Any]  # closing it frees the reader's temporary files
    to_rows: Callable[[Any], Iterator[Rows]] = _as_they_are  # the part that another process can do
    fields: frozenset[str] = frozenset()  # those of FIELDS that the file can give
    unread_columns: Sequence[str] | None = None  # the headers that are not used, if the file is a table


@cache
def arrow_schema(table: Table) -> pa.Schema:
    aliases = {"varchar": "string", "bigint": "int64", "integer": "int32", "timestamp": "timestamp[us]"}
    return pa.schema(
        (name, pa.binary(16) if kind == "uuid" else pa.type_for_alias(aliases.get(kind, kind)))
        for name, kind, _ in table
    )
