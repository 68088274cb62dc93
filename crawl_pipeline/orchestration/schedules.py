"""What happens each day at the time in the settings."""

import time
from collections.abc import Callable, Iterator

import dagster as dg

from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.crawler.command import crawl
from crawl_pipeline.crawler.waiting import store_waiting_crawls, waiting_days
from crawl_pipeline.orchestration.backlog import is_quiet
from crawl_pipeline.orchestration.partitions import add_sites, partition_key, site_and_day
from crawl_pipeline.orchestration.resources import ProjectResource
from crawl_pipeline.orchestration.runs import BUILD_JOB, CRAWL_TAG, build_request, unfinished
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.site import Site

_STORE_ONLY_TAG = "crawl-pipeline/store-only"
_STORE_EVERY_SECONDS = 900
_Requests = Callable[[Project, dg.ScheduleEvaluationContext], Iterator[dg.RunRequest]]


@dg.op
def run_crawler(context: dg.OpExecutionContext, project: ProjectResource) -> None:
    site, _ = site_and_day(context.run.tags.get(CRAWL_TAG, ""))
    with project.opened() as opened:
        if _STORE_ONLY_TAG in context.run.tags:
            context.log.info(f"{site}: stored {', '.join(store_waiting_crawls(opened, site)) or 'nothing'}")
            return
        if not opened.settings.site(site).crawl:
            raise dg.Failure(f"The tag {CRAWL_TAG} must be DAY|SITE, for a site with a `crawl` setting.")
        # The tag's day is not used, since an old run may be launched again and a crawler sees only today's site.
        today = opened.settings.schedule.today()
        context.log.info(f"{site} {today}: {'crawled' if crawl(opened, site, today) else 'crawled already'}")


@dg.job(name="crawl_site", executor_def=dg.in_process_executor)
def crawl_job() -> None:
    """Runs one site's crawler, for today. The `reconcile` sensor then builds the day."""
    run_crawler()


def waiting_crawl_sensor(loaded: Project) -> dg.SensorDefinition:
    @dg.sensor(job_name=crawl_job.name, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
    def store_crawls(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        """Stores finished crawls that still wait on local disk. It starts a run, since an upload may outlast a tick."""
        project = Project.open(loaded.folder)
        crawling = {site for site, _ in unfinished(context.instance)[1]}
        for site in project.settings.sites.keys() - crawling:
            for day in waiting_days(project, site)[:1]:
                tags = {CRAWL_TAG: str(partition_key(site, day)), _STORE_ONLY_TAG: "true"}
                yield dg.RunRequest(run_key=f"{site} {time.time() // _STORE_EVERY_SECONDS:.0f}", tags=tags)

    return store_crawls


def daily_schedules(project: Project) -> list[dg.ScheduleDefinition]:
    settings = project.settings.schedule

    def daily(name: str, job: str, requests: _Requests, description: str) -> dg.ScheduleDefinition:
        def tick(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
            yield from requests(Project.open(project.folder), context)

        return dg.ScheduleDefinition(
            name=name,
            description=description,
            job_name=job,
            execution_fn=tick,
            cron_schedule=f"{settings.at.minute} {settings.at.hour} * * *",
            execution_timezone=settings.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING if settings.enabled else dg.DefaultScheduleStatus.STOPPED,
        )

    return [
        daily("daily_build", BUILD_JOB, _builds, "Builds today for each site that has no `crawl` setting."),
        daily("daily_crawl", crawl_job.name, _crawls, "Starts the crawler of each site that has a `crawl` setting."),
    ]


def _crawls(project: Project, context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
    today = project.settings.schedule.today()
    for site, settings in project.settings.sites.items():
        if settings.crawl:
            yield dg.RunRequest(run_key=site, tags={CRAWL_TAG: str(partition_key(site, today))})


def _builds(project: Project, context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
    """Requests today's build of each site that is not crawled by us. One that is not ready is left to the sensor."""
    today, sites = project.settings.schedule.today(), project.sites()
    add_sites(context.instance, sites)
    building, _ = unfinished(context.instance)
    for name in sites:
        if name in building or project.settings.site(name).crawl:
            continue
        try:
            is_ready = is_quiet(Site(project, name), today)
        except Exception as error:  # One bad site must not stop the others. The sensor sends the alert.
            context.log.warning(f"{name}: {error}")
        else:
            if is_ready:
                yield build_request(name, today, list(ASSETS), {}).with_replaced_attrs(run_key=name)
