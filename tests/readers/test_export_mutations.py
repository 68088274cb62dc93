"""A damaged export is read or refused: it never hangs, crashes, or shows a secret."""

import gzip
import io
import json
import random
import traceback

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawl_pipeline.errors import UnreadableError
from tests.readers.exports import A, B, C, as_json_lines, as_parquet, crawled, report

SECRET = "s3cr3t"
HEADERS = {"request_headers_Cookie": SECRET, "request_headers_Authorization": SECRET, "resp_headers_Set-Cookie": SECRET}
CRAWL = [
    crawled(A, title="Café", links_url=f"{B}@@{C}", links_text="b@@c", links_nofollow="False@@True", **HEADERS),
    crawled(C, redirect_urls=B, redirect_reasons="301", **HEADERS),
]
PAGES = [{"url": A, "final_url": B, "status": 200, "lcp_ms": 1.5, "indexable": True, "cookie": SECRET}] * 3
ORIGINALS = {
    "frog pages": f'"Address","Status Code","Title 1","Cookies"\n"{A}","200","Té","{SECRET}"\n"{B}","0","",""\n',
    "frog links": f"Type,Source,Destination,Anchor,Follow\nHyperlink,{A},{B},b,true\nAHREF,{B},{C}\n",
    "advertools": as_json_lines(CRAWL),
    "advertools parquet": as_parquet(CRAWL),
    "snapshot csv": f"url;final_url;status;lcp_ms;indexable\n{A};{B};301;1.234,5;yes\n{B};{B};200;;no\n",
    "snapshot parquet": as_parquet(PAGES),
    "snapshot gzip": gzip.compress(as_json_lines(PAGES).encode(), mtime=0),
    "links": as_json_lines([{"src": A, "dst": B, "nofollow": False}] * 3),
    "lighthouse": json.dumps({"steps": [{"lhr": report()}]}, indent=1),
}
ODD_VALUES = (None, True, -1, 1e308, 10**400, float("nan"), "", "\ud800", "@@", "\0", [], [{}], {"a": []})


def mutated(data, chance):
    at = chance.randrange(len(data))
    piece = chance.choice([b"", b'"', b"\n", b",", b"\0", b"{", b"9" * 30, chance.randbytes(1), data[:at]])
    return data[:at] + piece + data[at + chance.choice([0, 1, len(piece), 20, len(data)]) :]


def refusal(read, content):
    try:
        read(content)
    except UnreadableError as error:
        return "".join(traceback.format_exception(error))
    return ""


@pytest.mark.parametrize("name", ORIGINALS)
def test_damaged_bytes(read, name):
    data = ORIGINALS[name].encode() if isinstance(ORIGINALS[name], str) else ORIGINALS[name]
    found = read(data)
    assert (found.fetches or found.links) and SECRET not in repr(found)
    chance = random.Random(name)
    refusals = "".join(refusal(read, mutated(data, chance)) for _ in range(25))
    assert refusals and SECRET not in refusals


def with_odd_value(value, chance):
    if not isinstance(value, dict) or not value:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value))
    return value | {key: with_odd_value(value[key] if chance.random() < 0.7 else None, chance)}


@pytest.mark.parametrize("record", [*CRAWL, PAGES[0], report()], ids=["page", "redirect", "snapshot", "lighthouse"])
def test_one_record_with_a_value_of_the_wrong_type_does_not_fail_the_file(read, record):
    chance = random.Random(0)
    for _ in range(20):
        found = read(as_json_lines([record, with_odd_value(record, chance), record]))
        assert len(found.fetches) >= 2 and SECRET not in repr(found)


def test_damage_far_into_a_parquet_file(read):
    file = io.BytesIO()
    pq.write_table(pa.table({"src": [A] * 600_000, "dst": range(600_000)}), file, row_group_size=50_000)
    data = file.getvalue()
    assert "cut short or damaged" in refusal(read, data[:-400_000] + b"\xff" * 300_000 + data[-100_000:])
