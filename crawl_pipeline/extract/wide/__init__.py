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
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.extract.wide.columns import declared
from crawl_pipeline.extract.wide.fetches import wide_fetches
from crawl_pipeline.extract.wide.interpreting import interpreted_fetches, interpreted_links
from crawl_pipeline.extract.wide.links import wide_links
from crawl_pipeline.model.tables import RAW_LINKS, raw_fetches

# Each slice of links becomes a row group. Small ones let a look-up skip most of a file.
_MOST_LINKS_PER_SLICE = 2**16
_URL_BYTES_PER_SLICE = 2**24

WideRows = tuple[Literal["pages", "links"], pa.Table]


def widen(rows: Rows, version: str, shaping: Shaping, with_pages: bool = True) -> Iterator[WideRows]:
    """Gives the rows of a chunk's two files."""
    fetches = interpreted_fetches(declared(rows.fetches, raw_fetches(shaping.own_fields))) if rows.fetches else None
    if fetches and with_pages:
        yield "pages", wide_fetches(fetches, version, shaping)
    if rows.links:
        for links in _slices(interpreted_links(declared(rows.links, RAW_LINKS)), fetches):
            yield "links", wide_links(links, fetches, version, shaping.rewrite)


def _slices(links: pa.RecordBatch, fetches: pa.RecordBatch | None) -> Iterator[pa.RecordBatch]:
    """Splits the links into slices of about equal size in bytes, so that long URLs cannot exhaust memory."""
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
