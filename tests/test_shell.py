import io
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

import pytest

from tests.support import Folder, small_site


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("shell"))
    project.crawl("2026-03-01", small_site())
    assert project.cli("report").code == 0
    return project


@pytest.fixture
def piped(built, monkeypatch):
    def run(text, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return built.cli("query", *arguments)

    return run


def test_piped_statements_end_at_a_semicolon_or_the_end(piped):
    script = "\ufeffcreate table t as\r\nselect 'é;\n;' as a -- no;\n; -- yes\n"
    script += "-- next\n.format csv\nfrom t;\n\nselect 2 as b"
    assert piped(script) == (0, 'a\n"é;\n;"\nb\n2\n', "")


def test_an_error_ends_nothing_but_sets_the_exit_status(piped):
    result = piped("from nope;\n.nope\nselect 1 as a;\n.quit\nselect 2;", "--format", "json")
    assert (result.code, json.loads(result.out), result.err.count("error:")) == (2, [{"a": 1}], 2)


def test_commands_and_examples(piped):
    result = piped(".tables\n.schema history\n.examples\n.help\n.rows 1\nback_links '/p1';\ntop_pages")
    assert result.code == 0
    for text in ("diff_history", "DATE", "orphan_pages", ".quit", "to /p1", "the first 1 row;"):
        assert text in result.out


def test_piped_sql_can_be_exported(piped, tmp_path):
    assert piped("select count(*) as pages\nfrom pages;\n", "--out", tmp_path / "out.csv").code == 0
    assert (tmp_path / "out.csv").read_text() == "pages\n11\n"


@contextmanager
def terminal(project, home):
    """The shell on a pseudo-terminal, as a function that types keys and waits for a pattern."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 80))
    env = os.environ | {"HOME": str(home), "XDG_CONFIG_HOME": str(home), "PROMPT_TOOLKIT_NO_CPR": "1", "TERM": "xterm"}
    command = [sys.executable, "-m", "crawl_pipeline", "query"]
    process = subprocess.Popen(command, cwd=project.path, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)

    def press(keys, until):
        os.write(ours, keys.encode())
        screen = ""
        while not re.search(until, screen, re.DOTALL):
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 65536).decode(errors="replace")

    try:
        press("", "sql>")
        yield press, process
        os.write(ours, b"\x04")
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def test_the_terminal_has_completion_timing_and_history(built, tmp_path):
    with terminal(built, tmp_path) as (press, _):
        press("from pages where title = 'Home';\r", r"url_canonical +https://example.com/\r.*sql>")
        press(".tabl\t", "es")
        press("\r", "every published diff.*sql>")
        press("from nope;\r", "error: .*sql>")
        press("select 4200 + count(p.url_pager\t", "ank")
        press(")\r", r"\.\.\.>")
        press("from pages p;\r", r"4211.*\d\.\d{3} s.*sql>")
    with terminal(built, tmp_path) as (press, _):
        press("select 4200", "url_pagerank")  # suggested from the history
        press("\x03", "sql>")
        # That prompt may be the abandoned line drawn again, and Ctrl-D is lost until the next one is up.
        press("select 6 * 7;\r", r"42.*\d\.\d{3} s.*sql>")


def test_ctrl_c_stops_the_query_and_not_the_shell(built, tmp_path):
    with terminal(built, tmp_path) as (press, process):
        for _ in range(10):  # Which of DuckDB's threads takes the query is a matter of chance.
            press("select 41 + 1; select max(range) from range(1e15::bigint);\r", r"42\r\n\(1 row\)")
            time.sleep(0.2)  # The second query must have started.
            process.send_signal(signal.SIGINT)
            press("", "Interrupted.*sql>")
        press("select 6 * 111;\r", "666.*sql>")
