"""Where results live, how they are published, and the record that each keeps of what made it."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.schema import FORMAT_VERSION
from crawl_pipeline.storage import Location

Record = dict[str, Any]


@dataclass(frozen=True)
class Warehouse:
    root: Location

    def chunk(self, version: str) -> Location:
        """One input file's tables. pages.parquet is written last, so a chunk that has it is whole."""
        return self.root / "chunks" / version

    def verdict(self, version: str) -> Location:
        """Why a file gave no chunk, so that it is not read again."""
        return self.root / "verdicts" / f"{version}.json"

    def merged(self, version: str) -> Location:
        """What a set of chunks comes to. Immutable, like a chunk; merged.json is written last."""
        return self.root / "merged" / version

    def published(self, site: str) -> Location:
        return self.root / "sites" / site

    def state(self, site: str) -> Location:
        """Each day's file hashes, scope and failed checks."""
        return self.root / "state" / site

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A local folder to build files in: for a local warehouse, on its own disk, so that a rename publishes."""
        parent = Path(self.root.url, "staging") if self.root.is_local else None
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="crawl-pipeline-", dir=parent) as folder:
            yield Path(folder)

    def write_json(self, location: Location, record: Record) -> None:
        with self.staging() as staging:
            location.replace_with(stage_json(staging / location.name, record))


def stage_json(path: Path, record: Record) -> Path:
    path.write_text(json.dumps({"format_version": FORMAT_VERSION, **record}, indent=1) + "\n")
    return path


def stage_html(path: Path, page: str, record: Record) -> Path:
    """`page` has no doctype: it is added here, on the line that holds the record."""
    text = json.dumps({"format_version": FORMAT_VERSION, **record}).replace("<", "\\u003c").replace(">", "\\u003e")
    path.write_text(f"<!doctype html><!--{text}-->\n{page}", encoding="utf-8")
    return path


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
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise PipelineError(f"{location} is damaged, or is not ours ({error}). Delete it, and run again.") from error
    if version > FORMAT_VERSION:
        raise PipelineError(
            f"{location} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade crawl-pipeline."
        )
    return record


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())
