"""The snapshot asset: one row per final URL."""

from pathlib import Path

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.staleness import Check
from crawl_pipeline.errors import CheckFailedError, PipelineError
from crawl_pipeline.model.tables import SNAPSHOT
from crawl_pipeline.model.wording import counted
from crawl_pipeline.warehouse.database import Database, Layout
from crawl_pipeline.warehouse.layout import Record
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.scope import Scope, diff_patterns, patterns
from crawl_pipeline.warehouse.site import SNAPSHOT_FILE

SELF_DIFF_PASSED = Check("self_diff_empty", True, "Diffed against itself, the snapshot gives no row.")


def build_snapshot(build: Build) -> None:
    merged, path = Merged.open(build.warehouse, build.inputs["merged"]), build.staging / SNAPSHOT_FILE
    scope = build.inputs["scope"]
    with build.database() as db:
        # The footer is written before the check runs, but the file is published only if it passes.
        rows = write_snapshot(db, merged, scope, path, build.record(SELF_DIFF_PASSED, scope=scope))
        if merged.facts["documents"] and not rows:  # every diff would be empty, whatever happened
            raise PipelineError(
                f"{build.site.name} {build.day}: `include` {scope['include']} and `exclude` {scope['exclude']} leave "
                "no page. They are matched against whole URLs. Correct them, and use `crawl-pipeline run --rescope`."
            )
        check = self_diff(db, path)
    if not check.passed:
        raise CheckFailedError(check.name, check.message)


def write_snapshot(db: Database, merged: Merged, scope: Scope | None, path: Path, footer: Record) -> int:
    merged.create_view(db, "fetches")
    included, excluded = patterns(scope)
    only_measured = not merged.facts["fetches"]
    return db.write(
        "models/snapshot",
        SNAPSHOT,
        path,
        footer,
        Layout.QUICK,
        included=included,
        excluded=excluded,
        only_measured=only_measured,
    )


def self_diff(db: Database, path: Path) -> Check:
    """Run the diff's own SQL on the snapshot and itself, with no tolerance."""
    db.parquet_view("snapshot", [path], SNAPSHOT)
    with db.schema("previous"):
        db.parquet_view("snapshot", [path], SNAPSHOT)
    # The diff looks only at rows whose fingerprints differ. Here none does, so every row is made a suspect.
    db.execute("create or replace view suspects as select url_key from snapshot")
    params = {"presence_known": True, "lcp_tolerance": 0.0, "score_tolerance": 0.0, **diff_patterns(None, None)}
    db.table("page_changes", "models/diff/page_changes", **params)
    db.table("offenders", "checks/self_diff_empty")
    if rows := db.count("offenders"):
        examples = ", ".join(
            url for (url,) in db.execute("select distinct url from offenders order by 1 limit 3").fetchall()
        )
        message = f"Diffed against itself, the snapshot gives {counted(rows, 'row')}, such as {examples}."
        return Check("self_diff_empty", False, message)
    return SELF_DIFF_PASSED
