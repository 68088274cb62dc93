"""Reads the JSON values of a file, which holds either one on each line or a single document."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.files import MAX_ROW_BYTES, open_text


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # orjson refuses Python's NaN, and the half emoji that Lighthouse leaves where it shortens a text.
        return json.loads(text, strict=False)


def json_documents(path: Path) -> Iterator[Any]:
    lines_before = 0
    with open_text(path) as text:
        while line := text.readline(MAX_ROW_BYTES):
            if not line.isspace():
                # A line that does not end in a closing bracket starts a document of several lines.
                if not line.rstrip().endswith(("}", "]")):
                    line += text.read(MAX_ROW_BYTES - len(line))
                yield _document(line, lines_before)
            lines_before += 1


def _document(text: str, lines_before: int) -> Any:
    if len(text) >= MAX_ROW_BYTES:
        raise UnreadableError(f"a JSON value is past the limit of {MAX_ROW_BYTES >> 20} MB. Save it as JSON Lines.")
    try:
        return _parse(text)
    except (ValueError, RecursionError) as error:
        line = lines_before + getattr(error, "lineno", 1)
        raise UnreadableError(f"its JSON is cut short or damaged at line {line:,}. Export it again.") from None
