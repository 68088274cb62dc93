"""What the report says."""

import shlex
from typing import NamedTuple

from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.model.wording import counted, open_incidents
from crawl_pipeline.query.views import create_day_views
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.records import Record

_MOST_ROWS = {
    "incidents": 20,
    "findings": 1000,
    "changes": 1000,
    "redirects": 500,
    "broken_links": 200,
    "segments": 200,
    "movers": 10,
}
_MOST_BASELINE_ROWS = 500
_MOST_SOURCES = 20
# The diff's facts that are charted, with their titles.
_TRENDS = {
    "changed": "Changed",
    "appeared": "Appeared",
    "disappeared": "Disappeared",
    "redirects_changed": "Redirect changes",
    "links_broken": "Newly broken links",
}


class Verdict(NamedTuple):
    tone: str  # critical, warning, good or info
    headline: str


def gather(db: Database, plan: Plan, day: str) -> Record:
    create_day_views(db, plan, day)
    summary, checks = plan.status(day, "diff").facts, plan.checks(day)
    kinds, state = db.rows("report/kinds"), plan.status(day, "incidents").facts
    tables = {
        name: db.rows(f"report/{name}", most=most, sources=_MOST_SOURCES, day=day) for name, most in _MOST_ROWS.items()
    }
    if summary["previous_day"] is None:
        tables["baseline"] = db.rows("report/baseline", most=_MOST_BASELINE_ROWS)
    days = plan.trend(day)
    return {
        **tables,
        "site": plan.site.name,
        "day": day,
        "origin": next((row["origin"] for row in db.rows("views/main_origin")), None),
        "query": shlex.join(["crawl-pipeline", "query", "--site", plan.site.name, "--day", day]),
        "summary": summary,
        "crawl": plan.status(day, "pages").facts,
        "standing": db.rows("report/standing")[0],
        "checks": checks,
        "kinds": kinds,
        "problems": open_incidents(state),
        "verdict": _verdict(summary, checks, kinds, state),
        "days": days,
        "trends": _trends(plan, days),
    }


def _verdict(summary: Record, checks: list[Check], kinds: list[Record], state: Record) -> Verdict:
    if state["critical"]:
        return Verdict("critical", open_incidents(state))
    if not all(check.passed for check in checks):
        is_recovery = any(incident["event"] == "resolved" for incident in state["events"])
        return (
            Verdict("warning", "A large change, and a recovery")
            if is_recovery
            else Verdict("critical", "An unusually large change")
        )
    if state["warnings"]:
        return Verdict("warning", open_incidents(state))
    if summary["previous_day"] is None:
        return Verdict("info", f"First crawl: {counted(summary['pages'], 'page')} on record")
    if kinds or summary["rows"] or summary["redirects_changed"]:
        return Verdict("good", "Some changes, and no open incident")
    return Verdict("good", "Nothing changed")


def _trends(plan: Plan, days: list[str]) -> dict[str, list[int | None]]:
    """Returns each chart's value for each day. A first day, or one whose diff was refused, has only a page count."""
    diffs = [(plan.published(day, "diff") or {}).get("facts", {}) for day in days]
    trends = {"Pages": [(plan.published(day, "snapshot") or {}).get("rows") for day in days]}
    for fact, title in _TRENDS.items():
        trends[title] = [facts[fact] if facts.get("previous_day") else None for facts in diffs]
    return trends
