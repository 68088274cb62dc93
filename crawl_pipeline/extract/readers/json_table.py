"""JSON Lines files. Keys may be sparse, so the headers are the keys of all lines."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.files import line_blocks, open_text
from crawl_pipeline.warehouse.database import Database

Blocks = Callable[[], Iterator[list[str]]]


def file_lines(path: Path) -> Iterator[list[str]]:
    with open_text(path) as text:
        for block in line_blocks(text):
            yield block.removesuffix("\n").split("\n")


def array_lines(records: list[Any]) -> Iterator[list[str]]:
    yield list(map(json.dumps, records))


class JsonTable:
    point_is_decimal = True

    def __init__(self, database: Database, blocks: Blocks) -> None:
        self._database, self._blocks = database, blocks
        keys: set[str] = set()
        ends_badly = False
        for lines_before in self._each_block():
            (block,) = database.rows("readers/json_keys")
            if block["broken_line"]:
                raise UnreadableError(
                    f"line {lines_before + block['broken_line']:,} is not a whole JSON object, "
                    "so the file is cut short or damaged. Export it again, or remove that line."
                )
            keys.update(block["keys"] or ())
            ends_badly = ends_badly if block["ends_badly"] is None else block["ends_badly"]
        if ends_badly:
            raise UnreadableError("its last line is not a whole JSON object, so it is cut short. Export it again.")
        self.headers = sorted(keys)

    def load(self, columns: Sequence[int]) -> None:
        pointers = ["/" + self.headers[index].replace("~", "~0").replace("/", "~1") for index in columns]
        cells = ", ".join(f"cells[{place}] as c{index}" for place, index in enumerate(columns, 1))
        query = f"select {cells}, damaged from (select *, json_extract_string(record, $pointers) as cells from objects)"
        for lines_before in self._each_block():
            action = "insert into source" if lines_before else "create table source as"
            self._database.execute(f"{action} {query}", pointers=pointers)

    def _each_block(self) -> Iterator[int]:
        """Point the view `objects` at each block in turn, and give the number of lines before it."""
        lines_before = 0
        for lines in self._blocks():
            self._database.connection.register("lines", pa.table({"line": pa.array(lines, pa.large_string())}))
            self._database.view("objects", "readers/json_objects")
            yield lines_before
            lines_before += len(lines)
