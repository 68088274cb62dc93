"""What Dagster shows about an asset and its partitions."""

from typing import Any

import dagster as dg

from crawl_pipeline.assets.staleness import State, Status
from crawl_pipeline.model.tables import Table
from crawl_pipeline.model.wording import diff_summary
from crawl_pipeline.warehouse.site import Site


def column_schema(table: Table) -> dict[str, Any]:
    columns = [dg.TableColumn(column.name, column.type, column.description) for column in table]
    return {"dagster/column_schema": dg.TableSchema(columns)} if columns else {}


def partition_metadata(asset: str, status: Status, site: Site, day: str) -> dict[str, Any]:
    if status.state is State.NO_CRAWL:
        return {"no_crawl": True}
    facts, record = status.facts, status.record
    metadata: dict[str, Any] = {"path": dg.MetadataValue.path(str(site.published / day))}
    if (rows := record.get("rows", facts.get(asset))) is not None:
        metadata["dagster/row_count"] = rows
    if asset == "pages":
        metadata |= {
            "chunks": len(record["chunks"]),
            "ignored": record["ignored"][:100],
            "bad_pages": facts["bad_pages"],
        }
    if asset == "report":
        metadata["report"] = dg.MetadataValue.url(site.report_url(day))
    if asset == "diff":
        counts = ("changed", "appeared", "disappeared", "unchanged", "redirects_changed", "links_broken")
        metadata |= {"summary": diff_summary(facts), **{key: facts[key] for key in (*counts, "previous_day")}}
    return metadata
