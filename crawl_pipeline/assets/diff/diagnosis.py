"""The size_ratio check, and which cause fits a diff that is too large."""

import math
from datetime import date

from crawl_pipeline.assets.diff.crawls import Crawl
from crawl_pipeline.assets.diff.patterns import session_rule, shared_edit
from crawl_pipeline.assets.findings.judging import declare_findings
from crawl_pipeline.assets.incidents.tracking import track_plain
from crawl_pipeline.model import tables
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.model.wording import counted
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.records import Record

_MEASUREMENTS = {"lcp": ("LCP", "lcp_tolerance_ms", " ms"), "score": ("the score", "score_tolerance", " points")}
_ONE_WAY = 0.9
_CAUSES_SHOWN = 3
_RECOVERIES = ("recovered", "page_returned", "became_indexable")
# The words that lead in to the largest cause, by its kind.
_LEADS = {
    "blocked": "A robots.txt rule",
    "not_crawled": "A partial crawl",
    "unlinked": "Lost links, or a partial crawl",
    "disappeared": "Lost pages, or a partial crawl",
    "fetch_failed": "An outage, or a crawler that could not get through",
    "new_page": "New pages, unless the previous crawl was partial",
}


def size_ratio(db: Database, now: Crawl, summary: Record, settings: SiteSettings) -> Check:
    """Judges the diff whose relations are in `db`."""
    rows, pages = summary["counted"], summary["pages"]
    share = f" ({rows / pages:.1%})" if pages else ""
    limit = f"{settings.max_diff_ratio * 100:g}%"
    figures = f"{counted(rows, 'diff row')} for {counted(pages, 'page')}{share}; the limit is {limit}."
    if not rows or rows < settings.max_diff_ratio * pages:
        return Check("size_ratio", True, figures)
    return Check("size_ratio", False, f"{figures} {_of_the_crawl(db, summary) or _of_the_site(db, now)}")


def _of_the_crawl(db: Database, summary: Record) -> str | None:
    """Returns a diagnosis if the rows come from how the site is measured or its URLs are spelled."""
    rows, appeared, disappeared = summary["counted"], summary["appeared"], summary["disappeared"]
    half = rows / 2
    if summary["only_measured"] > half:
        return _measurement(summary)
    if appeared + disappeared > half and (advice := session_rule(db, at_least=half / 2)):
        return advice
    if summary["respelled"] > half:
        return (
            f"Respelling: {appeared:,} pages appeared and {disappeared:,} disappeared, and {summary['respelled']:,} of "
            f"them pair up, as in {summary['respelling']}. A `rewrite` rule (or --map) makes each pair one page."
        )
    if appeared + disappeared > _ONE_WAY * rows and min(appeared, disappeared) >= max(appeared, disappeared) * 2 / 3:
        return (
            f"Possibly respelling, or a move: {appeared:,} pages appeared and {disappeared:,} disappeared, such as "
            f"{summary['an_appeared_url']} and {summary['a_disappeared_url']}. If they are the same pages under "
            "other URLs, a `rewrite` rule (or --map) matches them."
        )
    return None


def _of_the_site(db: Database, now: Crawl) -> str:
    """Groups all findings, for the better too, as incidents are grouped, and gives the largest groups."""
    with db.schema("diagnosis"):
        for view in ("ranks", "previous_ranks"):
            db.parquet_view(view, [], tables.PAGERANK)
        declare_findings(db, {})
        track_plain(db, now, SiteSettings(), date.min.isoformat(), of_any_direction=True)
        causes = db.rows("models/diff/causes", most=_CAUSES_SHOWN)
    if not causes:
        return "None of it is a finding: the pages are errors on both days, or on someone else's host."
    largest = causes[0]
    if largest["kind"] in _RECOVERIES or (largest["kind"] == "new_page" and largest["follows_outage"]):
        lead = "A recovery: "
    elif largest["cause"] == "refused":
        lead = ""
    else:
        extent = "site-wide change" if largest["is_site_wide"] else "change"
        lead = _LEADS.get(largest["kind"], f"A real {extent}") + ": "
    return lead + " ".join(filter(None, [*(cause["summary"] for cause in causes), shared_edit(db)]))


def _measurement(summary: Record) -> str:
    field = max(_MEASUREMENTS, key=lambda name: summary[f"{name}_changed"])
    label, setting, unit = _MEASUREMENTS[field]
    changed, rose = summary[f"{field}_changed"], summary[f"{field}_rose"]
    fitting = math.ceil(summary[f"{field}_noise"] * 10) / 10
    one_way = max(rose, changed - rose) >= _ONE_WAY * changed
    return (
        f"One measurement dominates: {label} changed on {changed:,} pages ({rose:,} up, {changed - rose:,} down). "
        + ("Nearly all moved the same way, so this may be real. If not," if one_way else "That looks like noise, and")
        + f" a tolerance of {fitting:g}{unit} (`{setting}`) would cover 99% of those changes."
    )
