"""Snapshot tables: a row a page, from any tool, or our own snapshot.parquet."""

from crawl_pipeline.readers.headers import Format

_FIELDS = (
    *("final_url", "url", "lcp_ms", "composite", "device", "indexable", "title", "h1"),
    # What our own snapshots add
    *("not_indexable_reason", "meta_noindex", "header_noindex", "canonical_in_header"),
    *("single_run", "lcp_spread", "score_spread"),
    *("status_known", "canonical_known", "indexable_known", "title_known", "description_known", "h1_known"),
)

SNAPSHOT_TABLE = Format(
    datasource="snapshot_table",
    spellings={
        **{field: (field,) for field in _FIELDS},
        "status": ("status", "status_code", "http_status"),
        "canonical_url": ("canonical_url", "canonical"),
        "description": ("description", "meta_description"),
    },
    fits=lambda found, _: "final_url" in found or "url" in found,
    fetches_sql="snapshot_table",
)
