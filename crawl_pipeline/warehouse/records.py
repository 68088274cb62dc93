"""The record that each stored file keeps of what made it: in JSON, in a Parquet footer or in a page's first line."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from pydantic import BaseModel, ValidationError

from crawl_pipeline.errors import DamagedError, PipelineError
from crawl_pipeline.model.tables import BLANK_CHECKSUM, FORMAT_VERSION
from crawl_pipeline.warehouse.storage.location import Location

Record = dict[str, Any]


def stage_json(path: Path, record: Record) -> Path:
    path.write_text(json.dumps(_stamped(record), indent=1) + "\n")
    return path


def stage_html(path: Path, page: str, record: Record) -> Path:
    """Writes the page after a first line that holds the doctype and the record. `page` must have no doctype."""
    text = json.dumps(_stamped(record)).replace("<", "\\u003c").replace(">", "\\u003e")
    path.write_text(f"<!doctype html><!--{text}-->\n{page}", encoding="utf-8")
    return path


def _stamped(record: Record) -> Record:
    return {"checksum": BLANK_CHECKSUM, **record, "format_version": FORMAT_VERSION}


def read_record(location: Location) -> Record | None:
    """A JSON file, a Parquet file's footer (with its `rows`) or a report's first line. None if it is not there."""
    try:
        with location.open() as file:
            if location.name.endswith(".parquet"):
                footer = pq.read_metadata(file)
                record = {key.decode(): json.loads(value) for key, value in (footer.metadata or {}).items()}
                record["rows"] = footer.num_rows
            elif location.name.endswith(".html"):
                record = json.loads(file.readline().partition(b"<!--")[2].rpartition(b"-->")[0])
            else:
                record = json.load(file)
        version = record["format_version"]
        record.pop("checksum", None)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError, pa.ArrowException) as error:
        raise DamagedError(f"{location} is damaged, or is not ours ({error})") from error
    if version > FORMAT_VERSION:
        raise PipelineError(
            f"{location} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade crawl-pipeline."
        )
    return record


def parsed[Model: BaseModel](model: type[Model], record: Record, location: Location) -> Model:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise DamagedError(f"{location} is damaged: its `{key}` is missing or wrong") from None


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())
