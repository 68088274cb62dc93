from datetime import datetime

import pytest

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.model.limits import MAX_LINKS_PER_PAGE
from tests.readers.exports import A, B, C, as_json_lines, as_parquet, crawled, pick


def test_a_row_a_hop(read):
    record = crawled(C, redirect_urls=f"{A}@@{B}", redirect_reasons="302@@meta refresh", links_url=A)
    found = read(as_json_lines([record]))
    assert pick(found.fetches, "url", "status", "location", "refresh") == [
        (A, 302, B, None),
        (B, 200, None, C),
        (C, 200, None, None),
    ]
    assert not any(pick(found.fetches, "redirects_known"))
    assert pick(found.links, "position", "href") == [(2, A)]
    assert set(pick(found.fetches, "fetched_at")) == {datetime(2026, 3, 1, 2)}


def test_a_lacking_key_means_none_except_for_meta_robots(read):
    found = read(as_json_lines([crawled(A)]))
    names = ("title", "description", "h1", "html_canonical", "header_robots", "meta_robots", "links_known")
    assert pick(found.fetches, *names) == [("", "", "", "", "", None, True)]


def test_a_selection_of_columns_knows_only_those(read):
    found = read(as_parquet([{"url": A, "status": 200.0, "meta_desc": None, "links_url": B}]))
    assert pick(found.fetches, "status", "description", "title") == [(200, "", None)]


def test_joined_values(read):
    record = crawled(A, title="Page@@icon", h1="One@@Two", canonical="/b@@/c", robots="index@@noindex")
    found = read(as_json_lines([record]), meta_robots="robots")
    assert pick(found.fetches, "title", "h1", "html_canonical", "meta_robots") == [
        ("Page", "One", "/b", "index\nnoindex")
    ]


@pytest.mark.parametrize("save", [as_json_lines, as_parquet])
def test_response_headers_in_any_case(read, save):
    link = f'<{A}>; rel="preload"; as="style",<{C}>; rel="canonical"'
    records = [
        crawled(A, **{"resp_headers_X-Robots-Tag": "noindex", "resp_headers_link": link}),
        crawled(B, status=301, **{"resp_headers_x-robots-tag": "none", "resp_headers_Location": "/c"}),
    ]
    assert pick(read(save(records)).fetches, "header_robots", "header_canonical", "location") == [
        ("noindex", C, None),
        ("none", "", "/c"),
    ]


def test_links_trust_their_urls(read):
    view = "https://shop.test/@@search"
    records = [
        crawled(A, links_url=f"{B}@@{C}", links_text="a @@ b@@c", links_nofollow="False@@True"),
        crawled(B, links_url=f"{view}@@{C}", links_text="Find@@", links_nofollow="False@@False"),
    ]
    assert pick(read(as_json_lines(records)).links, "position", "href", "text", "nofollow") == [
        (0, B, None, False),
        (0, C, None, True),
        (1, view, "Find", False),
        (1, C, "", False),
    ]


def test_error_rows(read):
    records = [
        {"url": A, "crawl_time": "2026-03-01 02:00:00", "errors": "TimeoutError"},
        {"url": B, "crawl_time": "2026-03-01 02:00:00", "errors": "IgnoreRequest: Forbidden by robots.txt"},
    ]
    assert pick(read(as_json_lines(records)).fetches, "outcome", "title") == [("failed", None), ("blocked", None)]


def test_a_key_that_first_shows_late_and_positions_across_batches(read):
    records = [crawled(f"{A}/{n}", redirect_urls=f"{B}/{n}", links_url=f"{C}/{n}") for n in range(9_000)]
    found = read(as_json_lines([*records, crawled(C, meta_robots="noindex")]))
    assert pick(found.fetches[-2:], "meta_robots") == ["", "noindex"]
    assert pick(found.links, "position", "href") == [(2 * n + 1, f"{C}/{n}") for n in range(9_000)]


def test_a_very_long_redirect_chain(read):
    hops = [f"{B}/{n}" for n in range(100_000)]
    record = crawled(A, redirect_urls="@@".join(hops), redirect_reasons="@@".join(["301"] * len(hops)))
    assert pick(read(as_json_lines([record])).fetches, "location") == [*hops[1:], A, None]


def test_too_many_links_make_a_bad_page(read):
    found = read(as_json_lines([crawled(A, links_url="@@".join([B] * (MAX_LINKS_PER_PAGE + 1)))]))
    assert pick(found.fetches, "links_known", "problem") == [(False, "the page has more than 100,000 links")]
    assert not found.links


def test_what_only_python_calls_json(read):
    records = [crawled(A, title="Smile \U0001f600", body_text="half \ud83d", jsonld_price=float("nan"))]
    assert pick(read(as_json_lines(records * 2)).fetches, "title", "problem") == [("Smile \U0001f600", None)] * 2


def test_a_damaged_line_keeps_its_url(read):
    first, second, third = as_json_lines([crawled(url, title="Title") for url in (A, B, C)]).splitlines()
    found = read(f"{first}\n{second[:-8]}\n{third}\n")
    assert pick(found.fetches, "url", "title", "status_known", "links_known", "problem") == [
        (A, "Title", True, True, None),
        (B, None, False, False, "the row is malformed"),
        (C, "Title", True, True, None),
    ]
    with pytest.raises(UnreadableError, match="last line is not a whole JSON object"):
        read(f"{first}\n{second[:-8]}")
    # A crawl that was killed, and a second that appended to its file.
    with pytest.raises(UnreadableError, match="line 2 is not a whole JSON object"):
        read(f"{first}\n{second[:-8]}{third}\n{first}\n")
