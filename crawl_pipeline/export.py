"""Writing a query's result to a file for people and other programs."""

import tempfile
from pathlib import Path

import duckdb

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.storage import Location

_COPY_OPTIONS = {
    "parquet": "format parquet, compression zstd",
    "csv": "format csv, header",
    "json": "format json, array",
    "jsonl": "format json",
}


def format_of(target: Location) -> str:
    extension = target.name.rpartition(".")[2].lower()
    if extension not in _COPY_OPTIONS:
        raise PipelineError(f"{target}: the name must end in .{', .'.join(_COPY_OPTIONS)}.")
    return extension


def export(connection: duckdb.DuckDBPyConnection, result: duckdb.DuckDBPyRelation, target: Location) -> None:
    """The format goes by the extension. The file appears only once it is whole."""
    parent = Path(target.url).parent if target.is_local else None
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".crawl-pipeline-", dir=parent) as folder:
        write(connection, result, Path(folder, "export"), format_of(target))
        target.replace_with(Path(folder, "export"))


def write(connection: duckdb.DuckDBPyConnection, result: duckdb.DuckDBPyRelation, path: Path, file_format: str) -> None:
    (_for_spreadsheets(result) if file_format == "csv" else result).create_view("exported")
    connection.execute(f"copy exported to $path ({_COPY_OPTIONS[file_format]})", {"path": str(path)})


def _for_spreadsheets(result: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = []
    for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), start=1):
        value = rf"regexp_replace(#{number}, '^(\s*[=+@-]|[\t\r])', '''\1')" if kind == "VARCHAR" else f"#{number}"
        columns.append(duckdb.SQLExpression(value).alias(name))
    return result.select(*columns)
