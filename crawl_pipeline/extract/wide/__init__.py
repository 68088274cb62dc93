"""From a reader's raw rows to a chunk's wide ones, a batch at a time. Any process can do any batch.

It is done in Arrow and not in SQL: a batch's links repeat few texts, and the work is done once for each of those.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline.extract.readers.base import Rows
from crawl_pipeline.extract.wide.columns import declared
from crawl_pipeline.extract.wide.fetches import wide_fetches, with_robots_rules
from crawl_pipeline.extract.wide.links import wide_links
from crawl_pipeline.model.tables import RAW_FETCHES, RAW_LINKS
from crawl_pipeline.model.urls import Rewrite

# Each slice of links becomes a row group. Small ones let a look-up skip most of a file.
_MOST_LINKS_PER_SLICE = 2**16
_URL_BYTES_PER_SLICE = 2**24

WideRows = tuple[Literal["pages", "links"], pa.Table]


def widen(rows: Rows, version: str, rewrite: Rewrite, with_pages: bool = True) -> Iterator[WideRows]:
    """Rows of schema.CHUNK_PAGES and CHUNK_LINKS."""
    fetches = with_robots_rules(declared(rows.fetches, RAW_FETCHES)) if rows.fetches else None
    if fetches and with_pages:
        yield "pages", wide_fetches(fetches, version, rewrite)
    if rows.links:
        for links in _slices(declared(rows.links, RAW_LINKS), fetches):
            yield "links", wide_links(links, fetches, version, rewrite)


def _slices(links: pa.RecordBatch, fetches: pa.RecordBatch | None) -> Iterator[pa.RecordBatch]:
    """Of even weight. A link weighs more where its target will be long, as all are under a long base."""
    if fetches:
        of_page = pc.binary_length(pc.coalesce(fetches["base"], fetches["url"]))
        base_bytes = of_page.take(pc.index_in(links["position"], fetches["position"]))
    else:
        base_bytes = pc.binary_length(links["src"])
    url_bytes = pc.add(base_bytes, pc.binary_length(links["href"])).fill_null(0).to_numpy()
    weights = np.maximum(url_bytes, _URL_BYTES_PER_SLICE // _MOST_LINKS_PER_SLICE).cumsum()
    shares = np.linspace(0, weights[-1], math.ceil(weights[-1] / _URL_BYTES_PER_SLICE) + 1)
    for start, end in pairwise(sorted(set(weights.searchsorted(shares, "right").tolist()))):
        yield links.slice(start, end - start)
