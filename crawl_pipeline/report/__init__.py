"""The daily report: one self-contained HTML page."""

from crawl_pipeline.assets.build import Build
from crawl_pipeline.report.content import gather
from crawl_pipeline.report.page import render
from crawl_pipeline.warehouse.records import stage_html
from crawl_pipeline.warehouse.site import REPORT_FILE


def build_report(build: Build) -> None:
    with build.database() as db:
        content = gather(db, build.plan, build.day)
    stage_html(build.staging / REPORT_FILE, render(content), build.record())
