"""A site's alerts, kept in step with its records, so that one that is no longer true is never sent."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from crawl_pipeline.alerts.alert import CRITICAL_FINDINGS, FAILED_CRAWL, UNREADABLE_FILE, Alert
from crawl_pipeline.alerts.batching import FEW, is_urgent
from crawl_pipeline.alerts.failed_runs import folder_stamp, open_failures
from crawl_pipeline.alerts.findings import top_pages
from crawl_pipeline.alerts.missing import missing_crawl
from crawl_pipeline.alerts.own_files import DamagedFileError, clear_away, read_own
from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.assets.staleness import Plan, State, Status
from crawl_pipeline.errors import PipelineError, StorageError, explained_failures
from crawl_pipeline.model.wording import counted
from crawl_pipeline.warehouse.crawl_folder import is_day
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import Record, fingerprint
from crawl_pipeline.warehouse.tolerant import TolerantSite

# How long alerts wait for unbuilt days when nothing is building them.
PATIENCE = timedelta(hours=6)
# Only this many of the latest crawls are searched for findings, since each costs a query and old ones are no news.
CRAWLS_SEARCHED = 30


class _Entry(BaseModel):
    stamp: str
    stale: list[str]
    alert: Alert | None


class _Backlog(BaseModel):
    days: list[str]
    changed: AwareDatetime
    is_backfill: bool


class _OutboxFile(BaseModel):
    watched_since: AwareDatetime
    backlog: _Backlog
    days: dict[str, _Entry]


def queue(
    project: Project, site: str, now: datetime, is_delivered: Callable[[Alert], bool]
) -> tuple[list[Alert], list[str]]:
    """Returns the site's alerts that may be sent now, and a message for each fault met while looking for them."""
    faults: list[str] = []
    try:
        with explained_failures():
            return _Outbox(project, site, now, faults).refresh(is_delivered), faults
    except Exception as error:  # One bad site must not silence the others.
        faults.append(f"Cannot look for alerts about {site}. {error}")
    failures = {}
    # Runs have probably failed for the same reason, so their failures are still sent.
    with suppress(PipelineError), explained_failures():
        failures = open_failures(project, site, [])
    return [Alert(site, day, problems) for day, problems in failures.items()], faults


class _TolerantPlan(Plan):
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

    def published(self, day: str, asset: str) -> Record | None:
        """Treats damaged ranks as absent, so that the next day's findings can still be sent."""
        try:
            return super().published(day, asset)
        except PipelineError as error:
            if asset != "pagerank" or isinstance(error, StorageError):
                raise
            return None


class _Outbox:
    """A site's outbox file. For each built or failed day it holds a stamp of the day's files, and any alert."""

    def __init__(self, project: Project, name: str, now: datetime, faults: list[str]) -> None:
        self._site = TolerantSite(project, name)
        self._plan = _TolerantPlan(self._site)
        self._now = now
        self._faults = faults
        self._days = self._site.days()
        self._failures = open_failures(project, name, faults, self._plan, self._site.unlisted)
        self._file = project.warehouse.root / "alerts" / "outbox" / f"{name}.json"
        self._stored: Record = {"watched_since": now.isoformat(), "backlog": {}, "days": {}}
        try:
            self._stored = read_own(self._file, _OutboxFile) or self._stored
        except DamagedFileError as error:  # The ledgers say what was sent, so a new outbox repeats nothing.
            faults.append(f"{error} It is made anew.")
            clear_away(self._file)

    def refresh(self, is_delivered: Callable[[Alert], bool]) -> list[Alert]:
        stamps = self._stamps()
        entries = {day: entry for day, entry in self._stored["days"].items() if entry["stamp"] == stamps.get(day)}
        settled = {day for day, entry in entries.items() if not entry["alert"] or is_delivered(Alert(**entry["alert"]))}
        unsettled = sorted({*self._days, *self._failures} - settled)
        unbuilt = [day for day in unsettled if self._plan.stale_assets(day) and not self._is_stuck(day)]
        backlog = self._backlog(unbuilt)
        is_patient = self._now - datetime.fromisoformat(backlog["changed"]) < PATIENCE

        alerts = {}
        for day in unsettled:
            if is_patient and day in unbuilt:
                continue
            diff_waits = is_patient and self._awaits_earlier_day(day)
            # A day can go stale with no change to its own files, so a stored alert is reused only if the same assets
            # are stale.
            basis = {"stamp": stamps.get(day), "stale": self._plan.stale_assets(day)}
            if day in entries and entries[day]["stale"] == basis["stale"] and not diff_waits:
                alert: Alert | None = Alert(**entries[day]["alert"])
            else:
                known_faults = len(self._faults)
                alert = self._alert(day, diff_waits)
                is_in_doubt = self._faults[known_faults:] or day in self._plan.unverified or day in self._site.damage
                if day in stamps and not (diff_waits or day in unbuilt or is_in_doubt):
                    entries[day] = basis | {"alert": asdict(alert) if alert else None}
            if alert and (is_urgent(alert, self._now) or not (is_patient and backlog["is_backfill"])):
                alerts[day] = alert

        record: Record = self._stored | {"backlog": backlog, "days": entries}
        try:
            with explained_failures():
                if record != self._stored:
                    self._site.project.warehouse.write_json(self._file, record)
        except PipelineError as error:
            self._faults.append(f"Cannot write {self._file}. {error}")
        missing = missing_crawl(self._site, self._now, datetime.fromisoformat(record["watched_since"]))
        more = [missing] if missing and FAILED_CRAWL not in self._failures.get(missing.day, ()) else []
        for alert in (*more, *self._damage_alerts()):
            other = alerts.get(alert.day, alert)
            alerts[alert.day] = replace(other, problems=other.problems | alert.problems)
        return list(alerts.values())

    def _damage_alerts(self) -> list[Alert]:
        """Returns an alert for each damaged day, except those that have one for a failed run already."""
        damage = self._site.damage
        self._faults += [f"Alerts about {self._site.name} go on past a fault. {fault}" for fault in damage.values()]
        days = filter(is_day, damage.keys() - self._failures.keys())
        return [Alert(self._site.name, day, {UNREADABLE_FILE: damage[day]}) for day in sorted(days)]

    def _is_stuck(self, day: str) -> bool:
        """Whether there is no use in waiting for the day to be built."""
        return day in self._failures or day in self._site.damage

    def _stamps(self) -> dict[str, str]:
        """Hashes what each day's alert depends on, from listings alone. That includes the previous crawl's ranks."""
        site, stamps, previous = self._site, {}, None
        settings = fingerprint([site.settings.model_dump_json(), site.project.settings.alerts.report_url])
        for day in self._days:
            crawl, published, state = (
                folder_stamp(site, root, day) for root in (site.crawls, site.published, site.state)
            )
            stamps[day] = fingerprint([settings, crawl, published, state, previous, self._failures.get(day)])
            if site.has_snapshot(day):
                previous = published
        return stamps

    def _backlog(self, unbuilt: list[str]) -> Record:
        """Records the unbuilt days, and when that list last changed. A backfill lasts until the list is empty."""
        before: Record = self._stored["backlog"]
        if unbuilt == before.get("days"):
            return before
        is_backfill = len(unbuilt) > FEW or bool(unbuilt and before.get("is_backfill"))
        return {"days": unbuilt, "changed": self._now.isoformat(), "is_backfill": is_backfill}

    def _awaits_earlier_day(self, day: str) -> bool:
        """Whether building an earlier day may yet change this day's diff. One whose run failed is not waited for."""
        plan = self._plan
        previous = plan.status(day, "diff").facts.get("previous_day")
        # If a record is damaged, the previous day that the diff recorded is used.
        with suppress(PipelineError, KeyError):
            previous = self._site.previous_crawl(day)
        borrows = any(
            plan.status(each, "pages").record.get("lender_pool") is not None for each in (day, previous) if each
        )
        for earlier in self._site.days_before(day):
            states = {plan.status(earlier, asset).state for asset in ("snapshot", "pagerank")}
            if State.STALE in states and not self._is_stuck(earlier):
                return True
            if earlier == previous and not borrows:
                break
        return False

    def _alert(self, day: str, diff_waits: bool) -> Alert | None:
        plan = self._plan
        assets = [asset for asset in ASSETS if not (diff_waits and asset == "diff")]
        problems = {
            check.name: check.message
            for asset in assets
            for check in plan.status(day, asset).checks
            if not check.passed
        }
        pages: list[Record] = []
        if not diff_waits and self._may_have_findings(day):
            try:
                pages, critical = top_pages(plan, day)
            except PipelineError as error:
                self._faults.append(f"Cannot look for findings of {self._site.name} on {day}. {error}")
            else:
                if critical:
                    since = plan.status(day, "diff").facts["previous_day"]
                    problems[CRITICAL_FINDINGS] = f"{counted(critical, 'finding')} on important pages since {since}."
        problems |= self._failures.get(day, {})
        has_report = not diff_waits and plan.status(day, "report").state is State.DONE
        report_url = self._site.report_url(day) if has_report else None
        return Alert(self._site.name, day, problems, pages, report_url) if problems else None

    def _may_have_findings(self, day: str) -> bool:
        diff = self._plan.status(day, "diff")
        if diff.state is not State.DONE or day not in self._days[-CRAWLS_SEARCHED:]:
            return False
        return any(diff.facts[count] for count in ("changed", "appeared", "disappeared", "redirects_changed"))
