"""The sensors, evaluated tick by tick on a real instance. tests/services has them under the daemon."""

import subprocess
import sys
import time
from datetime import timedelta

import dagster as dg
import pytest

from crawl_pipeline.crawler.command import crawl
from crawl_pipeline.orchestration import reconcile
from crawl_pipeline.orchestration.factory import build_definitions
from crawl_pipeline.orchestration.instance import open_instance
from crawl_pipeline.warehouse.project import Project
from tests.receivers import Webhook
from tests.services.servers import wait_until
from tests.support import html, response, small_site
from tests.test_crawler import COPY, set_crawler

# Dagster warns of the names of its own partition tags.
pytestmark = pytest.mark.filterwarnings("ignore:Non-compliant tag keys")
AT_ONCE = '[schedule]\nquiet_for = "0s"\n'


class Daemon:
    """Does by hand what Dagster's daemon does, with definitions that were loaded once."""

    def __init__(self, project):
        self.project = project
        self.instance = open_instance(Project.open(project.path))
        self.repository = build_definitions(Project.open(project.path)).get_repository_def()
        self._cursors = {}

    def tick(self, name="reconcile"):
        with dg.build_sensor_context(self.instance, self._cursors.get(name), repository_def=self.repository) as context:
            result = self.repository.get_sensor_def(name).evaluate_tick(context)
        self._cursors[name] = result.cursor
        return result.run_requests

    def requested(self):
        return [str(request.partition_key) for request in self.tick()]

    def queue(self, request, job="build_day"):
        job = self.repository.get_job(job)
        return self.instance.create_run_for_job(job, tags=request.tags, status=dg.DagsterRunStatus.STARTING)

    def execute(self, request, job="build_day"):
        return (
            build_definitions(Project.open(self.project.path))
            .resolve_job_def(job)
            .execute_in_process(
                {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                self.instance,
                partition_key=request.partition_key,
                asset_selection=request.asset_selection,
                tags=request.tags,
                raise_on_error=False,
            )
        )

    def settle(self):
        """Returns each run's day and first asset."""
        done = []
        while requests := self.tick():
            for request in requests:
                self.execute(request)
                done.append((request.tags["dagster/partition/day"], request.asset_selection[0].to_user_string()))
            assert len(done) < 20
        return done


@pytest.fixture
def later(monkeypatch):
    """Moves the sensor's clock on."""

    def move(**duration):
        class Clock:
            monotonic = time.monotonic
            time = staticmethod(lambda: time.time() + timedelta(**duration).total_seconds())

        monkeypatch.setattr(reconcile, "time", Clock)

    return move


def test_days_are_built_oldest_first_and_a_late_one_redoes_the_next_diff(project):
    project.settings(AT_ONCE)
    daemon = Daemon(project)  # before there is a site, or any day this old
    project.crawl("2020-03-08", small_site(p1=response("/p1", status=500)))
    project.crawl("2020-03-01", small_site())
    assert daemon.settle() == [("2020-03-01", "chunks"), ("2020-03-08", "chunks")]
    assert project.rows("select url, status_before from diff") == [("/p1", 200)]

    project.crawl("2020-03-04", small_site(p1=response("/p1", status=404)))
    assert daemon.settle() == [("2020-03-04", "chunks"), ("2020-03-08", "diff")]
    assert project.rows("select url, status_before from diff") == [("/p1", 404)]

    project.crawl("2020-03-08", small_site(p1=response("/p1", html("Back"))))
    assert daemon.settle() == [("2020-03-08", "chunks")]
    assert "up to date" in project.run().out

    project.settings(AT_ONCE + "[sites.example]\nmax_diff_ratio = 0.9")
    assert daemon.settle()[-1] == ("2020-03-08", "diff")


def test_a_folder_must_be_quiet_and_later_days_wait_for_it(project, later):
    project.crawl("2020-03-02", small_site())
    time.sleep(1.5)
    project.crawl("2020-03-01", small_site())
    daemon = Daemon(project)
    assert daemon.requested() == []
    newer = (project.day("2020-03-02") / "crawl.warc.gz").stat().st_ctime
    later(seconds=newer + 600.1 - time.time())
    assert "2020-03-02|example" not in daemon.requested()
    later(minutes=11)
    assert daemon.requested() == ["2020-03-01|example"]


def test_our_own_crawl_need_not_be_quiet_until_more_is_added(project):
    set_crawler(project, COPY)
    daemon = Daemon(project)
    crawl(Project.open(project.path), "example", "2020-03-01")
    assert daemon.requested() == ["2020-03-01|example"]
    time.sleep(0.05)
    project.crawl("2020-03-01", small_site(), name="more.warc")
    assert daemon.requested() == []


def test_nothing_is_requested_for_a_site_with_a_run_under_way(project):
    project.settings(AT_ONCE)
    for site in ("a", "b"):
        project.crawl("2020-03-01", small_site(), site=site)
    daemon = Daemon(project)
    first, _ = daemon.tick()
    daemon.queue(first)
    assert daemon.requested() == ["2020-03-01|b"]

    crawling = daemon.queue(dg.RunRequest(tags={"crawl-pipeline/crawl": "2020-03-01|b"}), "crawl_site")
    assert daemon.requested() == []
    daemon.instance.report_run_failed(crawling)
    assert daemon.requested() == ["2020-03-01|b"]


def test_a_failed_check_is_not_tried_again_and_holds_up_no_later_day(project):
    project.settings(AT_ONCE)
    (project.day("2020-03-01") / "crawl.warc").touch()
    project.crawl("2020-03-02", small_site())
    assert Daemon(project).settle() == [("2020-03-01", "chunks"), ("2020-03-02", "chunks")]


def test_a_failing_run_is_tried_five_times_and_again_once_its_files_change(project, later):
    project.settings(AT_ONCE)
    project.crawl("2020-03-01", small_site())
    daemon = Daemon(project)
    for pause in (*reconcile.RETRY_SECONDS, 10**8):
        (request,) = daemon.tick()
        daemon.instance.report_run_failed(daemon.queue(request))
        later(seconds=pause - 30)
        assert daemon.requested() == []
        later(seconds=pause + 1)
    assert daemon.requested() == Daemon(project).requested() == []

    project.crawl("2020-03-02", small_site())
    assert daemon.requested() == ["2020-03-02|example"]
    project.crawl("2020-03-01", small_site(p1=None))
    assert daemon.requested() == ["2020-03-01|example"]


def test_a_site_that_cannot_be_listed_alerts_once_and_stops_no_other(project):
    with Webhook() as receiver:
        project.settings(f'{AT_ONCE}[alerts]\nwebhook = "{receiver.url}"')
        (project.day("2020-03-01", "broken") / "crawl.warc").symlink_to("nowhere")
        project.crawl("2020-03-01", small_site())
        daemon = Daemon(project)
        for _ in range(2):
            assert daemon.requested() == ["2020-03-01|example"]
            daemon.tick("send_alerts")
    (alert,) = receiver.delivered
    assert "broken/2020-03-01/crawl.warc" in str(alert)


def test_sites_that_a_tick_had_no_time_for_come_first_in_the_next(project, monkeypatch):
    project.settings(AT_ONCE)
    for site in "abc":
        project.crawl("2020-03-01", small_site(), site=site)
    monkeypatch.setattr(reconcile, "_TICK_SECONDS", 0)
    daemon = Daemon(project)
    assert [daemon.requested() for _ in range(4)] == [[f"2020-03-01|{site}"] for site in "abca"]


def test_a_killed_run_is_failed_alerted_to_and_made_up_for(project):
    hang = "import time, crawl_pipeline.cli as cli, crawl_pipeline.assets.pages.asset as pages\n"
    hang += "pages.build_pages = lambda _: (open('started', 'w'), time.sleep(600)); cli.main()"
    with Webhook() as receiver:
        project.settings(f'{AT_ONCE}[alerts]\nwebhook = "{receiver.url}"')
        project.crawl("2020-03-01", small_site())
        daemon = Daemon(project)
        with subprocess.Popen([sys.executable, "-c", hang, "run"], cwd=project.path) as run:
            try:
                wait_until((project.path / "started").exists, "the run to start")
                assert daemon.requested() == []
            finally:
                run.kill()
        assert daemon.requested() == ["2020-03-01|example"]
        daemon.tick("send_alerts")
        daemon.tick("send_alerts")
    (alert,) = receiver.delivered
    assert "was killed" in str(alert)


def test_broken_settings_are_alerted_to_and_mending_them_is_enough(project):
    with Webhook() as receiver:
        project.settings(f'[alerts]\nwebhook = "{receiver.url}"')
        project.crawl("2020-03-01", small_site())
        daemon = Daemon(project)
        project.settings("[schedule]\nquiet = 1")
        with pytest.raises(Exception, match=r"`schedule\.quiet`: unknown setting"):
            daemon.tick()
        daemon.tick("send_alerts")
    (alert,) = receiver.delivered
    assert "schedule.quiet" in str(alert)
    project.settings(AT_ONCE)
    assert daemon.requested() == ["2020-03-01|example"]
