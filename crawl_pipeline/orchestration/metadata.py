"""What Dagster shows about an asset and its partitions."""

from typing import Any

import dagster as dg

from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.assets.staleness import State, Status
from crawl_pipeline.model.fields import OWN_PREFIX
from crawl_pipeline.model.tables import Table
from crawl_pipeline.warehouse.site import Site


def column_schema(table: Table) -> dict[str, Any]:
    columns = [
        dg.TableColumn(column.name.removeprefix(OWN_PREFIX), column.type, column.description) for column in table
    ]
    return {"dagster/column_schema": dg.TableSchema(columns)} if columns else {}


def partition_metadata(output: str, status: Status, site: Site, day: str) -> dict[str, Any]:
    if status.state is State.NO_CRAWL:
        return {"no_crawl": True}
    metadata: dict[str, Any] = {"path": dg.MetadataValue.path(str(site.published / day))}
    if (rows := status.record.get("rows", status.facts.get(output))) is not None:
        metadata["dagster/row_count"] = rows
    for key, value in ASSETS[output].metadata(status, site, day).items() if output in ASSETS else ():
        metadata[key] = dg.MetadataValue.url(value) if key == "report" else value
    return metadata
