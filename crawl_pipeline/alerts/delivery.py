"""Sends a receiver what it has not had yet, and records what it has."""

from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from crawl_pipeline.alerts.alert import Alert, incident_subject, opposite
from crawl_pipeline.alerts.batching import WINDOW, batches, is_urgent
from crawl_pipeline.alerts.claim import Claim, claimed
from crawl_pipeline.alerts.messages import message_about
from crawl_pipeline.alerts.own_files import DamagedFileError, clear_away, read_own
from crawl_pipeline.alerts.receivers import DeliveryError, MessageRefusedError, Receiver
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.records import Record

# A receiver that has been down for longer than this is tried only this often: a wrong password can lock an account.
RETRY_INTERVAL = timedelta(minutes=15)


class _Outage(BaseModel):
    since: AwareDatetime
    tried: AwareDatetime
    cause: str


class _LedgerFile(BaseModel):
    told: dict[str, dict[str, list[str]]]
    past_messages: list[AwareDatetime]
    outage: _Outage | None


class Ledger:
    """What one receiver has been told. Only the holder of its claim writes it."""

    def __init__(self, warehouse: Warehouse, receiver: Receiver) -> None:
        self.warehouse = warehouse
        self.receiver = receiver
        self.folder = warehouse.root / "alerts" / "receivers" / receiver.id
        self._file = self.folder / "delivered.json"
        self.load()

    def load(self) -> None:
        """Reads the ledger. A damaged one counts as empty, since a repeated alert is better than a lost one."""
        self.damage: str | None = None
        self._record: Record = {"told": {}, "past_messages": [], "outage": None}
        try:
            self._record = read_own(self._file, _LedgerFile) or self._record
        except DamagedFileError as error:
            self.damage = str(error)

    def rewrite(self) -> None:
        """Proves that the ledger can be written. If it cannot, whatever is sent would be sent again for ever."""
        if self.damage:
            clear_away(self._file)
        self._save()

    def told(self, site: str, day: str) -> list[str]:
        return list(self._record["told"].get(site, {}).get(day, ()))

    def unsent(self, alert: Alert) -> Alert | None:
        """The part of the alert that this receiver has not had."""
        told = set(self.told(alert.site, alert.day))
        if alert.subjects <= told:
            return None
        problems = {name: diagnosis for name, diagnosis in alert.problems.items() if name not in told}
        incidents = [incident for incident in alert.incidents if incident_subject(incident) not in told]
        return replace(alert, problems=problems, incidents=incidents, follow_up=bool(told))

    def due(self, alerts: list[Alert], now: datetime) -> list[list[Alert]]:
        return batches([unsent for alert in alerts if (unsent := self.unsent(alert))], self._past_messages(now), now)

    def rationed(self, alerts: list[Alert], now: datetime) -> int:
        """Counts the alerts that this receiver has not had, and that must wait for a digest."""
        return sum(map(bool, map(self.unsent, alerts))) - sum(map(len, self.due(alerts, now)))

    def note_delivery(self, batch: list[Alert], now: datetime) -> None:
        for alert in batch:
            days = self._record["told"].setdefault(alert.site, {})
            # What this alert takes back is news again, should yet another crawl of the day show it.
            taken_back = {incident_subject(opposite(incident)) for incident in alert.incidents}
            days[alert.day] = sorted(set(days.get(alert.day, ())) - taken_back | alert.subjects)
        moments = self._past_messages(now) + ([] if is_urgent(batch[0], now) else [now])
        self._save(past_messages=[moment.isoformat() for moment in moments], outage=None)

    def note_failure(self, cause: str, now: datetime) -> None:
        since = (self._record["outage"] or {}).get("since", now.isoformat())
        self._save(outage={"since": since, "tried": now.isoformat(), "cause": cause})

    def backoff_cause(self, now: datetime) -> str | None:
        if not (outage := self._record["outage"]):
            return None
        since, tried = (datetime.fromisoformat(outage[name]) for name in ("since", "tried"))
        return outage["cause"] if tried - since > RETRY_INTERVAL > now - tried else None

    def _past_messages(self, now: datetime) -> list[datetime]:
        moments = map(datetime.fromisoformat, self._record["past_messages"])
        return [moment for moment in moments if now - moment < WINDOW]

    def _save(self, **changes: object) -> None:
        self._record |= changes
        self.warehouse.write_json(self._file, self._record)


def deliver(ledger: Ledger, alerts: list[Alert], now: datetime) -> list[str]:
    """Sends the receiver the alerts that it has not had. Returns a message for each fault that it met."""
    faults = []
    try:
        with explained_failures():
            ledger.receiver.address()  # This reports an unset variable even when no alert is due.
            if not (ledger.due(alerts, now) or ledger.damage):
                return []
            cause = ledger.backoff_cause(now)
            if not cause:
                with claimed(ledger.warehouse, ledger.folder / "claims") as claim:
                    if claim:
                        ledger.load()  # Another process may have sent some of the alerts meanwhile.
                        ledger.rewrite()
                        if claim.fault:
                            faults.append(f"{claim.fault} It was replaced.")
                        if ledger.damage:
                            faults.append(f"{ledger.damage} It was replaced, so some alerts may come once more.")
                        cause = _send(ledger, claim, alerts, now)
    except PipelineError as error:
        cause = str(error)
    if cause:
        faults.append(f"Cannot alert {ledger.receiver.name}: {cause} Its alerts stay in the outbox.")
    return faults


def _send(ledger: Ledger, claim: Claim, alerts: list[Alert], now: datetime) -> str | None:
    cause = None
    for batch in ledger.due(alerts, now):
        if not claim.renew():
            break
        try:
            ledger.receiver.send(message_about(batch, str(ledger.warehouse.root)))
        except DeliveryError as error:
            cause = str(error)
            if not isinstance(error, MessageRefusedError):
                ledger.note_failure(cause, now)
                break
        else:
            ledger.note_delivery(batch, now)
    return cause
