"""What both extraction scripts share: the two tables, written in bounded batches."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def _url(prefix: str) -> list[tuple[str, pa.DataType]]:
    texts = [(f"{prefix}_{form}", pa.string()) for form in ("origin", "canonical", "normalized")]
    return [(prefix, pa.string()), (f"{prefix}_can_rank", pa.bool_()), *texts, (f"{prefix}_normid", pa.binary(16))]


_TEXTS = [(name, pa.string()) for name in ("title", "description", "h1", "canonical_url")]
PAGES = pa.schema([*_url("url"), ("status", pa.int32()), *_TEXTS, ("noindex", pa.bool_())])
LINKS = pa.schema([*_url("src"), *_url("dst"), ("text", pa.string()), ("nofollow", pa.bool_())])


class Writer:
    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self.rows: list[tuple] = []
        self._file = pq.ParquetWriter(path, schema, compression="zstd")

    def flush(self, at_least: int = 100_000) -> None:
        if self.rows and len(self.rows) >= at_least:
            self._file.write_table(pa.table(list(zip(*self.rows, strict=True)), self._file.schema))
            self.rows.clear()

    def close(self) -> None:
        self.flush(0)
        self._file.close()
