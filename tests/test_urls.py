import json
import re
import uuid
from urllib.parse import unquote_to_bytes

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawl_pipeline.model import urls
from crawl_pipeline.model.limits import MAX_URL_LENGTH
from tests.readers.exports import as_json_lines
from tests.support import HOST, html, redirect, response

PIECES = [
    *"/?#&=%.:@ \\\t+'é",
    "a",
    "B",
    "..",
    "%2e",
    "%41",
    "%2F",
    "%25",
    "%7c",
    "%5B",
    "%34",
    "|",
    "^",
    "www.",
    "index.html",
    "utm_x=1",
    ":443",
    "//",
]
url_text = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
prefixes = st.sampled_from(["http://", "https://a.com", "HTTP://www.A.com:80/", "mailto:", "http:", "", "//"])
any_url = st.builds(str.__add__, prefixes, url_text)


def test_web_platform_tests(samples):
    cases = [case for case in json.loads((samples / "url/urltestdata.json").read_text()) if isinstance(case, dict)]
    # Lone surrogates cannot come out of a decoded file.
    cases = [case for case in cases if not any("\ud800" <= character <= "\udfff" for character in case["input"])]
    assert len(cases) > 800
    for case in cases:
        got = urls.forms(case["input"], case["base"] or "")
        if case.get("failure"):
            kept = re.sub(r"^(\w+:/*).*@", r"\1[hidden]", case["input"])
            assert (got.canonical, got.origin, got.can_rank) == (kept, None, False), case
            continue
        credentials = case["username"] + (f":{case['password']}" if case["password"] else "")
        expected = case["href"].replace(f"{credentials}@", "", 1) if credentials else case["href"]
        assert got.resolved == expected, case
        identity = expected.partition("#")[0]
        if got.can_rank and re.search(r"[%|^`{}\\]", identity):  # Escapes are given one spelling.
            assert unquote_to_bytes(got.canonical) == unquote_to_bytes(identity), case
        else:
            assert got.canonical == identity, case
        assert got.origin == case.get("origin", got.origin), case
        assert got.can_rank == (case["protocol"] in ("http:", "https:")), case


@pytest.mark.parametrize(
    "spelling",
    [
        "http://example.com/a/b?x=1&y=%7E",
        "https://WWW.example.com:443/a/b/?y=~&x=1",
        "https://user:secret@example.com/a/%62/index.html?utm_source=feed&x=1&y=%7e&gclid=9#top",
    ],
)
def test_spellings_of_one_page_share_a_normid(spelling):
    got = urls.forms(spelling)
    assert got.normalized == "https://example.com/a/b?x=1&y=~"
    assert got.normid == uuid.uuid5(uuid.NAMESPACE_URL, got.normalized).bytes
    assert "secret" not in "".join(map(str, got))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/A", "/a"),
        ("/a%2Fb", "/a/b"),
        ("/?a=1%26b=2", "/?a=1&b=2"),
        ("/%2541", "/A"),
        ("/a%23b", "/a"),
        ("/?p=1", "/"),
    ],
)
def test_different_pages_stay_apart(one, other):
    assert urls.forms(one, "https://a.com").normid != urls.forms(other, "https://a.com").normid


@pytest.mark.parametrize("character", ' "<>|^`{}[]~-_.Az0é')
def test_a_character_and_its_escapes_are_one_url(character):
    spellings = (character, *("".join(form % byte for byte in character.encode()) for form in ("%%%02x", "%%%02X")))
    assert len({urls.forms(f"{HOST}/a{each}z?q=a{each}z")[1:5] for each in spellings}) == 1


@pytest.mark.parametrize("delimiter", "/?#&=+;:@,$")
def test_an_escaped_delimiter_keeps_its_meaning(delimiter):
    escaped = f"{HOST}/a%{ord(delimiter):02X}z?q=a%{ord(delimiter):02X}z"
    assert urls.forms(escaped.lower()).canonical == escaped


@pytest.mark.parametrize(
    ("href", "encoding", "expected"),
    [
        ("é?é=1&b=é#é", "windows-1252", "é?%E9=1&b=%E9#é"),
        ("HTTP://a.com/?①ァ", "Shift_JIS", "HTTP://a.com/?%87@%83@"),
        ("?é", "UTF-16LE", "?%C3%A9"),
        ("#?é", "windows-1252", "#?é"),
        ("mailto:a@a.com?subject=é", "windows-1252", "mailto:a@a.com?subject=é"),
    ],
)
def test_escaping_a_query(href, encoding, expected):
    assert urls.escape_query(href, encoding) == expected


def test_rewrite_shapes_the_identity_but_not_the_raw_url():
    got = urls.forms("https://staging.a.com/x?sid=1#f", rewrite=[(r"//staging\.", "//"), (r"\?sid=\d+", "")])
    assert (got.resolved, got.canonical) == ("https://staging.a.com/x?sid=1#f", "https://a.com/x")


def test_a_url_past_the_limit_is_cut_and_not_ranked():
    got = urls.forms("https://a.com/" + "x" * MAX_URL_LENGTH)
    assert (len(got.canonical), got.can_rank) == (MAX_URL_LENGTH, False)


@given(any_url)
def test_each_form_is_idempotent(text):
    got = urls.forms(text)
    assert urls.forms(got.canonical).canonical == got.canonical
    assert urls.forms(got.normalized).normalized == got.normalized
    assert got.normid == uuid.uuid5(uuid.NAMESPACE_URL, got.normalized).bytes


def test_sharing_the_parsing_between_pages_gives_what_parsing_each_link_would(project):
    hrefs = sorted(
        {a + b + c for a in ["", "http:", "https://b.com", *PIECES] for b in PIECES[:16] for c in ("", "x#y", "#y ")}
    )
    hrefs = [href for href in hrefs if "&" not in href]
    pages = ["https://a.com/d/one?q=/x", "https://a.com/d/two", "http://a.com/", "https://a.com/d/e/.."]
    project.crawl("2026-03-01", [response(page, html(links=hrefs)) for page in pages])
    project.build(asset="pages")
    got = project.query("select src, text, dst_canonical, dst_can_rank from links")
    expected = [(page, urls.forms(href, page)) for page in pages for href in hrefs]
    assert sorted((row["src"], row["dst_canonical"], row["dst_can_rank"]) for row in got) == sorted(
        (page, forms.canonical, forms.can_rank) for page, forms in expected
    )


@pytest.mark.parametrize(
    "url",
    [
        "https://me:secret@a b/",
        "https://me:secret@a.com:99999/",
        "https://me:secret#secret@a.com/",
        "https://me:secret/secret@a.com/",
        pytest.param("https://me:secret@a.com/" + "x" * MAX_URL_LENGTH, id="too long"),
        "//me:secret@[/",
        "ftp:me:secret@a.com",
        "HTTP:\\\\me:secret@a.com",
        "\\\\me:secret@a.com",
        "/\t/me:secret@a.com",
    ],
)
def test_no_spelling_of_a_password_reaches_a_chunk(project, url):
    head = f'<link rel=canonical href="{url}"><meta http-equiv=refresh content="0;url={url}">'
    page = response("/", html(head=head, body=f'<a href="{url}">link</a>'))
    based = response("/based", html(head=f'<base href="{url}">', links=["?page=2"]))
    project.crawl("2026-03-01", [page, based, redirect("/moved", url)])
    table = [{"src": url, "dst": "/"}, {"src": HOST, "dst": url}]
    (project.day("2026-03-01") / "links.jl").write_text(as_json_lines(table))
    project.build(asset="pages")
    rows = [row for file in project.warehouse.glob("chunks/*/*") for row in pq.read_table(file).to_pylist()]
    assert len(rows) == 7
    assert "secret" not in str(rows)


@pytest.mark.parametrize("text", ["https://a b/@me", "https://a b:80/@me", "http://[::x]/@me", "me:you@"])
def test_an_at_sign_elsewhere_is_no_password(text):
    assert urls.forms(text).canonical == text


def test_a_fragment_does_not_cost_the_path_its_last_character(project):
    project.crawl("2026-03-01", [response("/", html(links=["/a \t#top", "/b\x01#top"]))])
    project.build(asset="pages")
    assert project.rows("select dst_canonical from links order by all") == [("/a%20",), ("/b%01",)]
