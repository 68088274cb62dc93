"""What real crawlers and sites write, and what a day must make of it."""

import base64
import hashlib
import json
import shutil

import pytest

from crawl_pipeline.assets.pages import merge
from crawl_pipeline.extract.readers.base import Reading
from crawl_pipeline.model import urls
from crawl_pipeline.model.manifests import ChunkFacts, MergedManifest
from tests.readers.exports import report
from tests.support import HOST, cli, html, record, redirect, request, response, small_site

DAYS = ("2026-03-01", "2026-03-02", "2026-03-03")
NOINDEX = "<meta name=robots content=noindex>"
FINDINGS = "select kind, url from findings order by all"


def findings(project, *crawls):
    for day, records in zip(DAYS, crawls, strict=False):
        project.crawl(day, records)
    project.build()
    return project.rows(FINDINGS)


def rows_of(project, records, sql):
    project.crawl(DAYS[0], records)
    project.build(asset="pages")
    return project.rows(sql)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("resumed-206", []),
        ("revisit-sha-256-label", [("title_changed", "/a"), ("title_changed", "/b")]),
        ("long-meta-refresh", []),
        ("long-meta-refresh-hides-noindex", [("became_noindex", "/")]),
        (
            "query-charset",
            [(kind, f"/item?n={n}") for kind in ("became_error", "broken_link") for n in ("caf%E9", "tea")],
        ),
        ("lighthouse-hash-routes", [("slower", "/app/#/dash")]),
        ("cloudflare-mail-link", [("h1_changed", "/p5"), ("not_crawled", "/p3")]),
    ],
)
def test_sample_pairs(project, samples, name, expected):
    pair = sorted((samples / "faults" / name).iterdir())
    for day, side in zip(DAYS, pair, strict=False):
        (shutil.copytree if side.is_dir() else shutil.copy)(side, project.day(day) / side.name)
    project.build()
    assert project.rows(FINDINGS) == [(kind, f"https://shop.example{path}") for kind, path in expected]
    printed = cli("diff", *pair).out.split("The gravest findings:")[-1]
    assert sum(line.startswith("  ") for line in printed.splitlines()) == len(expected)


LONG = html("Long", head=NOINDEX, body="word " * 200 + "<h1>End</h1><a href=/last>last</a>").encode()


def part(start, end=None, **headers):
    """What a transfer of LONG leaves, if it starts and is dropped at these bytes."""
    headers["Content-Length"] = len(LONG) - start
    if start:
        headers["Content-Range"] = f"bytes {start}-{len(LONG) - 1}/{len(LONG)}"
    return request("/a") + response("/a", LONG[start:end], 206 if start else 200, headers)


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([part(0, 20), part(20, 500), part(500)], (200, "Long", "End", False, True)),
        (
            [response("/a", LONG, 206, {"Content-Range": f"bytes 0-{len(LONG) - 1}/{len(LONG)}"})],
            (200, "Long", "End", False, True),
        ),
        ([part(0, 20), part(500)], (200, None, None, None, False)),
        ([part(0, 20, ETag="one"), part(20, ETag="other")], (200, None, None, None, False)),
        ([part(500)], (None, None, None, None, False)),
    ],
    ids=["resumed twice", "whole range", "gap", "changed meanwhile", "alone"],
)
def test_a_206_is_joined_to_its_start_or_tells_nothing(project, records, expected):
    assert rows_of(project, records, "select status, title, h1, indexable, problem is null from pages") == [expected]


def refresh(content):
    return f'<meta http-equiv=refresh content="{content}">'


@pytest.mark.parametrize("in_header", [False, True])
def test_which_refreshes_are_redirects(project, in_header):
    cases = {
        "/now": ("0;url=/to", "/to"),
        "/soon": ("10.5, URL='/to'", "/to"),
        "/spaced": ("0 ; /to", "/to"),
        "/language": ("0;url=?lang=en", "/language?lang=en"),
        "/slash": ("0;url=/slash/", "/slash/"),
        "/item?id=1": ("5;url=?id=2", "/item?id=2"),
        "/session": ("1800;url=/logout", None),
        "/never": ("9" * 5_000 + ";url=/to", None),
        "/live": ("30;url=?refresh=1", None),
        "/news/": ("30;url=http://www.example.com/news/index.html", None),
        "/plain": ("5", None),
    }
    records = [
        response(url, headers={"Refresh": content}) if in_header else response(url, html(head=refresh(content)))
        for url, (content, _) in cases.items()
    ]
    got = rows_of(project, records, "select url, redirect_to from fetches")
    assert dict(got) == {url: target for url, (_, target) in cases.items()}


def test_a_revisit_borrows_a_meta_refresh_but_has_its_own_refresh_header(project):
    based, live = html(head="<base href=/elsewhere/>"), html(head=refresh("30;url=/live?again"))
    records = [
        response("/header", based, headers={"Refresh": "0;url=to"}),
        response("/without", based, kind="revisit"),
        response("/own", based, headers={"Refresh": "0;url=other"}, kind="revisit"),
        response("/meta", live),
        response("/live", live, kind="revisit"),
    ]
    assert dict(rows_of(project, records, "select url, redirect_to from fetches")) == {
        "/header": "/to",
        "/without": None,
        "/own": "/other",
        "/meta": "/live?again",
        "/live": None,
    }


def test_unavailable_after_is_judged_at_the_time_of_the_fetch(project):
    rule = "unavailable_after: 2026-03-01T12:00:00Z"
    body = html(head=f'<meta name=robots content="{rule}">')

    def crawl(date, kind):
        header = response("/header", headers={"X-Robots-Tag": rule}, date=date)
        return small_site(meta=response("/meta", body, kind=kind, date=date), header=header)

    got = findings(project, crawl("2026-03-01T11:00:00Z", "response"), crawl("2026-03-02T11:00:00Z", "revisit"))
    assert got == [("became_noindex", "/header"), ("became_noindex", "/meta")]


def test_a_query_is_escaped_in_the_charset_of_its_page(project):
    body = html(links=["é?n=café#é", "?n=&#x2603;"], head='<link rel=canonical href="/a?n=é">').encode("cp1252")
    latin = {"Content-Type": "text/html; charset=iso-8859-1"}
    records = [
        response("/a?n=%E9", body, headers=latin),
        response("/b/", body, headers=latin, kind="revisit"),
        response("/a?n=%C3%A9", body + b" ", headers=latin),
    ]
    assert dict(rows_of(project, records, "select url, canonical_url from pages")) == {
        "/a?n=%E9": "/a?n=%E9",
        "/b/": "/a?n=%E9",
        "/a?n=%C3%A9": "/a?n=%C3%A9",
    }
    assert project.rows("select dst_canonical from links where src like '%/b/' order by all") == [
        ("/b/%C3%A9?n=caf%E9",),
        ("/b/?n=%26%239731%3B",),
    ]


def test_a_disguised_mail_address_is_no_broken_link_and_takes_no_rank(project):
    mail = urls.DISGUISED_MAIL
    now = [*small_site(p1=response("/p1", html("Page 1", ["/", f"{mail}#a1b2"]))), response(mail, status=404)]
    assert findings(project, small_site(), now) == []
    assert project.rows("select count(*) from fetches where status = 404") == [(0,)]
    assert project.rows("select dst_pagerank from links where dst like '%cdn-cgi%'") == [(None,)]


def test_a_revisit_finds_its_original_under_any_spelling_of_the_digest(project):
    def spellings(digest):
        in_base32 = base64.b32encode(digest).decode()
        return [f"sha256:{digest.hex()}", f"SHA-256:{digest.hex().upper()}", f"sha-256:{in_base32}", in_base32.lower()]

    records = []
    for number in range(24):
        digests = spellings(hashlib.new(("md5", "sha1", "sha256")[number % 3], b"%d" % number).digest())
        block = b"HTTP/1.1 200\r\nContent-Type: text/html\r\n\r\n"
        headers = {"WARC-Payload-Digest": digests[number % 4]}
        records.append(record("response", f"/{number}", block + html(number).encode(), headers=headers))
        records += [
            record("revisit", f"/{number}/{way}", block, headers={"WARC-Payload-Digest": digest})
            for way, digest in enumerate(digests)
        ]
    assert rows_of(project, records, "select count(*) from pages where title = split_part(url, '/', 4)") == [(120,)]


def test_revisits_that_give_no_digest_of_their_original(project):
    def named(url, date):
        headers = {"WARC-Refers-To-Target-URI": f"<{HOST}/a>", "WARC-Refers-To-Date": date}
        return record("revisit", url, b"", headers=headers)

    unmodified = {
        "WARC-Profile": "http://netpreserve.org/warc/1.0/revisit/server-not-modified",
        "WARC-Payload-Digest": f"sha1:{hashlib.sha1().hexdigest()}",
    }
    project.crawl(DAYS[0], [response("/a", html("First"), date="2026-03-01T00:00:00.250Z"), response("/empty", "")])
    project.crawl(DAYS[1], [response("/a", html("Second"), date="2026-03-02T00:00:00Z")])
    revisits = [named("/b", "2026-03-01T00:00:00Z"), named("/c", "2026-02-01T00:00:00Z")]
    project.crawl(DAYS[2], [*revisits, record("revisit", "/a", b"", headers=unmodified)])
    project.build()
    assert project.rows("select url, status, title, problem is null from pages order by url") == [
        ("/a", 200, "Second", True),
        ("/b", 200, "First", True),
        ("/c", None, None, False),
    ]


@pytest.mark.parametrize(
    ("status", "rules", "kind"),
    [
        (200, "User-agent: Googlebot\nDisallow: /p1", "blocked"),
        (404, "User-agent: *\nDisallow: /", "not_crawled"),
        (503, "", "blocked"),
    ],
)
def test_the_status_of_robots_txt(project, status, rules, kind):
    robots = response("/robots.txt", rules, status, {"Content-Type": "text/plain"})
    assert (kind, "/p1") in findings(project, small_site(), [*small_site(p1=None), robots])


def test_links_redirects_and_canonicals_match_their_fetch_in_any_spelling(project):
    def crawl(status):
        return [
            *small_site(p1=response("/p1", html("Links", ["/a|b?q=^", "/%7eme", "/r%5B0%5d"]))),
            response("/a%7Cb?q=%5E", status=status),
            response("/~me", status=status),
            redirect("/r[0]", "/caf%c3%a9"),
            response("/caf%C3%A9", status=status),
            response("/x%7Cy", html(head='<link rel=canonical href="/x|y">')),
        ]

    got = findings(project, crawl(200), crawl(404))
    assert [url for kind, url in got if kind == "broken_link"] == ["/a%7Cb?q=%5E", "/caf%C3%A9", "/~me"]
    assert project.rows("select indexable from pages where url like '%/x%'") == [(True,)]
    assert f"{HOST}/p1" in project.cli("query", "back_links", f"{HOST}/a|b?q=^").out


def test_a_day_stored_in_the_older_spelling_gives_only_real_changes(project, monkeypatch):
    def crawl(title):
        return [
            *small_site(p1=response("/p1", html("Links", ["/gone|x", "/a|b"]))),
            response("/gone%7Cx", status=404),
            response("/a|b", html(title, ["/gone|x"], '<link rel=canonical href="/a|b">')),
            response("/c%7e", html(head='<link rel=canonical href="/d%5b">')),
            redirect("/r|", "/c%7e"),
            redirect("/e%7e", "/e~"),
            response("/e~"),
        ]

    with monkeypatch.context() as older:
        older.setattr(urls, "_respelled", str)
        older.setattr(urls, "_forms", urls._forms.__wrapped__)
        older.setattr(Reading, "facts", lambda reading, counts: ChunkFacts(datasource=reading.datasource, **counts))
        older.setattr(merge, "MergedManifest", lambda **given: MergedManifest(**given | {"has_older_urls": True}))
        project.crawl(DAYS[0], crawl("Old"))
        project.build()
    assert ("/a|b",) in project.rows("select url_canonical from pages")
    project.crawl(DAYS[1], crawl("New"))
    project.build(DAYS[1])
    assert project.rows(FINDINGS) == [("title_changed", "/a%7Cb")]


def measure(project, day, lcps):
    runs = [
        report(f"{HOST}/", requestedUrl=f"{HOST}/{end}", finalDisplayedUrl=f"{HOST}/{end}")
        | {"audits": {"largest-contentful-paint": {"numericValue": lcp}}}
        for end, lcp in lcps.items()
    ]
    (project.day(day) / "runs.json").write_text(json.dumps(runs * 3))


def test_hash_routes_are_compared_beside_a_crawl(project):
    measure(project, DAYS[0], {"#top": 500, "#/dash": 1_000, "#!login": 2_000, "#/dropped": 3_000})
    measure(project, DAYS[1], {"#/": 500, "#/dash": 9_000, "#!login": 2_000, "#/added": 3_000})
    assert findings(project, small_site(), small_site()) == [("slower", "/#/dash")]
    assert project.rows("select final_url, lcp_ms from snapshot where lcp_ms > 0 order by all") == [
        ("/", 500),
        ("/#!login", 2_000),
        ("/#/added", 3_000),
        ("/#/dash", 9_000),
    ]
    assert "1 lost measurement" in project.cli("diff", "--site", "example", *DAYS[:2]).out


def test_a_document_has_not_disappeared_while_its_routes_are_measured(project):
    measure(project, DAYS[0], {"": 500})
    measure(project, DAYS[1], {"#/dash": 500})
    assert findings(project) == [("new_page", "/#/dash")]
