"""Assembles a project's Dagster definitions, for the UI, the CLI and the tests alike."""

import dagster as dg

from crawl_pipeline.orchestration.assets import day_assets
from crawl_pipeline.orchestration.chunks import chunks_asset
from crawl_pipeline.orchestration.executor import executor_for
from crawl_pipeline.orchestration.partitions import day_by_site
from crawl_pipeline.orchestration.reconcile import Reconciler
from crawl_pipeline.orchestration.resources import ProjectResource
from crawl_pipeline.orchestration.runs import BUILD_JOB
from crawl_pipeline.orchestration.schedules import crawl_job, daily_schedules, waiting_crawl_sensor
from crawl_pipeline.orchestration.sensors import alert_sensor, reload_sensor
from crawl_pipeline.warehouse.project import Project


def build_definitions(project: Project) -> dg.Definitions:
    partitions = day_by_site(project)
    own_fields = {field.name: field for site in project.settings.sites.values() for field in site.own_fields}
    executor, io_manager = executor_for(project)
    return dg.Definitions(
        assets=[chunks_asset(partitions), *day_assets(partitions, tuple(own_fields.values()))],
        jobs=[dg.define_asset_job(BUILD_JOB, description="Every asset of one site and day."), crawl_job],
        schedules=daily_schedules(project),
        sensors=[
            Reconciler(project.folder).sensor(),
            alert_sensor(project),
            reload_sensor(project, partitions),
            waiting_crawl_sensor(project),
        ],
        resources={"project": ProjectResource(folder=str(project.folder)), "io_manager": io_manager},
        executor=executor,
    )
