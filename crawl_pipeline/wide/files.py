"""Writing wide rows to Parquet as they come."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawl_pipeline.readers.base import arrow_schema
from crawl_pipeline.schema import CHUNK_LINKS, CHUNK_PAGES, Table, footer_texts
from crawl_pipeline.wide import MOST_LINKS_PER_GROUP

_GROUP_BYTES = 32 * 2**20


class WideFile:
    """Gathers small batches into row groups. Whatever happens, the file is closed on leaving."""

    def __init__(self, path: Path, schema: pa.Schema, least_rows: int, **options: Any) -> None:
        self._least_rows = least_rows
        self._waiting: list[pa.Table] = []
        self._rows = self._bytes = 0
        self._writer = pq.ParquetWriter(
            path, schema, compression="zstd", compression_level=1, store_schema=False, **options
        )

    def __enter__(self) -> "WideFile":
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def add(self, batches: list[pa.Table]) -> None:
        for batch in batches:
            self._waiting.append(batch)
            self._rows += len(batch)
            self._bytes += batch.get_total_buffer_size()
            if self._rows >= self._least_rows or self._bytes >= _GROUP_BYTES:
                self._write_group()

    def finish(self, footer: Mapping[str, Any]) -> None:
        self._write_group()
        self._writer.add_key_value_metadata(footer_texts(footer))

    def _write_group(self) -> None:
        if self._waiting:
            rows = pa.concat_tables(self._waiting).unify_dictionaries()
            self._writer.write_table(rows.cast(self._writer.schema))
        self._waiting, self._rows, self._bytes = [], 0, 0


def pages_file(path: Path) -> WideFile:
    return WideFile(path, _stored(CHUNK_PAGES, pa.string()), 2**16, use_dictionary=["chunk_version", "url_origin"])


def links_file(path: Path) -> WideFile:
    """Bloom filters let a look-up of a target skip row groups. The least and greatest URL would help nobody."""
    return WideFile(
        path,
        _stored(CHUNK_LINKS, pa.dictionary(pa.int32(), pa.string())),
        MOST_LINKS_PER_GROUP // 2,
        bloom_filter_options={name: {"ndv": MOST_LINKS_PER_GROUP, "fpp": 0.01} for name in ("dst_key", "dst_normid")},
        write_statistics=[column.name for column in CHUNK_LINKS if column.type != "varchar"],
        dictionary_pagesize_limit=2**30,
    )


def _stored(table: Table, text: pa.DataType) -> pa.Schema:
    types = {pa.string(): text, pa.binary(16): pa.uuid()}
    return pa.schema((field.name, types.get(field.type, field.type)) for field in arrow_schema(table))
