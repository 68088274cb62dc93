"""The pages that an alert names."""

import duckdb

from crawl_pipeline.database import Database
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.project.plan import Plan
from crawl_pipeline.query.views import create_day_views
from crawl_pipeline.warehouse import Record
from crawl_pipeline.wording import finding_detail

_TOP_PAGES = 10
_MOST_CRITICAL = 100


def top_pages(plan: Plan, day: str) -> tuple[list[Record], int]:
    """The gravest findings of a published diff, none of them tentative, and how many in all are critical."""
    try:
        with explained_failures(), Database(plan.site.project.settings.memory_limit) as db:
            create_day_views(db, plan, day)
            db.execute("create table firm_findings as from findings where not tentative")
            db.execute("create or replace view findings as from firm_findings")
            findings = db.rows("views/top_findings", most=_MOST_CRITICAL)
            critical = db.count("findings where severity = 'critical'")
    except duckdb.Error as error:  # as when a run replaces a file under the query
        raise PipelineError(str(error).splitlines()[0]) from error
    pages = [
        {name: finding[name] for name in ("severity", "kind", "label", "url", "link_score")}
        | {"detail": finding_detail(finding)}
        for finding in findings[: max(_TOP_PAGES, critical)]
    ]
    return pages, critical
