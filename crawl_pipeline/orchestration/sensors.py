"""The sensors that keep watch: one sends alerts, and one keeps the loaded definitions up to date."""

from collections.abc import Callable
from datetime import date

import dagster as dg
from dagster._core.remote_origin import GrpcServerCodeLocationOrigin

from crawl_pipeline.alerts import note_failed_run, notify
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.orchestration.partitions import day_range
from crawl_pipeline.orchestration.runs import step_errors, subject
from crawl_pipeline.warehouse.project import Project

_RUNS_A_TICK = 500


def _sensor(project: Project, description: str) -> Callable[..., dg.SensorDefinition]:
    seconds = 30 if project.crawls.is_local else 120  # S3 charges for each listing.
    status = dg.DefaultSensorStatus.RUNNING
    return dg.sensor(description=description, minimum_interval_seconds=seconds, default_status=status)


def alert_sensor(loaded: Project) -> dg.SensorDefinition:
    @_sensor(loaded, "Puts failed runs in the outbox, beside what the warehouse shows to be due, and delivers it.")
    def send_alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        try:
            project = Project.open(loaded.folder)
        except PipelineError as error:
            # Broken settings stop all builds, so the receivers that were last loaded are told.
            project = loaded
            for site in project.sites()[:1]:
                note_failed_run(project, site, project.settings.schedule.today(), str(error))
        failures = context.instance.fetch_run_status_changes(
            dg.RunStatusChangeRecordsFilter(dg.DagsterEventType.RUN_FAILURE, after_storage_id=int(context.cursor or 0)),
            limit=_RUNS_A_TICK,
            ascending=True,
        )
        for failure in failures.records:
            _note_failure(project, context.instance, failure.event_log_entry)
            context.update_cursor(str(failure.storage_id))
        held: list[str] = []
        problems = notify(project, on_hold=held.append)
        for problem in problems:
            context.log.warning(problem)
        return dg.SkipReason("\n".join(problems + held) or "Nothing is waiting to be delivered.")

    return send_alerts


def _note_failure(project: Project, instance: dg.DagsterInstance, failure: dg.EventLogEntry) -> None:
    run = instance.get_run_by_id(failure.run_id)
    if not run or not (about := subject(run)) or about[0] not in project.sites():
        return
    site, day = about
    steps = [entry.get_dagster_event() for entry in instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)]
    if not steps:
        note_failed_run(project, site, day, f"{site} {day}: the run failed. {failure.get_dagster_event().message}")
    elif run.remote_job_origin:  # A run from the command line has noted its own errors.
        for error in step_errors(site, day, steps):
            note_failed_run(project, site, day, error)


def reload_sensor(loaded: Project, partitions: dg.MultiPartitionsDefinition) -> dg.SensorDefinition:
    days = partitions.get_partitions_def_for_dimension("day")

    def fixed_on_loading(project: Project) -> tuple[object, ...]:
        schedule = project.settings.schedule
        return schedule.enabled, schedule.at, schedule.timezone, project.settings.executor

    @_sensor(loaded, "Reloads when the schedule's settings change, or a folder lies outside the days shown.")
    def reload_definitions(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        # Broken settings raise here, since reloading them would stop the sensors.
        project = Project.open(loaded.folder)
        ends = map(date.isoformat, day_range(project))
        if fixed_on_loading(project) == fixed_on_loading(loaded) and all(map(days.has_partition_key, ends)):
            return dg.SkipReason("The definitions are up to date.")
        if not isinstance(origin := context.code_location_origin, GrpcServerCodeLocationOrigin):
            return dg.SkipReason("The definitions are out of date. Reload them under Deployment.")
        origin.create_client().reload_code(timeout=context.instance.code_server_reload_timeout)
        return dg.SkipReason("Reloaded.")

    return reload_definitions
