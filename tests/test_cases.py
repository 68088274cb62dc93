"""The diff's cases are data: each table in tests/cases/*.toml is one test.

`both`, `before` and `now` map a URL to its answer. Each of VIEWS lists every row that is expected, with the columns
that matter. A page is in a WARC, or with `in_table` in a table of pages, and then its `links` are in a link table.
A home page in a WARC links to every URL of its crawl that is not `unlinked`.
"""

import json
import tomllib
from pathlib import Path

import pytest

from crawl_pipeline.model.kinds import kinds
from tests.support import HOST, html, redirect, request, response

VIEWS = {"diff", "changes", "redirect_diff", "broken_links", "findings"}
CASES = {
    name: case
    for path in sorted((Path(__file__).parent / "cases").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text()).items()
}


def records(url, page):
    if page.get("failed"):
        return request(url)
    if "redirect" in page:
        return redirect(url, page["redirect"], page.get("status", 301))
    head = "".join(f'<meta name="{name}" content="{page[name]}">' for name in ("robots", "description") if name in page)
    head += f'<link rel="canonical" href="{page["canonical"]}">' if "canonical" in page else ""
    body = html(page.get("title", "Page"), page.get("links", ()), head, f"<h1>{page.get('h1', 'Heading')}</h1>")
    return response(url, page.get("body", body), page.get("status", 200), page.get("headers"))


def lighthouse(url, page, run):
    return {
        "lighthouseVersion": "12.0.0",
        "fetchTime": f"2026-03-01T00:00:0{run}Z",
        "mainDocumentUrl": HOST + url,
        "configSettings": {"formFactor": page.get("device", "mobile")},
        "audits": {"largest-contentful-paint": {"numericValue": page["lcp"][run]}},
        "categories": {"performance": {"score": page.get("score", 90) / 100}},
    }


def write_csv(path, header, rows):
    if rows:
        path.write_text("\n".join([header, *rows]))


def write_day(project, day, pages):
    home = pages.get("/", {})
    links = [url for url, page in pages.items() if not page.get("unlinked")]
    if not home.get("in_table"):
        pages = pages | {"/": home | {"links": [*links, *home.get("links", ())]}}
    if crawled := [records(url, page) for url, page in pages.items() if not page.get("in_table")]:
        project.crawl(day, crawled)
    tabled = {HOST + url: page for url, page in pages.items() if page.get("in_table")}
    statuses = [f"{url},{page.get('status', 200)},{page.get('canonical', '')}" for url, page in tabled.items()]
    write_csv(project.day(day) / "pages.csv", "url,status,canonical", statuses)
    pairs = [f"{url},{HOST}{target}" for url, page in tabled.items() for target in page.get("links", ())]
    write_csv(project.day(day) / "links.csv", "src,dst", pairs)
    for number, (url, page) in enumerate(pages.items()):
        for run in range(len(page.get("lcp", ()))):
            (project.day(day) / f"{number}-{run}.json").write_text(json.dumps(lighthouse(url, page, run)))
    verdicts = [f"{HOST}{url}/sf,200,{page['sheet']}" for url, page in pages.items() if "sheet" in page]
    write_csv(project.day(day) / "sheet.csv", "url,status,indexable", verdicts)


@pytest.mark.parametrize("name", CASES)
def test_case(project, name):
    case = CASES[name]
    assert case.keys() <= {"settings", "both", "before", "now", "diagnosis", *VIEWS}
    project.settings(f"[sites.example]\n{case.get('settings', '')}")
    for day, side in (("2026-03-01", "before"), ("2026-03-02", "now")):
        write_day(project, day, case.get("both", {}) | case.get(side, {}))
    size_ratio = project.build().checks[-1]
    project.build(asset="incidents")

    assert case.keys() & {"diagnosis", *VIEWS}
    if "diagnosis" in case:
        assert not size_ratio.passed
        assert case["diagnosis"] in size_ratio.message
    for view in case.keys() & VIEWS:
        rows = json.loads(json.dumps(project.query(f"from {view}")).replace(HOST, ""))
        rows = [{column: "NULL" if value is None else value for column, value in row.items()} for row in rows]
        assert len(rows) == len(case[view]), rows
        for expected in case[view]:
            assert [row for row in rows if row | expected == row], (expected, rows)


def test_the_cases_cover_every_kind_of_finding_and_every_reason():
    assert {row["kind"] for case in CASES.values() for row in case.get("findings", ())} == {
        kind.kind for kind in kinds(())
    }
    reasons = {row.get("reason") for case in CASES.values() for row in case.get("diff", ())}
    assert reasons >= {"respelled", "redirects", "fetch_failed", "blocked", "unlinked", "not_crawled", "new", "NULL"}


def test_findings_go_by_rank_and_only_important_pages_are_critical(project):
    def site(status):
        hubs = {f"/shop/{n}": {"links": [f"/shop/{m}" for m in range(30)] + ["/"]} for n in range(30)}
        return hubs | {"/tag/rare": {"status": status}, "/shop/0": {"status": status}, "/": {"title": str(status)}}

    write_day(project, "2026-03-01", site(200))
    write_day(project, "2026-03-02", site(500))
    project.build()
    assert project.rows("select url, severity, segment from findings where kind = 'became_error'") == [
        ("/shop/0", "critical", "/shop/"),
        ("/tag/rare", "warning", "/tag/"),
    ]
    project.settings("[sites.example.segments]\n\"it's tags\" = '/tag/'")
    assert project.rows("select segment, pages, changed, critical from segments") == [
        ("other", 31, 2, 1),
        ("it's tags", 1, 1, 0),
    ]
    # /tag/rare has two findings, since the link to it broke too.
    assert project.rows("select pagerank_at_stake from segments where pages = 1") == project.rows(
        "select distinct pagerank from findings where url like '%/rare'"
    )
