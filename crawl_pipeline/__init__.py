"""Web crawls in; Parquet tables of pages and links, PageRank and a checked daily diff out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datetime import date
    from pathlib import Path

    import duckdb


def connect(
    site: str | None = None, day: str | date | None = None, project: str | Path | None = None
) -> duckdb.DuckDBPyConnection:
    """A DuckDB connection with the views that `crawl-pipeline query` offers.

    The defaults are the only site, its latest published day, and the project in the current folder.
    """
    from crawl_pipeline.query.asking import connect_to_day

    return connect_to_day(project, site, None if day is None else str(day))
