"""The daily report: one self-contained HTML page."""

from crawl_pipeline.project.site import REPORT_FILE
from crawl_pipeline.report.content import gather
from crawl_pipeline.report.page import render
from crawl_pipeline.stages.base import Build
from crawl_pipeline.warehouse import stage_html


def build_report(build: Build) -> None:
    with build.database() as db:
        content = gather(db, build.plan, build.day)
    stage_html(build.staging / REPORT_FILE, render(content), build.record())
