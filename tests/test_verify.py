"""Damage to the warehouse is found, named and, where the crawl is still there, repaired."""

import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawl_pipeline.warehouse import database
from crawl_pipeline.warehouse.storage import checksums
from crawl_pipeline.warehouse.storage.location import Location
from tests.contents import contents
from tests.support import Folder, cli, html, response, small_site

ONE, TWO = "2026-03-01", "2026-03-02"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("built"))
    project.crawl(ONE, small_site(p1=response("/p1", html("Zebra crossing"))))
    project.crawl(TWO, small_site(p1=response("/p1", html("Zebra crossing"), kind="revisit")))
    project.build(asset="report")
    return project


@pytest.fixture
def project(built, tmp_path):
    return Folder(shutil.copytree(built.path, tmp_path / "project"))


def stored(project):
    return sorted(path for path in project.warehouse.rglob("*.*") if path.is_file() and path.name != ".lock")


def test_a_sound_warehouse_passes_and_is_left_alone(project):
    before = project.stamps()
    assert project.cli("verify")[:2] == (0, f"Checked {len(stored(project))} files: none missing or damaged.\n")
    assert project.stamps() == before


@settings(max_examples=40)
@given(data=st.data())
def test_any_changed_byte_of_any_file_is_found(built, data):
    path = data.draw(st.sampled_from(stored(built)))
    sound = path.read_bytes()
    place = data.draw(st.integers(0, len(sound) - 1))
    try:
        path.write_bytes(sound[:place] + bytes([sound[place] ^ data.draw(st.integers(1, 255))]) + sound[place + 1 :])
        result = built.cli("verify")
    finally:
        path.write_bytes(sound)
    assert result.code == 2 and f"{path} is damaged" in result.out


def test_any_missing_result_but_the_report_is_found(project):
    for path in stored(project):
        if path.name not in ("hashes.json", "report.html"):
            path.rename(project.path / "aside")
            result = project.cli("verify")
            (project.path / "aside").rename(path)
            assert result.code == 2 and f"{path} is missing" in result.out


def test_a_changed_byte_never_becomes_a_wrong_title(project):
    snapshot = project.published(ONE) / "snapshot.parquet"
    snapshot.write_bytes(snapshot.read_bytes().replace(b"Zebra", b"Cebra", 1))
    for arguments in (("from snapshot", "--day", ONE), ("from history",)):
        result = project.cli("query", *arguments)
        assert result.code == 2 and f"{snapshot} is damaged" in result.err and not result.out
    snapshot.unlink()
    project.run()
    assert project.rows("select distinct title from history where url like '%/p1'") == [("Zebra crossing",)]


@pytest.mark.parametrize("pattern", ["chunks/*/links.parquet", "chunks/*/pages.parquet", "merged/*/fetches.parquet"])
def test_run_makes_a_deleted_file_again(project, pattern):
    whole = contents(Location(str(project.warehouse)))
    project.build(asset="report")
    for path in project.warehouse.glob(pattern):
        path.unlink()
    assert "is missing" in project.cli("status").out
    assert "up to date" not in project.run().out
    assert contents(Location(str(project.warehouse))) == whole


def test_a_chunk_that_cannot_be_made_again_fails_the_run_until_its_file_is_forgotten(project):
    project.crawl(TWO, [response("/extra")], "extra.warc")
    project.build(asset="report")
    (project.day(TWO) / "extra.warc").unlink()
    (project.warehouse / "chunks" / project.manifest(TWO)["chunks"][-1]["version"] / "links.parquet").unlink()
    result = project.run(expect=2)
    assert "up to date" not in result.out and "extra.warc is gone" in result.err
    assert f"--day {TWO} --file 'extra.warc'" in project.cli("verify").out
    assert project.cli("forget", "--day", TWO, "--file", "extra.warc").code == 0
    project.run()
    assert project.cli("verify").code == 0


def test_crawled_text_is_not_taken_for_the_checksum(project):
    project.crawl(TWO, small_site(p1=response("/p1", html('"xxh3-128:' + "0" * 32))))
    project.build(asset="report")
    assert all(map(checksums.is_intact, stored(project)))


@pytest.mark.parametrize(
    ("name", "sound", "broken"),
    [
        (
            "models/diff/compared",
            "differs(new.${text}, old.${text}, ${text}_both_known) as",
            "true as",
        ),
        ("models/snapshot", "from day_fetches", "from day_fetches, range(2)"),
    ],
    ids=["a comparison that is always true", "every row doubled"],
)
def test_self_diff_empty_fails_on_broken_sql(project, monkeypatch, name, sound, broken):
    text = database.sql_text
    assert sound in text(name)
    monkeypatch.setattr(database, "sql_text", lambda each: text(each).replace(sound, broken if each == name else sound))
    before = (project.published(TWO) / "snapshot.parquet").read_bytes()
    assert "FAIL self_diff_empty" in project.run("--day", TWO, "--only", "snapshot", expect=1).out
    assert (project.published(TWO) / "snapshot.parquet").read_bytes() == before
    result = cli("diff", project.day(ONE), project.day(TWO))
    assert result.code == 1 and "FAIL self_diff_empty" in result.out


def test_version():
    version = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]["version"]
    assert cli("--version")[:2] == (0, f"crawl-pipeline {version}\n")
