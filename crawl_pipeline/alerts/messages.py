"""Alerts as JSON for programs, and as plain text for people."""

import re
from collections import Counter
from dataclasses import asdict, dataclass
from uuid import uuid4

from crawl_pipeline.alerts.alert import (
    CRITICAL_FINDINGS,
    FAILED_CRAWL,
    FAILED_RUN,
    MISSING_CRAWL,
    UNREADABLE_FILE,
    Alert,
)
from crawl_pipeline.model.wording import all_masked, counted, printable
from crawl_pipeline.warehouse.records import Record, fingerprint

_HEADLINES = {
    FAILED_CRAWL: "no crawl could be made",
    FAILED_RUN: "a run failed",
    MISSING_CRAWL: "no crawl arrived",
    UNREADABLE_FILE: "a file cannot be read",
}
_EVENTS = {"opened": "New incident", "grew": "Grew", "resolved": "Resolved"}
_MOST_INCIDENTS = 10  # The text names this many, and the JSON all.
_DIGEST_DAYS = 20
_LONGEST_LINE = 1000
_BRIEF_DIAGNOSIS = 100


@dataclass(frozen=True)
class Message:
    """The webhook gets it as JSON. Other receivers get the title and the text."""

    idempotency_key: str
    type: str
    title: str
    text: str
    alerts: list[Record]
    brief: str | None = None  # This is the text without details, for services with a short length limit.

    def as_json(self) -> Record:
        return {name: value for name, value in asdict(self).items() if name != "brief"}


def message_about(alerts: list[Alert], warehouse: str) -> Message:
    """Makes the message for one alert, or a digest for several."""
    alerts = sorted(alerts, key=lambda alert: (alert.day, alert.site), reverse=True)
    # The ids are made before masking, since two URLs may differ only in a masked part.
    ids = [fingerprint([warehouse, alert.site, alert.day, sorted(alert.subjects)]) for alert in alerts]
    alerts = [Alert(**all_masked(asdict(alert)) | {"report_url": alert.report_url}) for alert in alerts]
    records = list(map(_record, alerts, ids, strict=True))
    if len(alerts) > 1:
        return Message(fingerprint(ids), "digest", *_as_text(*_digest(alerts)), records)
    _, brief = _as_text(*_brief(alerts[0]))
    return Message(ids[0], "alert", *_as_text(*_single(alerts[0])), records, brief)


def trial_message() -> Message:
    text = "This is a trial, sent by `crawl-pipeline alerts test`. Nothing is wrong."
    return Message(uuid4().hex, "test", "crawl-pipeline: trial alert", text, [])


def _record(alert: Alert, alert_id: str) -> Record:
    worse = [incident["summary"] for incident in alert.incidents if incident["event"] != "resolved"]
    problems = alert.problems | ({CRITICAL_FINDINGS: " ".join(worse)} if worse else {})
    return {
        "id": alert_id,
        "site": alert.site,
        "day": alert.day,
        "follow_up": alert.follow_up,
        "problems": [{"name": name, "diagnosis": diagnosis} for name, diagnosis in problems.items()],
        "incidents": alert.incidents,
        "pages": alert.pages,
        "report_url": alert.report_url,
    }


def _single(alert: Alert) -> tuple[str, list[str]]:
    lines = [*_incident_lines(alert), *(f"{_headline(name)}: {text}" for name, text in alert.problems.items())]
    # The link comes before the pages, since some services cut a long message short.
    if alert.report_url:
        lines += ["", f"Report: {alert.report_url}"]
    if alert.pages:
        lines += ["", "Top pages:"]
    for page in alert.pages:
        detail = f" ({_shortened(page['detail'], 200)})" if page["detail"] else ""
        lines.append(f"{page['severity']} - {page['label']}: {_shortened(page['url'], 300)}{detail}")
    return _summary(alert), lines


def _brief(alert: Alert) -> tuple[str, list[str]]:
    lines = [
        _shortened(diagnosis, _BRIEF_DIAGNOSIS) for diagnosis in (*_incident_lines(alert), *alert.problems.values())
    ]
    links = [alert.report_url] if alert.report_url else []
    return _summary(alert), [*lines, *links, *(_shortened(page["url"], 300) for page in alert.pages)]


def _digest(alerts: list[Alert]) -> tuple[str, list[str]]:
    sites = {alert.site for alert in alerts}
    whose = alerts[0].site if len(sites) == 1 else counted(len(sites), "site")
    tally = Counter(headline for alert in alerts for headline in _headlines(alert))
    lines = [f"{headline}: {counted(days, 'day')}" for headline, days in tally.most_common()]
    lines += ["", "`crawl-pipeline status` lists the days. The latest:"]
    for alert in alerts[:_DIGEST_DAYS]:
        lines.append(_summary(alert) + (f" {alert.report_url}" if alert.report_url else ""))
        lines += _incident_lines(alert)[:1]
    if len(alerts) > _DIGEST_DAYS:
        lines.append(f"and {len(alerts) - _DIGEST_DAYS:,} more")
    return f"{whose}: digest of {len(alerts):,} alerts, {alerts[-1].day} to {alerts[0].day}", lines


def _summary(alert: Alert) -> str:
    follow_up = " (follow-up)" if alert.follow_up else ""
    return f"{alert.site} {alert.day}{follow_up}: {', '.join(_headlines(alert))}"


def _headlines(alert: Alert) -> list[str]:
    events = {incident["event"] for incident in alert.incidents}
    of_incidents = [f"critical incident {event}" for event in _EVENTS if event in events]
    return [*of_incidents, *map(_headline, alert.problems)]


def _incident_lines(alert: Alert) -> list[str]:
    lines = [f"{_EVENTS[incident['event']]}: {incident['summary']}" for incident in alert.incidents]
    more = len(lines) - _MOST_INCIDENTS
    return [*lines[:_MOST_INCIDENTS], *([f"and {more:,} more"] if more > 0 else [])]


def _headline(problem: str) -> str:
    return _HEADLINES.get(problem, f"{problem} failed")


def _as_text(title: str, lines: list[str]) -> tuple[str, str]:
    return _inert(title), "\n".join(map(_inert, lines))


def _inert(text: str) -> str:
    """Makes one line in which a service that reads markup finds no @mention, tag or disguised link."""
    line = printable(_shortened(" ".join(text.split()), _LONGEST_LINE))
    line = re.sub(r"\w+://\S+", lambda url: url[0].replace("@", "%40"), line)
    line = line.replace("@", "@\N{ZERO WIDTH SPACE}").replace("](", "] (")
    return line.replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}")


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
