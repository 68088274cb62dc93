"""The main job, through the command line and Dagster."""

import contextlib
import json
import os
import pty
import subprocess
import sys

import dagster as dg
import polars
import pyarrow.parquet as pq
import pytest

from crawl_pipeline.assets.staleness import State
from crawl_pipeline.extract import chunks
from crawl_pipeline.model import tables
from crawl_pipeline.warehouse import database
from tests.support import html, redirect, response, small_site

ONE, TWO, THREE = "2026-03-01", "2026-03-02", "2026-03-09"


def written(before, after):
    return {name for name in after if after[name] != before.get(name)}


def failed_checks(project):
    """As Dagster has them on record: (check, partition)."""
    with dg.DagsterInstance.from_config(str(project.path / ".dagster")) as instance:
        events = [
            entry.dagster_event.event_specific_data
            for run in instance.get_runs()
            for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
        ]
    return {(event.check_name, event.partition) for event in events if not event.passed}


def break_sql(monkeypatch, name, change):
    real = database.sql_text
    monkeypatch.setattr(database, "sql_text", lambda wanted: change(real(wanted)) if wanted == name else real(wanted))


def test_only_what_is_stale_is_done_again(project):
    project.crawl(ONE, small_site())
    project.crawl(TWO, small_site(p1=response("/p1", status=500)))
    project.crawl(TWO, [response("/extra")], "more/extra.warc")
    assert "1 changed, 1 appeared" in project.run().out

    settled = project.stamps()
    assert "up to date" in project.run().out
    assert project.stamps() == settled

    project.run("--only", "pagerank", "--day", TWO)
    assert written(settled, project.stamps()) == {f"sites/example/{TWO}/pagerank.parquet"}

    settled = project.stamps()
    project.crawl(TWO, [response("/other")], "more/extra.warc")
    project.run()
    changed = written(settled, project.stamps())
    assert len({name.split("/")[1] for name in changed if name.startswith("chunks/")}) == 1
    assert not [name for name in changed if ONE in name]
    assert project.rows("select url from diff order by url") == [("/other",), ("/p1",)]


def test_only_builds_upstream_and_nothing_downstream(project):
    project.crawl(ONE, small_site())
    project.run("--only", "snapshot")
    assert sorted(path.name for path in project.published(ONE).iterdir()) == ["chunks.json", "snapshot.parquet"]


def test_the_three_questions(project):
    links = ["/docs/missing", "/docs/old", "/docs/a", "https://other.example/", "mailto:a@example.com"]
    records = [
        response("/", html("Home", links)),
        response("/docs/a", html("A", ["missing#part", "rare"])),
        redirect("/docs/old", "/docs/a"),
        response("/docs/missing", status=404),
        response("/logo.png", "png", headers={"Content-Type": "image/png"}),
    ]
    project.crawl(ONE, records)
    project.build()
    assert project.rows("select count(*) from pages") == [(2,)]
    assert project.rows(
        "select distinct dst_canonical from links where starts_with(dst_canonical, 'https://example.com/docs/') "
        "and not dst_indexed order by dst_pagerank desc"
    ) == [("/docs/missing",), ("/docs/rare",)]
    assert project.rows("select src, dst, text from links where dst_canonical like '%/missing' order by src") == [
        ("/", "/docs/missing", "to /docs/missing"),
        ("/docs/a", "/docs/missing#part", "to missing#part"),
    ]
    assert project.rows("select dst_final, dst_indexed from links where dst like '%/old'") == [("/docs/a", True)]


def test_other_programs_read_every_file_and_find_the_declared_columns(project):
    project.crawl(ONE, small_site())
    project.build()
    by_name = {"pages": tables.chunk_pages(()), "links": tables.CHUNK_LINKS, "borrowed_links": tables.CHUNK_LINKS}
    by_name |= {"fetches": tables.fetches(()), "snapshot": tables.snapshot(())}
    for path in project.warehouse.rglob("*.parquet"):
        declared = by_name.get(path.stem) or getattr(tables, path.stem.upper())
        assert polars.read_parquet(path).columns == pq.read_table(path).column_names == [c.name for c in declared]


def test_a_bad_day_publishes_nothing_and_stops_no_other(project):
    project.crawl(ONE, small_site())
    cut = project.crawl(TWO, small_site())
    cut.write_bytes(cut.read_bytes()[:-20])
    project.crawl(THREE, small_site())
    project.day("yesterday")
    result = project.run(expect=2)
    assert result.err.count("error:") == 2
    assert f"{cut}: the WARC is cut short" in result.err
    assert "yesterday: this folder's name is not a date" in result.err
    assert not project.published(TWO).exists()
    assert f"{THREE}  done: 11 pages, 20 links; since {ONE}" in result.out
    assert failed_checks(project) == {("complete_input", f"{TWO}|example")}

    project.day("yesterday").rmdir()
    project.run()  # the failed day is neither worked on nor the latest
    assert "cut short" in project.run("--day", TWO, expect=2).err
    project.crawl(TWO, small_site())
    assert f"{THREE}  done: 11 pages, 20 links; since {TWO}" in project.run().out


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("empty.warc.gz", b"", "the file is empty"), ("notes.docx", b"\x00\x01binary", "notes.docx")],
)
def test_what_was_published_stays_when_a_bad_file_arrives(project, name, content, cause):
    project.crawl(ONE, small_site())
    project.build()
    before = project.stamps()
    (project.day(ONE) / name).write_bytes(content)
    status = project.build(asset="pages")
    assert (status.state, cause in status.checks[0].message) == (State.FAILED, True)
    assert not [name for name in written(before, project.stamps()) if name.startswith("sites/")]


def test_a_day_of_side_files_alone_is_no_empty_snapshot(project):
    (project.day(ONE) / "wget.log").write_text("Connection refused")
    assert "no answer, link or measurement" in project.build(asset="pages").checks[0].message


def test_side_files_are_listed_and_identical_files_count_once(project):
    copy = project.crawl(ONE, small_site()).read_bytes()
    for name, content in (("same.warc.gz", copy), ("crawl.cdx", b" CDX"), (".DS_Store", b"")):
        (project.day(ONE) / name).write_bytes(content)
    project.build()
    assert project.manifest(ONE)["ignored"] == [".DS_Store", "crawl.cdx"]
    assert project.rows("select count(*) from links") == [(20,)]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[sites.example]\nlcp_tolerence_ms = 5", "`sites.example.lcp_tolerence_ms`: unknown setting"),
        ("[sites.example]\ninclude = ['(']", "not an RE2 regular expression"),
        ("[sites.example]\nrewrite = [['(a)', '$1']]", r"as \1"),
        ("[sites.example]\ncolumns = {adress = 'x'}", "`sites.example.columns.adress`: unknown column"),
        ("[sites.'a|b']", "a site's name"),
        ("memory_limit = 'lots'", "`memory_limit`"),
        ("crawls = ", "line 1"),
    ],
)
def test_a_bad_setting_is_named(project, toml, cause):
    project.settings(toml + "\n")
    error = project.run(expect=2).err
    assert "crawl-pipeline.toml" in error
    assert cause in error


@pytest.mark.parametrize(
    ("check", "asset", "sql", "fault"),
    [
        (
            "self_diff_empty",
            "snapshot",
            "models/snapshot",
            lambda sql: f"select s.* replace (n as status, n as fingerprint) from ({sql}) as s, range(2) as t(n)",
        ),
        (
            "rank_valid",
            "pagerank",
            "models/pagerank",
            lambda sql: f"select * replace (pagerank / 2 as pagerank) from ({sql})",
        ),
    ],
)
def test_a_fault_in_a_model_is_caught_before_it_is_published(project, monkeypatch, check, asset, sql, fault):
    project.crawl(ONE, small_site())
    break_sql(monkeypatch, sql, fault)
    assert f"FAIL {check}" in project.run(expect=1).out
    assert not (project.published(ONE) / f"{asset}.parquet").exists()
    assert failed_checks(project) == {(check, f"{ONE}|example")}

    monkeypatch.undo()
    project.run(expect=1)  # it stays failed until something changes, or it is asked for
    project.run("--only", asset)
    project.run()


def test_a_diff_that_is_too_large_is_published_and_fails(project):
    project.crawl(ONE, small_site())
    project.crawl(TWO, small_site()[:3])
    assert "FAIL size_ratio" in project.run(expect=1).out
    assert project.rows("select count(*) from diff") == [(8,)]
    assert failed_checks(project) == {("size_ratio", f"{TWO}|example")}
    project.settings("[sites.example]\nmax_diff_ratio = 5")
    project.run()


def test_a_change_of_scope_refuses_one_diff(project):
    for day in (ONE, TWO, THREE):
        project.crawl(day, small_site(p2=response("/p2", html(day))))
    project.run("--day", ONE)
    project.settings("[sites.example]\nexclude = ['/p1$']")
    for day in (TWO, THREE):
        (project.day(day) / "scope.json").write_text('{"depth": 3}')
    out = project.run(expect=1).out
    assert '`exclude` was not set and is ["/p1$"]; `scope.json: depth` was not set and is 3' in out
    assert not (project.published(TWO) / "diff.parquet").exists()
    assert failed_checks(project) == {("same_scope", f"{TWO}|example")}
    assert project.rows("select url from diff") == [("/p2",)]

    assert project.cli("diff", "--site", "example", ONE, TWO).code == 1
    anyway = project.cli("diff", "--site", "example", ONE, TWO, "--ignore-scope")
    assert (anyway.code, anyway.out.splitlines()[0]) == (0, "1 changed, 0 appeared, 0 disappeared, 9 unchanged")

    (project.day(ONE) / "scope.json").write_text('{"depth": 3}')
    project.run("--day", TWO, expect=1)
    project.run("--rescope")
    assert project.rows("select url from diff", "--day", TWO) == [("/p2",)]


def test_a_newer_format_is_refused_and_left_alone(project):
    project.crawl(ONE, small_site())
    project.build(asset="pages")
    newer = json.dumps(project.manifest(ONE) | {"format_version": 99})
    (project.published(ONE) / "chunks.json").write_text(newer)
    assert "Upgrade crawl-pipeline" in project.run(expect=2).err
    assert (project.published(ONE) / "chunks.json").read_text() == newer


def test_many_processes_give_the_rows_of_one(project, monkeypatch):
    pages = [response(f"/{n}", html(n, [f"/{n + 1}"])) for n in range(120)]
    project.crawl(ONE, pages)
    monkeypatch.setattr("crawl_pipeline.extract.readers.warc._BATCH_EXCHANGES", 7)
    project.build(ONE)
    for n in range(12):
        project.crawl(TWO, pages[n * 10 : n * 10 + 10], f"{n}.warc")
    monkeypatch.setattr(chunks, "_GROUP_FILES", 1)
    project.build(TWO)
    sql = "select src, dst, dst_indexed from links order by src"
    assert project.rows(sql, "--day", ONE) == project.rows(sql, "--day", TWO)
    assert len(project.rows(sql)) == 120


def test_a_terminal_shows_the_progress_of_a_file(project):
    project.crawl(ONE, [response(f"/{number}") for number in range(9_000)], "big.warc")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "crawl_pipeline", "run", "--only", "pages", "--project", project.path]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as run:
        os.close(theirs)
        with contextlib.suppress(OSError):  # the end of a terminal's output
            while block := os.read(ours, 2**16):
                shown += block
    os.close(ours)
    assert (run.returncode, b"big.warc" in shown) == (0, True)
