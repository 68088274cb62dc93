"""The assets after `chunks`. Each asks `materialize` for its partition, and tells Dagster the result."""

from collections.abc import Iterator

import dagster as dg

from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.assets.staleness import State
from crawl_pipeline.model.fields import Fields
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.orchestration.metadata import column_schema, partition_metadata
from crawl_pipeline.orchestration.partitions import site_and_day
from crawl_pipeline.orchestration.resources import FORCE_TAG, ProjectResource
from crawl_pipeline.warehouse.site import Site


def day_assets(partitions: dg.MultiPartitionsDefinition, own_fields: Fields) -> list[dg.AssetsDefinition]:
    return [_definition(asset, partitions, own_fields) for asset in ASSETS]


def _check_description(name: str, holds_when: str) -> str:
    # Dagster labels them all non-blocking, since the assets hold a failed result back themselves.
    consequence = "the diff is published all the same" if name == "size_ratio" else "the asset is not published"
    return f"{holds_when} If this fails, {consequence}."


def _definition(asset: str, partitions: dg.MultiPartitionsDefinition, own_fields: Fields) -> dg.AssetsDefinition:
    keys = ASSETS[asset].outputs
    specs = [
        dg.AssetSpec(
            key,
            description=output.description,
            deps=ASSETS[asset].upstream,
            metadata=column_schema(output.columns(own_fields)),
            kinds={"duckdb", "parquet"} if output.columns(()) else {"python"},
            partitions_def=partitions,
        )
        for key, output in keys.items()
    ]
    check_specs = [
        dg.AssetCheckSpec(name, asset=asset, description=_check_description(name, text), partitions_def=partitions)
        for name, text in ASSETS[asset].checks.items()
    ]

    @dg.multi_asset(name="_and_".join(keys), specs=specs, check_specs=check_specs)
    def build(
        context: dg.AssetExecutionContext, project: ProjectResource
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        site, day = site_and_day(context.partition_key)
        with project.opened() as opened:
            status = materialize(opened, site, day, asset, force=context.run.tags.get(FORCE_TAG) == asset)
        checks = status.checks
        if status.state is State.NO_CRAWL:  # The step succeeds, so that a backfill goes on past a day with no crawl.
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
