"""What is wrong with one site on one day."""

from dataclasses import dataclass, field

from crawl_pipeline.warehouse.records import Record

CRITICAL_FINDINGS = "critical_findings"
FAILED_CRAWL = "failed_crawl"
FAILED_RUN = "failed_run"
MISSING_CRAWL = "missing_crawl"
UNREADABLE_FILE = "unreadable_file"
TOP_PAGES = 10  # A message names this many findings.


@dataclass(frozen=True)
class Alert:
    site: str
    day: str
    problems: dict[str, str]  # Each problem's diagnosis, keyed by a check's name or by one of the constants above.
    pages: list[Record] = field(default_factory=list)  # findings, the gravest first
    report_url: str | None = None
    follow_up: bool = False

    @property
    def subjects(self) -> set[str]:
        """Names each problem and each critical finding. A receiver is told of each subject only once."""
        critical = {finding_subject(page) for page in self.pages if page["severity"] == "critical"}
        return (self.problems.keys() - {CRITICAL_FINDINGS}) | critical


def finding_subject(page: Record) -> str:
    return f"{page['kind']} {page['url']}"
