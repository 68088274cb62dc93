import gzip
import io
import itertools
import random
import re
import tracemalloc
import zipfile
import zlib

import pyarrow as pa
import pytest
import zstandard

from crawl_pipeline.errors import NoCrawlError, UnreadableError
from crawl_pipeline.extract.readers import open_source
from crawl_pipeline.extract.readers.base import Source
from crawl_pipeline.extract.readers.warc_records import read_records
from crawl_pipeline.runtime.workers import flat_map
from tests.support import HOST, html, record, redirect, request, response, small_site

PAGE = html("Encoded", ["/next"]).encode()


@pytest.fixture
def read(tmp_path):
    def fetches(content):
        (tmp_path / "input").write_bytes(content)
        reading = open_source(Source(tmp_path / "input"))
        return [
            row
            for rows in (flat_map(reading.to_rows, reading.batches) if reading else ())
            for row in rows.fetches.to_pylist()
        ]

    return fetches


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:9], body[9:], b""))


def brotli(body):
    return pa.compress(body, "brotli", asbytes=True)


def zstd(content, dictionary=None):
    return zstandard.ZstdCompressor(dict_data=dictionary, write_checksum=True).compress(content)


def dictionary_frame(content):
    return b"\x5d\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


@pytest.mark.parametrize(
    ("body", "content", "transfer"),
    [
        (chunked(PAGE), "", "chunked"),
        (gzip.compress(PAGE), "gzip", ""),
        (zlib.compress(PAGE), "deflate", ""),
        (zlib.compress(PAGE, wbits=-15), "deflate", ""),
        (brotli(PAGE), "br", ""),
        (pa.compress(PAGE, "zstd", asbytes=True), "zstd", ""),
        (chunked(brotli(gzip.compress(PAGE))), "gzip, br", "chunked"),
        (gzip.compress(gzip.compress(PAGE)), "gzip", ""),
        (gzip.compress(PAGE), "", ""),
        (PAGE, "gzip", "chunked"),
        (PAGE, "br", ""),
        (PAGE, "deflate", ""),
        (PAGE, "utf-8", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bodies_are_decoded_whatever_the_headers_say(read, body, content, transfer):
    (fetch,) = read(response("/", body, headers={"Content-Encoding": content, "Transfer-Encoding": transfer}))
    assert (fetch["title"], fetch["problem"]) == ("Encoded", None)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (response("/", gzip.compress(PAGE)[:-30], headers={"Content-Encoding": "gzip"}), "damaged"),
        (response("/", brotli(PAGE)[:-9], headers={"Content-Encoding": "br"}), "damaged"),
        (response("/", PAGE[:40], headers={"Content-Length": len(PAGE)}), "cut short"),
        (response("/", chunked(PAGE)[:30], headers={"Transfer-Encoding": "chunked"}), "cut short"),
        (record("response", "/", b"no status line"), "status line"),
        (response("/", gzip.compress(b" " * 2**20) * 10_000, headers={"Content-Encoding": "gzip"}), "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_page_is_kept_with_unknown_fields(read, page, cause):
    bad, good = read(page + response("/good"))
    assert cause in bad["problem"]
    assert (bad["outcome"], bad["title"], bad["meta_robots"], good["title"]) == ("answer", None, None, "Page")


def test_which_records_are_fetches(read):
    records = [
        record("warcinfo", "", b"software: test"),
        record("response", "dns:example.com", b"93.184.216.34"),
        record("resource", "metadata://gnu.org/software/wget/warc/wget.log", b"log"),
        request("/form", "POST") + response("/form"),
        response("/beacon") + request("/beacon", "POST"),
        request("/dropped"),
        response("/frame") + request("/frame", headers={"Sec-Fetch-Dest": "iframe"}),
        record("resource", "/saved", PAGE, headers={"Content-Type": "text/html"}),
        record("response", f"<{HOST}/a b>", b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.0 404\n\n"),
        redirect("/old", "new"),
    ]
    got = [
        (row["url"].removeprefix(HOST), row["outcome"], row["status"], row["fetch_dest"])
        for row in read(b"".join(records))
    ]
    assert got == [
        ("/dropped", "failed", None, None),
        ("/frame", "answer", 200, "iframe"),
        ("/saved", "answer", 200, None),
        ("/a b", "answer", 404, None),
        ("/old", "answer", 301, None),
    ]


def test_the_offset_leads_to_the_gzip_member(read):
    content = b"".join(map(gzip.compress, small_site()))
    for fetch in read(content):
        assert f"URI: {fetch['url']}\r".encode() in zlib.decompressobj(31).decompress(content[fetch["file_offset"] :])


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd])
def test_a_cut_at_any_byte_fails_or_falls_between_records(pack):
    records = [pack(each) for each in (request("/"), response("/"), redirect("/a", "/"))]
    content, boundaries = b"".join(records), list(itertools.accumulate(map(len, records)))
    for size in range(1, len(content) + 1):
        if size in boundaries:
            assert len(list(read_records(io.BytesIO(content[:size])))) == boundaries.index(size) + 1
        else:
            with pytest.raises(UnreadableError, match="cut short"):
                list(read_records(io.BytesIO(content[:size])))


@pytest.mark.parametrize("kind", ["plain", "gzip", "zstd", "wacz"])
def test_mutated_files_are_read_or_refused(read, kind):
    records = [
        *small_site()[:3],
        request("/z"),
        response("/z", chunked(gzip.compress(PAGE)), headers={"Transfer-Encoding": "chunked"}),
    ]
    content = b"".join(map({"gzip": gzip.compress, "zstd": zstd}.get(kind, bytes), records))
    content = zipped({"archive/a.warc": content}) if kind == "wacz" else content
    generator, refused = random.Random(1), 0
    for _ in range(300):
        at = generator.randrange(6, len(content))
        mutant = (
            content[:at]
            + generator.randbytes(generator.choice((0, 1, 1, 4)))
            + content[at + generator.choice((1, 1, 9)) :]
        )
        try:
            fetches = read(mutant)
        except UnreadableError:
            refused += 1
        else:
            assert kind == "plain" or len(fetches) == 4
    assert refused > 50


@pytest.mark.parametrize("pack_dictionary", [None, bytes, zstd])
def test_zstd(read, pack_dictionary):
    records = [response(f"/{n}", html(n, body=random.Random(n).randbytes(99).hex())) for n in range(200)]
    dictionary = zstandard.train_dictionary(8_000, records) if pack_dictionary else None
    start = dictionary_frame(pack_dictionary(dictionary.as_bytes())) if dictionary else b""
    frames = [zstd(each, dictionary) for each in records]
    offsets = itertools.accumulate(map(len, frames[:-1]), initial=len(start))
    content = start + b"".join(frames)
    for file in (content, zipped({"archive/a.warc.zst": content})):
        assert [row["title"] for row in read(file)] == list(map(str, range(200)))
    assert [row["file_offset"] for row in read(content)] == list(offsets)
    assert len(read(start + zstd(b"".join(records), dictionary))) == 200


def test_a_zstd_bomb_is_read_in_bounded_memory():
    head = zstd(b"WARC/1.1\r\nWARC-Type: resource\r\nContent-Length: %d\r\n\r\n" % 2**29)
    packer = zstandard.ZstdCompressor().compressobj()
    body = b"".join(packer.compress(bytes(2**20)) for _ in range(2**9)) + packer.flush()
    tracemalloc.start()
    try:
        assert [each.length for each in read_records(io.BytesIO(head + body + zstd(b"\r\n\r\n")))] == [2**29]
        assert tracemalloc.get_traced_memory()[1] < 2**28
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_only_an_empty_last_record_may_end_with_one_crlf(read, pack):
    first, empty = pack(response("/")), record("revisit", "/a", b"")
    assert len(read(first + pack(empty[:-2]))) == 2
    for cut in (empty[:-1], empty[:-3], empty[:-4], response("/a")[:-2]):
        with pytest.raises(UnreadableError, match="cut short"):
            read(first + pack(cut))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (record("conversion", "/", b"Words", headers={"Content-Type": "text/plain"}), "a WET file"),
        (record("metadata", "/", b'{"Container": {}, "Envelope": {}}'), "a WAT file"),
        (request("/form", "POST") + response("/form"), "only POSTs"),
    ],
    ids=["WET", "WAT", "POST"],
)
def test_a_warc_without_fetches_is_named(read, content, name):
    with pytest.raises(NoCrawlError, match=name):
        read(content)
    assert len(read(content + response("/page"))) == 1


def test_a_real_wat_is_named_and_a_log_is_not(read, samples):
    with pytest.raises(NoCrawlError, match="a WAT file"):
        read((samples / "wat/whirlwind.warc.wat.gz").read_bytes())
    assert read(record("metadata", "metadata://gnu.org/software/wget/warc/MANIFEST.txt", b"<urn:x>")) == []


def test_xhtml_is_known_by_its_media_type(read):
    body = html(head="<script/>", body="<h1>Seen</h1>")
    pages = [response("/", body, headers={"Content-Type": kind}) for kind in ("application/xhtml+xml", "text/html")]
    assert [row["h1"] for row in read(b"".join(pages))] == ["Seen", ""]


def test_nested_waczs(read):
    inner = zipped({"data/b.warc.gz": gzip.compress(response("/b")), "pages/pages.jsonl": "{}"})
    got = read(zipped({"archive/a.warc": response("/a"), "inner.wacz": inner, "datapackage.json": "{}"}))
    assert [(row["member"], row["position"]) for row in got] == [
        ("archive/a.warc", 0),
        ("inner.wacz/data/b.warc.gz", 1),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (zipped({"archive/a.warc": response("/")})[:-10], "cut short or corrupt"),
        (zipped({"archive/a.warc": response("/")[:-9]}), "in archive/a.warc, the WARC is cut short"),
        (zipped({"archive/a.warc": response("/"), "archive/b.warc.gz": b""}), "b.warc.gz is empty"),
        (zipped({"sheet.xml": "<x/>"}), "holds no WARC"),
        (zipped({"a": zipped({"b": zipped({"c": zipped({"d.warc": response("/")})})})}), "nested more than 3"),
        (gzip.compress(response("/")) + bytes(100), "corrupt"),
        (zstd(response("/")) + bytes(100), "corrupt"),
        (zstd(random.Random(1).randbytes(2**16)), "zstd file that holds no WARC"),
        (dictionary_frame(b"some words")[:-1], "cut short"),
        (dictionary_frame(b"some words"), "cut short"),
        (dictionary_frame(zstd(bytes(2**26))), "dictionary is larger"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_name_the_cause(read, content, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(content)


def test_every_sample_archive_has_the_answers_that_a_text_search_finds(read, samples):
    paths = [*samples.glob("warc/*/*"), *samples.glob("two-days/*/*.gz"), *samples.glob("wacz/*")]
    assert len(paths) >= 17
    for path in paths:
        if path.name == "example-trunc.warc":  # a record is longer than its Content-Length says
            with pytest.raises(UnreadableError, match="corrupt"):
                read(path.read_bytes())
            continue
        text = path.read_bytes()
        if path.suffix == ".wacz":
            text = b"".join(
                zipfile.Path(path, "archive/").joinpath(n.name).read_bytes()
                for n in zipfile.Path(path, "archive/").iterdir()
            )
        text = gzip.decompress(text) if text.startswith(b"\x1f\x8b") else text
        heads = re.findall(rb"(?s)WARC/1\.\d\r\n.*?\r\n\r\n", text)
        answers = [
            head
            for head in heads
            if re.search(rb"WARC-Type: (response|revisit|resource)", head)
            and re.search(rb"Target-URI: <?(http|file)", head)
        ]
        posted = len(re.findall(rb"\r\n\r\n(?:POST|HEAD|OPTIONS) /", text))
        got = [row for row in read(path.read_bytes()) if row["outcome"] == "answer"]
        assert len(got) == len(answers) - posted, path.name
        assert [row["problem"] for row in got if row["problem"]] == [], path.name


def test_a_head_request_far_from_its_answer_and_a_latin_1_location(read):
    head = record("request", "/", b"HEAD / HTTP/1.1\r\n\r\n", headers={"WARC-Record-ID": "<urn:head>"})
    moved = record("response", "/old", b"HTTP/1.1 301\r\nLocation: /caf\xe9\r\n\r\n")
    answer = record("response", "/", b"HTTP/1.1 200\r\n\r\n", headers={"WARC-Concurrent-To": "<urn:head>"})
    assert [row["location"] for row in read(head + moved + answer)] == ["/caf%E9"]
