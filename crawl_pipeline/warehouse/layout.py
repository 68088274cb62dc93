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

from crawl_pipeline.errors import DamagedError, PipelineError
from crawl_pipeline.model.tables import BLANK_CHECKSUM, FORMAT_VERSION
from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.warehouse.storage import checksums, leases
from crawl_pipeline.warehouse.storage.location import Location

Record = dict[str, Any]
STAGING_PREFIX = "crawl-pipeline-"


@dataclass(frozen=True)
class Warehouse:
    root: Location

    def chunk(self, version: str) -> Location:
        """One input file's tables. pages.parquet is written last, so a chunk that has it is whole."""
        return self.root / "chunks" / version

    def chunk_files(self, version: str) -> tuple[Location, Location]:
        return self.chunk(version) / "links.parquet", self.chunk(version) / "pages.parquet"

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
        """A local folder to build files in. While it is open, `gc` deletes nothing."""
        with leases.shared(self.root):
            if not self.root.is_local:
                with scratch_folder() as scratch:
                    yield scratch
                return
            parent = Path(self.root.url, "staging")  # on the warehouse's own disk, so that a rename publishes
            parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=parent) as folder:
                yield Path(folder)

    def add(self, folder: Location, *staged: Path) -> None:
        """Publish a chunk or a merged folder, in this order. Another run's files stay, since they may be being read."""
        for path in staged:
            checksums.seal(path)
            leases.confirm(self.root)
            (folder / path.name).create_from(path)

    def replace(self, folder: Location, *staged: Path) -> None:
        """Publish files in this order, each in place of any that is there."""
        for path in staged:
            checksums.seal(path)
            leases.confirm(self.root)
            (folder / path.name).replace_with(path)

    def write_json(self, location: Location, record: Record) -> None:
        with self.staging() as staging:
            self.replace(location.parent, stage_json(staging / location.name, record))


def stage_json(path: Path, record: Record) -> Path:
    path.write_text(json.dumps(_stamped(record), indent=1) + "\n")
    return path


def stage_html(path: Path, page: str, record: Record) -> Path:
    """`page` has no doctype: it is added here, on the line that holds the record."""
    text = json.dumps(_stamped(record)).replace("<", "\\u003c").replace(">", "\\u003e")
    path.write_text(f"<!doctype html><!--{text}-->\n{page}", encoding="utf-8")
    return path


def _stamped(record: Record) -> Record:
    """The checksum comes first. A record that was read back gets this release's version in place of its own."""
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


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())
