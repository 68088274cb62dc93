"""Works out a site's alerts from its records, so that one that is no longer true is never sent."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from crawl_pipeline.alerts.alert import FAILED_CRAWL, UNREADABLE_FILE, Alert, incident_subject, opposite
from crawl_pipeline.alerts.batching import FEW, is_urgent
from crawl_pipeline.alerts.delivery import Ledger
from crawl_pipeline.alerts.failed_runs import folder_stamp, open_failures
from crawl_pipeline.alerts.missing import missing_crawl
from crawl_pipeline.alerts.own_files import DamagedFileError, clear_away, read_own
from crawl_pipeline.alerts.tolerant_plan import TolerantPlan
from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.assets.staleness import State
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.warehouse.crawl_folder import is_day
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import Record, fingerprint
from crawl_pipeline.warehouse.tolerant import TolerantSite

# How long alerts wait for unbuilt days when nothing is building them.
PATIENCE = timedelta(hours=6)
# Incidents are told only from this many of the latest crawls, since older ones are no news.
CRAWLS_TOLD = 30


class _Backlog(BaseModel):
    days: list[str]
    changed: AwareDatetime
    is_backfill: bool


class _BuiltDay(BaseModel):
    """This spares reading a day's records, as long as its stamp stands and every receiver has had its subjects."""

    stamp: str
    subjects: list[str]


class _Announcement(BaseModel):
    """An incident that opened or was resolved on a day, and a hash of the crawl files that showed it."""

    incident: Record
    files: str


class _OutboxFile(BaseModel):
    watched_since: AwareDatetime
    backlog: _Backlog
    built: dict[str, _BuiltDay] = {}
    announced: dict[str, list[_Announcement]] = {}


@dataclass
class Queue:
    due: list[Alert] = field(default_factory=list)
    held: list[str] = field(default_factory=list)  # This says why each of the other alerts waits.
    faults: list[str] = field(default_factory=list)


def fill(queue: Queue, project: Project, site: str, now: datetime, ledgers: Sequence[Ledger]) -> None:
    """Adds the site's alerts to the queue."""
    try:
        with explained_failures():
            queue.due += _Outbox(project, site, now, ledgers, queue).refresh()
    except Exception as error:  # One bad site must not silence the others.
        queue.faults.append(f"Cannot look for alerts about {site}. {error}")
        # Runs have probably failed for the same reason, so their failures are still sent.
        with suppress(PipelineError), explained_failures():
            queue.due += [Alert(site, day, problems) for day, problems in open_failures(project, site, []).items()]


class _Outbox:
    def __init__(self, project: Project, name: str, now: datetime, ledgers: Sequence[Ledger], queue: Queue) -> None:
        self._site = TolerantSite(project, name)
        self._plan = TolerantPlan(self._site)
        self._now = now
        self._ledgers = ledgers
        self._queue = queue
        self._days = self._site.days()
        self._settings = self._site.settings.model_dump_json()
        self._failures = open_failures(project, name, queue.faults, self._plan, self._site.unlisted)
        self._file = project.warehouse.root / "alerts" / "outbox" / f"{name}.json"
        self._stored: Record = {"watched_since": now.isoformat(), "backlog": {}}
        try:
            self._stored = read_own(self._file, _OutboxFile) or self._stored
        except DamagedFileError as error:  # The ledgers say what was sent, so a new outbox repeats nothing.
            queue.faults.append(f"{error} It is made anew.")
            clear_away(self._file)
        self._recent = self._days[-CRAWLS_TOLD:]
        self._announced = {day: each for day, each in self._stored.get("announced", {}).items() if day in self._recent}

    def refresh(self) -> list[Alert]:
        stamps = {day: self._stamp(day) for day in self._days}
        built = {
            day: entry for day, entry in self._stored.get("built", {}).items() if entry["stamp"] == stamps.get(day)
        }
        settled = {day for day, entry in built.items() if self._is_told(day, entry["subjects"])}
        unsettled = sorted({*self._days, *self._failures} - settled)
        unbuilt = [day for day in unsettled if self._plan.stale_assets(day) and not self._is_stuck(day)]
        backlog = self._backlog(unbuilt)
        is_patient = self._now - datetime.fromisoformat(backlog["changed"]) < PATIENCE

        alerts = {}
        for day in unsettled:
            alert = self._alert(day)
            is_in_doubt = day in self._plan.unverified or day in self._site.damage
            if day in stamps and not (is_in_doubt or self._plan.stale_assets(day)):
                built[day] = {"stamp": stamps[day], "subjects": sorted(alert.subjects)}
            if self._is_told(day, alert.subjects):
                continue
            sendable, cause = self._part_to_send(alert, unbuilt, backlog["is_backfill"]) if is_patient else (alert, "")
            if cause:
                self._queue.held.append(f"An alert about {alert.site} {day} is held back until {cause}.")
            if sendable:
                alerts[day] = sendable

        since = self._stored["watched_since"]
        self._save({"watched_since": since, "backlog": backlog, "built": built, "announced": self._announced})
        missing = missing_crawl(self._site, self._now, datetime.fromisoformat(since))
        more = [missing] if missing and FAILED_CRAWL not in self._failures.get(missing.day, ()) else []
        for alert in (*more, *self._damage_alerts()):
            other = alerts.get(alert.day, alert)
            alerts[alert.day] = replace(other, problems=other.problems | alert.problems)
        return list(alerts.values())

    def _alert(self, day: str) -> Alert:
        plan = self._plan
        problems = {check.name: check.message for check in plan.checks(day) if not check.passed}
        return Alert(
            self._site.name,
            day,
            problems | self._failures.get(day, {}),
            plan.status(day, "findings").facts.get("top", []),
            self._site.report_url(day) if plan.is_done(day, "report") else None,
            incidents=self._events(day) if day in self._recent and plan.is_done(day, "incidents") else [],
        )

    def _events(self, day: str) -> list[Record]:
        """The day's events, and the opposite of any that was told and that a new crawl of the day has undone."""
        facts = self._plan.status(day, "incidents").facts
        files = self._plan.status(day, "pages").record.get("inputs", {}).get("files", "")  # It may be damaged.
        events = facts["events"]

        def is_undone(incident: Record) -> bool:
            if not any(incident_subject(incident) in ledger.told(self._site.name, day) for ledger in self._ledgers):
                return False
            if incident["event"] == "resolved":
                return any(each["id"] == incident["id"] for each in facts["open"])
            # The new crawl may show the same fault under another id.
            return not any(each["event"] == "opened" and each["kind"] == incident["kind"] for each in events)

        undone = [
            each for each in self._announced.get(day, ()) if each["files"] != files and is_undone(each["incident"])
        ]
        if events or day in self._announced:
            current = ({"incident": incident, "files": files} for incident in events if incident["event"] != "grew")
            self._announced[day] = [*undone, *current]
        return [*events, *(opposite(each["incident"]) for each in undone)]

    def _part_to_send(self, alert: Alert, unbuilt: list[str], is_backfill: bool) -> tuple[Alert | None, str]:
        """Returns what need not wait, and what the rest waits for."""
        if alert.day in unbuilt:
            return None, "that day is built"
        if is_backfill and not is_urgent(alert, self._now):
            return None, "the site's other days are built"
        if awaited := self._awaited_day(alert.day):
            problems = {name: text for name, text in alert.problems.items() if name not in ASSETS["diff"].checks}
            certain = Alert(alert.site, alert.day, problems)
            return certain, f"{awaited} is built, which may change it" if certain.subjects != alert.subjects else ""
        return alert, ""

    def _awaited_day(self, day: str) -> str | None:
        """An earlier day whose building may yet change this day's news. One whose run failed is not waited for."""
        plan = self._plan
        previous = plan.status(day, "diff").facts.get("previous_day")
        # If a record is damaged, the previous day that the diff recorded is used.
        with suppress(PipelineError, KeyError):
            previous = self._site.previous_crawl(day)
        borrows = any(
            plan.status(each, "pages").record.get("lender_pool") is not None for each in (day, previous) if each
        )
        for earlier in self._site.days_before(day):
            if plan.status(earlier, "incidents").state is State.STALE and not self._is_stuck(earlier):
                return earlier
            if earlier == previous and not borrows:
                break
        return None

    def _damage_alerts(self) -> list[Alert]:
        """Returns an alert for each damaged day, except those that have one for a failed run already."""
        damage, name = self._site.damage, self._site.name
        self._queue.faults += [f"Alerts about {name} go on past a fault. {fault}" for fault in damage.values()]
        days = filter(is_day, damage.keys() - self._failures.keys())
        return [Alert(name, day, {UNREADABLE_FILE: damage[day]}) for day in sorted(days)]

    def _is_told(self, day: str, subjects: Iterable[str]) -> bool:
        return all(set(subjects) <= set(ledger.told(self._site.name, day)) for ledger in self._ledgers)

    def _is_stuck(self, day: str) -> bool:
        """Whether there is no use in waiting for the day to be built."""
        return day in self._failures or day in self._site.damage

    def _stamp(self, day: str) -> str:
        """Hashes what the day's alert depends on, from listings alone."""
        site = self._site
        folders = [folder_stamp(site, root, day) for root in (site.crawls, site.published, site.state)]
        return fingerprint([folders, self._settings, self._failures.get(day)])

    def _backlog(self, unbuilt: list[str]) -> Record:
        """Records the unbuilt days, and when that list last changed. A backfill lasts until the list is empty."""
        before: Record = self._stored["backlog"]
        if unbuilt == before.get("days"):
            return before
        is_backfill = len(unbuilt) > FEW or bool(unbuilt and before.get("is_backfill"))
        return {"days": unbuilt, "changed": self._now.isoformat(), "is_backfill": is_backfill}

    def _save(self, record: Record) -> None:
        try:
            with explained_failures():
                if not record.items() <= self._stored.items():
                    self._site.project.warehouse.write_json(self._file, record)
        except PipelineError as error:
            self._queue.faults.append(f"Cannot write {self._file}. {error}")
