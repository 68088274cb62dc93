"""The snapshot asset: one row per final URL."""

from pathlib import Path

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.diff.comparing import compare_pairs
from crawl_pipeline.errors import CheckFailedError, PipelineError
from crawl_pipeline.model import tables
from crawl_pipeline.model.fields import signatures
from crawl_pipeline.model.manifests import Check, DayFacts, Scope
from crawl_pipeline.model.wording import counted
from crawl_pipeline.warehouse.database import Database, Layout
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.records import Record
from crawl_pipeline.warehouse.scope import diff_patterns, patterns
from crawl_pipeline.warehouse.site import SNAPSHOT_FILE

SELF_DIFF_PASSED = Check("self_diff_empty", True, "Diffed against itself, the snapshot gives no row.")
_ROWS_JOINED = 20_000


def build_snapshot(build: Build) -> None:
    merged, path = Merged.open(build.warehouse, build.inputs["merged"]), build.staging / SNAPSHOT_FILE
    scope = build.inputs["scope"]
    with build.database() as db:
        # The footer is written before the check runs, but the file is published only if it passes.
        rows = write_snapshot(db, merged, scope, path, build.record(SELF_DIFF_PASSED, scope=scope))
        if merged.manifest.facts.documents and not rows:  # With no rows, every diff would be empty whatever happened.
            raise PipelineError(
                f"{build.site.name} {build.day}: `include` {scope['include']} and `exclude` {scope['exclude']} leave "
                "no page. They are matched against whole URLs. Correct them, and use `crawl-pipeline run --rescope`."
            )
        check = self_diff(db)
    if not check.passed:
        raise CheckFailedError(check.name, check.message)


def write_snapshot(db: Database, merged: Merged, scope: Scope | None, path: Path, footer: Record) -> int:
    """Writes the file, and opens it as the view `snapshot`. Returns the number of its rows."""
    merged.create_view(db, "fetches")
    table, footer = tables.snapshot(db.own_fields), footer | {"fields": signatures(db.own_fields)}
    rows = db.write("models/snapshot", table, path, footer, Layout.QUICK, **_params(merged.manifest.facts, scope))
    db.parquet_view("snapshot", [path], table)
    return rows


def view_snapshot(db: Database, facts: DayFacts) -> None:
    """Makes `snapshot` a view of day_fetches, for a crawl that is not stored and has no scope."""
    query = db.declared("models/snapshot", tables.snapshot(db.own_fields))
    db.connection.sql(query, params=_params(facts, None)).create_view("snapshot")


def _params(facts: DayFacts, scope: Scope | None) -> Record:
    included, excluded = patterns(scope)
    return {"included": included, "excluded": excluded, "only_measured": not facts.fetches}


def self_diff(db: Database, snapshot: str = "main.snapshot") -> Check:
    """Runs the diff's own SQL on a snapshot and itself, with no tolerance."""
    with db.schema("self_diff"):
        db.execute(f"create or replace view snapshot as from {snapshot}")
        db.execute(f"create or replace view snapshot_before as from {snapshot}")
        return _self_diff(db)


def _self_diff(db: Database) -> Check:
    # All fingerprints are equal, so suspects are forced: a sample goes through the joins, and then every row through
    # the comparison of fields.
    db.execute("create or replace table suspects as select url_key from snapshot limit $rows", rows=_ROWS_JOINED)
    params = {"presence_known": True, "is_crawled": True, "lcp_tolerance": 0.0, "score_tolerance": 0.0}
    for pairs in ("models/diff/pairs", "checks/self_pairs")[: 2 if db.count("snapshot") > _ROWS_JOINED else 1]:
        compare_pairs(db, pairs, **params, **diff_patterns(None, None))
        db.table("offenders", "checks/self_diff_empty")
        if rows := db.count("offenders"):
            examples = db.execute("select distinct url from offenders order by url limit 3").fetchall()
            message = f"Diffed against itself, the snapshot gives {counted(rows, 'row')}, such as "
            return Check("self_diff_empty", False, f"{message}{', '.join(url for (url,) in examples)}.")
    return SELF_DIFF_PASSED
