"""Parquet files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.files import is_gzipped, open_bytes
from crawl_pipeline.model.tables import FORMAT_VERSION
from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.warehouse.database import Database, literal_path


@contextmanager
def inflated(path: Path) -> Iterator[Path]:
    """Gunzips the file to a temporary copy if need be, since Parquet is read from its end."""
    if not is_gzipped(path):
        yield path
        return
    with scratch_folder() as folder, (folder / "inflated").open("wb") as copy:
        with open_bytes(path) as file:
            while block := file.read1(2**20):
                copy.write(block)
        copy.flush()
        yield Path(copy.name)


class ParquetTable:
    point_is_decimal = True

    def __init__(self, database: Database, path: Path) -> None:
        self._connection = database.connection
        for footer in database.rows("readers/parquet_version", path=literal_path(path)):
            if footer["version"] > FORMAT_VERSION:
                raise UnreadableError(
                    f"it has format version {footer['version']}, and this crawl-pipeline reads up to "
                    f"{FORMAT_VERSION}. Upgrade crawl-pipeline."
                )
        self._file = self._connection.read_parquet(literal_path(path), hive_partitioning=False, binary_as_string=True)
        # DuckDB numbers the columns whose names differ only in case, as those of response headers do.
        self.headers = [re.sub(r"^(resp_headers_.*)_\d+$", r"\1", name) for name in self._file.columns]

    def load(self, columns: Sequence[int]) -> None:
        cells = ", ".join(f"#{index + 1} as c{index}" for index in columns)
        self._file.project(f"{cells}, false as damaged").create_view("source")

    def view(self, columns: Sequence[int]) -> bool:
        """Loading makes a view already."""
        self.load(columns)
        return True
