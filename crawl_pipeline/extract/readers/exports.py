"""Recognising, by content, every crawl file that is not a web archive."""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import gettempdir

import duckdb
import pyarrow as pa

from crawl_pipeline.errors import NoCrawlError, StorageError, UnreadableError, is_disk_fault, is_interruption
from crawl_pipeline.extract.readers.advertools import ADVERTOOLS
from crawl_pipeline.extract.readers.base import Reading, Rows, Source
from crawl_pipeline.extract.readers.csv_table import CsvTable, Header, find_header
from crawl_pipeline.extract.readers.files import open_bytes, open_text
from crawl_pipeline.extract.readers.foreign import refuse_foreign
from crawl_pipeline.extract.readers.headers import Headers, Match, best_match, shown
from crawl_pipeline.extract.readers.json_documents import json_documents
from crawl_pipeline.extract.readers.json_table import JsonTable, array_lines, file_lines
from crawl_pipeline.extract.readers.lighthouse import read_reports, reports_in
from crawl_pipeline.extract.readers.link_table import LINK_TABLE
from crawl_pipeline.extract.readers.parquet_table import ParquetTable, inflated
from crawl_pipeline.extract.readers.reports import pass_over_report
from crawl_pipeline.extract.readers.screaming_frog import SCREAMING_FROG_LINKS, SCREAMING_FROG_PAGES
from crawl_pipeline.extract.readers.side_files import is_side_json, is_side_text
from crawl_pipeline.extract.readers.site_audits import AHREFS_LINKS, AHREFS_PAGES, SEMRUSH_PAGES
from crawl_pipeline.extract.readers.snapshot_table import SNAPSHOT_TABLE
from crawl_pipeline.extract.readers.tables import TableFile, TableReader, table_rows
from crawl_pipeline.extract.readers.wacz import ZIP_MAGIC
from crawl_pipeline.extract.readers.workbook import is_workbook, sheets_as_csv
from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.warehouse.database import Database

# If two formats recognise equally many columns, the earlier one wins.
FORMATS = (
    *(LINK_TABLE, AHREFS_PAGES, SEMRUSH_PAGES, SNAPSHOT_TABLE),
    *(SCREAMING_FROG_PAGES, SCREAMING_FROG_LINKS, AHREFS_LINKS, ADVERTOOLS),
)
_MEMORY_LIMIT = "1GB"
_THREADS = 2
_HEAD_CHARACTERS = 2**16
_ROWS_SAMPLED = 50_000
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\]{\["])')
_UNKNOWN = (
    "it is no crawl file that we know. A table needs a column `final_url`, `url` or `Address`, or `src` and `dst`. "
    "Name other headers in the `columns` setting, or move the file out of the folder."
)


def open_export(source: Source) -> Reading | None:
    """Recognises an export by its content. Returns None for a side file, such as a crawler's log."""
    with open_bytes(source.path) as file:
        start = file.read(_HEAD_CHARACTERS)
    if is_side_text(start.decode("utf-8-sig", errors="replace")):
        return None
    refuse_foreign(start)
    with ExitStack() as resources, explained_file_errors():
        if start.startswith(ZIP_MAGIC):
            return _open_workbook(source, resources)
        if start.startswith(b"PAR1"):
            database = _database(source, resources)
            table = ParquetTable(database, resources.enter_context(inflated(source.path)))
            return _reading(source, resources, database, table)
        head = _head(source.path)
        if not head.strip():
            raise UnreadableError("it is empty, as after a crawl that failed. Crawl again, or remove the file.")
        if is_side_text(head):
            return None
        if _JSON_START.match(head):
            # A report is recognised by its first record, even if the whole is too large to parse.
            with suppress(ValueError, RecursionError):
                pass_over_report(json.JSONDecoder().raw_decode(head, head.index("{"))[0])
            return _open_json(source, resources)
        header = find_header(head, partial(_recognise, source))
        if header is None:
            raise UnreadableError(_UNKNOWN)
        database = _database(source, resources)
        return _reading(source, resources, database, CsvTable(database, source.path, header))


def view_snapshot_table(database: Database, source: Source) -> TableReader | None:
    """Makes `cells` a view of a whole snapshot table. Returns None unless the file is one that can be read in place."""
    with source.path.open("rb") as file:
        start = file.read(_HEAD_CHARACTERS)
    refuse_foreign(start)
    table: ParquetTable | CsvTable
    if start.startswith(b"PAR1"):
        table = ParquetTable(database, source.path)
    elif is_side_text(head := _head(source.path)) or _JSON_START.match(head):
        return None
    elif header := find_header(head, partial(_recognise, source)):
        table = CsvTable(database, source.path, header)
    else:
        return None
    match = _recognise(source, table.headers)
    if not match or match.format is not SNAPSHOT_TABLE or not table.view(match.columns):
        return None
    # Looking over every row would take a pass of its own, so reading `cells` fails if the first rows misled.
    reader = TableReader(database, table, match, f"(from source limit {_ROWS_SAMPLED})")
    database.execute(f"create view batch as from source where if({reader.belies_sample}, error('a comma'), true)")
    database.execute(f"create view cells as {reader.cells}")
    return reader


def _head(path: Path) -> str:
    with open_text(path) as text:
        return text.read(_HEAD_CHARACTERS)


def _open_workbook(source: Source, resources: ExitStack) -> Reading:
    """Every sheet that is a table of pages or links is read. The others are listed with the unread columns."""
    path = resources.enter_context(inflated(source.path))
    if not is_workbook(path):
        raise UnreadableError("it is a gzipped ZIP archive. Unpack it.")
    sheets: list[tuple[str, Path, Header]] = []
    unread: list[str] = []
    report: NoCrawlError | None = None
    for name, saved in sheets_as_csv(path, resources.enter_context(scratch_folder())):
        try:
            header = find_header(_head(saved), partial(_recognise, source))
        except NoCrawlError as error:
            header, report = None, error
        if header:
            sheets.append((name, saved, header))
        else:
            unread.append(shown(f"the sheet {name}"))
    if not sheets:
        raise report or UnreadableError(_UNKNOWN)
    headers = sorted((header for _, _, header in sheets), key=lambda header: not header.match.format.fetches_sql)
    return Reading(
        headers[0].match.format.datasource,
        _sheet_rows(resources.pop_all(), sheets),
        fields=list(dict.fromkeys(field for header in headers for field in header.match.fields)),
        unread_columns=unread + [name for header in headers for name in header.match.unread(header.names)],
    )


def _sheet_rows(held: ExitStack, sheets: Sequence[tuple[str, Path, Header]]) -> Generator[Rows]:
    position = 0
    with held, explained_file_errors():
        for name, saved, header in sheets:
            try:
                with Database(_MEMORY_LIMIT, header.match.own_fields, _THREADS) as database:
                    for rows in table_rows(database, CsvTable(database, saved, header), header.match, position):
                        position += rows.fetches.num_rows if rows.fetches else 0
                        yield rows
            except UnreadableError as error:
                raise UnreadableError(f"in the sheet {shown(name)}, {error}") from None


def _open_json(source: Source, resources: ExitStack) -> Reading | None:
    documents = json_documents(source.path)
    first = next(documents)
    if reports_in(first):
        return read_reports(chain([first], documents))
    if is_side_json(first):
        return None
    if isinstance(first, list):
        if next(documents, None) is not None:
            raise UnreadableError(_UNKNOWN)
        blocks = partial(array_lines, first)
    elif _recognise(source, list(first)) or next(documents, None) is not None:
        blocks = partial(file_lines, source.path)
    else:
        raise UnreadableError(_UNKNOWN)
    database = _database(source, resources)
    return _reading(source, resources, database, JsonTable(database, blocks))


def _recognise(source: Source, headers: Sequence[str]) -> Match | None:
    pass_over_report(headers)
    return best_match(FORMATS, Headers(headers, source.columns, source.own_fields), source.own_fields)


def _database(source: Source, resources: ExitStack) -> Database:
    return resources.enter_context(Database(_MEMORY_LIMIT, source.own_fields, _THREADS))


def _reading(source: Source, resources: ExitStack, database: Database, table: TableFile) -> Reading:
    match = _recognise(source, table.headers)
    if match is None:
        raise UnreadableError(_UNKNOWN)

    def rows(held: ExitStack) -> Generator[Rows]:
        with held, explained_file_errors():
            yield from table_rows(database, table, match)

    unread = match.unread(table.headers)
    return Reading(match.format.datasource, rows(resources.pop_all()), fields=match.fields, unread_columns=unread)


@contextmanager
def explained_file_errors() -> Iterator[None]:
    """Replaces the libraries' errors with our own, since DuckDB's messages quote cells, which may be secrets."""
    try:
        yield
    # RuntimeError is for a Parquet footer that is not UTF-8. Arrow passes on a failure in mid-stream as OSError.
    except (duckdb.Error, pa.ArrowException, UnicodeError, RuntimeError, OSError) as error:
        if "max_temp_directory_size" in str(error):  # DuckDB reports a full temporary disk as a lack of memory.
            raise StorageError(f"{gettempdir()} is full. Free some disk space or set TMPDIR, and run again.") from None
        is_machines = isinstance(error, MemoryError) or getattr(error, "errno", None) or is_disk_fault(error)
        if is_machines or is_interruption(error):
            raise  # The file is not at fault, and a rejection would be permanent.
        if str(error).startswith("Out of Memory"):
            raise UnreadableError(f"a batch of its rows needs more than {_MEMORY_LIMIT}. Split the file.") from None
        raise UnreadableError("it is cut short or damaged. Copy or export it again.") from None
