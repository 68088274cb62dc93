"""Where results live, and how they are published."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.warehouse.records import Record, stage_json
from crawl_pipeline.warehouse.storage import checksums, leases
from crawl_pipeline.warehouse.storage.location import Location

STAGING_PREFIX = "crawl-pipeline-"
CHUNK_LINKS_FILE = "links.parquet"
CHUNK_PAGES_FILE = "pages.parquet"


class ChunkFiles(NamedTuple):
    """A chunk's files, in the order in which they are published. So a chunk that has `pages` is whole."""

    links: Location
    pages: Location


@dataclass(frozen=True)
class Warehouse:
    root: Location

    def chunk(self, version: str) -> Location:
        """The folder of one input file's tables."""
        return self.root / "chunks" / version

    def chunk_files(self, version: str) -> ChunkFiles:
        return ChunkFiles(self.chunk(version) / CHUNK_LINKS_FILE, self.chunk(version) / CHUNK_PAGES_FILE)

    def rejection(self, version: str) -> Location:
        """The file that records why an input gave no chunk, so that it is not read again."""
        return self.root / "verdicts" / f"{version}.json"

    def merged(self, version: str) -> Location:
        """The folder of a set of chunks, merged. It never changes, and merged.json is written last."""
        return self.root / "merged" / version

    def published(self, site: str) -> Location:
        return self.root / "sites" / site

    def state(self, site: str) -> Location:
        """The folder of each day's file hashes, scope and failed checks."""
        return self.root / "state" / site

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A local folder to build files in. While it is open, `gc` deletes nothing."""
        with leases.shared(self.root):
            if not self.root.is_local:
                with scratch_folder() as scratch:
                    yield scratch
                return
            # It is on the warehouse's own disk, so that a rename publishes a file.
            parent = Path(self.root.url, "staging")
            parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=parent) as folder:
                yield Path(folder)

    def add(self, folder: Location, *staged: Path) -> None:
        """Publishes a chunk's or merged folder's files, in order. Existing ones stay, as a run may be reading them."""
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
