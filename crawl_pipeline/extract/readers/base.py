"""What every reader takes and gives."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from crawl_pipeline.model.fields import Fields
from crawl_pipeline.model.manifests import ChunkFacts
from crawl_pipeline.model.tables import Table

_UNREAD_COLUMNS_KEPT = 20


@dataclass(frozen=True)
class Source:
    """One crawl file on local disk. Its name says nothing: readers go by content."""

    path: Path
    columns: Mapping[str, str] = field(default_factory=dict)  # Maps our name for a column to the user's header.
    own_fields: Fields = ()


@dataclass(frozen=True)
class Rows:
    """A bounded batch, with any of the columns of tables.raw_fetches and RAW_LINKS. The rest are NULL.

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
    batches: Generator[Any]  # Closing it frees the reader's temporary files.
    # This turns a batch into rows, and may run in another process.
    to_rows: Callable[[Any], Iterator[Rows]] = _as_they_are
    fields: Sequence[str] = ()  # The compared fields that the file can give, and `links`.
    unread_columns: Sequence[str] | None = None  # These are a table's headers that are not used.

    def facts(self, counts: Mapping[str, int]) -> ChunkFacts:
        """Returns the chunk's facts. They list the fields read and the columns not read, so that a user sees both."""
        unread = self.unread_columns and list(dict.fromkeys(self.unread_columns))[:_UNREAD_COLUMNS_KEPT]
        described = {"datasource": self.datasource, "fields": self.fields, "unread_columns": unread}
        return ChunkFacts.model_validate({**described, **counts})


@cache
def arrow_schema(table: Table) -> pa.Schema:
    aliases = {"varchar": "string", "bigint": "int64", "integer": "int32", "timestamp": "timestamp[us]"}
    return pa.schema(
        (name, pa.binary(16) if kind == "uuid" else pa.type_for_alias(aliases.get(kind, kind)))
        for name, kind, *_ in table
    )
