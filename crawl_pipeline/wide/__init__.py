"""From a reader's raw rows to a chunk's wide ones, a batch at a time. Any process can do any batch.

It is done in Arrow and not in SQL: a batch's links repeat few texts, and the work is done once for each of those.
"""

from typing import NamedTuple

import pyarrow as pa

from crawl_pipeline.readers.base import Rows
from crawl_pipeline.schema import RAW_FETCHES, RAW_LINKS
from crawl_pipeline.urls import Rewrite
from crawl_pipeline.wide.columns import declared
from crawl_pipeline.wide.fetches import wide_fetches, with_robots_rules
from crawl_pipeline.wide.links import wide_links

# Each slice of links becomes a row group. Small ones let a look-up skip most of a file.
MOST_LINKS_PER_GROUP = 2**15


class WideRows(NamedTuple):
    pages: list[pa.Table]
    links: list[pa.Table]


def widen(rows: Rows, version: str, rewrite: Rewrite) -> WideRows:
    """Rows of schema.CHUNK_PAGES and CHUNK_LINKS."""
    wide, fetches = WideRows([], []), None
    if rows.fetches:
        fetches = with_robots_rules(declared(rows.fetches, RAW_FETCHES))
        wide.pages.append(wide_fetches(fetches, version, rewrite))
    if rows.links:
        links = declared(rows.links, RAW_LINKS)
        groups = -(-len(links) // MOST_LINKS_PER_GROUP)
        size = -(-len(links) // groups)
        wide.links.extend(
            wide_links(links.slice(start, size), fetches, version, rewrite) for start in range(0, len(links), size)
        )
    return wide
