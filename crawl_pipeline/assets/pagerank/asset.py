"""The pagerank asset."""

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.pagerank.graph import write_pagerank
from crawl_pipeline.errors import CheckFailedError
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.site import RANKS_FILE


def build_pagerank(build: Build) -> None:
    # The footer is written before the check runs, but the file is published only if it passes.
    passed = Check("rank_valid", True, "Ids are unique, ranks sum to 1, and one more iteration stays in bounds.")
    with build.database() as db:
        Merged.open(build.warehouse, build.inputs["merged"]).create_views(db)
        result = write_pagerank(db, build.staging / RANKS_FILE, build.record(passed))
    if result.fault:
        raise CheckFailedError("rank_valid", result.fault)
