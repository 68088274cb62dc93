"""Nothing is lost to a kill, a full disk, a second run or a dead worker."""

import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pyarrow as pa
import pytest

from benchmarks.soak import soak
from crawl_pipeline.assets import publishing
from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.errors import PipelineError, StorageError
from crawl_pipeline.extract import chunks
from crawl_pipeline.extract.readers import exports
from crawl_pipeline.runtime import progress, workers
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage.location import Location
from tests.contents import assert_whole, contents
from tests.readers.exports import as_json_lines
from tests.support import Folder, builder, html, replace_builder, response, small_site

DAY = "2026-03-01"
FIRST, LATE = small_site(), [response("/late", html("Late", ["/"]))]


def build(project, asset="report", force=False):
    return publishing.materialize(Project.open(project.path), "example", DAY, asset, force)


def warehouse(project):
    return Project.open(project.path).warehouse.root


def run_apart(project, **options):
    command = [sys.executable, "-m", "crawl_pipeline", "run", "--project", project.path]
    return subprocess.run(command, capture_output=True, text=True, **options)


def publish_then_add_a_file(project):
    """Returns what the warehouse holds now."""
    project.crawl(DAY, FIRST)
    build(project)
    project.crawl(DAY, LATE, "late.warc.gz")
    return contents(warehouse(project))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("clean"))
    publish_then_add_a_file(project)
    build(project)
    return contents(warehouse(project))


def test_kills_at_random_moments(tmp_path):
    assert max(soak(tmp_path, kills=2, seed=7)) > 0


def test_stopping_after_any_file_is_published(project, clean, monkeypatch, tmp_path):
    old, states = publish_then_add_a_file(project), []

    def copying(publish):
        def publish_and_copy(*arguments):
            publish(*arguments)
            states.append(shutil.copytree(project.warehouse, tmp_path / f"state-{len(states)}"))

        return publish_and_copy

    with monkeypatch.context() as patch:
        for name in ("replace", "link"):
            patch.setattr(os, name, copying(getattr(os, name)))
        build(project)
    assert len(states) >= 14
    for state in states:
        shutil.rmtree(project.warehouse)
        state.rename(project.warehouse)
        assert_whole(warehouse(project), old, clean)
        build(project)
        assert contents(warehouse(project)) == clean


def test_three_runs_at_once(project, clean):
    publish_then_add_a_file(project)
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(run_apart, [project] * 3))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 3
    assert contents(warehouse(project)) == clean


@pytest.mark.parametrize("asset", ASSETS)
def test_the_slower_of_two_runs_leaves_the_files_of_the_faster(project, monkeypatch, asset):
    project.crawl(DAY, FIRST)
    stage, stamps = builder(asset), {}

    def overtaken(work):
        replace_builder(monkeypatch, asset, stage)
        build(project, asset)
        stamps.update(project.stamps())
        stage(work)

    replace_builder(monkeypatch, asset, overtaken)
    assert build(project, asset).state == "done"
    assert project.stamps() == stamps


def test_a_query_that_another_run_breaks_is_tried_again(project, monkeypatch):
    project.crawl(DAY, FIRST)
    stage = builder("diff")

    def broken(work):
        replace_builder(monkeypatch, "diff", stage)
        build(project, "snapshot", force=True)
        raise OSError("the snapshot was replaced")

    replace_builder(monkeypatch, "diff", broken)
    assert build(project, "diff").state == "done"


def test_a_full_disk(project, clean):
    project.warehouse.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", project.warehouse]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user cannot mount a small disk")
    try:
        old, filler = publish_then_add_a_file(project), project.warehouse / "filler"
        filler.write_bytes(bytes(shutil.disk_usage(project.warehouse).free))
        result = project.run(expect=2)
        assert "Free some disk space" in result.err and "Traceback" not in result.err
        assert project.cli("gc").code == 0
        failures = 0
        while True:  # so that the disk runs full at one file after another
            assert_whole(warehouse(project), old, clean)
            os.truncate(filler, filler.stat().st_size - 8192)
            try:
                build(project)
                break
            except PipelineError as error:
                assert "Free some disk space" in str(error)
                failures += 1
        assert failures > 2
        assert contents(warehouse(project)) == clean
    finally:
        subprocess.run(["umount", "--lazy", project.warehouse], check=True)


def limit_file_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("size", [0, 20_000])
def test_a_first_run_that_cannot_write_its_own_history(project, clean, size):
    old = publish_then_add_a_file(project)
    result = run_apart(project, preexec_fn=limit_file_size(size))
    assert result.returncode == 2 and "Traceback" not in result.stderr, result.stderr
    assert_whole(warehouse(project), old, clean)
    project.run()
    assert contents(warehouse(project)) == clean
    assert "telemetry" in (project.path / ".dagster" / "dagster.yaml").read_text()


def test_a_sound_file_is_not_put_on_record_as_damaged_when_a_write_fails(project):
    rows = "".join(f"https://example.com/{number},200\n" for number in range(5000))
    (project.day(DAY) / "pages.csv").write_text(f"url,status\n{rows}")
    script = "import sys; from tests.test_crash import *; limit_file_size(20_000)(); build(Folder(sys.argv[1]))"
    result = subprocess.run([sys.executable, "-c", script, project.path], capture_output=True, text=True)
    assert "StorageError" in result.stderr
    assert build(project, "pages").facts["pages"] == 5000


def test_a_table_is_not_put_on_record_as_too_large_when_the_temporary_folder_is_full(project, monkeypatch):
    def cramped(*arguments):
        database = Database("100MB", threads=1)
        database.execute("set max_temp_directory_size = '1MB'")  # DuckDB sets it from the free space
        return database

    rows = ({"url": f"https://example.com/{number}", "title": f"{number:01000}"} for number in range(100_000))
    (project.day(DAY) / "pages.jl").write_text(as_json_lines(rows))
    monkeypatch.setattr(exports, "Database", cramped)
    with pytest.raises(StorageError, match="Free some disk space"):
        build(project, "pages")
    assert not list(project.warehouse.glob("verdicts/*"))


def test_a_table_is_not_put_on_record_as_damaged_when_memory_runs_out(project, monkeypatch):
    (project.day(DAY) / "pages.csv").write_text("url,status\nhttps://example.com/,200\n")
    monkeypatch.setattr(exports, "table_rows", Mock(side_effect=pa.ArrowMemoryError("malloc failed")))
    with pytest.raises((MemoryError, PipelineError)):
        build(project, "pages")
    assert not list(project.warehouse.glob("verdicts/*"))


def test_ctrl_c_in_the_middle_of_a_table_leaves_no_temporary_folder(project, monkeypatch, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    (project.day(DAY) / "pages.csv").write_text("url,status\nhttps://example.com/,200\n")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(chunks, "widen", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        build(project, "pages")
    assert not list(scratch.iterdir())


def lose_a_worker(project, monkeypatch):
    """Kills one of two processes that read a day's files, and checks that the next build finishes the day."""
    crawls = Project.open(project.path).crawls
    for number in range(12):
        (crawls / f"example/{DAY}/{number}.warc").create(response(f"/{number}"))
    monkeypatch.setattr(chunks, "_GROUP_FILES", 1)
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    others = set(multiprocessing.active_children())

    def kill_one(task, *_):
        if task == "Reading files" and (found := set(multiprocessing.active_children()) - others):
            found.pop().kill()

    with monkeypatch.context() as patch, pytest.raises(PipelineError, match="worker process died"):
        patch.setattr(progress, "report", kill_one)
        build(project)
    left = contents(warehouse(project))
    assert left and f"sites/example/{DAY}/chunks.json" not in left
    assert_whole(warehouse(project), {}, left)
    monkeypatch.setattr(chunks, "_GROUP_FILES", 12)
    assert build(project, "pages").facts["pages"] == 12


def test_a_worker_that_dies_even_where_the_others_ignore_sigterm(project, monkeypatch):
    handler = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        lose_a_worker(project, monkeypatch)
    finally:
        signal.signal(signal.SIGTERM, handler)


class Fatal(str):
    """A setting that kills the process that uses it."""

    def __hash__(self):
        os._exit(1)


def test_a_worker_that_dies_leaves_nothing_staged(project, monkeypatch):
    files = [Location(str(project.crawl(DAY, FIRST, f"{number}.warc"))) for number in range(2)]
    monkeypatch.setattr(chunks, "_GROUP_FILES", 1)
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    tasks = [chunks.Task(file, file.info(), file.name) for file in files]
    with pytest.raises(PipelineError, match="worker process died"):
        chunks.extract(tasks, chunks.Shaping([(Fatal(), "")], {}), Project.open(project.path).warehouse, "2GB")
    assert not list((project.warehouse / "staging").iterdir())
