"""Writing wide rows to Parquet as they come."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawl_pipeline.extract.readers.base import arrow_schema
from crawl_pipeline.extract.wide import WideRows
from crawl_pipeline.model.fields import Fields
from crawl_pipeline.model.tables import CHUNK_LINKS, Table, chunk_pages, footer_texts

_GROUP_BYTES = 32 * 2**20
_LEAST_ROWS = {"pages": 2**16, "links": 2**14}
_PAGES_OPTIONS = {"use_dictionary": ["chunk_version", "url_origin"]}
# Links repeat their targets, so a filter of 32 kB is enough. It must be small, since the writer holds every row group's
# filters until the file is closed.
_BLOOM_FILTER = {"ndv": 24_000, "fpp": 0.01}
_LINKS_OPTIONS = {
    # Bloom filters let a look-up of a target skip row groups. Statistics on text would not, so none are written.
    "bloom_filter_options": dict.fromkeys(("dst_key", "dst_normid"), _BLOOM_FILTER),
    "write_statistics": [column.name for column in CHUNK_LINKS if column.type != "varchar"],
    "dictionary_pagesize_limit": 2**30,
}


def write_wide(
    batches: Iterable[WideRows], pages: Path, links: Path, own: Fields, footer: Callable[[], Mapping[str, Any]] = dict
) -> None:
    """Writes the batches to a chunk's two files. `footer` is called at the end, and gives the record of `pages`."""
    with (
        _writer(pages, chunk_pages(own), pa.string(), _PAGES_OPTIONS) as pages_writer,
        _writer(links, CHUNK_LINKS, pa.dictionary(pa.int32(), pa.string()), _LINKS_OPTIONS) as links_writer,
    ):
        groups = {"pages": _RowGroup(pages_writer), "links": _RowGroup(links_writer)}
        for name, batch in batches:
            groups[name].add(batch, _LEAST_ROWS[name])
        for group in groups.values():
            group.write()
        pages_writer.add_key_value_metadata(footer_texts(footer()))
        links_writer.add_key_value_metadata(footer_texts({}))


class _RowGroup:
    def __init__(self, writer: pq.ParquetWriter) -> None:
        self._writer = writer
        self._batches: list[pa.Table] = []
        self._rows = self._bytes = 0

    def add(self, batch: pa.Table, least_rows: int) -> None:
        self._batches.append(batch)
        self._rows += len(batch)
        self._bytes += batch.get_total_buffer_size()
        if self._rows >= least_rows or self._bytes >= _GROUP_BYTES:
            self.write()

    def write(self) -> None:
        if self._batches:
            rows = pa.concat_tables(self._batches).unify_dictionaries()
            self._writer.write_table(rows.rename_columns(self._writer.schema.names).cast(self._writer.schema))
        self._batches, self._rows, self._bytes = [], 0, 0


def _writer(path: Path, table: Table, text: pa.DataType, options: Mapping[str, Any]) -> pq.ParquetWriter:
    types = {pa.string(): text, pa.binary(16): pa.uuid()}
    kinds = (types.get(kind, kind) for kind in arrow_schema(table).types)
    schema = pa.schema(zip((column.stored_name for column in table), kinds, strict=True))
    # Without Arrow's own schema in the file, every reader sees plain text and not categories.
    return pq.ParquetWriter(path, schema, compression="zstd", compression_level=1, store_schema=False, **options)
