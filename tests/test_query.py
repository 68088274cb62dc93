import csv
import datetime
import gc
import json
import subprocess
import sys
from pathlib import Path

import pytest

import crawl_pipeline
from crawl_pipeline.errors import PipelineError
from tests.support import HOST, Folder, html, response, small_site

DAYS = ("2026-03-01", "2026-03-02")
LONG_PATH = "/" + "long-" * 80
HOSTILE_TITLE = "=cmd|\x1b[2J\x1b]0;owned\x07"


def build(project, site="example"):
    """`report` builds a day without the wait for Dagster."""
    project.crawl(DAYS[0], small_site(), site=site)
    changed = small_site(p1=response("/p1", html(HOSTILE_TITLE)), p2=response("/p2", status=500))
    project.crawl(DAYS[1], [*changed, response(LONG_PATH)], site=site)
    assert project.cli("report").code == 0
    return project


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(Folder(tmp_path_factory.mktemp("query")))


def test_a_table_cuts_no_url(built):
    result = built.cli("query", "select url, null as nothing from pages where url like '%long%'")
    assert result.out.split()[-4:] == [HOST + LONG_PATH, "NULL", "(1", "row)"]
    assert result.err == ""


def test_a_table_says_when_it_stops_short(built):
    lines = built.cli("query", "from range(1001)").out.splitlines()
    assert [line.strip() for line in lines[2:-1]] == [str(number) for number in range(1000)]
    assert "the first 1,000 rows; there are more" in lines[-1]
    assert built.cli("query", "from range(1000)").out.endswith("(1,000 rows)\n")
    assert built.cli("query", "--max-rows", 0, "from range(1001)").out.endswith("1000\n(1,001 rows)\n")


@pytest.mark.parametrize("output_format", ["table", "csv", "json"])
def test_no_escape_code_is_printed(built, output_format):
    sql = "select title, chr(155) || chr(13) as \"\x1b[1m\" from pages where url like '%/p1'"
    result = built.cli("query", "--format", output_format, sql)
    assert "owned" in result.out
    assert not set(result.out) & set("\x1b\x07\x9b\r")


def test_no_escape_code_is_printed_in_an_error(built):
    result = built.cli("query", "select title::int from pages where url like '%/p1'")
    assert (result.code, result.out) == (2, "")
    assert r"\x1b[2J" in result.err


def test_an_exported_title_stays_text(built, tmp_path):
    result = built.cli("query", "--out", tmp_path / "new" / "t.csv", "select title from pages where url like '%/p1'")
    assert (result.code, result.out) == (0, "")
    assert "Wrote 1 row" in result.err
    with (tmp_path / "new" / "t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["title"], [f"'{HOSTILE_TITLE}"]]


@pytest.mark.parametrize(
    "sql", ["from pages where false", "create table t as select 1", "set threads = 1", "", " -- x"]
)
def test_json_is_an_array_without_rows(built, sql):
    assert built.query(sql) == []


def test_statements_run_in_turn(built):
    assert built.query("create table t as select 'é;' as a; insert into t values ('b'); from t; -- done") == [
        {"a": "é;"},
        {"a": "b"},
    ]
    assert built.cli("query", "create table t as select 1") == (0, "", "")
    assert built.cli("query", "select 1; select 2").out.count("(1 row)") == 2
    assert built.query('select 3 as "Count" -- why not') == [{"Count": 3}]


@pytest.mark.parametrize(
    "sql", ["describe pages", "show tables", "pragma version", "pivot fetches on status", "explain from diff"]
)
def test_other_statements_with_rows(built, sql):
    assert built.query(sql)
    assert built.cli("query", sql).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["selec 1"], "syntax error"),
        (["select nope from pages"], '"nope" not found'),
        (["from project"], "no table or view named `project`. The views are pages, "),
        (["--format", "json", "select error('planted') from pages"], "planted"),
        (["--format", "json", "select 1; select 2"], "2 results"),
        (["select", "1"], "Put SQL in quotes"),
        (["select '\udcff'"], "not valid UTF-8"),
        (["--day", "2026-03-09", "select 1"], "Nothing is published"),
        (["--out", "out.xlsx", "select 1"], "must end in"),
        (["--out", "out.csv", "--format", "json", "select 1"], "does not fit --format json"),
        (["--out", "out.csv", "set threads = 1"], "no result"),
        (["--out", "crawls/example/2026-03-01/a.csv", "select 1"], "may not write into"),
        (["--out", "warehouse/sites/example/2026-03-01/diff.parquet", "select 1"], "may not write into"),
    ],
)
def test_a_mistake_gets_one_message(built, monkeypatch, arguments, cause):
    monkeypatch.chdir(built.path)
    result = built.cli("query", *arguments)
    assert (result.code, result.out, result.err.count("error:")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize("output_format", ["table", "csv"])
def test_a_closed_pipe_is_no_error(built, output_format):
    command = [sys.executable, "-m", "crawl_pipeline", "query", "--format", output_format, "--max-rows", "0"]
    with subprocess.Popen(
        [*command, "from range(100_000)"], cwd=built.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert b"range" in process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_stale_day_answers_with_a_note(project):
    build(project).crawl(DAYS[1], small_site())
    project.crawl("2026-03-03", small_site())
    result = project.cli("query", "--format", "json", "select count(*) as rows from diff")
    assert json.loads(result.out) == [{"rows": 3}]
    assert f"example {DAYS[1]} is stale" in result.err
    assert "2026-03-03 is not published" in result.err


def test_a_refused_diff_is_absent_and_not_empty(project):
    project.crawl(DAYS[0], small_site())
    (project.crawl(DAYS[1], small_site()).parent / "scope.json").write_text('{"depth": 2}')
    assert project.cli("report").code == 1
    result = project.cli("query", "FROM Diff")
    assert result.code == 2
    assert "the scope changed" in result.err
    assert project.rows("select count(*) from pages") == [(11,)]
    with pytest.warns(UserWarning, match="There is no diff, .*the scope changed"):
        crawl_pipeline.connect(project=project.path).close()


def test_history_spans_days_in_a_folder_with_an_odd_name(tmp_path):
    project = build(Folder(tmp_path / "it's [a] day=1*"), site="site=007")
    sql = "select day, status, indexable, lcp_ms from history where url like '%/p2' order by day"
    assert project.rows(sql, "--day", DAYS[0]) == [(DAYS[0], 200, True, None), (DAYS[1], 500, False, None)]


def test_other_days_are_opened_only_for_history(project):
    build(project)
    (project.published("2026-01-01") / "snapshot.parquet").parent.mkdir()
    (project.published("2026-01-01") / "snapshot.parquet").write_text("damaged")
    assert project.rows("select count(*) from snapshot") == [(12,)]
    result = project.cli("query", "from history")
    assert result.code == 2
    assert "2026-01-01" in result.err


def test_a_connection_outlives_everything_else(project):
    project.settings('[sites.example.segments]\n"it\'s p" = "/p[0-9\']"')
    connection = crawl_pipeline.connect("example", datetime.date(2026, 3, 1), build(project).path)
    gc.collect()
    cursor = connection.cursor()
    assert cursor.sql("select segment, pages from segments").fetchall() == [("it's p", 10), ("other", 1)]
    assert cursor.sql("select count(distinct day) from history").fetchall() == [(2,)]
    connection.execute("set memory_limit = '40MB'; set threads = 1")
    connection.execute("create table big as select md5(range::varchar) as text from range(1_500_000)")
    [(spill,)] = connection.sql("select current_setting('temp_directory')").fetchall()
    assert any(Path(spill).iterdir())
    connection.close()


def test_a_cursor_outlives_a_dropped_connection(built):
    cursor = crawl_pipeline.connect(project=built.path).cursor()
    gc.collect()
    assert cursor.sql("select count(*) from diff_history").fetchall() == [(3,)]


def test_connect_names_an_unknown_site(built):
    with pytest.raises(PipelineError, match="no site named 'nope'"):
        crawl_pipeline.connect(site="nope", project=built.path)


def test_importing_the_package_is_light():
    subprocess.run([sys.executable, "-c", "import crawl_pipeline, sys; assert 'duckdb' not in sys.modules"], check=True)
