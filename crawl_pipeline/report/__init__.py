"""The daily report: one self-contained HTML page."""

from html import escape

from crawl_pipeline.site import REPORT_FILE
from crawl_pipeline.stages.base import Build
from crawl_pipeline.warehouse import stage_html
from crawl_pipeline.wording import diff_summary


def build_report(build: Build) -> None:
    summary = diff_summary(build.plan.status(build.day, "diff").facts)
    stage_html(build.staging / REPORT_FILE, f"<p>{escape(summary)}</p>", build.record())
