"""From a reader's raw rows to a chunk's wide ones, a batch at a time. Any process can do any batch.

It is done in Arrow and not in SQL: a batch's links repeat few texts, and the work is done once for each of those.
"""

import math
from collections.abc import Iterator
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline.readers.base import Rows
from crawl_pipeline.schema import RAW_FETCHES, RAW_LINKS
from crawl_pipeline.urls import Rewrite
from crawl_pipeline.wide.columns import declared
from crawl_pipeline.wide.fetches import wide_fetches, with_robots_rules
from crawl_pipeline.wide.links import wide_links

# Each slice of links becomes a row group. Small ones let a look-up skip most of a file.
MOST_LINKS_PER_SLICE = 2**16
_URL_BYTES_PER_SLICE = 2**25

WideRows = tuple[Literal["pages", "links"], pa.Table]


def widen(rows: Rows, version: str, rewrite: Rewrite) -> Iterator[WideRows]:
    """Rows of schema.CHUNK_PAGES and CHUNK_LINKS."""
    fetches = with_robots_rules(declared(rows.fetches, RAW_FETCHES)) if rows.fetches else None
    if fetches:
        yield "pages", wide_fetches(fetches, version, rewrite)
    if rows.links:
        links = declared(rows.links, RAW_LINKS)
        size = _slice_size(len(links), fetches)
        for start in range(0, len(links), size):
            yield "links", wide_links(links.slice(start, size), fetches, version, rewrite)


def _slice_size(links: int, fetches: pa.RecordBatch | None) -> int:
    """The slices are of even size, and smaller where a long base would be repeated in every target."""
    longest = pc.max(pc.binary_length(pc.coalesce(fetches["base"], fetches["url"]))).as_py() if fetches else 0
    most = min(MOST_LINKS_PER_SLICE, _URL_BYTES_PER_SLICE // int(longest + 1) + 1)
    return math.ceil(links / math.ceil(links / most))
