import errno
import json
import os
import signal
import subprocess
import sys
import time
from unittest import mock

import psutil
import pytest

from crawl_pipeline.crawler.command import crawl
from crawl_pipeline.model.settings import ScheduleSettings
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage.location import Location
from tests.receivers import Webhook
from tests.services.servers import wait_until
from tests.support import small_site, write_warc

SECRET = "hunter2-secret"
COPY = 'echo run >> runs; cp site.warc.gz "$1"'
# Leaves a child that ignores SIGTERM.
HANG = f"{COPY}; (trap '' TERM; exec sleep 600) & echo $! > pid.new; mv pid.new pid; wait"


@pytest.fixture
def today():
    return ScheduleSettings().today()


def set_crawler(project, script, more="", first=""):
    write_warc(project.path / "site.warc.gz", small_site())
    arguments = ["sh", "-c", script, "sh", "{out}", f"--password={SECRET}"]
    project.settings(f"{first}\n[sites.example]\ncrawl = {json.dumps(arguments)}\n{more}")


def crawl_files(project):
    return sorted(str(path.relative_to(project.path / "crawls")) for path in project.path.glob("crawls/*/**/*"))


def has_ended(project):
    try:
        return psutil.Process(int((project.path / "pid").read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_day_is_crawled_once_and_only_when_asked(project, today):
    set_crawler(project, f"{COPY}; test ! -e crawls/example/{today}")
    project.run()
    assert not (project.path / "runs").exists()

    assert f"{today}  done: 11 pages" in project.run("--crawl").out
    assert "crawled already" in project.run("--crawl").err
    assert (project.path / "runs").read_text() == "run\n"
    assert crawl_files(project) == [f"example/{today}{name}" for name in ("", "/.crawled", "/site.warc.gz")]
    assert "ignored" not in project.run().out + project.cli("status").out


@pytest.mark.parametrize("name", ["site.warc.gz", "mine.warc.gz"])
def test_the_users_own_files_are_kept_beside_the_crawl(project, today, name):
    set_crawler(project, COPY)
    own = project.crawl(today, small_site()[:1], name=name)
    content = own.read_bytes()
    assert "11 pages" in project.run("--crawl").out
    assert own.read_bytes() == content
    names = {file["name"] for file in project.manifest(today)["files"]}
    assert len(names) == 2 and {name, "site.warc.gz"} <= names


@pytest.mark.parametrize(
    ("script", "more", "cause"),
    [
        (f'{COPY}; echo "$2"; echo "$2" >&2; exit 3', "", "exited with 3"),
        (f"{COPY}; kill -9 $$", "", "signal 9"),
        ('echo hello > "$1/crawl.log"', "", "wrote no crawl file"),
        (HANG, 'crawl_timeout = "3s"', "crawl_timeout"),
    ],
)
def test_a_failed_crawl_leaves_nothing_and_alerts_without_its_arguments(project, script, more, cause):
    with Webhook() as receiver:
        set_crawler(project, script, more, first=f'[alerts]\nwebhook = "{receiver.url}"')
        result = project.run("--crawl", expect=2)
    (alert,) = map(json.dumps, receiver.delivered)
    assert cause in result.err and cause in alert
    assert crawl_files(project) == []
    kept = [path.read_bytes() for path in project.warehouse.rglob("*") if path.is_file()]
    assert SECRET not in f"{result}{alert}{kept}"
    assert (project.path / ".dagster/crawlers/example.log").stat().st_mode & 0o077 == 0
    if script == HANG:
        wait_until(lambda: has_ended(project), "the crawler's child to end", 30)


def test_an_accepted_exit_code_is_no_failure(project):
    set_crawler(project, f"{COPY}; exit 8", "crawl_exit_codes = [0, 8]")
    assert "11 pages" in project.run("--crawl").out


def test_a_crawler_that_cannot_start_stops_no_other_work(project):
    project.settings(f'[sites.example]\ncrawl = ["wget --password={SECRET} -P {{out}}"]')
    project.crawl("2026-03-01", small_site())
    result = project.run("--crawl", expect=2)
    assert "could not be started" in result.err and SECRET not in result.err
    assert "2026-03-01  done" in result.out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_run_stops_the_crawler(project, number):
    set_crawler(project, HANG)
    command = [sys.executable, "-m", "crawl_pipeline", "run", "--crawl"]
    with subprocess.Popen(command, cwd=project.path, stderr=subprocess.PIPE, text=True) as run:
        wait_until((project.path / "pid").exists, "the crawler to start")
        run.send_signal(number)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode != 0
    wait_until(lambda: has_ended(project), "the crawler's child to end", 30)
    assert crawl_files(project) == []


def test_what_a_killed_crawl_left_is_cleared_away(project):
    set_crawler(project, "exit 1")
    abandoned = project.day(".crawling-old")
    (abandoned / "half.warc").write_text("WARC")
    os.utime(abandoned, (0, time.time() - 86400))
    project.run("--crawl", expect=2)
    assert crawl_files(project) == []


def test_crawl_needs_a_setting_and_is_for_today_only(project):
    project.crawl("2026-03-01", small_site())
    assert "example has no `crawl` setting" in project.run("--crawl", expect=2).err
    set_crawler(project, COPY)
    assert "today only" in project.run("--crawl", "--day", "2026-03-01", expect=2).err
    assert not (project.path / "runs").exists()


def leave_waiting(project, day, fault):
    """The day has a file of the user's, so the crawl's files arrive one by one, and the second meets the fault."""
    set_crawler(project, f'{COPY}; cp site.warc.gz "$1/a.warc.gz"')
    replace_with = Location.replace_with

    def fail_halfway(target, staged):
        if target.name == "site.warc.gz":
            raise fault
        replace_with(target, staged)

    with mock.patch.object(Location, "replace_with", fail_halfway), pytest.raises(BaseException) as raised:
        crawl(Project.open(project.path), "example", day)
    return str(raised.value)


@pytest.mark.parametrize("own", ["mine.warc.gz", "site.warc.gz"])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), KeyboardInterrupt()])
def test_a_crawl_that_cannot_be_stored_waits_for_the_next(project, today, caplog, fault, own):
    day = "2026-03-01"
    content = project.crawl(day, small_site()[:1], name=own).read_bytes()
    kept = project.path / f"crawls/example/.finished-{day}"
    assert f"kept in {kept}" in leave_waiting(project, day, fault) + caplog.text
    os.utime(kept, (0, 0))
    assert project.cli("gc").code == 0

    assert f"{day}  done: 11 pages" in project.run("--crawl").out
    assert (project.path / "runs").read_text() == "run\n" * 2  # that day and today
    names = sorted(path.name for path in project.day(day).rglob("*") if path.is_file())
    assert names == sorted([".crawled", "a.warc.gz", "site.warc.gz", own])
    assert (project.day(day) / own).read_bytes() == content
    assert sorted(path.name for path in kept.parent.iterdir()) == [day, today]


def test_a_crawl_that_stays_unstorable_does_not_cost_todays(project, today):
    set_crawler(project, COPY)
    project.day(today).with_name("2026-03-01").touch()
    kept = write_warc(project.day(".finished-2026-03-01") / "site.warc.gz", small_site())
    os.utime(kept.parent, (0, 0))
    result = project.run("--crawl", expect=2)
    assert f"kept in {kept.parent}" in result.err and f"{today}  done" in result.out and kept.exists()
