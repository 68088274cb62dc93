"""The diff asset: what changed since the previous crawl."""

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.diff.crawls import compare, published_crawls, same_scope
from crawl_pipeline.assets.diff.diagnosis import size_ratio
from crawl_pipeline.assets.diff.files import DIFF_FILES
from crawl_pipeline.errors import CheckFailedError


def build_diff(build: Build) -> None:
    site, previous_day = build.site, build.inputs["previous_day"]
    before, now = published_crawls(site, build.day, previous_day)
    scope_check = same_scope(before, now)
    if not scope_check.passed:
        advice = (
            f" `crawl-pipeline diff --site '{site.name}' {previous_day} {build.day} --ignore-scope` compares them "
            "anyway. Findings go on for the URLs in both scopes, and the next crawl's diff will work unaided."
        )
        raise CheckFailedError(scope_check.name, scope_check.message + advice)
    with build.database() as db:
        summary = compare(db, before, now, site.settings, previous_day) | {"previous_day": previous_day}
        record = build.record(scope_check, size_ratio(db, now, summary, site.settings), facts=summary)
        for name, (rows, table) in DIFF_FILES.items():
            db.write("models/diff/as_made", table, build.staging / f"{name}.parquet", record, name=rows)
