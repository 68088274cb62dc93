"""Snapshot tables, with one row for each page: from any tool, or our own snapshot.parquet."""

from crawl_pipeline.extract.readers.headers import Format, Found, Headers
from crawl_pipeline.extract.readers.screaming_frog import is_tree_view

_FIELDS = (
    *("final_url", "device"),
    # Our own snapshots add these columns.
    *("not_indexable_reason", "meta_noindex", "header_noindex", "canonical_in_header"),
    *("single_run", "lcp_spread", "score_spread"),
    *("status_known", "canonical_known", "indexable_known"),
)


def _is_snapshot(found: Found, headers: Headers) -> bool:
    return ("final_url" in found or "url" in found) and not is_tree_view(headers)


SNAPSHOT_TABLE = Format(
    datasource="snapshot_table",
    spellings={
        **{field: (field,) for field in _FIELDS},
        "url": ("url", "page_url"),
    },
    export="snapshot_table",
    fits=_is_snapshot,
    implied=lambda found, _: (
        {"meta_robots", "header_robots"} if {"meta_noindex", "header_noindex"} <= found.keys() else set()
    ),
    fetches_sql="snapshot_table",
)
