"""Skipping the rows that agree, and the parsing of plain URLs, changes no result."""

import random
import re
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from crawl_pipeline.assets.diff import agreement, sides
from crawl_pipeline.cli import diffing
from crawl_pipeline.extract.readers import exports
from crawl_pipeline.extract.wide import columns
from crawl_pipeline.model import urls
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.warehouse.storage.location import Location
from tests.readers.exports import as_csv
from tests.support import HOST, html, response, small_site

SPELLINGS = [
    *(HOST + path for path in ("/{}", "/{}/", "/{}#top", "/{}#/route", "/x/../{}", "/{}?a|b", "/{}?a%7Cb", "/é{}")),
    *(HOST + path for path in ("/%C3%A9{}", "/{} ", "/{}/cdn-cgi/l/email-protection")),
    *("HTTPS://EXAMPLE.com:443/{}", "http://example.com/{}", "https://u:p@example.com/{}", "/{}", "mailto:{}@a.b"),
    *("https://h{}.example/robots.txt", "https://h{}.example", "https://h{}.example/", "Total", ""),
]
VALUES = {
    "status": [200] * 6 + [301, 404, 500, None],
    "indexable": [True] * 4 + [False, None],
    "not_indexable_reason": ["noindex", None],
    "canonical_url": [None, "/1", f"{HOST}/1", "./"],
    "title": ["One", "One ", "Two", None],
    "price": ["1", "1.2", "9", None],
    "lcp_ms": [1000.0, 1040.0, 1050.0, 1090.0, 3000.5, None, float("nan"), float("inf")],
    "composite": [85.3, 85.8, 90.0, None],
    "device": ["mobile"] * 4 + ["desktop"],
}


def tables(seed):
    """Two days' rows. Most agree; the rest are changed, repeated, respelled, redirected, added or dropped."""
    chance = random.Random(seed)
    names = [name for name in VALUES if chance.random() < 0.8] if seed % 5 else ["lcp_ms", "composite"]
    has_redirects = seed % 2

    def url(plain=0.0):
        return (SPELLINGS[0] if chance.random() < plain else chance.choice(SPELLINGS)).format(chance.randrange(400))

    def row(address):
        source = {"url": url(0.7) if chance.random() < 0.1 else address} if has_redirects else {}
        return {"final_url": address, **source, **{name: chance.choice(VALUES[name]) for name in names}}

    def changed(each):
        name = chance.choice(names)
        return each | {name: chance.choice(VALUES[name])} if chance.random() < 0.3 else each

    common = [row(url(0.8)) for _ in range(300)]
    days = []
    for _ in range(2):
        rows = [changed(each) for each in common if chance.random() < 0.97] + [row(url(0.3)) for _ in range(30)]
        days.append(chance.sample(rows, len(rows)))
    return days


def write(path, rows, seed):
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=50)
        return
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    if seed % 3 == 0:  # a spreadsheet's decimal commas, and a few cells that cannot be read
        lines = [[str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in line] for line in lines]
        lines = [["soon" if cell == "3000,5" else cell for cell in line] for line in lines]
    path.write_text(as_csv(lines, lineterminator="\r\n" if seed % 2 else "\n"), newline="")


@pytest.fixture
def both_ways(project, monkeypatch):
    """Returns how many pages were settled, once it has seen that the long way gives the same."""
    project.settings("[sites.example.fields]\nprice = { column = 'price', type = 'number', tolerance = 0.5 }")
    monkeypatch.setattr(diffing, "_LINES_SHOWN", 10_000)
    monkeypatch.setattr(agreement, "_BATCH_ROWS", 64)
    open_tables, opened = sides.open_tables, []

    def result(files, way, *options):
        monkeypatch.setattr(sides, "open_tables", way)
        out = project.path / "diff.csv"
        return project.cli("diff", *files, "--out", out, *options), out.exists() and out.read_text()

    def both_ways(files, *options):
        short = result(files, lambda *arguments: opened.append(open_tables(*arguments)) or opened[-1], *options)
        assert short == result(files, lambda *_: None, *options)
        return opened[-1][0].settled if opened[-1] else None

    return both_ways


@pytest.mark.parametrize("seed", range(16))
def test_leaving_out_the_rows_that_agree_changes_nothing(tmp_path, both_ways, seed):
    suffixes = [("parquet", "parquet"), ("csv", "csv"), ("csv", "csv"), ("parquet", "csv")][seed // 2 % 4]
    files = [tmp_path / f"{number}.{suffix}" for number, suffix in enumerate(suffixes)]
    for file, rows in zip(files, tables(seed), strict=True):
        write(file, rows, seed)
    assert both_ways(files, *(("--lcp-tolerance-ms", 0) if seed % 7 == 0 else ())) > 0


ROWS = "".join(f"{HOST}/{number},200,Page\n" for number in range(100))


@pytest.mark.parametrize(
    "table",
    [
        f"url,status,title\n{ROWS}{HOST}/short,404\n",
        f"url,status,title\n{ROWS}{HOST}/cut,20",
        f'url,status,title\n{ROWS}{HOST}/open,200,"Page\n{HOST}/next,200,Page\n',
        f"url,status,title\n{ROWS}{HOST}/long,200,Page,more\n",
        f"url,status,title\r\n{ROWS}",
        f"A title\nurl,status,title\n{ROWS}",
        f"url,status,title\n{ROWS.replace(',200,', ',fine,')}",
        "url,status,title\n",
    ],
    ids=["short row", "cut", "open quote", "long row", "mixed line ends", "title", "bad cells", "no rows"],
)
def test_an_irregular_table_is_read_the_long_way(tmp_path, both_ways, table):
    (tmp_path / "1.csv").write_text(f"url,status,title\n{ROWS}")
    (tmp_path / "2.csv").write_text(table, newline="")
    assert both_ways([tmp_path / "1.csv", tmp_path / "2.csv"]) is None


@pytest.mark.parametrize("address", [f"{HOST}/late", "Total", ""])
@pytest.mark.parametrize("cells", ['"2,5",90', '2,"90,5"'])
def test_a_comma_beyond_the_sample_still_decides_how_numbers_are_read(tmp_path, both_ways, monkeypatch, address, cells):
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for file, lcp in zip(files, ("1.100", "1.900"), strict=True):
        rows = ROWS.replace("Page", "1,90")
        file.write_text(f"url,status,lcp_ms,composite\n{rows}{HOST}/slow,200,{lcp},90\n{address},200,{cells}\n")
    assert both_ways(files) > 80
    monkeypatch.setattr(exports, "_ROWS_SAMPLED", 50)
    assert both_ways(files) is None


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_settled_pages_can_still_be_counted(tmp_path, suffix):
    addresses = [*(f"{HOST}/{number}" for number in range(100)), f"{HOST}/x/../1#top"]
    files = [tmp_path / f"{number}.{suffix}" for number in (1, 2)]
    for file, listed in zip(files, (addresses[1:], addresses), strict=True):
        write(file, [{"url": url, "status": 200} for url in (*listed, "Total")], seed=1)
    with ExitStack() as resources:
        db, (_, now) = sides.open_sides([Location(str(file)) for file in files], SiteSettings(), "1GB", resources)
        assert now.crawl.settled > 80
        assert db.count("settled_pages where is_indexable") == now.crawl.settled
        listed = db.execute("select url from settled_pages union all select final_url from snapshot").fetchall()
        assert sorted(listed) == sorted((url,) for url in addresses[:-1])


def test_tables_that_would_outgrow_the_memory_are_read_the_long_way(tmp_path, both_ways, monkeypatch):
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    for file in files:
        file.write_text(f"url,status,title\n{ROWS}")
    assert both_ways(files) > 80
    monkeypatch.setattr(agreement, "_BYTES_PER_ROW", 4 * 10**9 // 150)
    assert both_ways(files) is None


def test_two_days_in_a_row_reuse_their_diff_only_while_it_answers_the_question(project, monkeypatch):
    days = ("2026-03-01", "2026-03-02", "2026-03-03")
    for day, title, lcp in zip(days, ("Old", "New", "New"), (900, 1000, 1000), strict=True):
        project.crawl(
            day, small_site(p1=response("/p1", html(title)), p2=response("/p2", status=500 if lcp > 900 else 200))
        )
        (project.day(day) / "speed.csv").write_text(f"url,lcp_ms\n{HOST}/p3,{lcp}")
    project.build(asset="incidents")

    def output(*arguments):
        return project.cli("diff", *arguments, "--out", project.path / "o.csv"), (project.path / "o.csv").read_text()

    worked_out = output(*map(project.published, days[:2]))
    assert "3 changed" in worked_out[0].out
    with monkeypatch.context() as patch:
        patch.delattr(sides, "open_sides")
        assert output("--site", "example", *days[:2]) == worked_out
    assert output("--site", "example", days[0], days[2]) == worked_out
    assert "2 changed" in output("--site", "example", *days[:2], "--lcp-tolerance-ms", 200)[0].out
    project.settings("[sites.example]\nlcp_tolerance_ms = 200")
    assert "2 changed" in output("--site", "example", *days[:2])[0].out


PIECES = [
    *"/.?#&=-_~:@|^[]'%a0A \\é\n",
    "..",
    "%2E",
    "%2e",
    "%7E",
    "%2F",
    "%C3",
    "%20",
    "index.html",
    "utm_a=1",
    "www.",
]
NEARLY_PLAIN = st.builds(
    "{}://{}{}".format,
    st.sampled_from(["http", "https"]),
    st.lists(st.sampled_from(["a", "www", ".", "-", "xn--", "1", "0x", ":80", ":443", ":8080"]), max_size=5).map(
        "".join
    ),
    st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: "/" + "".join(pieces)),
)


@settings(max_examples=200)
@given(
    st.lists(NEARLY_PLAIN | st.from_regex(re.compile(urls.PLAIN, re.ASCII), fullmatch=True), min_size=1, max_size=20)
)
@example([f"{HOST}/a{urls.DISGUISED_MAIL}", f"{HOST}/{'a' * 20_000}", "http://www.a.b:8080/c/index.htm", "../a"])
def test_a_plain_url_gets_the_forms_that_parsing_gives(texts):
    base = f"{HOST}/b/c"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "_FEWEST_TO_SORT_OUT", 0)
        (found,) = columns.url_forms([(pa.array(texts), pa.repeat(base, len(texts)))], ())
    assert list(zip(*(column.to_pylist() for column in found.values()), strict=True)) == [
        urls.forms(text, base) for text in texts
    ]
