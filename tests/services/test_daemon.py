"""The real webserver and daemon, as `crawl-pipeline ui` starts them."""

import os
import re
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from tests.receivers import Mailbox, Webhook
from tests.services.dagster_ui import browser_page, serving
from tests.support import Folder, html, response, small_site
from tests.test_crawler import COPY, set_crawler

pytestmark = [pytest.mark.services, pytest.mark.timeout(1200)]

# A zone in which it is about noon, so that today stays today. These names have the opposite sign.
HOURS_AHEAD = 12 - datetime.now(UTC).hour
ZONE = f"Etc/GMT{-HOURS_AHEAD:+d}"
DAY, SITE, CRAWL = "dagster/partition/day", "dagster/partition/site", "crawl-pipeline/crawl"
OTHER_CRAWLERS = """
[sites.failing]
crawl = ["sh", "-c", "exit 3", "{out}"]
[sites.slow]
crawl = ["sh", "-c", "sleep 1200 & wait", "{out}"]
"""


def now():
    return datetime.now(UTC) + timedelta(hours=HOURS_AHEAD)


def day(offset):
    return (now() + timedelta(offset)).date().isoformat()


def schedule(time="06:00", quiet_for="0s"):
    return f'[schedule]\ntimezone = "{ZONE}"\ntime = "{time}"\nquiet_for = "{quiet_for}"\n'


def finished(runs, count):
    return len(runs) >= count and all(run["status"] in ("SUCCESS", "FAILURE") for run in runs) and runs


def shows_check(page, ui, asset, check, counts):
    page.goto(f"{ui.url}/assets/{asset}?view=checks&checkDetail={check}")
    page.get_by_role("tab", name="Execution history").wait_for()
    page.get_by_role("tab", name="Partitions").last.click()
    for count in counts:
        expect(page.get_by_text(count, exact=True)).to_be_visible(timeout=120_000)


class TestWithoutTheReconcilingSensor:
    """It would do the work first. One daemon serves both tests, so that the schedule's time comes meanwhile."""

    @pytest.fixture(scope="class")
    @classmethod
    def served(cls, tmp_path_factory):
        project = Folder(tmp_path_factory.mktemp("project"))
        project.crawl(day(-5), small_site(), site="shop")
        project.crawl(day(-3), small_site(p1=response("/p1", status=404)), site="shop")
        cut = project.crawl(day(-2), small_site(), site="shop")
        cut.write_bytes(cut.read_bytes()[:-40])
        project.crawl(
            day(-1), small_site(p1=response("/p1", status=404), p2=response("/p2", html("New", "/"))), site="shop"
        )
        project.crawl(day(0), small_site(), site="daily")
        project.settings(schedule(quiet_for="1h"))

        def set_time():
            time = (now() + timedelta(seconds=100)).replace(second=0)
            set_crawler(project, COPY, OTHER_CRAWLERS, f'{schedule(f"{time:%H:%M}")}[alerts]\nwebhook = "{hook.url}"')
            return time

        with Webhook() as hook, serving(project) as ui:
            ui.stop_sensor("reconcile")
            yield project, ui, hook, set_time(), set_time
            ui.stop(signal.SIGTERM)  # with the slow crawler under way
        assert not list(project.path.glob("crawls/slow/*"))

    def test_a_backfill_from_the_browser_gives_the_tables_of_a_clean_run(self, served, tmp_path):
        project, ui, *_ = served
        with browser_page() as page:
            page.goto(f"{ui.url}/asset-groups")
            page.get_by_role("button", name="Materialize all").click()
            dialog = page.get_by_role("dialog").filter(has_text="Launch runs to materialize")  # menus are dialogs too
            dialog.get_by_placeholder(re.compile("^ex: ")).fill(f"[{day(-5)}...{day(-1)}]")
            dialog.get_by_text("Select a partition or create one").click()
            page.get_by_role("menuitem").filter(has_text="shop").click()
            dialog.get_by_text("Launch runs to materialize").click()
            dialog.get_by_text("5 partitions").wait_for()
            dialog.get_by_role("button", name="Launch backfill").click()
            dialog.wait_for(state="hidden")
        runs = ui.wait_until(lambda: finished(ui.runs("dagster/backfill"), 5), "the backfill")

        assert {run[DAY] for run in runs if run["status"] == "FAILURE"} == {day(-2)}
        assert sorted(path.name for path in project.published("", "shop").iterdir()) == [day(-5), day(-3), day(-1)]
        clean = Folder(tmp_path)
        shutil.copytree(project.path / "crawls/shop", clean.path / "crawls/shop")
        clean.run(expect=2)
        for offset, changed in {-5: [], -3: [("/p1",)], -1: [("/p2",)]}.items():
            where = ("--site", "shop", "--day", day(offset))
            assert project.rows("select url from diff", *where) == changed
            for view in ("diff", "snapshot", "pagerank", "links"):
                sql = f"from {view} order by all"
                assert project.query(sql, *where) == clean.query(sql, *where)

    def test_a_schedule_tick_builds_today_and_starts_the_crawler(self, served):
        project, ui, hook, due, set_time = served

        def ticked():
            nonlocal due
            runs = ui.runs("dagster/schedule_name")
            if not runs and now() > due + timedelta(seconds=45):  # a slow machine loaded the time after it had passed
                due = set_time()
            return finished([run for run in runs if run.get(SITE) != "shop" and run.get(CRAWL) != f"{day(0)}|slow"], 3)

        runs = ui.wait_until(ticked, "the schedules' runs")
        assert {(run["job"], run.get(DAY), run["status"]) for run in runs} == {
            ("build_day", day(0), "SUCCESS"),
            ("crawl_site", None, "SUCCESS"),
            ("crawl_site", None, "FAILURE"),
        }
        assert project.rows("select count(*) from snapshot", "--site", "daily", "--day", day(0)) == [(11,)]
        assert (project.path / "crawls/example" / day(0) / "site.warc.gz").exists()
        with browser_page() as page:
            page.goto(f"{ui.url}/assets/diff?view=checks&checkDetail=size_ratio")
            page.get_by_role("tab", name="Execution history").click()
            row = page.get_by_role("row").filter(has_text=f"{day(0)}|daily")
            expect(row).to_contain_text("Passed", timeout=120_000)
        ui.wait_until(lambda: "exited with 3" in str(hook.delivered), "the failed crawler's alert")
        # The backfill's run that failed through a check is told of as that check alone.
        assert all(problems == ["complete_input"] for site, _, problems in hook.alerts if site == "shop")


def test_dagster_loads_the_workspace_file(project):
    project.crawl(day(-1), small_site())
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "-w", "workspace.yaml"]
    environment = os.environ | {"CRAWL_PIPELINE_PROJECT": str(project.path)}
    subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, check=True)


def test_late_days_are_built_unaided_and_their_alert_outlasts_a_restart(project, tmp_path):
    home = tmp_path / "own-dagster-home"
    home.mkdir()
    (home / "dagster.yaml").write_text("nux: {enabled: false}")
    own = {"DAGSTER_HOME": str(home)}
    with Webhook(failures=2) as hook, Mailbox() as mailbox:
        project.settings(f'{schedule()}[alerts]\nwebhook = "{hook.url}"\nurls = ["{mailbox.url}"]')
        project.crawl(day(-1), small_site())
        assert project.cli("run", env=own).code == 0

        with serving(project, **own) as ui:
            assert re.search(r'"telemetryEnabled": *"?false', requests.get(ui.url, timeout=120).text)
            # Both lie outside the days that were loaded.
            project.crawl(day(-40), small_site(**{f"p{n}": response(f"/p{n}", html("Old", "/")) for n in range(10)}))
            project.crawl(day(2), small_site())
            runs = ui.wait_until(lambda: finished(ui.runs(), 4), "the sensor's runs")
            assert [(run[DAY], run["status"]) for run in runs] == [(day(n), "SUCCESS") for n in (-1, -40, -1, 2)]
            assert project.rows("select count(*) from diff where title_before = 'Old'", "--day", day(-1)) == [(10,)]
            ui.wait_until(lambda: hook.requests and mailbox.messages, "the first try at an alert")
            ui.stop(signal.SIGINT)

        with serving(project, **own) as ui:
            with browser_page() as page:
                shows_check(page, ui, "diff", "size_ratio", ["Failed (1)", "Passed (2)"])
            ui.wait_until(lambda: hook.delivered, "the webhook to take the alert")
            ticks = ui.ticks("send_alerts")
            ui.wait_until(lambda: ui.ticks("send_alerts") > ticks, "a tick that could repeat it")
            assert len(ui.runs()) == 4
        assert project.cli("run", env=own).code == 0

    assert hook.alerts == [("example", day(-1), ["size_ratio"])] and len(hook.requests) == 3
    (mail,) = mailbox.messages
    assert "size_ratio" in mail.get_body(("plain", "html")).get_content()
