"""What makes up a day: revisits, several files, files carried forward and files deleted."""

import shutil

import pyarrow.parquet as pq
import pytest

from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.errors import PipelineError, UnreadableError
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.site import Site
from tests.support import html, record, redirect, request, response, small_site

ONE, TWO, THREE = "2026-03-01", "2026-03-02", "2026-03-03"
CARRY = "[sites.example]\ncarry_forward = true"
BODY = html("Original", ["/x"])


def titles(project, *arguments):
    return dict(project.rows("select url, title from pages", *arguments))


def state(project, day):
    return Plan(Site(Project.open(project.path), "example")).status(day, "diff").state


def test_a_revisit_borrows_the_body_and_keeps_its_own_headers(project):
    project.crawl(ONE, [response("/a", BODY), response("/b", BODY), response("/c", html("C", ["/y"]))])
    project.crawl(
        TWO,
        [
            response("/a", BODY, kind="revisit", headers={"X-Robots-Tag": "none"}),
            response("/copy", BODY, kind="revisit"),
            response("/c", "", 304),
            response("/orphan", "never seen", kind="revisit"),
        ],
    )
    project.build()
    assert project.rows("select url, status, title, indexable from pages order by url") == [
        ("/a", 200, "Original", False),
        ("/c", 200, "C", True),
        ("/copy", 200, "Original", True),
        ("/orphan", 200, None, None),
    ]
    assert project.rows("select src, dst, nofollow from links order by src") == [
        ("/a", "/x", True),
        ("/c", "/y", False),
        ("/copy", "/x", False),
    ]
    assert [(lender["day"], lender["name"]) for lender in project.manifest(TWO)["lenders"]] == [(ONE, "crawl.warc.gz")]


def test_a_revisit_without_headers_finds_its_original_by_id_in_another_file(project):
    original = record(
        "response", "/a", b"HTTP/1.1 200 OK\r\n\r\n" + BODY.encode(), headers={"WARC-Record-ID": "<urn:1>"}
    )
    project.crawl(ONE, [original], "z.warc")
    project.crawl(ONE, [record("revisit", "/b", b"", headers={"WARC-Refers-To": "<urn:1>"})], "a.warc")
    project.build()
    assert titles(project) == {"/a": "Original", "/b": "Original"}
    assert project.rows("select src from links order by src") == [("/a",), ("/b",)]


def test_a_day_built_before_its_lender_goes_stale(project):
    project.crawl(ONE, [response("/a", BODY)])
    project.crawl(TWO, [response("/a", BODY, kind="revisit")])
    project.build(TWO)
    assert titles(project) == {"/a": None}
    project.build(ONE)
    assert state(project, TWO) is State.STALE
    project.build(TWO)
    assert (titles(project), project.rows("from diff")) == ({"/a": "Original"}, [])


def test_the_latest_fetch_counts_and_so_do_its_links_alone(project):
    late, early = "2026-03-01T09:00:00Z", "2026-03-01T08:00:00Z"
    project.crawl(ONE, [response("/t", html("late", ["/1"]), date=late), response("/tie", html("a"))], "a.warc")
    project.crawl(
        ONE,
        [
            response("/t#x", html("early", ["/2"]), date=early),
            response("/tie", html("b1")),
            response("/tie", html("b2")),
            response("/cookie", html("answered")),
            redirect("/cookie", "/cookie"),
            request("/t"),
        ],
        "b.warc",
    )
    project.build()
    assert titles(project) == {"/t": "late", "/tie": "b2", "/cookie": "answered"}
    assert project.rows("select dst from links") == [("/1",)]
    assert project.rows("from redirects") == []


def test_files_of_several_formats_merge(project):
    project.crawl(ONE, [response("/a", html("From the WARC", ["/x"]))])
    day = project.day(ONE)
    (day / "pages.csv").write_text(
        "url,status,title,lcp_ms\nhttps://example.com/a,200,Table,900\nhttps://example.com/b,200,B,\n"
    )
    links = ["https://example.com/a,https://example.com/no", "https://example.com/b,https://example.com/1"]
    (day / "in.csv").write_text("\n".join(["src,dst", *links]))
    (day / "out.csv").write_text("\n".join(["src,dst", *links, "https://example.com/b,https://example.com/2"]))
    project.build()
    assert project.rows("select final_url, title, lcp_ms from snapshot order by 1") == [
        ("/a", "From the WARC", 900),
        ("/b", "B", None),
    ]
    assert project.rows("select src, dst from links order by all") == [("/a", "/x"), ("/b", "/1"), ("/b", "/2")]


def test_documents(project):
    def typed(url, kind, status=200):
        return response(url, "x", status, {"Content-Type": kind})

    parts = ["image/svg+xml", "text/css", "application/javascript", "font/woff2", "application/json", "text/xml"]
    records = [
        *(typed(f"/part{number}", kind) for number, kind in enumerate(parts)),
        typed("/robots.txt", "text/plain"),
        typed("/paper.pdf", "application/pdf"),
        typed("/broken.png", "image/png", 404),
        typed("/strict", "application/xhtml+xml"),
        request("/frame", headers={"Sec-Fetch-Dest": "iframe"}) + response("/frame"),
        response("/refresh", html(head='<meta http-equiv=refresh content="0;url=/strict">')),
        response("/reload", html(head='<meta http-equiv=refresh content="60;url=/reload">')),
    ]
    project.crawl(ONE, records)
    project.build()
    assert project.rows("select final_url from snapshot order by 1") == [
        ("/broken.png",),
        ("/paper.pdf",),
        ("/reload",),
        ("/strict",),
    ]
    assert project.rows("select count(*) from fetches") == [(len(records),)]


def test_redirect_chains_loops_and_the_limit(project):
    chain = [redirect(f"/{n}", f"/{n + 1}") for n in range(5000)]
    project.crawl(
        ONE,
        [*chain, response("/5000"), redirect("/a", "/b", 302), redirect("/b", "/a"), redirect("/me", "/me")],
        "c.warc",
    )
    project.build()
    assert project.rows("from redirects where url similar to '.*/(4998|4900|4899|a|me)' order by url") == [
        ("/4899", None, None, 301, True),
        ("/4900", "/5000", 100, 301, False),
        ("/4998", "/5000", 2, 301, False),
        ("/a", None, None, 302, True),
        ("/me", None, None, 301, True),
    ]


def test_carry_forward_replaces_keeps_and_drops(project):
    project.settings(CARRY)
    for name in "abc":
        project.crawl(ONE, [response(f"/{name}", html("old"))], f"{name}.warc")
    project.crawl(TWO, [response("/a", html("new"))], "a.warc")
    (project.day(TWO) / "b.warc.removed").touch()
    project.build()
    assert titles(project) == {"/a": "new", "/c": "old"}

    project.crawl(ONE, [response("/c", html("corrected"))], "c.warc")
    assert state(project, TWO) is State.STALE
    project.build()
    assert titles(project) == {"/a": "new", "/c": "corrected"}


def test_later_days_carry_a_failed_days_readable_files(project):
    project.settings(CARRY)
    for day in (ONE, TWO):
        project.crawl(day, [response("/a", html(day))], "a.warc")
    project.crawl(ONE, [response("/b", html(ONE))], "b.warc")
    project.crawl(TWO, [response("/b")[:-9]], "b.warc")
    project.crawl(THREE, [response("/c", html(THREE))], "c.warc")
    project.build(THREE)
    expected = {"/a": TWO, "/b": ONE, "/c": THREE}
    assert titles(project) == expected

    project.build()
    assert state(project, TWO) is State.BLOCKED
    shutil.rmtree(project.path / "crawls")
    project.build()
    assert state(project, THREE) is State.DONE
    assert titles(project) == expected


def test_deleting_raw_files_never_shrinks_a_day(project):
    first = project.crawl(ONE, small_site(), "a.warc")
    project.crawl(ONE, [response("/extra")], "b.warc")
    project.build()
    before = project.stamps()
    first.unlink()
    project.build()
    assert project.stamps() == before

    project.settings("[sites.example]\ncolumns = {title = 'Titel'}")
    shutil.rmtree(project.day(ONE))
    project.build()
    assert len(titles(project)) == 12
    (project.day(ONE) / "b.warc.removed").touch()
    project.build()
    assert len(titles(project)) == 11

    project.crawl(ONE, [response("/again")], "c.warc")
    project.build()
    assert len(titles(project)) == 12


def test_with_carry_forward_a_later_day_wins_even_if_its_rows_have_no_time(project):
    project.settings(CARRY)
    project.crawl(ONE, [response("/a"), response("/b")])
    a, b = "https://example.com/a", "https://example.com/b"
    (project.day(ONE) / "speed.csv").write_text(f"url,lcp_ms,device\n{b},1000,mobile")
    (project.day(ONE) / "links.csv").write_text(f"src,dst\n{a}/t,{a}\n{a}/t,{b}")
    (project.day(TWO) / "a-check.csv").write_text(f"url,status\n{a},404")
    (project.day(TWO) / "a-speed.csv").write_text(f"url,lcp_ms,device\n{b},3000,desktop")
    (project.day(TWO) / "a-links.csv").write_text(f"src,dst\n{a}/t,{b}")
    project.build()
    assert project.rows("select final_url, status, lcp_ms, device from snapshot order by 1") == [
        ("/a", 404, None, None),
        ("/b", 200, 3000, "desktop"),
    ]
    assert project.rows("select dst from links") == [("/b",)]


def test_no_cookie_or_password_reaches_the_warehouse(project):
    project.settings("[sites.example]\ncrawl = ['wget', '--password=s3cret', '{out}']")
    url = "https://user:s3cret@example.com/"
    asked = request(url, headers={"Cookie": "id=s3cret", "Authorization": "Bearer s3cret"})
    answered = response(url, html(links=["/a"], body=f'<a href="{url}b">b</a>'), headers={"Set-Cookie": "id=s3cret"})
    project.crawl(ONE, [asked, answered, redirect("/r", url)])
    project.build(asset="report")
    files = [path for path in project.warehouse.rglob("*") if path.is_file()]
    assert len(files) > 10
    for path in files:
        assert b"s3cret" not in path.read_bytes()
        assert path.suffix != ".parquet" or "s3cret" not in str(pq.read_table(path).to_pylist())


def test_a_revisit_resolves_what_it_borrows_against_its_own_url_and_rules(project):
    body = html(links=["next#top", "/root", "?q", "https://a.example/x"], head='<link rel=canonical href="./">')
    based = html(links=["x"], head='<base href="../b/"><meta http-equiv=refresh content="0;url=to">')
    project.crawl(ONE, [response("/en/", body), response("/en/a/", based)])
    project.build()
    project.settings("[sites.example]\nrewrite = [['/root', '/top']]")
    project.crawl(TWO, [response("/fr/", body, kind="revisit"), response("/fr/a/", based, kind="revisit")])
    project.crawl(THREE, [response("/fr/", body), response("/fr/a/", based)])
    project.build(TWO, THREE)
    assert project.rows("select dst_canonical from links order by 1", "--day", TWO) == [
        ("https://a.example/x",),
        ("/fr/?q",),
        ("/fr/b/x",),
        ("/fr/next",),
        ("/top",),
    ]
    for sql in (
        "select * exclude (src_prid, dst_prid, src_pagerank, dst_pagerank) from links",
        "from snapshot",
        "from redirects",
    ):
        assert project.rows(f"{sql} order by all", "--day", TWO) == project.rows(f"{sql} order by all")


def test_a_304_confirms_the_latest_answer_even_if_that_was_a_revisit(project):
    days = [
        response("/a", BODY),
        response("/a", html("Other")),
        response("/a", BODY, kind="revisit"),
        response("/a", "", 304),
    ]
    for number, fetch in enumerate(days, start=1):
        project.crawl(f"2026-03-0{number}", [fetch])
    project.build()
    assert (titles(project), project.rows("from diff")) == ({"/a": "Original"}, [])


@pytest.mark.parametrize("table", ["url,lcp_ms\nhttps://example.com/p1,900", "src,dst\nhttps://example.com/,/p1"])
def test_a_day_of_only_measurements_or_links_is_not_taken_for_a_crawl(project, table):
    project.crawl(ONE, small_site())
    (project.day(TWO) / "table.csv").write_text(table)
    project.crawl(THREE, small_site(p1=response("/p1", html("Page 1", ["/"]), headers={"X-Robots-Tag": "noindex"})))
    project.build()
    assert project.rows("from findings", "--day", TWO) == []
    assert project.rows("select kind, url from findings") == [("became_noindex", "/p1")]


def test_a_scope_that_leaves_no_page_is_refused(project):
    project.settings("[sites.example]\ninclude = ['^/p']")
    project.crawl(ONE, small_site())
    with pytest.raises(PipelineError, match="leave no page"):
        project.build()


def test_a_name_that_is_not_utf8_is_refused(project):
    project.crawl(ONE, small_site(), "caf\udce9.warc")
    with pytest.raises(PipelineError, match="not UTF-8"):
        project.build()


def test_nofollow(project):
    rels = ("UGC", "noopener", "x sponsored", "nofollow,noopener")
    anchors = "".join(f'<a href="/{number}" rel="{rel}"></a>' for number, rel in enumerate(rels))
    closed = html(links=["/5"], head="<meta name=robots content=nofollow>")
    project.crawl(ONE, [response("/a", html(links=["/4"], body=anchors)), response("/b", closed)])
    project.build()
    assert project.rows("select dst from links where not nofollow order by 1") == [("/1",), ("/4",)]


def test_a_refused_file_is_read_again_only_when_asked_for(project, monkeypatch):
    def refuse(_):
        raise UnreadableError("not today")

    project.crawl(ONE, small_site())
    with monkeypatch.context() as patch:
        patch.setattr("crawl_pipeline.extract.chunks.open_source", refuse)
        project.build()
    assert project.build(asset="pages").state is State.FAILED
    project.run("--only", "pages")


def test_ctrl_c_is_not_held_against_the_file(project, monkeypatch):
    def interrupted(*_):
        raise RuntimeError("Query interrupted")  # as DuckDB's streams raise it

    (project.day(ONE) / "pages.csv").write_text("url,status\nhttps://example.com/,200")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("crawl_pipeline.extract.readers.exports.table_rows", interrupted)
        project.build()
    assert project.build().state is State.DONE
