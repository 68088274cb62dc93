import gzip
import json

import pytest

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.exports import FORMATS
from crawl_pipeline.model.settings import MAPPABLE_COLUMNS
from crawl_pipeline.model.tables import FORMAT_VERSION
from tests.readers.exports import A, B, C, as_csv, as_json_lines, as_parquet, pick

PAGES = [
    {"final_url": A, "status": 200, "lcp_ms": 1234.5, "indexable": True, "title": "Café", "canonical_url": A, "x": 1},
    {"final_url": B, "status": None, "lcp_ms": None, "indexable": None, "title": None, "canonical_url": None, "x": 2},
]
LINKS = [
    {"src": A, "dst": B, "text": "Go", "nofollow": True},
    {"src": B, "dst": "source", "text": None, "nofollow": None},
]
CONTAINERS = {
    "parquet": as_parquet,
    "csv": lambda records: as_csv([records[0], *(record.values() for record in records)]).encode(),
    "json lines": lambda records: as_json_lines(records).encode(),
    "json array": lambda records: json.dumps(records, indent=1).encode(),
}


@pytest.fixture(
    params=[(name, pack) for name in CONTAINERS for pack in (bytes, gzip.compress)],
    ids=lambda pair: f"{pair[0]}-{pair[1].__name__}",
)
def save(request):
    name, pack = request.param
    return lambda records: pack(CONTAINERS[name](records))


def test_an_empty_cell_is_known_and_a_lacking_column_is_not(read, save):
    found = read(save(PAGES))
    assert found.datasource == "snapshot_table"
    assert pick(found.fetches, "url", "status", "lcp_ms", "own_indexable", "title", "html_canonical") == [
        (A, 200, 1234.5, True, "Café", A),
        (B, None, None, None, "", ""),
    ]
    names = ("outcome", "status_known", "own_indexable_known", "h1", "redirects_known", "problem")
    assert set(pick(found.fetches, *names)) == {("answer", True, True, None, False, None)}


def test_link_table(read, save):
    found = read(save(LINKS))
    assert found.datasource == "link_table"
    assert pick(found.links, "src", "href", "text", "nofollow") == [(A, B, "Go", True), (B, "source", "", None)]


def test_redirects(read):
    found = read(f"url,final_url,status,title\n{A},{C},200,T\n{B},{C},301,T\n{C},{C},200,T\n{A}/x,,404,\n")
    assert pick(found.fetches, "url", "location", "status", "status_known", "title") == [
        (A, C, None, False, None),
        (C, None, 200, True, "T"),
        (B, C, 301, True, None),
        (C, None, None, False, "T"),
        (C, None, 200, True, "T"),
        (f"{A}/x", None, 404, True, ""),
    ]
    assert all(pick(found.fetches, "redirects_known"))


def test_a_table_of_measurements(read):
    found = read(f"url,final_url,lcp_ms,device\n{A},{B},900,Desktop\n")
    assert pick(found.fetches, "url", "outcome", "lcp_ms", "device", "single_run") == [
        (B, "measurement", 900, "desktop", False)
    ]


def test_the_columns_setting(read):
    content = f"Address,code,title,name,content_type\n{A},200,Mr,Home,text/html\n"
    found = read(content, url="Address", status="code", title="name", src="absent")
    assert (found.datasource, pick(found.fetches, "url", "status", "title")) == ("snapshot_table", [(A, 200, "Home")])
    assert pick(read(f"from,to\n{A},{B}\n", src="from", dst="to").links, "src", "href") == [(A, B)]


def test_every_mappable_name_is_a_field_of_some_format():
    assert set(MAPPABLE_COLUMNS) <= {field for format in FORMATS for field in format.all_spellings(())}


def test_other_columns_do_not_mislead(read, save):
    others = {"source": "sitemap", "target": "x", "type": "y", "address": "1 Road", "_title": "z", "a\"b'/~": 1}
    assert read(save([others | page for page in PAGES])) == read(save(PAGES))


def test_our_own_snapshot(read):
    row = {"final_url": A, "status": None, "status_known": False, "title": None, "title_known": False}
    row |= {"h1": None, "h1_known": True, "meta_noindex": True, "header_noindex": False, "single_run": True}
    found = read(as_parquet([row], {"format_version": str(FORMAT_VERSION)}))
    assert pick(found.fetches, "status_known", "title", "h1", "meta_robots", "header_robots", "single_run") == [
        (False, None, "", "noindex", "", True)
    ]
    with pytest.raises(UnreadableError, match="Upgrade crawl-pipeline"):
        read(as_parquet([row], {"format_version": str(FORMAT_VERSION + 1)}))


def test_a_bad_cell_is_unknown(read):
    found = read(f"url,status,indexable,title\n{A},OK,true,T\n{B},200,maybe,T\n")
    assert pick(found.fetches, "status_known", "own_indexable_known", "title", "problem") == [
        (False, True, "T", "`status` is not a status code"),
        (True, False, "T", "`indexable` is not true or false"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("url,status\n" + f"{A},OK\n" * 5, "in 5 of its 5 rows, `status` is not a status code"),
        ("url,status\n,200\n,404\n", "none of its rows has a URL"),
        (f"page,code\n{A},200\n", "no crawl file that we know"),
        (f"title,url\nTea, or coffee,{A}\n", "row 2 has more cells than the header"),
        (f"src,dst\n{A},{B},c\n", "more cells than the header"),
        ("\ufeff \n", "it is empty"),
        (gzip.compress(b""), "it is empty"),
        (gzip.compress(f"url\n{A}\n".encode())[:-5], "gzip stream is cut short"),
        (as_parquet(PAGES)[:-9], "cut short or damaged"),
        (as_parquet(PAGES).replace(b"title", b"t\xfftle"), "cut short or damaged"),
        (f'{{"url": "{A}"}}\n[1]\n', "line 2 is not a whole JSON object"),
        ("[" * 100_000, "cut short or damaged"),
    ],
    ids=range(12),
)
def test_refusals(read, content, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(content)


@pytest.mark.parametrize("start", [b"url\n", b'{"url": "a"}\n', b"PAR1"])
def test_a_gzip_bomb_is_refused(read, start):
    ten_gigabytes = gzip.compress(start) + gzip.compress(b" " * (10 * 2**20 - 1) + b"\n") * 1000
    with pytest.raises(UnreadableError, match="inflates to over 200 times its size"):
        read(ten_gigabytes)
