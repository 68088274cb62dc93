"""The state of a site's assets, for alerts, which must go out past a damaged day."""

from crawl_pipeline.assets.staleness import Plan, State, Status
from crawl_pipeline.errors import PipelineError, StorageError
from crawl_pipeline.warehouse.tolerant import TolerantSite


class TolerantPlan(Plan):
    """A plan that takes a day's published results as current where damage keeps it from checking their inputs."""

    def __init__(self, site: TolerantSite) -> None:
        super().__init__(site)
        self._damage = site.damage
        self._unlisted = site.unlisted_results
        self.unverified: set[str] = set()

    def status(self, day: str, asset: str) -> Status:
        try:
            status = super().status(day, asset)
        except (KeyError, TypeError, AttributeError) as error:  # A record is valid JSON, but lacks a key.
            if not self._damage:  # If damage is known already, this may be the same record, reached from a later day.
                self._damage[day] = f"A record in or before {self.site.published / day} is damaged ({error!r})."
            status = Status(State.STALE, {"error": repr(error)})
        # Damage to an earlier day can make this day's assets look stale. The report depends on many earlier days.
        is_doubtful = "error" in status.record or asset == "report" or any(each < day for each in self._unlisted)
        if status.state is State.STALE and self._damage and is_doubtful:
            self.unverified.add(day)
            try:
                if record := self.published(day, asset):
                    return Status(State.DONE, record)
            except StorageError:
                raise
            except PipelineError:
                pass
        return status
