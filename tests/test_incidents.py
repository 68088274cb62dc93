"""Incidents as users meet them: the commands, the verdicts, the settings and the alerts."""

import json
import re
from datetime import date, timedelta

import pytest

from tests.receivers import Webhook
from tests.support import HOST, cli, html, redirect, request, response

NOINDEX = '<meta name="robots" content="noindex">'


def day(number):
    return str(date(2026, 3, 1) + timedelta(number - 1))


def shop(broken=(), head=NOINDEX, status=200, products=30, title="{}"):
    """A home page, 30 products and 60 articles. The URLs that start with any of `broken` get `head` and `status`."""
    paths = [*(f"/product/{n}" for n in range(products)), *(f"/blog/{n}" for n in range(60))]

    def page(path):
        is_hit = path.startswith(tuple(broken))
        return response(path, html(title.format(path), ["/"], head * is_hit), status if is_hit else 200)

    return [response("/", html("Home", paths)), *map(page, paths)]


def play(project, *crawls, first=1):
    for number, records in enumerate(crawls, first):
        project.crawl(day(number), records)
        project.build(day(number), asset="incidents")


def test_no_verdict_is_fine_while_a_critical_incident_is_open(project):
    summary = "All 30 pages in /product/ became noindex."
    play(project, shop(), shop(["/product/"]))
    project.crawl(day(3), shop(["/product/"]))
    project.crawl(day(3), shop(), site="other")
    for out in (project.run().out, project.run().out):
        assert "open: 1 critical incident" in out
        assert f"{summary} Since {day(2)}." in out
    report = (project.published(day(3)) / "report.html").read_text()
    assert '<h1 class="critical">1 critical incident</h1>' in report
    assert summary in report
    assert summary in project.cli("status", "--site", "example").out
    assert re.search(rf"example +✓ +! +!\n.*{re.escape(summary)}", project.cli("status").out, re.DOTALL)
    assert [row["critical"] for row in json.loads(project.cli("status", "--format", "json").out)] == [0, 1, 1, 0]


def test_the_command_lists_open_incidents_gravest_first(project):
    play(project, shop(), shop(["/blog/7"], "", 404), shop(["/product/", "/blog/7"]))
    listed = json.loads(project.cli("incidents", "--format", "json").out)
    assert [(each["severity"], each["pages"], each["opened"]) for each in listed] == [
        ("critical", 30, day(3)),
        ("warning", 1, day(3)),
    ]
    assert (listed[0]["site"], listed[0]["day"], listed[0]["kind"]) == ("example", day(3), "became_noindex")
    table = project.cli("incidents").out
    assert re.search(rf"{listed[0]['id']} +critical +open +{day(3)} +30 +All 30 pages", table)
    assert "--all shows 1 more" in table
    assert re.search("resolved .* began to answer 404", project.cli("incidents", "--all").out)
    assert "No incident is open" in project.cli("incidents", "--day", day(1)).out
    assert project.cli("incidents", "--day", day(9)).code == 2


def test_the_command_says_when_it_cannot_show_the_latest_crawl(project):
    project.crawl(day(1), shop())
    assert (project.cli("incidents").code, project.cli("incidents", "--format", "json").out) == (2, "")
    play(project, shop(), shop(["/product/"]))
    project.crawl(day(3), shop())
    result = project.cli("incidents")
    assert "All 30 pages" in result.out
    assert f"{day(3)} has no incidents yet, so this is {day(2)}" in result.err


def test_a_change_on_the_day_that_the_scope_changes_is_told(project):
    with Webhook() as hook:
        play(project, shop())
        project.settings(f'[alerts]\nwebhook = "{hook.url}"\n[sites.example]\nexclude = ["/blog/1"]')
        project.crawl(day(2), shop(["/product/"]))
        assert "All 30 pages in /product/ became noindex." in project.run(expect=1).out
    assert hook.alerts == [("example", day(2), ["same_scope", "critical_findings"])]
    assert project.rows("select kind, count(*) from findings group by all") == [("became_noindex", 30)]
    assert project.rows("select field, count(*) from changes group by all") == [("indexable", 30)]
    assert project.cli("query", "from diff").code == 2


def test_pages_that_another_crawl_setting_leaves_out_are_not_lost(project):
    play(project, shop())
    (project.day(day(2)) / "scope.json").write_text('{"depth": 1}')
    play(project, shop(["/blog/7"])[:1] + shop(["/blog/7"])[31:], first=2)
    assert project.rows("select kind, url from findings") == [("became_noindex", "/blog/7")]


@pytest.mark.parametrize("partner", [response, lambda url, *_: request(url)], ids=["error", "timeout"])
def test_a_partners_page_behind_a_redirect_is_not_ours(project, partner):
    ours = [*shop(), redirect("/partner", "https://partner.example/")]
    play(project, [*ours, response("https://partner.example/")], [*ours, partner("https://partner.example/", "", 500)])
    assert project.rows("select url from diff") == [("https://partner.example/",)]
    assert project.rows("from findings") == []


def test_a_site_that_is_reached_through_a_redirect_is_ours(project):
    door = redirect("https://old.example/", f"{HOST}/")
    play(project, [door, response("/")], [door, response("/", status=500)])
    assert project.rows("select severity, summary from incidents") == [("critical", "/ began to answer 500.")]


def test_a_warning_is_accepted_and_a_critical_incident_is_not(project):
    damaged = shop(["/product/", "/blog/7"])
    for number, records in ((1, shop()), (2, damaged), (15, damaged), (16, damaged)):
        play(project, records, first=number)
    states = "select severity, state from incidents"
    assert project.rows(states, "--day", day(15)) == [("critical", "open"), ("warning", "open")]
    assert project.rows(states) == [("critical", "open"), ("warning", "accepted")]


def test_what_is_remembered_and_for_how_long(project, monkeypatch):
    monkeypatch.setattr("crawl_pipeline.assets.registry.CRAWLS_REMEMBERED", 3)
    monkeypatch.setattr("crawl_pipeline.assets.registry.CRAWLS_TO_REOPEN", 2)

    def without(*paths, broken=()):
        return [record for record in shop(broken) if not any(f"{HOST}{path}".encode() in record for path in paths)]

    gone = ["/product/", "/blog/7"]
    play(project, shop(), without(*gone), without(*gone, "/blog/8"), *[without(*gone, "/blog/8")] * 2)
    assert project.rows("select severity, pages from incidents where state = 'open'") == [("critical", 32)]
    play(project, shop(["/blog/7", "/blog/8"]), shop(), shop(), first=6)
    assert project.rows("select url from findings where kind = 'became_noindex'", "--day", day(6)) == [("/blog/8",)]
    resolved = "select count(*) from incidents where kind = 'not_crawled'"
    assert [project.rows(resolved, "--day", day(number)) for number in (7, 8)] == [[(1,)], [(0,)]]


def test_the_thresholds_are_settings(project):
    play(project, shop(), shop(["/product/1"]))
    assert project.rows("select severity, pages from incidents") == [("warning", 11)]
    for setting, severity in (
        ("", "critical"),
        ("critical_site_share = 0.2", "warning"),
        ("critical_site_share = 0.2\ncritical_segment_share = 0.3", "critical"),
    ):
        project.settings(f"[sites.example]\ncritical_pages = 10\n{setting}")
        project.build(asset="incidents")
        assert project.rows("select severity from incidents") == [(severity,)]


@pytest.mark.parametrize(
    ("mute", "message"),
    [
        ('reason = "x"', "needs a `kind`, a `url`"),
        ('kind = "noindex"', "became_noindex"),
        ('url = "("', "not an RE2"),
        ('url = "/"\nuntil = "1/2/2027"', "mute.0.until"),
    ],
)
def test_a_bad_mute_is_named(project, mute, message):
    project.settings(f"[[sites.example.mute]]\n{mute}")
    assert message in project.run(expect=2).err


def test_a_muted_hub_mutes_only_the_consequences_that_its_pattern_fits(project):
    def site(status):
        hub = response("/sale/", html("Sale", ["/sale/1", "/other"] * (status == 200)), status)
        children = [response("/sale/1"), response("/other")] * (status == 200)
        return [response("/", html("Home", ["/sale/"])), hub, *children]

    project.settings('[[sites.example.mute]]\nkind = "became_error"\nurl = "/sale/"\nreason = "Over"')
    play(project, site(200), site(404))
    assert project.rows("select url, state, mute_reason from incident_pages join incidents using (id) order by 1") == [
        ("/other", "open", None),
        ("/sale/", "muted", "Over"),
        ("/sale/1", "muted", "Over"),
    ]


def test_the_webhook_hears_of_an_incident_from_its_opening_to_its_end(project):
    with Webhook() as hook:
        project.settings(f'[alerts]\nwebhook = "{hook.url}"')
        for number, records in enumerate([shop(), shop(["/product/"]), shop(["/product/"]), shop()], 1):
            project.crawl(day(number), records)
            project.run()
    opened, resolved = hook.delivered
    (incident,) = opened["alerts"][0]["incidents"]
    assert incident == {
        "id": project.rows("select id from incidents")[0][0],
        "event": "opened",
        "kind": "became_noindex",
        "severity": "critical",
        "summary": "All 30 pages in /product/ became noindex.",
        "pages": 30,
    }
    assert opened["alerts"][0]["problems"] == [{"name": "critical_findings", "diagnosis": incident["summary"]}]
    assert resolved["alerts"][0]["incidents"] == [incident | {"event": "resolved"}]
    assert (resolved["title"], resolved["alerts"][0]["problems"]) == (
        f"example {day(4)}: critical incident resolved",
        [],
    )
    assert resolved["text"].startswith(f"Resolved: {incident['summary']}")


def test_run_says_when_it_holds_an_alert_back(project):
    with Webhook() as hook:
        project.settings(f'[alerts]\nwebhook = "{hook.url}"')
        for number, records in enumerate([shop(), shop(), shop(["/product/"])], 1):
            project.crawl(day(number), records)
        project.run("--day", day(1))
        assert f"example {day(3)} is held back until {day(2)} is built" in project.run("--day", day(3)).err
        assert hook.alerts == []
        assert "held back" not in project.run().err
        play(project, shop(), shop(["/product/"]), first=4)
        assert "It is flapping, so its alert is held back" in project.run().out
    assert [alert[1] for alert in hook.alerts] == [day(3), day(4)]


def test_diff_prints_incidents_and_can_fail_on_them(project):
    crawls = [shop(), shop(["/product/"]), shop(["/blog/7"]), shop(title="{} | New")[:9] + shop()[9:]]
    base, flood, single, harmless = (project.crawl(day(n), records) for n, records in enumerate(crawls, 1))
    result = cli("diff", base, flood)
    assert (result.code, result.out.count("All 30 pages in /product/ became noindex.")) == (0, 1)
    codes = [
        [cli("diff", base, each, "--fail-on", level).code for level in ("critical", "warning")]
        for each in (flood, single, harmless)
    ]
    assert codes == [[1, 1], [0, 1], [0, 0]]
    for mute, code in (("", 1), ('[[sites.example.mute]]\nurl = "/product/"', 0)):
        project.settings(mute)
        project.build(day(1), day(2), asset="incidents")
        for sides in ((day(1), day(2)), (base, flood)):
            result = project.cli("diff", "--site", "example", *sides, "--fail-on", "critical")
            assert (result.code, "All 30 pages" in result.out) == (code, True)


@pytest.mark.parametrize(
    ("before", "now", "diagnosis"),
    [
        (shop(), shop(["/blog/"]), "A real change: All 60 pages in /blog/ became noindex."),
        (shop(["/blog/"], "", 503), shop(), "A recovery: All 60 pages in /blog/ recovered."),
        ([response("/", "", 503)], shop(), "A recovery: 90 of 91 pages appeared."),
        (
            shop(),
            [*shop()[:31], response("/robots.txt", "User-agent: *\nDisallow: /b\nDisallow: /b*g/")],
            "A robots.txt rule: All 60 pages in /blog/ became blocked by robots.txt (Disallow: /b*g/).",
        ),
        (shop(title="{} | Acme"), shop(title="{} | Acme Inc"), 'In the title of 90 pages, " Inc" was added.'),
        (shop(title="Buy {}"), shop(title="Get {}"), 'In the title of 90 pages, "Buy" became "Get".'),
    ],
    ids=["folder", "recovery", "outage", "robots", "addition", "edit"],
)
def test_size_ratio_names_the_cause(project, before, now, diagnosis):
    result = cli("diff", project.crawl(day(1), before), project.crawl(day(2), now))
    assert diagnosis in result.out.splitlines()[-1]


@pytest.mark.parametrize(
    "pattern", ["/{n}?sid={id}", "/p?s.id={id}&n={n}", "/p?n={n}&sid={id}", "/{n};jsessionid={id}?a=1"]
)
def test_the_rewrite_rule_that_is_suggested_ends_the_churn(project, pattern):
    for number in (1, 2):
        project.crawl(day(number), [response(pattern.format(n=n, id=f"x{number}{n}")) for n in range(10)])
    project.settings("[sites.example]\n" + re.search("rewrite = .*", project.run(expect=1).out)[0])
    project.run("--rescope")
    assert project.rows("select count(*), (select count(*) from diff) from snapshot") == [(10, 0)]


def with_products(answer, records=None):
    """The shop, in which each product's record is what `answer` gives for its path."""
    home, *pages = records or shop()
    return [home, *(answer(f"/product/{n}") for n in range(30)), *pages[30:]]


def states(project):
    return project.rows("select state, severity, summary from incidents")


@pytest.mark.parametrize("first", [shop(["/product/"]), shop(["/product/"], "", 404)], ids=["noindex", "404"])
def test_redirecting_damaged_pages_to_the_home_page_is_no_repair(project, first):
    play(project, shop(), first, with_products(lambda path: redirect(path, "/")))
    now, before = states(project)
    assert now == ("open", "critical", "All 30 pages in /product/ began to redirect to one page (/).")
    assert before[0] == "resolved"


def test_a_fault_that_takes_another_form_is_one_open_incident(project):
    play(project, shop(), shop(["/product/"], "", 500), shop(["/product/"], "", 404), shop(["/product/"], "", 503))
    assert project.rows("select summary from incidents where state = 'open'", "--day", day(3)) == [
        ("All 30 pages in /product/ began to answer 404.",)
    ]
    # An error that may pass does not show that the pages are back.
    assert ("open", "critical", "All 30 pages in /product/ began to answer 404.") in states(project)


def test_new_pages_that_are_not_indexable_make_up_for_nothing(project):
    def arrivals(head):
        return [response(f"/product/new-{n}", html(head=head)) for n in range(30)]

    for head, severity in ((NOINDEX, "critical"), ("", "warning")):
        play(project, shop(), [*shop(products=0), *arrivals(head)])
        assert project.rows("select severity, pages from incidents") == [(severity, 30)]


def test_a_fault_in_two_small_folders_is_critical_if_they_are_together(project):
    def site(head):
        return [*shop(), *(response(f"/{folder}/{n}", html(head=head)) for folder in "ab" for n in range(12))]

    play(project, site(""), site(NOINDEX))
    assert project.rows("select severity, pages from incidents") == [("critical", 12)] * 2


def test_a_large_tie_in_rank_makes_no_page_important(project):
    def site(status):
        ring = [response(f"/{n}", html(links=["/", f"/{(n + 1) % 60}"]), 200 if n else status) for n in range(60)]
        return [response("/", html(links=[f"/{n}" for n in range(60)])), *ring, response("/orphan")]

    play(project, site(200), site(404))
    assert states(project) == [("open", "warning", "/0 began to answer 404.")]


def test_only_our_own_groups_of_robots_txt_are_blamed(project):
    rules = "User-agent: BadBot\nDisallow: /product/1\n\nUser-agent: *\nUser-agent: Other\r\nDisallow: /product/ # no"
    play(project, shop(), [shop()[0], *shop()[31:], response("/robots.txt", rules)])
    assert states(project)[0][2] == "All 30 pages in /product/ became blocked by robots.txt (Disallow: /product/)."


def test_a_resolved_incident_is_told_as_it_was_at_its_worst(project):
    play(project, shop(), shop(["/product/"]), shop(["/product/7"]), shop())
    assert states(project) == [("resolved", "critical", "All 30 pages in /product/ became noindex.")]
    assert project.rows("select count(*) from incident_pages") == [(30,)]


def test_a_repair_that_is_crawled_on_the_same_day_is_told_and_a_mute_is_not(project):
    def events():
        project.run()
        return [each["event"] for message in hook.delivered for each in message["alerts"][0]["incidents"]]

    with Webhook() as hook:
        alerts = f'[alerts]\nwebhook = "{hook.url}"\n'
        project.settings(alerts)
        play(project, shop(), shop(["/product/"]))
        assert events() == ["opened"]
        project.crawl(day(2), shop())
        assert events() == events() == ["opened", "resolved"]
        play(project, shop(["/product/"]), first=3)
        assert events() == ["opened", "resolved", "opened"]
        project.settings(alerts + '[[sites.example.mute]]\nurl = "/"')
        assert events() == ["opened", "resolved", "opened"]


def test_a_damaged_file_of_incidents_is_named(project):
    play(project, shop(), shop(["/product/"]))
    (project.published(day(2)) / "incidents.parquet").write_text("junk")
    project.crawl(day(3), shop())
    for result in (project.run(expect=2), project.cli("incidents")):
        assert (result.code, "incidents.parquet is damaged" in result.err) == (2, True)


@pytest.mark.parametrize("recrawled", [2, 3])
def test_a_repair_that_a_new_crawl_of_the_day_undoes_is_taken_back(project, recrawled):
    with Webhook() as hook:
        project.settings(f'[alerts]\nwebhook = "{hook.url}"')
        play(project, shop())
        for number, records in ((2, shop(["/product/"])), (recrawled, shop()), (recrawled, shop(["/product/"]))):
            project.crawl(day(number), records)
            project.run()
            project.run()
    told = [each["event"] for message in hook.delivered for each in message["alerts"][0]["incidents"]]
    assert told == ["opened", "resolved", "opened"]
