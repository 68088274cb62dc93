"""Remembers the pages that a crawl cannot see, and compares them with what was last known once they are back."""

from typing import Any

from crawl_pipeline.assets.diff.comparing import find_differences
from crawl_pipeline.assets.findings.judging import view_events
from crawl_pipeline.model import tables
from crawl_pipeline.warehouse.database import Database, sql_text


def look_across_gaps(db: Database, params: dict[str, Any]) -> None:
    """Makes `news` and `gap_changes`, by running the diff's own SQL against `last_known_before`."""
    db.view("lapses", "models/gaps/lapses")
    if not db.count("last_known_before"):
        db.execute(
            "create view news as from events; create schema gap; create view gap.lapses as from main.lapses limit 0"
        )
        db.parquet_view("gap_changes", [], tables.CHANGES)
        return
    with db.schema("gap"):
        db.execute("create view snapshot_before as select *, null as fingerprint from last_known_before")
        db.table("suspects", "models/gaps/suspects")
        find_differences(db, None, **params)
        db.table("redirect_diff_rows", "models/gaps/redirects")
        db.parquet_view("broken_link_rows", [], tables.BROKEN_LINKS)
        db.view("lapses", "models/gaps/lapses")
        view_events(db)
    db.table("renewed", "models/gaps/renewed")
    db.view("news", "models/findings/news")
    db.view("gap_changes", "models/gaps/changes")


def remember(db: Database, day: str, previous_day: str | None, forget_through: str | None) -> None:
    """Makes the table `last_known`, to hand on to the next crawl."""
    db.execute(sql_text("models/gaps/macros"))
    db.table("dimmed", "models/gaps/dimmed")
    with db.joins_as_written():
        db.table(
            "last_known", "models/gaps/last_known", day=day, previous_day=previous_day, forget_through=forget_through
        )
