"""Passing faults of S3 fail no upload, and lasting ones lose no crawl."""

import signal
import subprocess
import sys
import threading
import time

import pytest

from crawl_pipeline.crawler import command
from crawl_pipeline.errors import StorageError
from crawl_pipeline.model.settings import ScheduleSettings
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage import s3
from crawl_pipeline.warehouse.storage.location import Location
from tests.test_crawler import COPY, set_crawler

pytestmark = pytest.mark.services
SLOW_DOWN, CONFLICT = (503, "SlowDown"), (409, "ConditionalRequestConflict")
DAY = "2026-03-01"
FILES = (".crawled", "a.warc.gz", "site.warc.gz")


@pytest.fixture
def opened(project, bucket, relay, monkeypatch):
    monkeypatch.setattr(command, "STORING_PAUSES", ())
    set_crawler(project, f'{COPY}; cp site.warc.gz "$1/a.warc.gz"', first=bucket.settings)
    return Project.open(project.path)


def assert_stored(project, bucket, *days):
    assert bucket.names("crawls") == [f"crawls/example/{day}/{name}" for day in days for name in FILES]
    assert (project.path / "runs").read_text() == "run\n" * len(days)
    assert not list(project.path.glob(".waiting-crawls/*/*"))


def test_a_crawl_outlasts_five_seconds_of_slow_down(project, bucket, relay, opened):
    first = {}
    relay.refuses = lambda method, _: (
        method == "PUT" and time.time() < first.setdefault(0, time.time()) + 5 and SLOW_DOWN
    )
    assert command.crawl(opened, "example", DAY)
    assert_stored(project, bucket, DAY)


def test_a_crawl_outlasts_an_answer_that_takes_17_seconds(project, bucket, relay, opened):
    relay.delays_answer = lambda method, path: 17 * (method == "PUT" and path.endswith("site.warc.gz"))
    assert command.crawl(opened, "example", DAY)
    assert_stored(project, bucket, DAY)


def test_a_whole_run_outlasts_a_conflict_on_every_file(project, bucket, relay, opened):
    met = set()
    relay.refuses = lambda method, path: method == "PUT" and path not in met and (met.add(path) or CONFLICT)
    assert "done: 11 pages" in project.run("--crawl").out
    assert_stored(project, bucket, ScheduleSettings().today())


def test_an_upload_in_parts_starts_again_after_a_conflict(bucket, relay):
    conflicts = iter([CONFLICT])
    relay.refuses = lambda method, path: method == "POST" and "uploadId" in path and next(conflicts, None)
    assert Location(f"{bucket.url}/large").create(bytes(33 * 2**20))
    assert sum("?uploads" in exchange.path for exchange in relay.log) == 2


def test_a_lasting_conflict_is_an_error_unless_the_object_is_there(bucket, relay, monkeypatch):
    monkeypatch.setattr(s3, "PATIENCE_SECONDS", 1)
    relay.refuses = lambda method, _: method == "PUT" and CONFLICT
    with pytest.raises(StorageError, match="ConditionalRequestConflict"):
        Location(f"{bucket.url}/file").create(b"ours")
    bucket.put("file", b"theirs")
    assert not Location(f"{bucket.url}/file").create(b"ours")


@pytest.mark.parametrize("fault", ["keys", "endpoint"])
def test_wrong_keys_and_a_dead_endpoint_are_not_waited_for(bucket, relay, monkeypatch, fault):
    relay.is_down = fault == "endpoint"
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    started = time.monotonic()
    with pytest.raises(StorageError, match=r"refused access|cannot reach"):
        Location(f"{bucket.url}/file").create(b"")
    assert time.monotonic() - started < s3.PATIENCE_SECONDS / 2


def test_a_crawl_waits_out_an_outage_and_is_stored_under_its_own_day(project, bucket, relay, opened, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    relay.goes_down_at = lambda method, path: path.endswith("site.warc.gz")
    kept = project.path / f".waiting-crawls/example/.finished-{DAY}"
    for _ in range(2):
        with pytest.raises(StorageError, match=f"kept in {kept}"):
            command.crawl(opened, "example", DAY)
    assert f"crawls/example/{DAY}/crawl-unfinished" in bucket.names("crawls")
    relay.is_down, relay.goes_down_at = False, lambda *_: False
    assert project.cli("gc").code == 0
    assert f"{DAY}  done: 11 pages" in project.run("--crawl").out
    assert_stored(project, bucket, DAY, ScheduleSettings().today())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_crawl_outlasts_a_signal_during_its_upload(project, bucket, relay, opened, number):
    uploading = threading.Event()
    relay.delays_answer = lambda _, path: path.endswith("site.warc.gz") and (uploading.set() or 5)
    words = [sys.executable, "-m", "crawl_pipeline", "run", "--crawl"]
    with subprocess.Popen(words, cwd=project.path, stderr=subprocess.PIPE, text=True) as run:
        assert uploading.wait(120)
        run.send_signal(number)
        assert ("is kept in" in run.communicate()[1]) == (number == signal.SIGINT)
    relay.delays_answer = lambda *_: 0
    today = ScheduleSettings().today()
    assert not command.crawl(opened, "example", today)
    assert_stored(project, bucket, today)
