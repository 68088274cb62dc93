"""Compares two snapshots. The diff and the `self_diff_empty` check share this."""

from itertools import pairwise
from typing import Any

from crawl_pipeline.warehouse.database import Database, sql_text

_KEYS = 2**63
# A pass holds this many rows of one snapshot in memory, at about 80 bytes each, unless it would take too many passes.
_ROWS_PER_PASS = 5_000_000
_MOST_PASSES = 8


def find_page_changes(db: Database, has_previous: bool, **params: Any) -> None:
    """Make the table page_changes, from `snapshot` and `previous.snapshot`."""
    db.execute("create or replace table suspects (url_key bigint)")
    if has_previous:
        passes = min(db.count("snapshot") // _ROWS_PER_PASS + 1, _MOST_PASSES)
        for lowest, beyond in pairwise(_KEYS * number // passes for number in range(passes + 1)):
            query = f"insert into suspects {sql_text('models/diff/suspects')}"
            db.execute(query, lowest=lowest, highest=beyond - 1, **params)
    db.table("page_changes", "models/diff/page_changes", **params)
