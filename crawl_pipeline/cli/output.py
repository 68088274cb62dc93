"""A query's result on stdout, and the files that --out may write."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import duckdb
import typer
from rich.cells import cell_len

from crawl_pipeline.cli.terminal import say
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.wording import counted, printable
from crawl_pipeline.query.export import is_number, stream
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage.location import Location

# A longer value shifts the rest of its own row, and does not widen the column for every row.
_WIDEST_COLUMN = 200
_COUNTLESS = 2**60  # DuckDB refuses a limit much above this.


@dataclass
class Output:
    connection: duckdb.DuckDBPyConnection
    format: str
    max_rows: int  # This limits only the table format, and 0 means all rows.

    def show(self, result: duckdb.DuckDBPyRelation) -> None:
        if self.format != "table":
            with closing(stream(self.connection, result, self.format)) as blocks:
                for block in blocks:
                    sys.stdout.buffer.write(block)
                    sys.stdout.buffer.flush()
        elif result.columns == ["explain_key", "explain_value"]:
            say("\n".join(plan for _, plan in result.fetchall()))
        else:
            self._show_table(result)

    def _show_table(self, result: duckdb.DuckDBPyRelation) -> None:
        as_text = result.select(", ".join(f"#{number + 1}::varchar" for number in range(len(result.columns))))
        found = (as_text.limit(self.max_rows + 1) if 0 < self.max_rows < _COUNTLESS else as_text).fetchall()
        rows = [[_cell(value) for value in row] for row in found[: self.max_rows or None]]
        names = [_cell(name) for name in result.columns]
        lines = table_lines(names, rows, [is_number(str(kind)) for kind in result.types])
        if rows and len(names) > 1 and sys.stdout.isatty() and cell_len(lines[1]) > shutil.get_terminal_size().columns:
            lines = list(_record_lines(names, rows))
        say("\n".join(lines))
        if len(found) > len(rows):
            say(f"(the first {counted(len(rows), 'row')}; there are more: use --max-rows 0, --format csv or --out)")
        else:
            say(f"({counted(len(rows), 'row')})")


def table_lines(names: list[str], rows: list[list[str]], to_right: list[bool]) -> list[str]:
    widths = [min(max(map(cell_len, column)), _WIDEST_COLUMN) for column in zip(names, *rows, strict=True)]

    def line(cells: list[str]) -> str:
        return "  ".join(map(_padded, cells, widths, to_right, strict=True)).rstrip()

    return [line(names), line(["-" * width for width in widths]), *map(line, rows)]


def _record_lines(names: list[str], rows: list[list[str]]) -> Iterator[str]:
    """Shows each value on a line of its own, for rows that are too wide for the terminal."""
    width = max(map(cell_len, names))
    for row in rows:
        yield from (f"{_padded(name, width, False)}  {value}" for name, value in zip(names, row, strict=True))
        yield ""


def _padded(text: str, width: int, to_right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if to_right else text + padding


def _cell(value: str | None) -> str:
    return "NULL" if value is None else printable(value).replace("\n", r"\n").replace("\t", r"\t")


@contextmanager
def quiet_if_pipe_closes() -> Iterator[None]:
    """Exits quietly when a reader such as `head` closes the pipe."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Otherwise the flush at exit would fail too.
        raise typer.Exit from None


def out_location(project: Project, text: str) -> Location:
    target = Location.parse(text)
    for folder in (project.crawls, project.warehouse.root):
        if target.is_within(folder):
            raise PipelineError(f"{target}: --out may not write into {folder}. Choose another place.")
    return target
