"""Our own output is ignored, and a file of another kind is refused as what it is."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import sqlite3
import tarfile
import zipfile
from pathlib import Path

import pytest

from crawl_pipeline.errors import NoCrawlError, UnreadableError
from crawl_pipeline.extract.readers import open_source
from crawl_pipeline.extract.readers.base import Source
from tests.readers.exports import A, read_path
from tests.support import Folder, cli, html, redirect, response, small_site

EXAMPLES = Path(__file__).parents[2] / "sql" / "examples"
REPORTS = {
    "diff": "a diff that",
    "redirect_diff": "a diff of redirects",
    "broken_links": "broken links",
    "findings": "findings",
    "incidents": "list of incidents that",
    "incident_pages": "incidents' pages",
    "pagerank": "PageRank",
    "segments": "segments",
    "history": "a history of pages",
    "diff_history": "a history of diffs",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("project"))
    folder.crawl("2026-03-01", small_site())
    changed = {"p1": response("/p1", status=404), "p2": redirect("/p2", "/p3"), "p4": response("/p4", html("New"))}
    folder.crawl("2026-03-02", small_site(**changed))
    folder.build(asset="incidents")
    return folder


@pytest.mark.parametrize("view", REPORTS)
def test_our_reports_are_no_crawls(folder, tmp_path, view):
    # With no row, JSON has no headers to go by.
    for limit, extensions in ((100, ("csv", "parquet", "json", "jsonl")), (0, ("csv", "parquet"))):
        for extension in extensions:
            out = tmp_path / f"out.{extension}"
            assert folder.cli("query", "--out", out, f"from {view} limit {limit}").code == 0
            with pytest.raises(NoCrawlError, match=REPORTS[view]):
                read_path(out)


@pytest.mark.parametrize("name", sorted({path.stem for path in EXAMPLES.glob("*.sql")} - {"orphan_pages"}))
def test_the_answers_to_our_examples_are_no_crawls(folder, tmp_path, name):
    query = (EXAMPLES / f"{name}.sql").read_text().replace("$url", f"'{A}'").replace("$rows", "5")
    assert folder.cli("query", "--out", tmp_path / "out.csv", query[query.index("\n") :]).code == 0
    with pytest.raises(NoCrawlError, match="example queries"):
        read_path(tmp_path / "out.csv")


@pytest.mark.parametrize("view", ["pages", "fetches", "snapshot", "links"])
def test_our_tables_of_a_crawl_are_still_read(folder, tmp_path, view):
    assert folder.cli("query", "--out", tmp_path / "out.parquet", f"from {view}").code == 0
    found = read_path(tmp_path / "out.parquet")
    assert found.fetches or found.links


def test_an_empty_json_export_is_ignored(folder, tmp_path):
    assert folder.cli("query", "--out", tmp_path / "out.json", "from diff limit 0").code == 0
    assert read_path(tmp_path / "out.json") is None


def test_a_diff_beside_a_days_pages_brings_no_page_back(tmp_path):
    folder = Folder(tmp_path)
    before, after = (folder.day(f"2026-03-0{day}") / "pages.csv" for day in (1, 2))
    for path, count in ((before, 5), (after, 4)):
        path.write_text("url,status\n" + "".join(f"{A}{number},200\n" for number in range(count)))
    assert cli("diff", before, after, "--out", after.with_name("diff.parquet")).code == 0
    folder.build()
    assert folder.rows("select url, presence from diff") == [(f"{A}4", "disappeared")]


@pytest.mark.parametrize("extension", ["csv", "parquet", "json", "jsonl"])
@pytest.mark.parametrize("way", ["in the project", "from elsewhere"])
def test_an_empty_diff_never_fails_the_day_whose_folder_it_is_sent_to(project, way, extension):
    crawl = project.crawl("2026-03-01", small_site())
    out = crawl.with_name(f"diff.{extension}")
    if way == "in the project":
        copy = shutil.copy(crawl, project.path)
        result = project.cli("diff", copy, copy, "--out", out)
    else:
        result = cli("diff", crawl, crawl, "--out", out)
    assert project.build(asset="pages").state == "done"
    assert (result.code, out.exists()) == ((2, False) if extension == "jsonl" else (0, True))
    out.write_bytes(b"")
    assert project.build(asset="pages").state == "failed"


def test_an_empty_jsonl_diff_may_go_to_a_dated_folder_that_holds_no_crawl(project):
    crawl, out = project.crawl("2026-03-01", small_site()), project.path / "diffs" / "2026-03-01" / "diff.jsonl"
    assert project.cli("diff", crawl, crawl, "--out", out).code == 0
    assert out.read_bytes() == b""


def _tar():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("pages.csv"))
    return file.getvalue()


def _ods():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    return file.getvalue()


def _sqlite():
    database = sqlite3.connect(":memory:")
    database.execute("create table pages (url)")
    content = database.serialize()
    database.close()
    return content


FOREIGN = {
    "an ARC archive": b"filedesc://crawl.arc 0.0.0.0 20260301000000 text/plain 76\n1 0 Test\n\xff",
    "a HAR file": json.dumps({"log": {"version": "1.2", "entries": []}}, indent=2).encode(),
    "an .xls workbook": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "an OpenDocument file": _ods(),
    "a PDF": b"%PDF-1.7\n%\xe2\xe3",
    "an HTML page": b"\xef\xbb\xbf<!-- saved -->\n<!DOCTYPE html><title>Caf\xe9</title>",
    "an XML sitemap": b'<?xml version="1.0"?>\n<urlset><url><loc>https://shop.test/</loc></url></urlset>',
    "an XML document": b'<?xml version="1.0"?><rss/>',
    "an SQLite database": _sqlite(),
    "a 7z archive": b"7z\xbc\xaf\x27\x1c\x00\x04",
    "a tar archive": _tar(),
    "an xz file": lzma.compress(b"url\n"),
    "a bzip2 file": bz2.compress(b"url\n"),
    "a zstd file": b"\x28\xb5\x2f\xfd\x20\x04\x21\x00\x00url\n",
    "an image": b"\x89PNG\r\n\x1a\n",
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", FOREIGN)
def test_another_kind_of_file_is_named(tmp_path, kind, pack):
    (tmp_path / "file").write_bytes(pack(FOREIGN[kind]))
    with pytest.raises(UnreadableError, match=f"^it is {kind}"):
        list(open_source(Source(tmp_path / "file")).batches)
