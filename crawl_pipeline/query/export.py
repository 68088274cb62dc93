"""Writing a query's result, of any size, for people and other programs."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import duckdb

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.wording import printable
from crawl_pipeline.warehouse.storage.location import Location

_COPY_OPTIONS = {
    "parquet": "format parquet, compression zstd",
    "csv": "format csv, header",
    "json": "format json, array",
    "jsonl": "format json",
}
_BLOCK_BYTES = 2**16
_PLAIN_ASCII = bytes(range(0x20, 0x7F)) + b"\t\n"
_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_NUMBER_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)")
_MAY_HOLD_FLOATS = re.compile("FLOAT|DOUBLE|JSON|VARIANT")
# JSON text up to its next NaN or Infinity, stepping over strings.
_UP_TO_NON_NUMBER = r'((?:"(?:[^"\\]|\\.)*"|[^"])*?)(?:NaN|-?Infinity)'


def format_of(target: Location) -> str:
    extension = target.name.rpartition(".")[2].lower()
    if extension not in _COPY_OPTIONS:
        raise PipelineError(f"{target}: the name must end in .{', .'.join(_COPY_OPTIONS)}.")
    return extension


def is_number(sql_type: str) -> bool:
    return bool(_NUMBER_TYPE.fullmatch(sql_type))


def export(connection: duckdb.DuckDBPyConnection, result: duckdb.DuckDBPyRelation, target: Location) -> int:
    """Returns the number of rows. The format goes by the extension, and the file appears only once it is whole."""
    file_format = format_of(target)
    with staged_for(target) as staged:
        return _write(connection, result, staged, file_format)


@contextmanager
def staged_for(target: Location) -> Iterator[Path]:
    """A file to write, which then takes the target's place in one step."""
    parent = Path(target.url).parent if target.is_local else None
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".crawl-pipeline-", dir=parent) as folder:
        yield Path(folder, "export")
        target.replace_with(Path(folder, "export"))


def stream(
    connection: duckdb.DuckDBPyConnection, result: duckdb.DuckDBPyRelation, file_format: str
) -> Generator[bytes]:
    """The result as blocks of UTF-8, while the query runs. It may end up on a terminal, so controls are escaped."""
    reading, writing = os.pipe()

    def produce() -> None:
        try:
            _write(connection, result, Path(f"/dev/fd/{writing}"), file_format)
        finally:
            os.close(writing)

    spell = cache(printable if file_format == "csv" else _printable_in_json)
    with ThreadPoolExecutor(1) as pool, os.fdopen(reading, "rb") as pipe:
        query = pool.submit(produce)
        try:
            # A block ends at a line end, so that no character is cut in two.
            while len(block := pipe.read(_BLOCK_BYTES) + pipe.readline()) >= _BLOCK_BYTES:
                yield _escaped(block, spell)
        except BaseException:
            connection.interrupt()
            while pipe.read(_BLOCK_BYTES):  # The pipe is drained, since a blocked writer cannot see the interrupt.
                pass
            raise
        query.result()  # This raises before the last block, so that a query which fails early prints nothing.
        yield _escaped(block, spell)


def _write(connection: duckdb.DuckDBPyConnection, result: duckdb.DuckDBPyRelation, path: Path, file_format: str) -> int:
    columns = []
    for number, (name, kind) in enumerate(zip(result.columns, map(str, result.types), strict=True), start=1):
        value = f"#{number}"
        if file_format == "csv":
            name, value = re.sub(_FORMULA, r"'\1", name), _for_spreadsheets(value, kind)
        elif file_format != "parquet":
            value = _for_json(value, kind)
        columns.append(duckdb.SQLExpression(value).alias(name))
    connection.register("_exported", result.select(*columns))
    copy = f"copy _exported to $path ({_COPY_OPTIONS[file_format]}, use_tmp_file false)"
    return int(connection.execute(copy, {"path": str(path)}).fetchall()[0][0])


def _for_spreadsheets(value: str, kind: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if is_number(kind) or kind in ("BOOLEAN", "UUID"):
        return value
    text = f"{value}::varchar"
    # Every character that can start a formula sorts before the letters, so most text skips the pattern.
    return f"if(ascii({text}) < ascii('A') and regexp_matches({text}, '{_FORMULA}'), '''' || {text}, {text})"


def _for_json(value: str, kind: str) -> str:
    """JSON has no NaN or infinity, so they become null."""
    if kind in ("FLOAT", "DOUBLE"):
        return f"if(isfinite({value}), {value}, null)"
    if _MAY_HOLD_FLOATS.search(kind):
        # The added NaN ends the last match, so that no search starts inside a string. It is cut off as `null`.
        return rf"regexp_replace(to_json({value})::varchar || 'NaN', '{_UP_TO_NON_NUMBER}', '\1null', 'g')[:-5]::json"
    return value


def _escaped(block: bytes, spell: Callable[[str], str]) -> bytes:
    """Escapes control characters. Each distinct one is tested once, since a regex would take longer than the query."""
    for character in set(block.translate(None, delete=_PLAIN_ASCII).decode()):
        if (spelled := spell(character)) != character:
            block = block.replace(character.encode(), spelled.encode())
    return block


def _printable_in_json(character: str) -> str:
    return character if character.isprintable() else json.dumps(character)[1:-1]
