"""CSV files, as crawlers and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.files import MAX_ROW_BYTES, is_gzipped, line_blocks, open_text
from crawl_pipeline.extract.readers.headers import Match
from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.warehouse.database import Database, literal_path, sql_text

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_REGULAR_ROW_BYTES = 2**23
# DuckDB takes a quote that is never closed for the end of the file. We add this row, and see whether it comes out.
_LAST_ROW = "crawl-pipeline: end of file"


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    line: int  # This is the last line of the header row, counted from 1.
    match: Match


def find_header(head: str, recognise: Callable[[Sequence[str]], Match | None]) -> Header | None:
    """Finds the row and the delimiter that give the most known columns. Titles and notes may stand above that row."""
    candidates = [header for delimiter in _DELIMITERS for header in _candidates(head, delimiter, recognise)]
    return max(candidates, key=lambda header: (len(header.match.found), len(header.names)), default=None)


def _candidates(head: str, delimiter: str, recognise: Callable[[Sequence[str]], Match | None]) -> Iterator[Header]:
    reader = csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=True)
    try:
        for names in islice(reader, _ROWS_ABOVE_HEADER + 1):
            if not any("://" in name for name in names) and (match := recognise(names)):
                yield Header(names, delimiter, reader.line_num, match)
    except csv.Error:
        return


class CsvTable:
    def __init__(self, database: Database, path: Path, header: Header) -> None:
        self._database, self._path, self._header = database, path, header
        self.headers = header.names
        self.point_is_decimal = header.delimiter != ";"

    def load(self, columns: Sequence[int]) -> None:
        kept = ", ".join(f"c{index}" for index in columns)
        query = f"create table parsed as select {kept}, c0 = $last_row as is_last from ({sql_text('readers/csv_rows')})"
        with scratch_folder() as folder:
            body = folder / "body.csv"
            self._copy_body(body)
            try:
                self._database.execute(query, **self._options(body, is_regular=False), last_row=_LAST_ROW)
            except duckdb.InvalidInputException as error:
                # DuckDB's message quotes the row, which may hold cookies.
                raise UnreadableError(self._malformed(str(error))) from None
        if not self._database.count("parsed where is_last"):
            raise UnreadableError("it ends inside a quoted cell, so it is cut short or lacks a quote. Export it again.")
        self._database.connection.execute(f"""
            create view source as select {kept}, false as damaged from parsed
            where is_last is not true and trim(concat({kept})) != ''
        """)

    def view(self, columns: Sequence[int]) -> bool:
        """Makes `source` a view of the file itself, which every core can read. Reading it fails on any odd row.

        Returns False for a file that does not start with its header, in plain UTF-8.
        """
        with self._path.open("rb") as file:
            first_line = file.readline(MAX_ROW_BYTES)
        if self._header.line > 1 or is_gzipped(self._path) or b"\0" in first_line or not first_line.endswith(b"\n"):
            return False
        options = self._options(self._path, is_regular=True)
        options["new_line"] = r"\r\n" if first_line.endswith(b"\r\n") else r"\n"
        kept = ", ".join(f"c{index}" for index in columns)
        self._database.relation("readers/csv_rows", **options).select(f"{kept}, false as damaged").create_view("source")
        return True

    def _options(self, path: Path, is_regular: bool) -> dict[str, object]:
        return {
            "path": literal_path(path),
            "delimiter": self._header.delimiter,
            "columns": {f"c{index}": "varchar" for index in range(len(self.headers))},
            "new_line": r"\n",
            "is_regular": is_regular,
            "max_row_bytes": _REGULAR_ROW_BYTES if is_regular else MAX_ROW_BYTES,
        }

    def _copy_body(self, target: Path) -> None:
        """Write what follows the header as plain UTF-8 with one kind of line end, which is all that DuckDB reads."""
        block = ""
        with open_text(self._path) as text, target.open("w", encoding="utf-8", newline="") as body:
            for _ in range(self._header.line):
                text.readline(MAX_ROW_BYTES)
            for block in line_blocks(text):
                body.write(block)
            body.write(f"\n{_LAST_ROW}\n")
        unfinished = block.rpartition("\n")[2]
        # With an odd number of quotes, the line is the end of a longer row, or its quote is still open.
        if unfinished.strip() and unfinished.count('"') % 2 == 0:
            cells = re.sub(r'"[^"]*"', "", unfinished).count(self._header.delimiter) + 1
            if any(name.strip() for name in self.headers[cells:]):
                raise UnreadableError("it stops in the middle of its last row, so it is cut short. Export it again.")

    def _malformed(self, message: str) -> str:
        line = re.search(r"CSV Error on Line: (\d+)", message)
        row = f"row {int(line[1]) + self._header.line}" if line else "a row"
        if "Expected Number of Columns" in message:
            return f"{row} has more cells than the header. Put quotes around a cell that holds the separator."
        return f"{row} has a stray quote. Correct it, or export the file again."
