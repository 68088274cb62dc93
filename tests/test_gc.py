import fcntl
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from crawl_pipeline.assets import publishing
from crawl_pipeline.assets.upkeep import garbage
from crawl_pipeline.runtime.scratch import scratch_folder
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage import leases
from crawl_pipeline.warehouse.storage.location import Location
from tests.contents import assert_whole, contents
from tests.support import builder, days_later, html, replace_builder, response, small_site

ONE, TWO = "2026-03-01", "2026-03-02"
FIRST, SECOND = small_site(), small_site(p1=response("/p1", html("Other")))


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)


def build(project, day=ONE, asset="pages"):
    return publishing.materialize(Project.open(project.path), "example", day, asset)


def gc(project, *arguments):
    """Once replaced files can no longer be restored."""
    with days_later(31):
        result = project.cli("gc", "--wait", 0, *arguments)
    assert result.code == 0, result
    return result


def chunks(project):
    return {path.name for path in (project.warehouse / "chunks").iterdir()}


@pytest.fixture
def replaced(project):
    """A day whose first file, and so its chunk and merged folder, has been replaced."""
    for records in (FIRST, SECOND):
        project.crawl(ONE, records)
        build(project)
    return project


def test_what_nothing_refers_to_goes_and_a_dry_run_only_lists_it(replaced):
    damaged = replaced.day(ONE) / "damaged.warc.gz"
    damaged.write_bytes(b"")
    assert build(replaced).state == "failed"
    damaged.unlink()
    (kept,) = (chunk["version"] for chunk in replaced.manifest(ONE)["chunks"])
    (old,) = chunks(replaced) - {kept}
    before = replaced.stamps()

    listed = gc(replaced, "--dry-run").out
    assert f"chunks/{old}" in listed and kept not in listed
    assert "Would remove 1 merged folder, 1 chunk, 1 rejection" in listed
    assert replaced.stamps() == before

    assert "Removed 1 merged folder, 1 chunk, 1 rejection" in gc(replaced).out
    assert chunks(replaced) == {kept}
    assert replaced.stamps().items() < before.items()
    assert replaced.rows("select title from pages where url like '%/p1'") == [("Other",)]
    assert gc(replaced).out == "Removed nothing.\n"


def test_a_project_without_a_warehouse_gets_none(project):
    assert gc(project).out == "Removed nothing.\n"
    assert not project.warehouse.exists()


def test_days_whose_crawls_are_deleted_keep_everything(project):
    project.crawl(ONE, FIRST)
    project.crawl(TWO, SECOND)
    project.run()
    shutil.rmtree(project.path / "crawls")
    shutil.rmtree(project.warehouse / "state")
    assert gc(project).out == "Removed nothing.\n"


def test_a_lender_stays_after_its_own_day_has_dropped_it(project):
    project.crawl(ONE, [response("/", html("Lent", ["/a"]))])
    project.crawl(TWO, [response("/", html("Lent", ["/a"]), kind="revisit")])
    build(project), build(project, TWO)
    project.crawl(ONE, FIRST)
    build(project)
    gc(project)
    assert len(chunks(project)) == 3
    assert project.rows("select title from pages", "--day", TWO) == [("Lent",)]


@pytest.mark.parametrize("asset", ["snapshot", "pagerank"])
def test_an_asset_that_lags_behind_the_manifest_keeps_what_it_was_made_from(project, asset):
    project.crawl(ONE, FIRST)
    build(project, asset=asset)
    project.crawl(ONE, SECOND)
    build(project)
    assert gc(project).out == "Removed nothing.\n"
    build(project, asset=asset)
    assert "1 merged folder, 1 chunk" in gc(project).out


def test_a_failed_day_keeps_the_chunks_that_later_days_will_carry(project):
    project.settings("[sites.example]\ncarry_forward = true")
    project.crawl(ONE, [response("/carried")], "good.warc.gz")
    (project.day(ONE) / "bad.warc.gz").write_bytes(b"")
    assert build(project).state == "failed"
    shutil.rmtree(project.day(ONE))
    gc(project)
    project.crawl(TWO, [response("/new")])
    build(project, TWO)
    assert project.rows("select url from pages order by 1") == [("/carried",), ("/new",)]


def test_a_chunk_dropped_with_a_marker_goes(project):
    project.crawl(ONE, FIRST)
    project.crawl(ONE, [response("/extra")], "extra.warc.gz")
    build(project)
    (project.day(ONE) / "extra.warc.gz.removed").touch()
    build(project)
    gc(project)
    assert chunks(project) == {chunk["version"] for chunk in project.manifest(ONE)["chunks"]}
    assert len(chunks(project)) == 1


@pytest.mark.parametrize("text", ["{", json.dumps({"format_version": 999})])
def test_a_record_that_cannot_be_read_stops_it_before_anything_is_deleted(replaced, text):
    (replaced.published(ONE) / "chunks.json").write_text(text)
    before = replaced.stamps()
    result = replaced.cli("gc")
    assert result.code == 2 and "chunks.json" in result.err
    assert replaced.stamps() == before


def test_results_on_a_disk_that_is_not_mounted_are_not_taken_for_none(replaced):
    shutil.rmtree(replaced.warehouse / "sites")
    (replaced.warehouse / "sites").symlink_to(replaced.path / "unmounted")
    assert replaced.cli("gc").code == 2
    assert len(chunks(replaced)) == 2


def test_other_peoples_files_stay(replaced):
    theirs = [replaced.warehouse / name for name in ("staging/mine/a", "chunks/notes/a.txt", "verdicts/a.txt")]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    gc(replaced)
    assert all(path.exists() for path in theirs)


def test_a_run_that_is_about_to_reuse_an_old_chunk_keeps_it(replaced, monkeypatch):
    replaced.crawl(ONE, FIRST)
    results = []

    stage = builder("pages")

    def stage_then_gc(*arguments):
        stage(*arguments)
        results.append(gc(replaced))

    replace_builder(monkeypatch, "pages", stage_then_gc)
    build(replaced)
    assert "in use by a run" in results[0].err and results[0].out == "Removed nothing.\n"
    assert replaced.rows("select title from pages where url like '%/p1'") == [("Page 1",)]


def test_a_run_waits_for_gc(project, monkeypatch):
    project.crawl(ONE, FIRST)
    run, is_asking, flock = threading.Thread(target=build, args=(project,)), threading.Event(), fcntl.flock
    with leases.exclusive(Location(str(project.warehouse)), 0):
        monkeypatch.setattr(fcntl, "flock", lambda *arguments: (is_asking.set(), flock(*arguments)))
        run.start()
        assert is_asking.wait(120)
        run.join(1)
        assert not (project.warehouse / "staging").exists()
    run.join()
    assert project.manifest(ONE)


def test_a_half_deleted_folder_never_looks_whole_and_is_made_again(replaced, monkeypatch, tmp_path):
    warehouse, delete, states = Location(str(replaced.warehouse)), garbage._delete, []
    everything = contents(warehouse)

    def delete_and_copy(*arguments):
        delete(*arguments)
        assert_whole(warehouse, {}, everything)
        states.append(shutil.copytree(replaced.warehouse, tmp_path / f"state-{len(states)}"))

    monkeypatch.setattr(garbage, "_delete", delete_and_copy)
    gc(replaced)
    assert len(states) >= 6
    replaced.crawl(ONE, FIRST)
    for state in states:
        shutil.rmtree(replaced.warehouse)
        state.rename(replaced.warehouse)
        build(replaced)
        assert contents(warehouse).keys() == everything.keys()


def test_the_folders_of_a_killed_process_go_and_those_of_a_live_one_stay(project):
    script = """if True:
        import os, sys
        from crawl_pipeline.warehouse.database import Database
        from crawl_pipeline.warehouse.project import Project
        with Project.open(sys.argv[1]).warehouse.staging() as staging, Database("1GB"):
            (staging / "half.parquet").write_text("half")
            os.kill(os.getpid(), 9)
    """
    assert subprocess.run([sys.executable, "-c", script, project.path]).returncode == -9
    with scratch_folder() as live:
        assert gc(project).out == "Removed 1 staging folder, 1 temporary folder: 4 bytes.\n"
        assert list(Path(tempfile.gettempdir()).iterdir()) == [live]
    assert not list((project.warehouse / "staging").iterdir())
