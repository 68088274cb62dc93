"""Compares two snapshots. The diff and the `self_diff_empty` check share this."""

from itertools import pairwise
from typing import Any

from crawl_pipeline.model import urls
from crawl_pipeline.warehouse.database import Database

_KEYS = 2**63
# Each pass holds this many rows of one snapshot in memory, at about 80 bytes each. Past _MOST_PASSES it holds more.
_ROWS_PER_PASS = 5_000_000
_MOST_PASSES = 8


def find_suspects(db: Database, **params: Any) -> None:
    """Fills the table `suspects` with the keys whose rows may differ between `snapshot` and `previous.snapshot`."""
    passes = min(db.count("snapshot") // _ROWS_PER_PASS + 1, _MOST_PASSES)
    for lowest, beyond in pairwise(_KEYS * number // passes for number in range(passes + 1)):
        query = f"insert into suspects {db.text('models/diff/suspects')}"
        db.execute(query, lowest=lowest, highest=beyond - 1, **params)


def compare_pairs(db: Database, pairs: str, **params: Any) -> None:
    """Makes the table `compared`, from the rows that the SQL file `pairs` pairs up."""
    db.connection.create_function("url_normalized", lambda url: urls.forms(url).normalized, ["varchar"], "varchar")
    db.view("pairs", pairs, **params)
    with db.joins_as_written():
        db.table("compared", "models/diff/compared", **params)
    db.connection.remove_function("url_normalized")


def find_differences(db: Database, day_before: str | None, **params: Any) -> None:
    """Makes `diff_rows` and `change_rows`, for the pages in `suspects`."""
    compare_pairs(db, "models/diff/pairs", **params)
    with db.joins_as_written():
        db.table("reasons", "models/diff/reasons", **params)
    db.view("diff_rows", "models/diff/diff")
    db.view("change_rows", "models/diff/changes", day_before=day_before)
