"""Opens the files of a day's published assets as views."""

from crawl_pipeline.assets.diff.files import DIFF_FILES
from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.model import incident_tables, tables
from crawl_pipeline.model.fields import page_fields
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.site import (
    FINDINGS_FILE,
    GAP_CHANGES_FILE,
    INCIDENT_PAGES_FILE,
    INCIDENTS_FILE,
    RANKS_FILE,
)


def open_ranks(db: Database, view: str, plan: Plan, day: str | None) -> None:
    """Creates a view of a day's ranks, which is empty if there is no such day or it has no ranks."""
    is_ranked = day and plan.published(day, "pagerank")
    db.parquet_view(view, [plan.site.published / str(day) / RANKS_FILE] if is_ranked else [], tables.PAGERANK)


def open_diff(db: Database, plan: Plan, day: str | None) -> str | None:
    """Makes the relations of DIFF_FILES, which are empty for no day. Returns the day that was compared with."""
    record = plan.published(day, "diff") if day else None
    previous_day: str | None = record["inputs"]["previous_day"] if record else None
    folder = plan.site.published / str(day)
    for name, (rows, table) in DIFF_FILES.items():
        if record and name == "changes" and record["format_version"] == 1:
            # That version stored no changes, so they are worked out from its diff until the day is built again.
            unlisted = (field for field in page_fields(db.own_fields) if not field.stems)
            lacking = (*tables.compared_columns(unlisted), tables.Column("is_left_empty", "boolean", ""))
            db.parquet_view("compared", [folder / "diff.parquet"], (*tables.DIFF, *lacking))
            db.view(rows, "models/diff/changes", day_before=previous_day)
        else:
            db.parquet_view(rows, [folder / f"{name}.parquet"] if record else [], table)
    return previous_day


def open_findings(db: Database, plan: Plan, day: str) -> None:
    folder = plan.site.published / day
    db.parquet_view("finding_rows", [folder / FINDINGS_FILE], incident_tables.FINDINGS)
    db.parquet_view("gap_changes", [folder / GAP_CHANGES_FILE], tables.CHANGES)


def open_incidents(db: Database, plan: Plan, day: str) -> None:
    folder = plan.site.published / day
    db.parquet_view("incident_rows", [folder / INCIDENTS_FILE], incident_tables.INCIDENTS)
    db.parquet_view("members", [folder / INCIDENT_PAGES_FILE], incident_tables.INCIDENT_PAGES)
    for view in ("incidents", "incident_pages"):
        db.view(view, f"views/{view}")
