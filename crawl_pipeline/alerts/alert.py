"""What there is to tell of one site on one day."""

from dataclasses import dataclass, field

from crawl_pipeline.warehouse.records import Record

CRITICAL_FINDINGS = "critical_findings"
FAILED_CRAWL = "failed_crawl"
FAILED_RUN = "failed_run"
MISSING_CRAWL = "missing_crawl"
UNREADABLE_FILE = "unreadable_file"


@dataclass(frozen=True)
class Alert:
    site: str
    day: str
    problems: dict[str, str]  # Each problem's diagnosis, keyed by a check's name or by one of the constants above.
    pages: list[Record] = field(default_factory=list)  # These are the day's gravest findings.
    report_url: str | None = None
    follow_up: bool = False
    incidents: list[Record] = field(default_factory=list)  # These opened, grew or were resolved.

    @property
    def subjects(self) -> set[str]:
        """Names each problem and each incident's event. A receiver is told of each subject only once."""
        return {*self.problems, *map(incident_subject, self.incidents)}


def incident_subject(incident: Record) -> str:
    return f"{incident['event']} {incident['id']}"


def opposite(incident: Record) -> Record:
    return incident | {"event": "opened" if incident["event"] == "resolved" else "resolved"}
