"""Plays each story in stories/*.toml, day by day, and compares the alerts that arrive with those that it expects.

A story has a `site` (a shape of sites.py and a size) and a number of `days`, of which day 1 is the first crawl.
`faults` hold from day `from` to day `to`, or `on` the days listed; crawling.py reads them. `churn` pages leave each day
and as many arrive, and a `new_section` is added on a day. `alerts` lists every incident's event that is expected, by
`day` and `event`, with some words that it `says`. Its pages must be those of the fault numbered `fault`, with the pages
that this cut off, but for so many `other_urls`: a failing robots.txt, the targets of redirects, or pages that churn
took out of a lost section on the same day. `open` critical incidents are left at the end. A story with no `alerts` must
raise none of any kind.

`make drill` plays them all, and the other tests play those that are `quick`.
"""

import tomllib
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import pytest

from crawl_pipeline.alerts import notify
from crawl_pipeline.warehouse.project import Project
from tests.drill.crawling import Crawl, choose
from tests.drill.sites import SHAPES
from tests.receivers import Webhook
from tests.support import HOST

STORIES = {
    name: story
    for path in sorted((Path(__file__).parent / "stories").glob("*.toml"))
    for name, story in tomllib.loads(path.read_text()).items()
}
KEYS = {
    "site",
    "days",
    "faults",
    "alerts",
    "churn",
    "new_section",
    "settings",
    "as_table",
    "asks_again",
    "quick",
    "open",
}


def day_of(number):
    return date(2026, 3, 1) + timedelta(number - 1)


def is_active(fault, day):
    return day in fault["on"] if "on" in fault else fault.get("from", 1) <= day <= fault.get("to", day)


def evolve(site, story, day):
    if day > 1 and (churn := story.get("churn")):
        leaving = choose(site, {"pages": r"/product/|/\d+0$", "count": churn, "seed": "churn", "anew": True}, day)
        # Not as many arrive every day, but they do over any three.
        for url in (leaving * 2)[: churn + (day % 3 - 1) * churn // 2]:
            site.add_beside(url)
        for url in leaving:
            site.remove(url)
    if day == story.get("new_section"):
        site.add_section(f"{HOST}/new/", f"{HOST}/new/page/{{}}/", f"{HOST}/new/{{}}", len(site.pages) // 4, "novelty")


def play(project, story, hook):
    """Yields each day's number, its alerts, and a function that gives the pages that a fault has damaged."""
    shape, size = story["site"].split()
    site, ever_asked, crawl = SHAPES[shape](int(size)), set(), None
    project.settings(f'[alerts]\nwebhook = "{hook.url}"\n{story.get("settings", "")}')
    for day in range(1, story["days"] + 1):
        evolve(site, story, day)
        faults = [fault for fault in story.get("faults", ()) if is_active(fault, day)]
        working = (
            [url for url, fault in crawl.asked.items() if url in site.pages or "status" not in fault] if crawl else []
        )
        crawl = Crawl(site, day, faults, working if story.get("asks_again") else ())
        if story.get("as_table"):
            (project.day(str(day_of(day))) / "pages.csv").write_text("\n".join(crawl.table()))
        else:
            project.crawl(str(day_of(day)), crawl.records(), "crawl.warc")
        project.build(str(day_of(day)), asset="report")
        hook.delivered.clear()
        assert notify(Project.open(project.path), now=datetime.combine(day_of(day), time(12), UTC)) == []

        def damaged_by(fault, day=day, seeds=working, known=frozenset(ever_asked)):
            alone = Crawl(site, day, [fault], seeds if story.get("asks_again") else ())
            is_crawl_fault = fault.keys() & {"robots", "robots_status", "stop_at"}
            hit = set() if is_crawl_fault else set(choose(site, fault, day)) & alone.asked.keys()
            return (hit | (Crawl(site, day).asked.keys() - alone.asked.keys())) & known

        yield day, [alert for message in hook.delivered for alert in message["alerts"]], damaged_by
        ever_asked |= crawl.asked.keys()


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if story.get("quick") else pytest.mark.drill) for name, story in STORIES.items()],
)
def test_story(project, name):
    story = STORIES[name]
    assert story.keys() <= KEYS
    with Webhook() as hook:
        for day, alerts, damaged_by in play(project, story, hook):
            assert "alerts" in story or not alerts, (day, alerts)
            told = [incident for alert in alerts for incident in alert["incidents"]]
            expected = [each for each in story.get("alerts", ()) if each["day"] == day]
            assert len(told) == len(expected), (day, project.rows("select event, summary from incidents"))
            for each in expected:
                found = [
                    one for one in told if one["event"] == each["event"] and each.get("says", "") in one["summary"]
                ]
                assert len(found) == 1, (day, each, [one["summary"] for one in told])
                if each["event"] != "resolved":
                    pages = project.query(f"select url from incident_pages where id = '{found[0]['id']}'")
                    others = {page["url"] for page in pages} ^ damaged_by(story["faults"][each.get("fault", 1) - 1])
                    assert len(others) == each.get("other_urls", 0), (day, found, sorted(others)[:10])
            strays = "from findings where severity != 'info' and url not in (select url from incident_pages)"
            assert project.query(strays) == []
    still_open = project.query("select summary from incidents where state = 'open' and severity = 'critical'")
    assert len(still_open) == story.get("open", 0), still_open


def test_the_drill_is_as_large_as_the_manual_says():
    harmless = [story for story in STORIES.values() if "alerts" not in story]
    manual = (Path(__file__).parents[2] / "docs" / "incidents.md").read_text()
    assert f"{len(STORIES) - len(harmless)} stories of damage" in manual
    assert f"{sum(story['days'] - 1 for story in harmless)} harmless days" in manual
