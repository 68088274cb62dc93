"""The incidents asset: the state of a site on one day."""

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.diff.crawls import open_crawls, published_crawls
from crawl_pipeline.assets.findings.judging import declare_findings
from crawl_pipeline.assets.incidents.tracking import Moment, track
from crawl_pipeline.model import incident_tables
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.records import Record
from crawl_pipeline.warehouse.site import FINDINGS_FILE, INCIDENT_PAGES_FILE, INCIDENTS_FILE

# The record names this many open incidents, so that `run` and `status` need no query.
_TOP_INCIDENTS = 5


def build_incidents(build: Build) -> None:
    with build.database() as db:
        if build.inputs["earlier"] or build.plan.facts(build.day, "findings")["worse"]:
            _track(build, db)
        else:
            db.parquet_view("incident_rows", [], incident_tables.INCIDENTS)
            db.parquet_view("stored_members", [], incident_tables.INCIDENT_PAGES)
        record = build.record(facts=_facts(db))
        for name, rows, table in (
            (INCIDENT_PAGES_FILE, "stored_members", incident_tables.INCIDENT_PAGES),
            (INCIDENTS_FILE, "incident_rows", incident_tables.INCIDENTS),
        ):
            db.write("models/diff/as_made", table, build.staging / name, record, name=rows)


def _track(build: Build, db: Database) -> None:
    site, inputs = build.site, build.inputs
    before, now = published_crawls(site, build.day, site.previous_crawl(build.day))
    open_crawls(db, before, now)
    declare_findings(db, site.settings.segments)
    db.parquet_view("finding_rows", [site.published / build.day / FINDINGS_FILE], incident_tables.FINDINGS)
    earlier = build.plan.latest_before(build.day, "incidents")
    folder = site.published / earlier if earlier else None
    track(
        db, now, site.settings, Moment(site.name, build.day, folder, inputs["forget_through"], inputs["close_through"])
    )
    db.view("stored_members", "models/incidents/stored_members", close_through=inputs["close_through"])


def _facts(db: Database) -> Record:
    incidents = db.rows("models/incidents/told")
    still_open = [incident for incident in incidents if incident["state"] == "open"]
    keys = ("id", "event", "kind", "severity", "summary", "pages")
    return {
        # The next day depends on this hash, so a day that is built again to the same rows leaves it as it is.
        "state": [db.digest("incident_rows"), db.digest("stored_members")] if db.count("incident_rows") else None,
        **db.rows("models/incidents/dates")[0],
        "critical": sum(incident["severity"] == "critical" for incident in still_open),
        "warnings": sum(incident["severity"] == "warning" for incident in still_open),
        "open": still_open[:_TOP_INCIDENTS],
        "events": [{key: incident[key] for key in keys} for incident in incidents if incident["event"]],
    }
