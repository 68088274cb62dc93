from datetime import datetime

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawl_pipeline.errors import BadPageError
from crawl_pipeline.extract.html import parse_page
from crawl_pipeline.extract.readers.http import decode_body, parse_message
from crawl_pipeline.extract.readers.warc_records import read_records
from crawl_pipeline.extract.robots import directives, is_disallowed, unavailable_after
from crawl_pipeline.extract.signals import refresh_in
from crawl_pipeline.model.urls import escape_query


@pytest.mark.parametrize(
    ("markup", "field", "expected"),
    [
        ("<svg><title>icon</title></svg>", "title", ""),
        ("<h1><style>.a{}</style>One<br>two</h1>", "h1", "One two"),
        ("<body><noscript><h1>Turn it on</h1></noscript><h1>Real</h1>", "h1", "Real"),
        ('<head><noscript><img src=pixel></noscript><link rel=canonical href="/x">', "canonical", "/x"),
        ('<noscript><div></div><meta http-equiv=refresh content="0;url=/x"></noscript>', "refresh", ""),
        ("<a href=a>A<noscript><img src=x></noscript></a><noscript><a href=b>B</a></noscript>", "texts", ["A", "B"]),
        ("<noscript><meta name=robots content=noindex></noscript>", "robots", "noindex\n"),
        ("<h1><svg><title>Icon</title><desc>A cart</desc><text>3</text></svg>Cart</h1>", "h1", "Cart"),
        ("<a href=a><svg><title>Icon</title></svg>Cart</a>", "texts", ["Cart"]),
        ("<svg><a href=a><text>North</text></a></svg>", "texts", ["North"]),
        ("<title>One</title><title>Two</title>", "title", "One"),
        ("<h1>A <b>big</b> one</h1><h1>Two</h1>", "h1", "A big one"),
        ("<template><h1>No</h1><a href=x></a></template>", "h1", ""),
        ("<template><a href=x></a></template>", "hrefs", []),
        ("<div><template shadowrootmode=open><a href=x></a></template></div>", "hrefs", ["x"]),
        ('<META NAME="Description" content="Words">', "description", "Words"),
        ('<link rel="Canonical" href=" /x ">', "canonical", "/x"),
        ('<body><p><link rel="canonical" href="/x">', "canonical", ""),
        ("<meta name=ROBOTS content=noindex><meta name=bingbot content=nofollow>", "robots", "noindex\n"),
        ("<meta http-equiv=Refresh content=\"0; URL='/x'\">", "refresh", "/x"),
        ('<meta http-equiv=refresh content="300">', "refresh", ""),
        ('<noscript><meta http-equiv=refresh content="0;url=/x"></noscript>', "refresh", ""),
        ('<base target=_top><base href="/b/">', "base", "/b/"),
        (
            '<a href="?a=1&amp;b=2&copy=3"></a><a name=x></a><area href=m><a href>',
            "hrefs",
            ["?a=1&b=2&copy=3", "m", ""],
        ),
        ('<a href=a rel="UGC"></a><a href=b></a>', "rels", ["UGC", ""]),
    ],
)
def test_fields(markup, field, expected):
    page = parse_page(markup.encode())
    refresh = refresh_in(page.refresh)
    assert (vars(page) | page.fields | {"refresh": refresh.target if refresh else ""})[field] == expected


@pytest.mark.parametrize(
    ("body", "charset"),
    [
        ("<meta charset=utf-8><title>café".encode("latin-1"), "iso-8859-1"),
        ("<meta charset=latin1><title>café".encode("latin-1"), None),
        ("<title>café".encode(), "no-such-charset"),
        ("<title>café".encode("utf-16"), None),
    ],
)
def test_charsets(body, charset):
    assert parse_page(body, charset).fields["title"] == "café"


@pytest.mark.parametrize(
    ("text", "noindex", "nofollow"),
    [
        pytest.param("a" + " " * 900_000 + "noindex", True, False, id="long"),
        ("NOINDEX", True, False),
        ("none", True, True),
        ("index\nnofollow", False, True),
        ("noindex nofollow", True, True),
        ("max-image-preview: none", False, False),
        ("bingbot: noindex, nofollow", False, False),
        ("bingbot: noindex\nnofollow", False, True),
        ("bingbot: nofollow, Googlebot: noindex", True, False),
        ("unavailable_after: Friday, 25 Jun 2027 15:00:00 PST, noindex", True, False),
    ],
)
def test_robots_rules(text, noindex, nofollow):
    assert directives(text) == (noindex, nofollow)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<div>" * 1_000_000, "tags"),
        (b"<a href=x></a>" * 100_001, "links"),
        (b"<a href=x><object>" * 200 + b"x" * 400_000, "longer in all"),
        (b"<p>" + b"".join(b"<b a=%d>" % n for n in range(400)) + b"<p>x" * 900_000, "unclosed"),
    ],
    ids=len,
)
def test_pages_past_a_limit_are_refused(body, cause):
    with pytest.raises(BadPageError, match=cause):
        parse_page(body)


def test_an_unclosed_link_is_not_repeated_without_end():
    page = parse_page(b"<p><a href=" + b"x" * 60_000 + b">" + b"<p>x" * 90_000 + b"<a href=last>")
    assert page.size < 2**21
    assert page.hrefs[-1] == "last"


@pytest.mark.parametrize("empty", ['<script src="a/b>c"/>', "<title/>", "<textarea />", "<a id='x'/>", "<iframe/>"])
def test_xhtml_closes_its_own_elements(empty):
    markup = f"""<?xml version="1.0" encoding="iso-8859-2"?><html><head><title><![CDATA[ő < b]]></title></head>
        <body>{empty}<h1>One<br/>two</h1><a href="/a"/>after<a href="/b">B</a></body></html>"""
    page = parse_page(markup.encode("iso-8859-2"), is_xhtml=True)
    assert (page.fields["title"], page.fields["h1"], page.hrefs, page.texts) == (
        "ő < b",
        "One two",
        ["/a", "/b"],
        ["", "B"],
    )


def test_a_query_can_be_escaped_in_every_encoding_that_a_page_can_have():
    labels = "866 koi8-r koi8-u mac tis-620 x-mac-cyrillic gbk gb18030 big5 euc-jp iso-2022-jp sjis euc-kr iso-2022-kr"
    more = [f"iso-8859-{n}" for n in (*range(1, 17), "8-i")] + [f"cp{n}" for n in range(1250, 1259)]
    for label in (*labels.split(), *more, "utf-16", "utf-16be", "x-user-defined"):
        assert escape_query("?é語", parse_page(b"<p>", label).encoding).isascii()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("unavailable_after: 2027-06-25", datetime(2027, 6, 25)),
        ("nofollow, unavailable_after: 2027-06-25T15:00:00+02:00, noarchive", datetime(2027, 6, 25, 13)),
        ("unavailable_after: Fri, 25 Jun 2027 15:00:00 PST", datetime(2027, 6, 25, 23)),
        ("googlebot: unavailable_after: Friday, 25-Jun-27 15:00:00 GMT", datetime(2027, 6, 25, 15)),
        ("unavailable_after:25-Jun-2027 15:00:00 EST", datetime(2027, 6, 25, 20)),
        ("unavailable_after: June 25, 2027\nunavailable_after: 2028-01-01", datetime(2027, 6, 25)),
        ("bingbot: unavailable_after: 2027-06-25", None),
        ("unavailable_after: soon", None),
        ("unavailable_after: 31 Feb 2027", None),
        ("unavailable_after:", None),
    ],
)
def test_unavailable_after(text, expected):
    assert unavailable_after(text) == expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("User-agent: *|Disallow: /|User-agent: googlebot|Disallow:", False),
        ("User-agent: *|Allow: /|User-agent: Googlebot/2.1|Disallow: /shop", True),
        ("User-agent: googlebot|Disallow: /x|User-agent: other|User-agent: GOOGLEBOT|Disallow: /shop", True),
        ("User-agent: Googlebot-Image|User-agent: bot|User-agent: google|Disallow: /", False),
        ("User-agent: wget|Disallow: /", True),
        ("User-agent: *|Disallow: /shop|Allow: /shop/~", False),
        ("User-agent: *|Allow: /shop|Disallow: /shop/%7e", True),
        ("User-agent: *|Disallow: /shop|Allow: /shop", False),
        ("User-agent: *|Disallow: /*.pdf$", False),
        ("User-agent: *|Disallow: /*.pdf?*=1$", True),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_robots_txt(rules, expected, line_end):
    assert is_disallowed(rules.replace("|", line_end), "Wget/1.21", "https://a.com/shop/~a.pdf?v=1") == expected


def test_deep_nesting_within_the_limit_keeps_its_links():
    assert parse_page(b"<div>" * 50_000 + b"<a href=deep>").hrefs == ["deep"]


def test_another_parser_finds_the_same_links_in_real_pages(samples):
    compared = 0
    for name in ("py-wacz/example-iana.warc", "aut/issue-493.warc", "commoncrawl/whirlwind.warc.gz"):
        with (samples / "warc" / name).open("rb") as file:
            messages = [parse_message(record.block) for record in read_records(file)]
        for message in (each for each in messages if each.status and each.media_type == "text/html"):
            body, _ = decode_body(message)
            anchors = LexborHTMLParser(body.decode(errors="replace")).css("a[href], area[href]")
            assert parse_page(body, "utf-8").hrefs == [anchor.attributes["href"] or "" for anchor in anchors]
            compared += len(anchors)
    assert compared > 500
