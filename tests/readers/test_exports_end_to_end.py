"""Exports through the command line."""

import json

import pyarrow.parquet as pq
import pytest

from tests.readers.exports import A, B, C, as_csv, as_json_lines, as_parquet, crawled, pick, report
from tests.support import HOST, Folder, cli, html, redirect, response

SECRET = "s3cr3t"


@pytest.fixture
def diff(tmp_path):
    """The rows of the diff of two paths, or of two files' contents."""

    def as_path(side, name):
        if isinstance(side, str):
            (tmp_path / name).write_bytes(side.encode())
            return tmp_path / name
        return side

    def diff(before, after, *options):
        out = tmp_path / "diff.json"
        sides = as_path(before, "before"), as_path(after, "after")
        result = cli("diff", *sides, "--out", out, "--max-diff-ratio", 10, *options)
        assert result.code == 0, result
        return sorted(json.loads(out.read_text()), key=lambda row: row["url"])

    return diff


def changes(rows):
    return {
        row["url"].rpartition("/")[2]: {name for name in row if name.endswith("_changed") and row[name]}
        or row["presence"]
        for row in rows
    }


def test_advertools_gives_all_that_it_can_know_of_two_days(samples, diff):
    first, second = samples / "two-days/day1", samples / "two-days/day2"
    from_advertools = changes(diff(first / "advertools.jl", second / "advertools.jl"))
    assert from_advertools == {
        "gone": "disappeared",
        "target-a": "disappeared",
        "new": "appeared",
        "target-b": "appeared",
        "breaks": {"status_changed"},
        "xrobots": {"indexable_changed"},
        "canon": {"canonical_changed"},
    }
    # This crawl has no column for meta robots, so it cannot tell that a page was indexable.
    from_wget = changes(diff(first / "wget.warc.gz", second / "wget.warc.gz"))
    assert from_wget == from_advertools | {
        "noindex": {"indexable_changed"},
        "breaks": {"status_changed", "indexable_changed"},
        "canon": {"canonical_changed", "indexable_changed"},
    }


@pytest.mark.parametrize("day", ["day1", "day2"])
def test_two_crawlers_agree_on_every_page_that_both_fetched(samples, diff, day):
    rows = diff(samples / "two-days" / day / "wget.warc.gz", samples / "two-days" / day / "advertools.jl")
    assert [row for row in rows if row["presence"] == "both"] == []


def test_a_spreadsheets_csv_gives_the_same_diff(diff):
    header = "final_url,status,lcp_ms,composite,indexable,title\n"
    before = f"{header}{A},200,1200.5,85.5,true,Tea\n{B},200,900,90,true,Café\n{C},200,2500.25,70,false,Cups\n"
    after = f"{header}{A},200,1900.5,85.5,true,Tea\n{B},404,900,90,false,Café\n{C},200,2510.75,70,false,Cups\n"
    saved = (
        "\ufeffCrawl of Tuesday;;;;;\r\n;;;;;\r\nFinal URL;STATUS;LCP ms;Composite;Indexable;Title\r\n"
        f"{A};200;1.900,5;85,5;yes;Tea\r\n;;;;;\r\n{B};404;900;90;FALSE;Café\r\n{C};200;2510,75;70;0;Cups\r\n\r\n"
    )
    clean = diff(before, after)
    assert changes(clean) == {"a": {"lcp_changed"}, "b": {"status_changed", "indexable_changed"}}
    assert diff(before, saved) == clean


def test_a_bad_cell_or_line_is_no_change(diff):
    assert diff(f"url,status\n{A},200\n{B},200\n", f"url,status\n{A},#VALUE!\n{B},200\n") == []
    crawl = as_json_lines([crawled(url, title=url) for url in (A, B, C)])
    assert diff(crawl, crawl.replace(f'"title": "{B}"', '"title": ?')) == []


def test_screaming_frog_in_another_language(diff):
    english = f"Address,Status Code,Title 1,H1-1\n{A},200,Tea,Hi\n{B},200,Cups,Hi\n"
    italian = f"Indirizzo,Codice di stato,Titolo 1,H1-1\n{A},200,Tè,Hi\n{B},200,Cups,Hi\n"
    columns = ["--column=url=Indirizzo", "--column=status=Codice di stato", "--column=title=Titolo 1"]
    assert changes(diff(english, italian, *columns)) == {"a": {"title_changed"}}


def test_a_published_snapshot_reads_back_as_its_crawl(tmp_path, diff):
    folder = Folder(tmp_path / "project")
    noindex = html(head='<meta name="robots" content="noindex">')
    records = [response("/", html("Home")), response("/hidden", noindex), response("/gone", status=404)]
    records.append(response("/print", headers={"Link": "</>; rel=canonical"}))
    folder.crawl("2026-03-01", [*records, redirect("/old", "/")])
    (folder.day("2026-03-01") / "more.csv").write_text(f"url,title\n{A},Only a title\n")
    (folder.day("2026-03-01") / "home.json").write_text(json.dumps([report(f"{HOST}/", lcp) for lcp in (900, 1500)]))
    folder.run()
    published = folder.published("2026-03-01") / "snapshot.parquet"
    (folder.day("2026-03-02") / "copy").write_bytes(published.read_bytes())
    folder.run()
    first, second = (folder.query("from snapshot order by final_url", "--day", f"2026-03-0{day}") for day in (1, 2))
    assert pick(first, "lcp_spread") == [600, None, None, None, None]
    assert sorted(pick(first, "canonical_in_header"), key=str) == [False, False, False, None, True]
    assert second == first
    assert diff(folder.day("2026-03-01"), published) == []


def test_formats_mix_in_one_day_and_no_secret_is_stored(tmp_path):
    folder = Folder(tmp_path)
    secrets = dict.fromkeys(
        ["request_headers_Cookie", "request_headers_Authorization", "resp_headers_Set-Cookie"], SECRET
    )
    private = f"https://user:{SECRET}@shop.test/c"
    files = {
        "crawl.jl": as_json_lines(
            [
                crawled(A, title="From advertools", links_url=f"{B}@@{private}", **secrets),
                {"url": f"{A}/down", "crawl_time": "2026-03-01 02:00:00", "errors": f"Refused, with cookie {SECRET}"},
            ]
        ).encode(),
        "crawl.parquet": as_parquet([crawled(private, title="From Parquet", **secrets)]),
        "internal_all.csv": as_csv(
            [("Address", "Status Code", "Title 1", "Cookies"), (B, 200, "From Screaming Frog", SECRET)]
        ).encode(),
        "all_inlinks.csv": f"Type,Source,Destination\nHyperlink,{B},{A}\n".encode(),
        "a.json": json.dumps(report(A, configSettings={"extraHeaders": {"Cookie": SECRET}})).encode(),
        "manifest.json": json.dumps([{"url": A, "isRepresentativeRun": True, "jsonPath": "a.json"}]).encode(),
    }
    for name, content in files.items():
        (folder.day("2026-03-01") / name).write_bytes(content)
    result = folder.run()

    assert folder.rows("select final_url, title, lcp_ms from snapshot order by 1") == [
        (A, "From advertools", 1200.5),
        (B, "From Screaming Frog", None),
        (C, "From Parquet", None),
    ]
    assert pick(folder.query("select src, dst from links order by all"), "src", "dst") == [(A, B), (A, C), (B, A)]
    assert SECRET not in result.out + result.err
    stored = [path for path in folder.warehouse.rglob("*") if path.is_file()]
    assert sum(path.name == "pages.parquet" for path in stored) == 5
    for path in stored:
        rows = pq.read_table(path).to_pylist() if path.suffix == ".parquet" else []
        assert SECRET not in repr((rows, path.read_bytes())), path
