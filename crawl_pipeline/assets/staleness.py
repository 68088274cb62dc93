"""What each asset of a day should be made from, and so whether it is done. The CLI and the sensor both ask here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice, takewhile

from crawl_pipeline.assets.registry import ASSETS, upstream_of
from crawl_pipeline.errors import PipelineError, StorageError
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.warehouse.records import Record, fingerprint
from crawl_pipeline.warehouse.site import Site

TREND_CRAWLS = 30


class State(StrEnum):
    DONE = "done"  # It is published, though `size_ratio` may have failed.
    STALE = "stale"  # It is missing, or was made from other inputs.
    FAILED = "failed"  # A check kept it from being published, and would do so again.
    BLOCKED = "blocked"  # Something upstream failed.
    NO_CRAWL = "no crawl"


@dataclass(frozen=True)
class Status:
    state: State
    record: Record = field(default_factory=dict)  # This is the record of the published file, or of the failure.

    @property
    def checks(self) -> list[Check]:
        return [Check(*check) for check in self.record.get("checks", ())]

    @property
    def facts(self) -> Record:
        return dict(self.record.get("facts", {}))


def failure_file(asset: str) -> str:
    return f"{asset}.failed.json"


class Plan:
    """Works out the state of a site's assets, as of the moment at which `site` listed its files."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._statuses: dict[tuple[str, str], Status] = {}
        self._fingerprints: dict[tuple[str | None, str], str | None] = {}
        self._carried: dict[str, str] = {}
        self._lender_pools: dict[str, str] = {}

    def status(self, day: str, asset: str) -> Status:
        if (day, asset) not in self._statuses:
            try:
                self._statuses[day, asset] = self._find_status(day, asset)
            except StorageError:
                raise
            except PipelineError as error:  # The day counts as stale, so that a run meets the error and reports it.
                self._statuses[day, asset] = Status(State.STALE, {"error": str(error)})
        return self._statuses[day, asset]

    def stale_assets(self, day: str) -> list[str]:
        return [asset for asset in ASSETS if self.status(day, asset).state is State.STALE]

    def checks(self, day: str) -> list[Check]:
        return [check for asset in ASSETS for check in self.status(day, asset).checks]

    def day_state(self, day: str) -> State:
        """Sums up the day's assets. The day is FAILED if any check failed, even one that lets its asset publish."""
        if not self.site.has_crawl(day):
            return State.NO_CRAWL
        if self.stale_assets(day):
            return State.STALE
        return State.DONE if all(check.passed for check in self.checks(day)) else State.FAILED

    def published(self, day: str, asset: str) -> Record | None:
        """Returns the record of the published asset, whether or not it is stale."""
        return self.site.record(self.site.published, day, ASSETS[asset].files[-1])

    def facts(self, day: str | None, asset: str) -> Record:
        """Returns the facts of the published asset, whether or not it is stale."""
        return dict((self.published(day, asset) or {}).get("facts", {})) if day else {}

    def is_done(self, day: str, asset: str) -> bool:
        return self.status(day, asset).state is State.DONE

    def inputs(self, day: str, asset: str) -> Record:
        """Everything that decides the asset's content. What is upstream must have been published."""
        return {"logic": ASSETS[asset].logic, **ASSETS[asset].inputs(self, day)}

    def trend(self, day: str) -> list[str]:
        """The crawls that the day's report looks back on, oldest first and ending with the day."""
        return [*reversed(list(islice(self._crawls_before(day), TREND_CRAWLS - 1))), day]

    def latest_before(self, day: str, asset: str) -> str | None:
        """The latest earlier day for which the asset is published."""
        site, file = self.site, ASSETS[asset].files[-1]
        return next((each for each in self._crawls_before(day) if file in site.listing(site.published, each)), None)

    def stale_before(self, day: str, asset: str) -> list[str]:
        """The unbroken run of crawls before the day whose snapshot is done and whose asset is stale, oldest first."""

        def is_behind(each: str) -> bool:
            return self.status(each, asset).state is State.STALE and self.is_done(each, "snapshot")

        return list(takewhile(is_behind, self._crawls_before(day)))[::-1]

    def last_expired(self, day: str, dates: Iterable[str], crawls: int) -> str | None:
        """The latest of the dates that lies before the given number of crawls, ending with the day.

        Unlike that limit itself, this mostly stays the same when a late day arrives, and so makes nothing stale.
        """
        limit = next(islice(self._crawls_before(day), crawls - 2, None), "")
        return max((each for each in dates if each < limit), default=None)

    def _crawls_before(self, day: str) -> Iterator[str]:
        return filter(self.site.has_snapshot, self.site.days_before(day))

    def lender_pool(self, day: str) -> str:
        """Returns a hash of the earlier days' `pages`, in which a revisit may find its original."""
        if not self._lender_pools:
            pool = ""
            for each in self.site.folders:
                self._lender_pools[each] = pool
                if made := self.made_from(each, "pages"):
                    pool = fingerprint([pool, made])
        return self._lender_pools[day]

    def _find_status(self, day: str, asset: str) -> Status:
        site = self.site
        if not site.has_crawl(day):
            return Status(State.NO_CRAWL)
        upstream = {name: self.status(day, name).state for name in upstream_of(asset)}
        needed = {state for name, state in upstream.items() if name not in ASSETS[asset].spared}
        if needed & {State.FAILED, State.BLOCKED}:
            return Status(State.BLOCKED)
        if State.STALE in upstream.values():
            return Status(State.STALE)
        inputs = self.inputs(day, asset)
        failure = site.record(site.state, day, failure_file(asset))
        if failure and failure["inputs"] == inputs:
            return Status(State.FAILED, failure)
        records = [site.record(site.published, day, name) or {} for name in ASSETS[asset].files]
        if any(record.get("inputs") != inputs for record in records):
            return Status(State.STALE)
        if (pool := records[-1].get("lender_pool")) is not None and pool != self.lender_pool(day):
            return Status(State.STALE)
        return Status(State.DONE, records[-1])

    def made_from(self, day: str | None, asset: str) -> str | None:
        """A hash of the inputs of what is published, which changes whenever its content may have."""
        if (day, asset) not in self._fingerprints:
            record = self.published(day, asset) if day else None
            self._fingerprints[day, asset] = fingerprint(record["inputs"]) if record else None
        return self._fingerprints[day, asset]

    def own_files(self, day: str) -> str:
        own = self.site.day_files(day)
        return fingerprint([[(file.name, file.digest) for file in own.files], own.removed])

    def carried_files(self, day: str) -> str:
        """A hash of the day's own files and of those of every earlier day."""
        chain = ""
        for each in self.site.folders:
            if each <= day:
                if each not in self._carried:
                    own = self.site.day_files(each)
                    self._carried[each] = (
                        fingerprint([chain, self.own_files(each)]) if own.files or own.removed else chain
                    )
                chain = self._carried[each]
        return chain
