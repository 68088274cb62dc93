"""Canonicals, refreshes and nofollow mean the same in every format."""

import json

import pytest

from tests.support import HOST, html, response

ONE, TWO = "2026-03-01", "2026-03-02"


@pytest.mark.parametrize(
    ("link", "canonical"),
    [('</b>; rel="canonical-draft"', None), ('</x>; rel=next, </b>; rel="Canonical other"', "/b")],
)
def test_every_format_reads_a_link_header_alike(project, link, canonical):
    project.crawl(ONE, [response("/a", headers={"Link": link})])
    record = {"url": f"{HOST}/a", "status": 200, "download_latency": 1, "resp_headers_Link": link}
    (project.day(TWO) / "crawl.jl").write_text(json.dumps(record))
    project.build()
    assert project.rows("select canonical_url from history") == [(canonical,)] * 2


@pytest.mark.parametrize(
    ("refresh", "target"), [("0; /b", "/b"), ("1;URL='/b'", "/b"), ("1800; url=/b", None), ("5; url=/a?x", None)]
)
def test_every_format_reads_a_refresh_alike(project, refresh, target):
    project.crawl(ONE, [response("/a", html(head=f'<meta http-equiv=refresh content="{refresh}">'))])
    (project.day(TWO) / "internal.csv").write_text(f"Address,Status Code,Meta Refresh 1\n{HOST}/a,200,{refresh}")
    project.build()
    for day in (ONE, TWO):
        assert project.rows("select redirect_to from fetches", "--day", day) == [(target,)]


@pytest.mark.parametrize(("rel", "nofollow"), [("noopener,UGC", True), ("nofollow-not", False)])
def test_every_format_reads_a_rel_alike(project, rel, nofollow):
    project.crawl(ONE, [response("/a", html(body=f'<a href="/b" rel="{rel}">b</a>'))])
    (project.day(TWO) / "inlinks.csv").write_text(f'Type,Source,Destination,Rel\nHyperlink,{HOST}/a,{HOST}/b,"{rel}"')
    project.build()
    for day in (ONE, TWO):
        assert project.rows("select nofollow from links", "--day", day) == [(nofollow,)]
