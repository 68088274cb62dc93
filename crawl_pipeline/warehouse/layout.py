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
        """One input file's tables. pages.parquet is written last, so a chunk that has it is whole."""
        return self.root / "chunks" / version

    def chunk_files(self, version: str) -> tuple[Location, Location]:
        return self.chunk(version) / "links.parquet", self.chunk(version) / "pages.parquet"

    def rejection(self, version: str) -> Location:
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
