import socket
from datetime import datetime
from zoneinfo import ZoneInfo

import dagster as dg
import pytest

from crawl_pipeline.model.settings import ScheduleSettings
from crawl_pipeline.orchestration.instance import open_instance
from crawl_pipeline.orchestration.schedules import waiting_crawl_sensor
from crawl_pipeline.warehouse.project import Project
from tests.support import small_site
from tests.test_crawler import COPY, leave_waiting, set_crawler
from tests.test_sensor import AT_ONCE, Daemon

# Dagster warns of the names of its own partition tags.
pytestmark = pytest.mark.filterwarnings("ignore:Non-compliant tag keys")


def tick(daemon, name):
    with dg.build_schedule_context(daemon.instance, repository_def=daemon.repository) as context:
        return daemon.repository.get_schedule_def(name).evaluate_tick(context).run_requests


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", ("0 6 * * *", "UTC", "RUNNING")),
        ('time = "7:05"\ntimezone = "Asia/Tokyo"', ("5 7 * * *", "Asia/Tokyo", "RUNNING")),
        ("time = 18:30:00\nenabled = false", ("30 18 * * *", "UTC", "STOPPED")),
    ],
)
def test_the_schedules_follow_the_settings(project, settings, expected):
    project.settings(f"[schedule]\n{settings}")
    schedules = Daemon(project).repository.schedule_defs
    assert [(each.cron_schedule, each.execution_timezone, each.default_status.value) for each in schedules] == [
        expected
    ] * 2


@pytest.mark.parametrize("command", ["run", "ui"])
@pytest.mark.parametrize("line", ["time = 6", 'time = "06:00+02:00"', 'time = "25:00"', 'timezone = "Paris"'])
def test_a_bad_setting_is_named(project, command, line):
    project.settings(f"[schedule]\n{line}")
    result = project.cli(command)
    assert result.code == 2 and f"crawl-pipeline.toml: `schedule.{line.split()[0]}`" in result.err


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])  # always on different dates
def test_today_is_that_of_the_time_zone_for_sites_old_and_new(project, zone):
    project.settings(f'{AT_ONCE}timezone = "{zone}"')
    daemon = Daemon(project)
    today = datetime.now(ZoneInfo(zone)).date().isoformat()
    project.crawl(today, small_site(), site="new")
    (request,) = tick(daemon, "daily_build")
    assert daemon.execute(request).success
    assert (project.published(today, "new") / "snapshot.parquet").exists()


def test_a_folder_that_is_not_quiet_is_left_to_the_sensor(project):
    project.crawl(ScheduleSettings().today(), small_site())
    assert tick(Daemon(project), "daily_build") == []


def test_only_the_schedule_crawls_and_only_for_today(project):
    set_crawler(project, COPY)
    daemon, today = Daemon(project), ScheduleSettings().today()
    assert daemon.execute(dg.RunRequest(partition_key=f"{today}|example")).success  # as a backfill would
    assert tick(daemon, "daily_build") == daemon.tick() == []
    assert not (project.path / "runs").exists()

    (request,) = tick(daemon, "daily_crawl")
    relaunched = dg.RunRequest(tags=request.tags | {"crawl-pipeline/crawl": "2020-03-01|example"})
    assert daemon.execute(relaunched, "crawl_site").success
    assert daemon.settle() == [(today, "chunks")]


def test_telemetry_is_off_in_the_users_own_instance_too(project, tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    own = "telemetry: {enabled: true}\nconcurrency: {runs: {max_concurrent_runs: 7}}"
    (tmp_path / "dagster.yaml").write_text(own)
    with open_instance(Project.open(project.path)) as instance:
        assert not dg.DagsterInstance.from_ref(instance.get_ref()).telemetry_enabled
        assert instance.get_concurrency_config().run_queue_config.max_concurrent_runs == 7
    assert (tmp_path / "dagster.yaml").read_text() == own


def test_a_broken_instance_and_a_taken_port_get_one_message(project, tmp_path):
    project.crawl("2020-03-01", small_site())
    project.crawl("2020-03-02", small_site())
    (tmp_path / "dagster.yaml").write_text("telemetri: 1")
    result = project.cli("run", env={"DAGSTER_HOME": str(tmp_path)})
    assert result.code == 2 and result.err.count("error: ") == 1 and "telemetri" in result.err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in project.cli("ui", "--port", taken.getsockname()[1]).err


@pytest.mark.parametrize("day", ["0207-01-01", "9027-01-01"])
def test_a_mistyped_year_stops_no_other_day(project, day):
    project.crawl(day, small_site())
    project.crawl("2020-03-01", small_site())
    result = project.run(expect=2)
    assert f"{day}: the year must be" in result.err and "2020-03-01  done" in result.out


def test_a_day_that_cannot_be_listed_stops_no_other_in_a_run(project):
    (project.day("2020-03-01") / "crawl.warc").symlink_to("nowhere")
    project.crawl("2020-03-02", small_site())
    result = project.run(expect=2)
    assert "2020-03-01/crawl.warc" in result.err and "2020-03-02  done" in result.out


def test_the_daemon_stores_a_waiting_crawl_without_crawling_and_then_builds_it(project):
    project.crawl("2020-03-01", small_site()[:1], name="mine.warc.gz")
    leave_waiting(project, "2020-03-01", KeyboardInterrupt())
    project.settings(AT_ONCE + (project.path / "crawl-pipeline.toml").read_text())
    daemon = Daemon(project)
    assert daemon.requested() == []
    sensor = waiting_crawl_sensor(Project.open(project.path))
    (request,) = sensor(dg.build_sensor_context(daemon.instance))
    assert daemon.execute(request, "crawl_site").success
    assert list(sensor(dg.build_sensor_context(daemon.instance))) == []
    assert daemon.settle() == [("2020-03-01", "chunks")]
    assert (project.path / "runs").read_text() == "run\n"
