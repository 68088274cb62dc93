"""What is alerted, when, and how often."""

import shutil
from datetime import UTC, date, datetime, timedelta
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawl_pipeline.alerts import note_failed_run, notify
from crawl_pipeline.alerts.alert import Alert
from crawl_pipeline.alerts.batching import batches
from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.warehouse.project import Project
from tests.receivers import Webhook
from tests.support import HOST, html, response, small_site

FIRST, SECOND, THIRD = "2026-03-01", "2026-03-02", "2026-03-03"
NOON = datetime(2026, 3, 3, 12, tzinfo=UTC)
HOME_DOWN = [response("/", status=500), *small_site()[1:]]
RETITLED = small_site(**{f"p{number}": response(f"/p{number}", html("Untitled", ["/"])) for number in range(8)})


@pytest.fixture
def hook(project):
    with Webhook() as hook:
        configure(project, hook)
        yield hook


def configure(project, hook, more=""):
    project.settings(f'[alerts]\nwebhook = "{hook.url}"\n{more}')


def build(project, *days, asset="report"):
    for day in days:
        materialize(Project.open(project.path), "example", day, asset)


def crawl_and_build(project, day, records):
    project.crawl(day, records)
    build(project, day)


def empty_crawl(project, day):
    (project.day(day) / "crawl.warc.gz").touch()


def tick(project, now=NOON, **later):
    assert notify(Project.open(project.path), now=now + timedelta(**later)) == []


def note(project, day, message="Out of memory."):
    note_failed_run(Project.open(project.path), "example", day, message)


def past_days(count):
    return [(date(2025, 1, 1) + timedelta(days=number)).isoformat() for number in range(count)]


def test_without_a_receiver_nothing_is_read_or_written(project):
    empty_crawl(project, FIRST)
    with mock.patch("os.scandir", side_effect=AssertionError):
        tick(project)
    assert not project.warehouse.exists()


def test_a_harmless_change_is_no_alert(project, hook):
    crawl_and_build(project, FIRST, small_site())
    crawl_and_build(project, SECOND, small_site(p1=response("/p1", html("Renamed", ["/"]))))
    tick(project)
    assert hook.requests == []


def test_a_failed_check_is_sent_once_with_diagnosis_pages_and_report(project, hook):
    configure(project, hook, 'report_url = "https://reports.example.com/"')
    crawl_and_build(project, FIRST, small_site())
    crawl_and_build(project, SECOND, RETITLED)
    tick(project)
    tick(project, days=30)
    (message,) = hook.delivered
    (alert,) = message["alerts"]
    assert message["title"] == f"example {SECOND}: size_ratio failed"
    assert "8 of 11 pages changed title" in alert["problems"][0]["diagnosis"]
    assert {page["url"] for page in alert["pages"]} == {f"{HOST}/p{number}" for number in range(8)}
    assert alert["report_url"] == f"https://reports.example.com/sites/example/{SECOND}/report.html"
    for part in (alert["problems"][0]["diagnosis"], alert["report_url"], f"{HOST}/p0 (Page 0 -> Untitled)"):
        assert part in message["text"]


def test_a_check_and_a_critical_finding_share_one_message_once_the_day_is_built(project, hook):
    crawl_and_build(project, FIRST, small_site())
    project.crawl(SECOND, [HOME_DOWN[0], *RETITLED[1:]])
    build(project, SECOND, asset="diff")
    tick(project)
    assert hook.alerts == []
    build(project, SECOND)
    tick(project)
    assert hook.alerts == [("example", SECOND, ["size_ratio", "critical_findings"])]
    top = hook.delivered[0]["alerts"][0]["pages"][0]
    assert (top["severity"], top["url"], top["detail"]) == ("critical", f"{HOST}/", "200 -> 500")


def test_a_single_lighthouse_run_neither_alerts_nor_is_listed(project, hook):
    def measure(day, lcp):
        (project.day(day) / "home.json").write_text(
            f'{{"lighthouseVersion": "12.0.0", "requestedUrl": "{HOST}/p1", "finalDisplayedUrl": "{HOST}/p1",'
            f' "fetchTime": "{day}T00:00:00Z", "configSettings": {{"formFactor": "mobile"}}, "categories": {{}},'
            f' "audits": {{"largest-contentful-paint": {{"numericValue": {lcp}}}}}}}'
        )

    for day, lcp, records in ((FIRST, 1000, small_site()), (SECOND, 5000, small_site()), (THIRD, 9000, HOME_DOWN)):
        measure(day, lcp)
        crawl_and_build(project, day, records)
        assert project.rows("select kind from findings where tentative") == ([] if day == FIRST else [("slower",)])
    tick(project)
    assert hook.alerts == [("example", THIRD, ["critical_findings"])]
    assert "slower" not in hook.delivered[0]["text"].lower()


def test_a_day_that_was_not_published_has_no_report_link(project, hook):
    empty_crawl(project, THIRD)
    build(project, THIRD)
    tick(project)
    assert hook.alerts == [("example", THIRD, ["complete_input"])]
    assert hook.delivered[0]["alerts"][0]["report_url"] is None


def test_a_diff_waits_for_an_earlier_day_that_would_change_it(project, hook):
    crawl_and_build(project, FIRST, small_site())
    project.crawl(SECOND, RETITLED)
    crawl_and_build(project, THIRD, RETITLED)
    tick(project)
    build(project, SECOND, asset="snapshot")
    tick(project)
    assert hook.alerts == []
    build(project, SECOND, THIRD)
    tick(project)
    assert hook.alerts == [("example", SECOND, ["size_ratio"])]


def test_an_unbuilt_day_before_the_previous_crawl_holds_nothing_up(project, hook):
    project.crawl(FIRST, small_site())
    crawl_and_build(project, SECOND, small_site())
    crawl_and_build(project, THIRD, HOME_DOWN)
    tick(project)
    assert hook.alerts == [("example", THIRD, ["critical_findings"])]


@pytest.mark.parametrize("earlier_day", ["keeps failing", "is never run"])
def test_an_earlier_day_does_not_silence_later_ones(project, hook, earlier_day):
    crawl_and_build(project, FIRST, small_site())
    project.crawl(SECOND, small_site())
    crawl_and_build(project, THIRD, HOME_DOWN)
    tick(project, hours=-5)
    tick(project)
    assert hook.alerts == []
    if earlier_day == "keeps failing":
        note(project, SECOND)
        tick(project)
    else:
        tick(project, hours=1)
    assert hook.alerts[-1] == ("example", THIRD, ["critical_findings"])


def test_a_failed_run_is_sent_once_however_often_it_fails(project, hook):
    project.crawl(THIRD, small_site())
    for attempt in range(3):
        note(project, THIRD, f"Out of memory in attempt {attempt}.")
        tick(project)
    assert hook.alerts == [("example", THIRD, ["failed_run"])]
    assert "Out of memory in attempt 0." in hook.delivered[0]["text"]


def test_a_failed_run_is_sent_even_if_the_site_cannot_be_listed(project, hook):
    (project.day(THIRD) / "crawl.warc.gz").symlink_to(project.path / "unmounted")
    note(project, THIRD, "Storage failed.")
    (fault,) = notify(Project.open(project.path), now=NOON)
    assert "crawl.warc.gz" in fault
    assert hook.alerts == [("example", THIRD, ["failed_run"])]


def test_failures_repaired_while_the_receiver_was_down_are_not_sent(project, hook):
    hook.failures, hook.status = 1, 404
    empty_crawl(project, FIRST)
    build(project, FIRST)
    project.crawl(SECOND, small_site())
    note(project, SECOND)
    note(project, THIRD, "wget ended with status 4.")
    assert notify(Project.open(project.path), now=NOON)
    for day in (FIRST, THIRD):
        project.crawl(day, small_site())
    build(project, FIRST, SECOND, THIRD)
    tick(project)
    assert hook.delivered == []
    assert not list(project.warehouse.glob("alerts/failed_runs/*/*/*"))


def test_only_something_new_brings_a_follow_up(project, hook):
    configure(project, hook, '[sites.example]\nexpect_every = "1d"')
    popular = [response(f"/p{number}", html(f"Page {number}", ["/", "/p0"])) for number in range(1, 10)]
    crawl_and_build(project, FIRST, [*small_site()[:2], *popular])
    morning = datetime(2026, 3, 3, 7, tzinfo=UTC)
    tick(project, morning)
    noindex = response("/p0", html("Page 0", ["/"], head='<meta name="robots" content="noindex">'))
    for records in (HOME_DOWN, [*HOME_DOWN, response("/new")], [HOME_DOWN[0], noindex, *popular]):
        crawl_and_build(project, SECOND, records)
        tick(project, morning)
    assert [problems for *_, problems in hook.alerts] == [["missing_crawl"], *[["critical_findings"]] * 2]
    alerts = [message["alerts"][0] for message in hook.delivered]
    assert [(alert["day"], alert["follow_up"]) for alert in alerts] == [(SECOND, False), (SECOND, True), (SECOND, True)]
    assert [incident["summary"] for incident in alerts[2]["incidents"]] == [f"{HOST}/p0 became noindex."]
    assert len({message["idempotency_key"] for message in hook.delivered}) == 3


@pytest.mark.parametrize(
    ("expect_every", "zone", "expected"),
    [
        ("1d", "UTC", [(f"2026-03-{day:02} 06", f"2026-03-{day - 1:02}") for day in range(3, 18)]),
        ("1w", "UTC", [("2026-03-10 00", "2026-03-08"), ("2026-03-17 00", "2026-03-15")]),
        ("1w", "Asia/Tokyo", [("2026-03-09 15", "2026-03-08"), ("2026-03-16 15", "2026-03-15")]),
    ],
)
def test_a_missing_crawl_alerts_once_a_period(project, hook, expect_every, zone, expected):
    configure(project, hook, f'[schedule]\ntimezone = "{zone}"\n[sites.example]\nexpect_every = "{expect_every}"')
    for day in (FIRST, "2062-03-01"):
        project.crawl(day, small_site())
    sent = []
    for hours in range(0, 17 * 24, 3):
        now = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=hours)
        tick(project, now)
        sent += [(f"{now:%F %H}", day) for _, day, _ in hook.alerts[len(sent) :]]
    assert sent == expected


def test_a_daily_crawl_may_be_some_hours_later_than_the_last(project, hook):
    configure(project, hook, '[schedule]\ntime = "00:00"\n[sites.example]\nexpect_every = "1d"')
    arrival = datetime.now(UTC)
    project.crawl(arrival.date().isoformat(), small_site())
    tick(project, arrival, hours=29)
    assert hook.alerts == []
    tick(project, arrival, hours=31)
    assert hook.alerts == [("example", f"{arrival + timedelta(days=1):%F}", ["missing_crawl"])]


def test_a_site_that_never_had_a_crawl_is_missed_too(project, hook):
    configure(project, hook, '[sites.example]\nexpect_every = "1d"')
    tick(project)
    assert hook.alerts == []
    tick(project, hours=31)
    assert hook.alerts == [("example", "2026-03-04", ["missing_crawl"])]


@pytest.mark.parametrize(
    ("crawler", "expected"), [('crawl = ["wget", "{out}"]', ["failed_crawl"]), ("", ["failed_run", "missing_crawl"])]
)
def test_only_a_failed_crawler_explains_that_days_missing_crawl(project, hook, crawler, expected):
    configure(project, hook, f'[sites.example]\nexpect_every = "1d"\n{crawler}')
    project.crawl(FIRST, small_site())
    note(project, SECOND, "wget ended with status 4.")
    tick(project)
    assert hook.alerts == [("example", SECOND, expected)]


@pytest.mark.parametrize("ticks_between", [False, True])
def test_a_backfill_sends_one_digest_and_holds_no_news_up(project, hook, ticks_between):
    days = past_days(25)
    for day in (*days, THIRD):
        empty_crawl(project, day)
    for number, day in enumerate([THIRD, *days[::2], *days[1::2]]):
        build(project, day)
        if ticks_between:
            tick(project, minutes=25 * number)
            assert hook.delivered[0]["title"] == f"example {THIRD}: complete_input failed"
    tick(project, hours=11)
    _, digest = hook.delivered
    assert digest["title"] == "example: digest of 25 alerts, 2025-01-01 to 2025-01-25"
    assert [alert["day"] for alert in digest["alerts"]] == days[::-1]
    assert digest["text"].endswith("and 5 more")


def test_old_days_that_trickle_in_are_gathered_too(project, hook):
    days = past_days(20)
    for number, day in enumerate(days):
        empty_crawl(project, day)
        build(project, day)
        tick(project, minutes=number)
    tick(project, hours=2)
    assert [message["type"] for message in hook.delivered] == [*["alert"] * 5, "digest"]
    assert sorted(day for _, day, _ in hook.alerts) == days


@given(st.sets(st.integers(0, 20)), st.lists(st.integers(0, 1400), max_size=8))
def test_batching_sends_news_at_once_and_every_alert_once_within_the_hour(ages, minutes_ago):
    alerts = [Alert("a", f"{NOON - timedelta(days=age):%F}", {"size_ratio": ""}) for age in ages]
    sent = batches(alerts, [NOON - timedelta(minutes=minutes) for minutes in minutes_ago], NOON)
    assert all([alert] in sent for alert in alerts if alert.day >= SECOND)
    assert len(sent) <= 2 + 3
    if min(minutes_ago, default=60) >= 60:
        assert sorted(alert.day for batch in sent for alert in batch) == sorted(alert.day for alert in alerts)


def test_with_nothing_new_no_day_is_opened_and_nothing_is_written(project, hook):
    for day, records in ((FIRST, small_site()), (SECOND, HOME_DOWN), (THIRD, RETITLED)):
        crawl_and_build(project, day, records)
    tick(project)
    before = project.stamps()
    with (
        mock.patch("crawl_pipeline.warehouse.site.Site.record", side_effect=AssertionError),
        mock.patch("duckdb.connect", side_effect=AssertionError),
    ):
        tick(project, minutes=1)
    assert project.stamps() == before


def test_a_day_whose_report_keeps_failing_is_alerted_in_full_and_once(project, hook):
    crawl_and_build(project, FIRST, small_site())
    project.crawl(SECOND, HOME_DOWN)
    build(project, SECOND, asset="incidents")
    note(project, SECOND)
    tick(project)
    tick(project, minutes=1)
    assert hook.alerts == [("example", SECOND, ["failed_run", "critical_findings"])]


def test_a_queued_alert_is_dropped_when_a_late_day_makes_its_diff_stale(project, hook):
    crawl_and_build(project, FIRST, small_site())
    crawl_and_build(project, THIRD, RETITLED)
    hook.failures, hook.status = 1, 404
    assert notify(Project.open(project.path), now=NOON)
    project.crawl(SECOND, RETITLED)
    tick(project)
    build(project, SECOND, THIRD)
    tick(project)
    assert hook.alerts == [("example", SECOND, ["size_ratio"])]


def test_deleting_crawls_and_rebuilding_repeats_nothing(project, hook):
    crawl_and_build(project, FIRST, small_site())
    crawl_and_build(project, SECOND, HOME_DOWN)
    tick(project)
    shutil.rmtree(project.path / "crawls" / "example")
    configure(project, hook, "[sites.example]\nlcp_tolerance_ms = 80")
    build(project, FIRST, SECOND)
    tick(project)
    assert hook.alerts == [("example", SECOND, ["critical_findings"])]


def test_an_alert_needs_no_query(project, hook):
    crawl_and_build(project, FIRST, small_site())
    crawl_and_build(project, SECOND, HOME_DOWN)
    with mock.patch("duckdb.connect", side_effect=AssertionError):
        tick(project)
    assert hook.alerts == [("example", SECOND, ["critical_findings"])]


def test_run_sends_what_is_due(project, hook):
    project.crawl(FIRST, small_site())
    project.crawl(SECOND, RETITLED)
    hook.failures = 2
    for _ in range(2):
        project.run(expect=1)
        assert hook.alerts == [("example", SECOND, ["size_ratio"])]
