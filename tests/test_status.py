import json

import pytest

from tests.support import Folder, small_site


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("status"))
    project.crawl("2026-02-27", small_site())
    (project.day("2026-02-28") / "cut\x1b[2J.warc.gz").touch()
    (project.crawl("2026-03-03", small_site()).parent / "notes.log").write_text("notes")
    project.crawl("2026-03-03", small_site(), site="second")
    for site in ("example", "second"):
        assert project.cli("report", "--site", site).code == 0
    assert project.cli("report", "--site", "example", "--day", "2026-02-27").code == 0
    project.crawl("2026-03-04", small_site())
    project.day("latest", site="second")
    return project


def test_one_site_gets_a_line_a_day(built):
    result = built.cli("status", "--site", "example")
    first, failed, *rest = result.out.splitlines()
    assert first == "example  2026-02-27  done    11 pages; first crawl"
    assert failed.startswith("example  2026-02-28  failed  complete_input: ")
    assert r"cut\x1b[2J.warc.gz" in failed
    assert rest == [
        "example  2026-03-01  no crawl  until 2026-03-02",
        "example  2026-03-03  done    11 pages; 0 changed, 0 appeared, 0 disappeared, 11 unchanged",
        "example  2026-03-04  stale   not built yet",
        "example  ignored: notes.log",
    ]
    assert (result.code, result.err) == (0, "")


def test_several_sites_get_a_grid_and_the_causes(built):
    before = built.stamps()
    result = built.cli("status")
    assert result.out.splitlines()[:6] == [
        "         02    2026-03",
        "         27 28 03 04",
        "example   ✓  ✗  ✓  ~",
        "second    ·  ·  ✓  ·",
        "",
        "✓ done   ~ stale   ✗ failed   · no crawl",
    ]
    assert "example  2026-02-28  failed  complete_input: " in result.out
    assert "example  2026-03-04  stale" in result.out
    assert "latest: this folder's name is not a date" in result.err
    assert built.stamps() == before


def test_a_short_window_hides_no_unfinished_day_and_no_site(built):
    result = built.cli("status", "--days", 1, "--format", "json")
    assert [(row["site"], row["day"], row["state"]) for row in json.loads(result.out)] == [
        ("example", "2026-02-28", "failed"),
        ("example", "2026-03-04", "stale"),
        ("second", "2026-03-03", "done"),
    ]
    assert "--days 4 shows them all" in result.err
    assert "second  no crawl since 2026-03-03" in built.cli("status", "--days", 1).out


def test_a_project_without_crawls(project):
    assert "there is no site" in project.cli("status").err
    project.settings("[sites.later]")
    assert project.cli("status") == (0, "later  no crawl yet\n", "")
