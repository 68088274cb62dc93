"""A chunk of format version 1 may spell an escape in another way than a file that is read now."""

import shutil

import pytest

from crawl_pipeline.extract.readers.base import Reading
from crawl_pipeline.model import urls
from crawl_pipeline.model.manifests import ChunkFacts
from tests.support import HOST, Folder, html, redirect, response

DAY = "2026-03-01"
VIEWS = (
    "select * exclude (chunk_version, file_offset) from fetches",
    "select * exclude (src_prid, dst_prid, src_pagerank, dst_pagerank) from links",
    "select normid, round(pagerank, 6), inlinks, indexed from pagerank",
    "from snapshot",
    "from redirects",
)


def write_first_files(project):
    records = [
        response("/", html("Home", ["/a|b", "/r|", "/c%7e"])),
        response("/a|b", html("Old", ["/old"], '<link rel=canonical href="/a|b">')),
        response("/c%7e", html("C", ["/a|b"]), headers={"Link": '</c%7e>; rel="canonical"'}),
        response("/refresh", html(head='<meta http-equiv=refresh content="0;url=/a|b">')),
        redirect("/r|", "/c%7e"),
    ]
    project.crawl(DAY, records, "a.warc")
    (project.day(DAY) / "links.csv").write_text(f"src,dst\n{HOST}/a|b,{HOST}/listed\n{HOST}/t|,{HOST}/a|b\n")


@pytest.fixture
def mixed(project, monkeypatch):
    """A day of older chunks whose files are gone, and of a new file."""
    write_first_files(project)
    with monkeypatch.context() as older:
        older.setattr(urls, "_respelled", str)
        older.setattr(urls, "_forms", urls._forms.__wrapped__)
        older.setattr(Reading, "facts", lambda reading, counts: ChunkFacts(datasource=reading.datasource, **counts))
        project.build()
    assert ("/a|b",) in project.rows("select url_canonical from pages")
    shutil.rmtree(project.day(DAY))
    write_late_file(project)
    project.build()
    return project


def write_late_file(project):
    project.crawl(DAY, [response("/a%7Cb", html("New", ["/c~"]), date="2026-03-01T12:00:00Z")], "late.warc")


def test_an_older_chunk_beside_a_new_file_gives_what_reading_both_now_would(mixed, tmp_path):
    assert mixed.rows("select final_url, title from snapshot where final_url like '%/a%b'") == [("/a%7Cb", "New")]
    fresh = Folder(tmp_path / "fresh")
    write_first_files(fresh)
    write_late_file(fresh)
    fresh.build()
    for sql in VIEWS:
        assert mixed.rows(f"{sql} order by all") == fresh.rows(f"{sql} order by all"), sql


def test_lost_respellings_are_found_and_made_again(mixed):
    (file,) = mixed.warehouse.glob("merged/*/respellings.parquet")
    file.unlink()
    assert f"{file} is missing" in mixed.cli("verify").out
    mixed.run()
    assert mixed.cli("verify").code == 0
