"""What every stage takes."""

from dataclasses import dataclass
from pathlib import Path

from crawl_pipeline.assets.staleness import Check, Plan
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.layout import Record, Warehouse
from crawl_pipeline.warehouse.site import Site


@dataclass(frozen=True)
class Build:
    """One asset of one day. The stage leaves the asset's files in `staging`, or raises CheckFailedError."""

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
        return Database(self.site.project.settings.memory_limit)

    def record(self, *checks: Check, **more: object) -> Record:
        return {"inputs": self.inputs, "checks": checks, **more}
