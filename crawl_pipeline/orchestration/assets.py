"""The assets after `chunks`. Each asks pipeline.materialize for its partition, and tells Dagster the result."""

from collections.abc import Iterator
from typing import NamedTuple

import dagster as dg

from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.assets.staleness import ASSETS, Check, State
from crawl_pipeline.model import tables
from crawl_pipeline.orchestration.metadata import column_schema, partition_metadata
from crawl_pipeline.orchestration.partitions import site_and_day
from crawl_pipeline.orchestration.resources import FORCE_TAG, ProjectResource
from crawl_pipeline.warehouse.site import Site


class _Shown(NamedTuple):
    description: str
    columns: tables.Table
    deps: tuple[str, ...]


_SHOWN = {
    "pages": _Shown("One row per URL that the day fetched: the latest fetch.", tables.FETCHES, ("chunks",)),
    "links": _Shown("One row per hyperlink, with both ends in every URL form.", tables.CHUNK_LINKS, ("chunks",)),
    "pagerank": _Shown("One row per node of the link graph, with its PageRank.", tables.PAGERANK, ("pages", "links")),
    "snapshot": _Shown("One row per final URL in scope: what the diff compares.", tables.SNAPSHOT, ("pages",)),
    "diff": _Shown("One row per page that changed since the previous crawl.", tables.DIFF, ("snapshot",)),
    "report": _Shown("The day's findings, as one self-contained HTML page.", (), ("diff", "pagerank")),
}
_CHECKS = {
    "complete_input": "No crawl file is empty, each reads to its end, and the day holds something.",
    "rank_valid": "Ids are unique, ranks sum to 1, and one more iteration stays within the error bound.",
    "self_diff_empty": "The diff's own SQL, run on the snapshot against itself, gives no row.",
    "same_scope": "Both snapshots record the same scope.",
    "size_ratio": "The diff has fewer rows than max_diff_ratio times the snapshot's.",
}


def day_assets(partitions: dg.MultiPartitionsDefinition) -> list[dg.AssetsDefinition]:
    return [_definition(asset, partitions) for asset in ASSETS]


def _check_description(name: str) -> str:
    # Dagster labels them all non-blocking, since the assets hold a failed result back themselves.
    sequel = "the diff is published all the same" if name == "size_ratio" else "the asset is not published"
    return f"{_CHECKS[name]} If this fails, {sequel}."


def _definition(asset: str, partitions: dg.MultiPartitionsDefinition) -> dg.AssetsDefinition:
    keys = ("pages", "links") if asset == "pages" else (asset,)
    specs = [
        dg.AssetSpec(
            key,
            description=_SHOWN[key].description,
            deps=_SHOWN[key].deps,
            metadata=column_schema(_SHOWN[key].columns),
            kinds={"duckdb", "parquet"} if _SHOWN[key].columns else {"python"},
            partitions_def=partitions,
        )
        for key in keys
    ]
    check_specs = [
        dg.AssetCheckSpec(name, asset=asset, description=_check_description(name), partitions_def=partitions)
        for name in ASSETS[asset].checks
    ]

    @dg.multi_asset(name="_and_".join(keys), specs=specs, check_specs=check_specs)
    def build(
        context: dg.AssetExecutionContext, project: ProjectResource
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        site, day = site_and_day(context.partition_key)
        with project.opened() as opened:
            status = materialize(opened, site, day, asset, force=context.run.tags.get(FORCE_TAG) == asset)
        checks = status.checks
        if status.state is State.NO_CRAWL:  # recorded as such, so that a backfill over a gap goes on
            checks = [Check(name, True, "There is no crawl for this day.") for name in ASSETS[asset].checks]
        results = [
            dg.AssetCheckResult(check_name=check.name, asset_key=asset, passed=check.passed, description=check.message)
            for check in checks
        ]
        # Dagster's own blocking checks hold back only the steps of the same run.
        if status.state is State.FAILED:
            yield from results
            raise dg.Failure(checks[-1].message, metadata={"check": checks[-1].name}, allow_retries=False)
        if status.state is State.BLOCKED:
            raise dg.Failure("A check failed upstream.", metadata={"check": "upstream"}, allow_retries=False)
        for key in keys:
            metadata = partition_metadata(key, status, Site(opened, site), day)
            yield dg.MaterializeResult(asset_key=key, metadata=metadata, check_results=results if key == asset else [])

    return build
