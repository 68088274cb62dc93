"""What is wrong with one site on one day."""

from dataclasses import dataclass, field

from crawl_pipeline.warehouse.records import Record

CRITICAL_FINDINGS = "critical_findings"
FAILED_CRAWL = "failed_crawl"
FAILED_RUN = "failed_run"
MISSING_CRAWL = "missing_crawl"
UNREADABLE_FILE = "unreadable_file"
TOP_PAGES = 10  # how many findings a message names


@dataclass(frozen=True)
class Alert:
    site: str
    day: str
    problems: dict[str, str]  # a check's name or one of those above, and its diagnosis
    pages: list[Record] = field(default_factory=list)  # findings, the gravest first
    report_url: str | None = None
    follow_up: bool = False

    @property
    def subjects(self) -> set[str]:
        """What a receiver hears of only once: each problem, and each critical finding."""
        critical = {finding_subject(page) for page in self.pages if page["severity"] == "critical"}
        return (self.problems.keys() - {CRITICAL_FINDINGS}) | critical


def finding_subject(page: Record) -> str:
    return f"{page['kind']} {page['url']}"
