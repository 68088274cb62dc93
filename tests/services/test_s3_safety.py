"""Outages, kills and gc, on S3."""

import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest

from benchmarks.soak import soak
from crawl_pipeline.assets import publishing
from crawl_pipeline.assets.pages import replacement
from crawl_pipeline.errors import BusyError, StorageError
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage import leases
from crawl_pipeline.warehouse.storage.location import Location
from tests.contents import assert_whole, contents
from tests.services.servers import BUCKET, wait_until
from tests.support import builder, html, replace_builder, response, small_site
from tests.test_crash import lose_a_worker

pytestmark = pytest.mark.services
DAY = "2026-03-01"
CRAWL = f"crawls/example/{DAY}/a.warc"
FIRST, SECOND = (b"".join(records) for records in (small_site(), small_site(p1=response("/p1", html("Other")))))


@pytest.fixture
def warehouse(bucket, project, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    project.settings(bucket.settings)
    return Location(f"{bucket.url}/warehouse")


def build(project, asset="pages"):
    return publishing.materialize(Project.open(project.path), "example", DAY, asset)


def test_kills_at_random_moments(bucket, tmp_path):
    assert max(soak(tmp_path, kills=2, seed=7, bucket=Location(bucket.url))) > 0


def test_a_worker_that_dies(project, warehouse, monkeypatch):
    lose_a_worker(project, monkeypatch)
    assert is_free(warehouse)


def test_s3_goes_away_in_the_middle_of_one_request_after_another(bucket, relay, project, warehouse, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    bucket.put(CRAWL, FIRST)
    build(project, "diff")
    old, states = contents(warehouse), []
    bucket.put(CRAWL, SECOND)
    for request in [
        *(("PUT", name) for name in ("hashes.json", "/pages.parquet", "merged.json", "chunks.json")),
        ("GET", "/fetches.parquet"),  # within a query
        *(("PUT", name) for name in ("snapshot.parquet", "/diff.parquet")),
    ]:
        relay.goes_down_at = lambda method, path, at=request: method == at[0] and path.endswith(at[1])
        with pytest.raises(StorageError, match="cannot reach S3"):
            build(project, "diff")
        relay.is_down, relay.goes_down_at = False, lambda *_: False
        states.append(contents(warehouse))
    assert build(project, "diff").state == "done"
    new = contents(warehouse)
    for state in states:
        assert state.keys() >= old.keys()
        assert all(content in (old.get(name), new.get(name)) for name, content in state.items())
    assert project.rows("select title from snapshot where final_url like '%/p1'") == [("Other",)]


def test_an_outage_during_a_run_is_a_message(bucket, relay, project, warehouse, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    for day in ("01", "02", "03"):
        bucket.put(f"crawls/example/2026-03-{day}/a.warc", FIRST)
    relay.goes_down_at = lambda method, path: path.endswith("/fetches.parquet")
    result = project.run(expect=2)
    assert 1 <= result.err.count("error: ") <= 2 and "cannot reach S3" in result.err, result.err
    assert "Traceback" not in result.err


def test_a_large_upload_that_breaks_off_leaves_the_old_file_and_gc_clears_its_parts(
    bucket, relay, project, warehouse, tmp_path, monkeypatch
):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    target, staged = warehouse / "sites/example/large", tmp_path / "large"
    target.create(b"1")
    staged.write_bytes(bytes(40 * 2**20))
    relay.goes_down_at = lambda method, path: "partNumber=2" in path
    with pytest.raises(StorageError):
        target.replace_with(staged)
    relay.is_down, relay.goes_down_at = False, lambda *_: False
    assert target.read_json() == 1
    assert "Removed 1 unfinished upload" in project.cli("gc").out
    assert not bucket.client.list_multipart_uploads(Bucket=BUCKET, Prefix=bucket.prefix).get("Uploads")
    target.replace_with(staged)
    assert target.info().size == 40 * 2**20
    assert target.info().stamp == target.parent.files()["large"].stamp
    assert not target.create_from(staged)


def test_two_runs_at_once_beside_a_gc_that_never_rests(bucket, project, warehouse, monkeypatch):
    # A replaced file is garbage at once here, and not only after 30 days.
    monkeypatch.setattr(replacement, "RECOVERABLE_FOR", timedelta(days=-1))
    for crawl in (FIRST, SECOND):
        bucket.put(CRAWL, crawl)
        build(project)
    assert "Would remove 1 merged folder, 1 chunk" in project.cli("gc", "--dry-run").out
    bucket.put(CRAWL, FIRST)  # its old chunk is wanted again
    with ThreadPoolExecutor() as threads:
        runs = [threads.submit(build, project, "report") for _ in range(2)]
        while not all(run.done() for run in runs):
            assert project.cli("gc", "--wait", 0).code == 0
            time.sleep(0.2)
    assert [run.result().state for run in runs] == ["done", "done"]
    project.cli("gc")
    assert_whole(warehouse, {}, contents(warehouse))
    for part in ("chunks", "merged"):
        assert len({name.partition("/")[0] for name in (warehouse / part).files()}) == 1
    assert project.rows("select title from pages where url like '%/p1'") == [("Page 1",)]


def is_free(warehouse):
    try:
        with leases.exclusive(warehouse, 0):
            return True
    except BusyError:
        return False


def test_a_run_waits_for_a_gc_on_another_machine(bucket, relay, warehouse):
    bucket.put("warehouse/leases/gc.elsewhere", b"")
    has_started = threading.Event()

    def run():
        with leases.shared(warehouse):
            has_started.set()

    threading.Thread(target=run, daemon=True).start()
    wait_until(lambda: sum("list-type" in exchange.path for exchange in relay.log) > 2, "the run to look again")
    assert not has_started.is_set()
    bucket.delete("warehouse/leases/gc.elsewhere")
    assert has_started.wait(120)
    wait_until(lambda: not bucket.names("warehouse/leases/"), "the lease to be given up")


def test_the_lease_of_a_run_on_another_machine_holds_until_it_expires(bucket, warehouse, monkeypatch):
    bucket.put("warehouse/leases/run.elsewhere", b"")
    assert not is_free(warehouse)
    time.sleep(2.1)
    monkeypatch.setattr(leases, "EXPIRY_SECONDS", 1)
    monkeypatch.setattr(leases._Lease, "has_lapsed", lambda _: False)  # however slow this machine is
    assert is_free(warehouse)
    assert not bucket.names("warehouse/leases/")


def test_a_lease_is_renewed(relay, warehouse, monkeypatch):
    monkeypatch.setattr(leases, "_RENEWALS_PER_EXPIRY", 3000)
    with leases.shared(warehouse):
        wait_until(lambda: sum(exchange.method == "PUT" for exchange in relay.log) > 2, "renewals")


def test_the_lease_of_a_process_killed_on_this_machine_ends_at_once(bucket, project, warehouse):
    script = """if True:
        import os, sys
        from crawl_pipeline.warehouse.project import Project
        with Project.open(sys.argv[1]).warehouse.staging():
            os.kill(os.getpid(), 9)
    """
    assert subprocess.run([sys.executable, "-c", script, project.path]).returncode == -9
    assert bucket.names("warehouse/leases/")
    assert is_free(warehouse)


def test_a_run_that_slept_past_its_lease_publishes_nothing(bucket, project, warehouse, monkeypatch):
    bucket.put(CRAWL, FIRST)

    stage = builder("pages")

    def stage_then_sleep(work, clock=time.time):
        stage(work)
        monkeypatch.setattr(leases, "time", SimpleNamespace(time=lambda: clock() + leases.EXPIRY_SECONDS))

    replace_builder(monkeypatch, "pages", stage_then_sleep)
    with pytest.raises(StorageError, match="out of touch"):
        build(project)
    assert not bucket.names("warehouse/sites/")
