"""From a table in any container to raw rows, a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import pyarrow as pa

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.base import Rows
from crawl_pipeline.extract.readers.cells import (
    address,
    cells_query,
    check_urls,
    has_comma,
    thousands_mark,
    url_columns,
)
from crawl_pipeline.extract.readers.headers import Match
from crawl_pipeline.model.limits import MAX_LINKS_PER_PAGE
from crawl_pipeline.warehouse.database import Database, sql_text


class TableFile(Protocol):
    """A CSV, JSON Lines or Parquet file."""

    @property
    def headers(self) -> Sequence[str]: ...

    @property
    def point_is_decimal(self) -> bool:
        """Whether 1.234 is a fraction, where no other number in the file tells."""

    def load(self, columns: Sequence[int]) -> None:
        """Create the relation `source`, in file order: `c0` for column 0 and so on, and the flag `damaged`."""


def table_rows(database: Database, table: TableFile, match: Match, first_position: int = 0) -> Iterator[Rows]:
    table.load(match.columns)
    yield from TableReader(database, table, match).rows("source", first_position)


class TableReader:
    """Reads the relation `source`, once it, or a sample of it, has been looked over for what its cells mean."""

    def __init__(self, database: Database, table: TableFile, match: Match, sample: str = "source") -> None:
        database.connection.execute(sql_text("readers/macros"))
        self._database, self.match, self.headers = database, match, table.headers
        check_urls(database, url_columns(match, self.headers))
        source = database.connection.table("source")
        types = dict(zip(source.columns, map(str, source.types), strict=True))
        comma = has_comma(match.found, types)
        is_plain = table.point_is_decimal and not database.count(f"(from {sample} where {comma} limit 1)")
        thousands = "" if is_plain else thousands_mark(database, match.found, types, table.point_is_decimal)
        self.cells = cells_query(match, types, thousands)  # This query parses the cells of `batch`.
        # These are expressions on a row of `source`: its final URL, and whether it shows that the sample misled.
        self.address = address(match, types)
        self.belies_sample = comma if is_plain else "false"

    def rows(self, relation: str, first_position: int = 0, sound_elsewhere: int = 0) -> Iterator[Rows]:
        """Reads `source`, or a part of it that leaves out so many sound rows."""
        connection, tally = self._database.connection, _Tally(self.match, sound_elsewhere)
        # Other queries run while this one streams, so it needs a connection of its own.
        with connection.cursor() as cursor:
            for batch in cursor.sql(f"from {relation}").to_arrow_reader(self.match.format.batch_rows):
                connection.register("batch", pa.Table.from_batches([batch]))
                connection.execute(f"create or replace view cells as {self.cells}")
                rows = _batch_rows(self._database, self.match, first_position + tally.fetches)
                tally.add(batch, rows)
                yield rows
        tally.check(url_columns(self.match, self.headers).values())


def _batch_rows(database: Database, match: Match, first_position: int) -> Rows:
    params = {"first_position": first_position, "max_links": MAX_LINKS_PER_PAGE}

    def run(sql: str | None) -> pa.Table | None:
        return database.relation(f"readers/{sql}", **params).to_arrow_table() if sql else None

    if match.format.shared_sql:
        database.table("records", f"readers/{match.format.shared_sql}", **params)
    fetches = run(match.format.fetches_sql)
    for field in match.own_fields:
        if fetches and (selector := field.selector) and selector.refines_cells and not match.is_final(field):
            cells = [cell if cell is None else selector.value([cell]) for cell in fetches[field.column].to_pylist()]
            place = fetches.schema.get_field_index(field.column)
            fetches = fetches.set_column(place, field.column, pa.array(cells, pa.string()))
    return Rows(fetches, run(match.format.links_sql))


class _Tally:
    """Counts rows and problems. A few bad rows are kept, but a table of mostly bad rows was misread and is refused."""

    def __init__(self, match: Match, read: int) -> None:
        self._format = match.format
        self._read, self.fetches, self._links = read, 0, 0
        self._problems: Counter[str] = Counter()

    def add(self, batch: pa.RecordBatch, rows: Rows) -> None:
        self._read += batch.num_rows
        self._links += rows.links.num_rows if rows.links else 0
        if rows.fetches:
            self.fetches += rows.fetches.num_rows
            problems = rows.fetches["problem"]
            if problems.null_count < len(problems):
                self._problems.update(problems.drop_null().to_pylist())

    def check(self, url_headers: Iterable[str]) -> None:
        if self._read and not self.fetches and not self._links:
            raise UnreadableError(self._format.no_rows.format(columns=" or ".join(f"`{h}`" for h in url_headers)))
        for problem, count in self._problems.most_common(1):
            if count > max(2, self._read / 2):
                raise UnreadableError(
                    f"in {count:,} of its {self._read:,} rows, {problem}. "
                    "Correct them, or name the right column in the `columns` setting."
                )
