"""The pages that an alert names."""

import duckdb

from crawl_pipeline.alerts.alert import TOP_PAGES
from crawl_pipeline.assets.build import open_database
from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.errors import DamagedError, PipelineError, explained_failures
from crawl_pipeline.model.wording import finding_detail
from crawl_pipeline.query import views
from crawl_pipeline.warehouse.records import Record

_MOST_CRITICAL = 100


def top_pages(plan: Plan, day: str) -> tuple[list[Record], int]:
    """Returns a published diff's gravest findings, without tentative ones, and the number of critical ones."""
    try:
        with explained_failures(), open_database(plan.site) as db:
            views.create_snapshot_view(db, plan, day)
            for view, each in (("ranks", day), ("previous_ranks", views.create_diff_views(db, plan, day))):
                try:
                    views.create_ranks_view(db, view, plan, each)
                except DamagedError:  # Findings without ranks are better than no alert.
                    views.create_ranks_view(db, view, plan, None)
            views.create_finding_views(db, plan.site.settings.segments)
            findings = db.rows("views/top_findings", most=_MOST_CRITICAL, with_tentative=False)
    except duckdb.Error as error:  # A run may have replaced a file while the query read it.
        raise PipelineError(str(error).splitlines()[0]) from error
    critical = findings[0]["critical"] if findings else 0
    pages = [
        {name: finding[name] for name in ("severity", "kind", "label", "url", "link_score")}
        | {"detail": finding_detail(finding)}
        for finding in findings[: max(TOP_PAGES, critical)]
    ]
    return pages, critical
