import csv
import datetime
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from crawl_pipeline.report.page import contrast, share
from tests.support import HOST, html, redirect, response, small_site

DAYS = ("2026-03-01", "2026-03-02")


def report(project, *arguments):
    result = project.cli("report", *arguments)
    assert result.code == 0, result
    return LexborHTMLParser(Path(result.out.strip()).read_text())


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def write_table(project, day, rows):
    with (project.day(day) / "pages.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_a_bad_day_is_told_in_every_section(project):
    project.settings('[sites.example.segments]\nones = "/p1"')
    popular = {name: response(f"/{name}", html(name, ["/p1"])) for name in ("p8", "p9")}
    project.crawl(DAYS[0], small_site(p4=response("/p4", html("Page 4", ["/p5"])), **popular))
    broken = {"p1": response("/p1", html("Page 1"), 500), "p3": redirect("/p3", "/p2")}
    project.crawl(DAYS[1], small_site(p4=response("/p4", html("Page four", ["/p6"])), **popular, **broken))
    page = report(project)
    assert texts(page, "h1") == ["1 critical incident"]
    assert texts(page, ".incidents li") == [f"critical {HOST}/p1 began to answer 500. New today"]
    assert texts(page, ".lead") == ["Look in ones (1 critical)."]
    assert texts(page, ".shares li") == ["8 unchanged", "2 changed", "0 appeared", "1 disappeared"]
    assert len(page.css(".checks .good")) == 5
    assert texts(page, "#findings tbody tr")[0].startswith("critical Became an error /p1 200 → 500")
    assert ("4", "four") in zip(texts(page, "#changes del"), texts(page, "#changes ins"), strict=True)
    target, best_source, *tied_sources = texts(page, "#broken-links a")
    assert (target, best_source, sorted(tied_sources)) == ("/p1", f"{HOST}/", ["/p8", "/p9"])
    assert texts(page, "#redirects tbody td") == ["added", "/p3", "no redirect", "/p2 301"]
    assert texts(page, "#segments td.url") == ["ones", "other"]
    winners, losers = (texts(column, "a") for column in page.css(".movers"))
    assert "/p6" in winners
    assert "/p5" in losers
    assert texts(page, ".figures tbody td") == ["10", "2", "0", "1", "1", "3", "11", *"\N{EN DASH}" * 5]


def test_a_first_day_and_a_quiet_day(project):
    for day in DAYS:
        project.crawl(day, small_site(p7=response("/p7", status=404)))
    assert texts(report(project), "h1") == ["Nothing changed"]
    first = report(project, "--day", DAYS[0])
    assert texts(first, "h1") == ["First crawl: 11 pages on record"]
    assert texts(first, ".shares li") == ["10 indexable", "0 not indexable", "1 with an error"]
    assert texts(first, "#baseline td.url")[:2] == ["/p7", f"{HOST}/"]


def test_a_catastrophe_of_long_texts_stays_small_and_says_what_it_left_out(project, monkeypatch):
    for day, mark in zip(DAYS, "<&", strict=True):
        fields = dict.fromkeys(("title", "description", "h1"), f"{'>' * 200} {mark * 400} {'>' * 200}")
        rows = [{"url": f"{HOST}/{n}{'&' * 300}/{'&' * 1500}", "status": 200, **fields} for n in range(1500)]
        write_table(project, day, rows)
    page = report(project)
    assert (project.published(DAYS[1]) / "report.html").stat().st_size < 5_000_000
    assert texts(page, "h1") == ["An unusually large change"]
    assert "size_ratio failed. 1,500 diff rows" in texts(page, ".failure")[0]
    shown = len(page.css("#changes tbody tr"))
    assert f"holds {shown:,} of 1,500 rows, and leaves out {1500 - shown:,}" in texts(page, "#changes .left-out")[0]
    monkeypatch.chdir(project.path)
    assert "Wrote 1,500 rows" in project.cli(*shlex.split(texts(page, "#changes code")[0])[1:]).err


def test_a_flood_of_one_kind_hides_no_other(project):
    for day, status in zip(DAYS, (200, 500), strict=True):
        rows = [{"url": f"{HOST}/{number}", "status": status, "title": "Same"} for number in range(1200)]
        write_table(project, day, [*rows, {"url": f"{HOST}/z", "status": 200, "title": day}])
    page = report(project)
    assert texts(page, ".kinds li") == ["Became an error 1,200", "Title changed 1"]
    assert texts(page, "#findings .what")[-1] == "Title changed"
    assert not page.css(".rank, #movers"), "without links there is no rank to speak of"


def test_trends_go_back_a_fixed_number_of_crawls(project, monkeypatch):
    monkeypatch.setattr("crawl_pipeline.assets.staleness.TREND_CRAWLS", 3)
    for number in range(4):
        day = datetime.date(2026, 3, 1) + datetime.timedelta(2 * number)
        write_table(project, str(day), [{"url": f"{HOST}/{n}", "status": 200} for n in range(10 + number)])
    assert texts(report(project), ".figures tbody th + td") == ["13", "12", "11"]


def test_the_report_is_rebuilt_only_when_stale_and_without_dagster(project):
    for day in DAYS:
        project.crawl(day, small_site())
    command = [sys.executable, "-X", "importtime", "-m", "crawl_pipeline", "report"]
    finished = subprocess.run(command, cwd=project.path, capture_output=True, text=True, check=True)
    assert finished.stdout == f"{project.published(DAYS[1]) / 'report.html'}\n"
    assert re.search(r"\| +jinja2$", finished.stderr, re.MULTILINE)
    assert not re.search(r"\| +dagster$", finished.stderr, re.MULTILINE)
    before = project.stamps()
    assert project.cli("report") == (0, finished.stdout, "")
    assert project.stamps() == before
    project.crawl(DAYS[0], small_site(p1=None))
    assert "1 appeared" in texts(report(project), ".shares li")


def test_out_copies_to_a_file_or_into_a_folder(project, tmp_path):
    project.crawl(DAYS[0], small_site())
    for out, copy in ((tmp_path / "a" / "b.html", tmp_path / "a" / "b.html"), (tmp_path, tmp_path / "report.html")):
        assert project.cli("report", "--out", out).out == f"{copy}\n"
        assert copy.read_bytes() == (project.published(DAYS[0]) / "report.html").read_bytes()
    assert project.cli("report", "--out", project.day(DAYS[0])).code == 2


@pytest.mark.parametrize(
    ("name", "content", "code", "cause"),
    [("scope.json", '{"depth": 2}', 1, "the scope changed"), ("more.warc", "", 2, "more.warc")],
)
def test_a_day_without_a_report_says_why(project, name, content, code, cause):
    project.crawl(DAYS[0], small_site())
    (project.crawl(DAYS[1], small_site()).parent / name).write_text(content)
    result = project.cli("report")
    assert (result.code, result.out) == (code, "")
    assert f"There is no report for example on {DAYS[1]}" in result.err
    assert cause in result.err


@pytest.mark.parametrize(("day", "cause"), [("2026-03-09", "There is no crawl"), ("today", "not a date")])
def test_a_wrong_day(project, day, cause):
    project.crawl(DAYS[0], small_site())
    result = project.cli("report", "--day", day)
    assert result.code == 2
    assert cause in result.err


@given(st.text("ab1. ", max_size=20), st.text("ab1. ", max_size=20))
def test_contrast_loses_nothing_and_marks_any_difference(before, now):
    old, new = contrast(before, now), contrast(now, before)
    assert ("".join(old), "".join(new)) == (before, now)
    assert (old[0], old[2]) == (new[0], new[2])
    assert bool(old[1] or new[1]) == (before != now)


@pytest.mark.parametrize(("fraction", "text"), [(1, "100%"), (0.0487, "4.9%"), (0.09999, "10%"), (3e-8, "0.0000030%")])
def test_share(fraction, text):
    assert share(fraction) == text
