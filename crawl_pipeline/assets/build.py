"""What the function that builds an asset is given."""

from dataclasses import dataclass
from pathlib import Path

from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.records import Record
from crawl_pipeline.warehouse.site import Site


def open_database(site: Site) -> Database:
    return Database(site.project.settings.memory_limit, site.settings.own_fields)


@dataclass(frozen=True)
class Build:
    """One asset of one day. Its function leaves the asset's files in `staging`, or raises CheckFailedError."""

    plan: Plan
    day: str
    inputs: Record
    staging: Path
    forced: bool = False

    @property
    def site(self) -> Site:
        return self.plan.site

    @property
    def warehouse(self) -> Warehouse:
        return self.site.project.warehouse

    def database(self) -> Database:
        return open_database(self.site)

    def record(self, *checks: Check, **more: object) -> Record:
        return {"inputs": self.inputs, "checks": checks, **more}
