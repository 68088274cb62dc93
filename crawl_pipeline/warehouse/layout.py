"""Where results live, and how they are published."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.warehouse.records import Record, stage_json
from crawl_pipeline.warehouse.storage import checksums, leases
from crawl_pipeline.warehouse.storage.location import Location

STAGING_PREFIX = "crawl-pipeline-"


@dataclass(frozen=True)
class Warehouse:
    root: Location

    def chunk(self, version: str) -> Location:
        """The folder of one input file's tables. pages.parquet is written last, so a chunk that has it is whole."""
        return self.root / "chunks" / version

    def chunk_files(self, version: str) -> tuple[Location, Location]:
        return self.chunk(version) / "links.parquet", self.chunk(version) / "pages.parquet"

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
