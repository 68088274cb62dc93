"""What Dagster loads: the project in $CRAWL_PIPELINE_PROJECT, or else in the current folder."""

from crawl_pipeline.orchestration.factory import build_definitions
from crawl_pipeline.warehouse.project import Project

defs = build_definitions(Project.open())
