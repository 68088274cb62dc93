"""Nothing that is damaged, and nothing that only looks like a crawl, keeps an alert from going out."""

import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from crawl_pipeline.alerts import notify
from crawl_pipeline.warehouse.project import Project
from tests.receivers import Webhook
from tests.support import HOST, Folder, small_site
from tests.test_alerts import FIRST, HOME_DOWN, NOON, SECOND, THIRD, build, configure, crawl_and_build, note, tick
from tests.test_sensor import AT_ONCE, Daemon

CRITICAL = ("example", THIRD, ["critical_findings"])
SUPPLEMENTS = {
    "speed.csv": f"url,lcp_ms\n{HOST}/p1,1200\n",
    "links.csv": f"source,target\n{HOST}/p1,{HOST}/p2\n",
    "crawl.log": "started\n",
}


@pytest.fixture
def hook(project):
    with Webhook() as hook:
        configure(project, hook)
        yield hook


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("built"))
    for day, records in ((FIRST, small_site()), (SECOND, small_site()), (THIRD, HOME_DOWN)):
        crawl_and_build(folder, day, records)
    return folder.path


@pytest.fixture
def bad_day(project, hook, built):
    shutil.copytree(built, project.path, dirs_exist_ok=True)
    build(project, FIRST, SECOND, THIRD)  # the copies are hashed anew


def damage(path, how):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    if how == "folder":
        path.mkdir()
    elif how in ("dangling", "loop"):
        path.symlink_to("nowhere" if how == "dangling" else path.name)
    else:
        path.write_text(
            {"empty": "", "hollow": '{"format_version": 1}', "far": '{"format_version": 1, "expires": 1e18}'}[how]
        )


def faults_of_three_ticks(project):
    return [notify(Project.open(project.path), now=NOON + timedelta(minutes=minutes)) for minutes in range(3)]


@pytest.mark.parametrize("day", [FIRST, SECOND])
@pytest.mark.parametrize(
    ("path", "how"),
    [
        ("crawls/example/{}/more.warc", "dangling"),
        ("crawls/example/{}", "dangling"),
        ("crawls/example/{}", "loop"),
        ("warehouse/sites/example/{}/extra", "dangling"),
        ("warehouse/sites/example/{}/chunks.json", "hollow"),
        *((f"warehouse/sites/example/{{}}/{name}", "empty") for name in ("chunks.json", "report.html")),
        *((f"warehouse/sites/example/{{}}/{name}.parquet", "empty") for name in ("snapshot", "pagerank", "diff")),
        ("warehouse/sites/example/{}/snapshot.parquet", "dangling"),
        ("warehouse/sites/example/{}", "dangling"),
        ("warehouse/state/example/{}/hashes.json", "empty"),
    ],
)
def test_a_damaged_day_is_told_once_and_holds_no_other_back(project, hook, bad_day, day, path, how):
    damage(project.path / path.format(day), how)
    assert day in "".join(notify(Project.open(project.path), now=NOON))
    assert sorted(hook.alerts) == [("example", day, ["unreadable_file"]), CRITICAL]
    assert all(alert["report_url"] for sent in hook.delivered for alert in sent["alerts"] if alert["day"] == THIRD)
    assert all(faults_of_three_ticks(project)) and len(hook.alerts) == 2


def test_a_record_that_may_not_be_read_holds_no_other_day_back(project, hook, bad_day, monkeypatch):
    record, open_file = project.published(FIRST) / "chunks.json", Path.open

    def refuse(path, *arguments, **options):
        if path == record:
            raise PermissionError(13, "Permission denied", str(path))
        return open_file(path, *arguments, **options)

    os.utime(record)
    monkeypatch.setattr(Path, "open", refuse)  # permissions do not bind root
    faults_of_three_ticks(project)
    assert sorted(hook.alerts) == [("example", FIRST, ["unreadable_file"]), CRITICAL]


@pytest.mark.parametrize(
    ("pattern", "how"),
    [
        *((name, how) for name in ("outbox/*", "receivers/*/delivered.json") for how in ("empty", "hollow", "folder")),
        *(("receivers/*/claims/*", how) for how in ("empty", "hollow", "folder", "far")),
        ("receivers/*/claims", "empty"),
        *(("failed_runs/*/*/*", how) for how in ("empty", "hollow", "dangling")),
        ("failed_runs/*", "dangling"),
    ],
)
def test_a_damaged_file_of_the_alerts_own_loses_nothing_and_repeats_at_most_once(project, hook, bad_day, pattern, how):
    aside = [project.day(THIRD), project.published(THIRD)]
    for number, folder in enumerate(aside):
        folder.rename(project.path / f"aside{number}")
    note(project, "2026-02-01")
    tick(project)
    for number, folder in enumerate(aside):
        (project.path / f"aside{number}").rename(folder)
    (path,) = (project.warehouse / "alerts").glob(pattern)
    damage(path, how)
    first, *_ = faults_of_three_ticks(project)
    assert str(path) in "".join(first)
    assert hook.alerts.count(CRITICAL) == 1
    assert len(hook.alerts) == (3 if "delivered" in pattern else 2)


@pytest.mark.filterwarnings("ignore:Non-compliant tag keys")
def test_the_daemon_builds_and_alerts_past_a_day_that_cannot_be_listed(project, hook):
    configure(project, hook, AT_ONCE)
    damage(project.day(FIRST) / "crawl.warc", "dangling")
    crawl_and_build(project, SECOND, small_site())
    project.crawl(THIRD, HOME_DOWN)
    daemon = Daemon(project)
    assert daemon.settle() == [(THIRD, "chunks")]
    daemon.tick("send_alerts")
    assert sorted(hook.alerts) == [("example", FIRST, ["unreadable_file"]), CRITICAL]


def missed(hook):
    return [day for _, day, problems in hook.alerts if "missing_crawl" in problems]


@pytest.mark.parametrize("carry_forward", ["false", "true"])
@pytest.mark.parametrize("name", SUPPLEMENTS)
def test_a_daily_supplement_is_no_crawl(project, hook, name, carry_forward):
    configure(project, hook, f'[sites.example]\nexpect_every = "1d"\ncarry_forward = {carry_forward}')
    (project.day(FIRST) / "pages.csv").write_text(f"url,status,title\n{HOST}/p1,200,One\n{HOST}/p2,200,Two\n")
    for day in (SECOND, THIRD):
        (project.day(day) / name).write_text(SUPPLEMENTS[name] + "\n" * (day == THIRD))
    build(project, FIRST, SECOND, THIRD)
    tick(project)
    assert missed(hook) == [SECOND]
    (project.day(THIRD) / "late.csv").write_text(f"url,status,title\n{HOST}/p1,200,One\n")
    tick(project, days=1)
    build(project, THIRD)
    tick(project, days=1)
    assert missed(hook) == [SECOND]


def test_a_site_that_has_only_measurements_is_missed_only_when_they_stop(project, hook):
    configure(project, hook, '[sites.example]\nexpect_every = "1d"')
    (project.day("2026-02-01") / "speed.csv").touch()
    for day in (FIRST, SECOND, THIRD):
        (project.day(day) / "speed.csv").write_text(SUPPLEMENTS["speed.csv"])
    build(project, "2026-02-01", FIRST, SECOND, THIRD)
    tick(project)
    assert missed(hook) == []
    tick(project, days=2)
    assert missed(hook) == ["2026-03-04"]
