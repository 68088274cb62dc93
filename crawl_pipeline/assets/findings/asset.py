"""The findings asset: what is news on one day."""

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.diff.crawls import compare, diff_params, open_crawls, published_crawls
from crawl_pipeline.assets.findings.gaps import look_across_gaps, remember
from crawl_pipeline.assets.findings.judging import declare_findings, view_events
from crawl_pipeline.assets.stored import open_diff, open_ranks
from crawl_pipeline.model import incident_tables, tables
from crawl_pipeline.model.wording import finding_detail
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.records import Record
from crawl_pipeline.warehouse.scope import has_same_reach
from crawl_pipeline.warehouse.site import FINDINGS_FILE, GAP_CHANGES_FILE, LAST_KNOWN_FILE

# The record names this many findings, so that an alert needs no query.
_TOP_FINDINGS = 10


def build_findings(build: Build) -> None:
    site, inputs, previous_day = build.site, build.inputs, build.inputs["previous_day"]
    before, now = published_crawls(site, build.day, previous_day)
    with build.database() as db:
        if inputs["diff"]:
            open_crawls(db, before, now)
            open_diff(db, build.plan, build.day)
        else:  # The diff was refused, but findings go on for the URLs in both scopes.
            compare(db, before, now, site.settings, previous_day)
        open_ranks(db, "ranks", build.plan, build.day if inputs["ranks"][0] else None)
        open_ranks(db, "previous_ranks", build.plan, previous_day)
        remembered = [site.published / previous_day / LAST_KNOWN_FILE] if inputs["last_known"] else []
        db.parquet_view("last_known_before", remembered, incident_tables.last_known(db.own_fields))

        declare_findings(db, site.settings.segments)
        view_events(db)
        look_across_gaps(db, diff_params(before, now, site.settings))
        db.table("foreign_hosts", "models/findings/foreign_hosts")
        with db.in_any_order(), db.joins_as_written():
            db.table("finding_rows", "models/findings/findings", is_same_reach=has_same_reach(before.scope, now.scope))
            remember(db, build.day, previous_day, inputs["forget_through"])

        # With no diff to hold the day's other changes, they are stored beside those across gaps.
        db.view("all_changes", "models/gaps/all_changes")
        record = build.record(facts=_facts(db))
        for name, rows, table in (
            (GAP_CHANGES_FILE, "gap_changes" if inputs["diff"] else "all_changes", tables.CHANGES),
            (LAST_KNOWN_FILE, "last_known", incident_tables.last_known(db.own_fields)),
            (FINDINGS_FILE, "finding_rows", incident_tables.FINDINGS),
        ):
            db.write("models/diff/as_made", table, build.staging / name, record, name=rows)


def _facts(db: Database) -> Record:
    top = db.rows("models/findings/top", most=_TOP_FINDINGS, with_tentative=False)
    return {
        # Later results depend on these hashes, so a day that is built again to the same rows leaves them as they are.
        "findings": db.digest("finding_rows"),
        "worse": db.count("finding_rows where direction = 'worse'"),
        "last_known": db.digest("last_known") if db.count("last_known") else None,
        "ageing": [
            since for (since,) in db.execute("select distinct since::varchar from last_known order by 1").fetchall()
        ],
        "top": [
            {name: finding[name] for name in ("severity", "kind", "label", "url", "link_score")}
            | {"detail": finding_detail(finding)}
            for finding in top
        ],
    }
