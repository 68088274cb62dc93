"""A warehouse that an earlier release wrote opens whole without its crawls, and takes a new day."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.released.crawls import DAYS, page, third_day, view_rows, write_crawls
from tests.support import HOST, Folder, html, response

NEW_DAY = "2026-03-04"


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*.tar.gz")), ids=lambda path: path.name)
def project(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return Folder(tmp_path)


def assert_as_released(project, last_day=DAYS[-1], ignored=()):
    """Every row is there, with the value that it had in each column that the release knew."""
    ignored = ("fingerprint", *ignored)  # It is a hash of whichever fields a release compares.

    def comparable(rows, columns):
        rows = ([round(row[c], 9) if isinstance(row[c], float) else row[c] for c in columns] for row in rows)
        return sorted(map(repr, rows))

    for site, days in json.loads((project.path / "rows.json").read_text()).items():
        for day, released in days.items():
            for view, rows in view_rows(project, site, day).items():
                rows = [row for row in rows if row.get("day", "") <= last_day]
                columns = [column for column in (released[view] or [{}])[0] if column not in ignored]
                assert comparable(rows, columns) == comparable(released[view], columns), (site, day, view)


def test_it_opens_as_it_is(project):
    before = project.stamps()
    assert_as_released(project)
    assert project.cli("verify").code == 0
    assert project.cli("diff", "--site", "example", *DAYS[:2]).code == 0
    assert project.stamps() == before


def test_it_takes_a_new_day_and_loses_nothing(project):
    project.crawl(NEW_DAY, third_day(p1=page("p1", "revisit"), p7=response("/p7", html("Other", ["/"]))))
    (project.day(NEW_DAY) / "speed.csv").write_text(f"url,lcp_ms,composite\n{HOST}/p5,2500,90\n")
    project.crawl(NEW_DAY, [response("/more")], "more.warc", "index")
    project.run()
    assert project.cli("gc").code == project.cli("verify").code == 0
    assert project.rows("select kind, url from findings", "--site", "example") == [("title_changed", "/p7")]
    assert project.rows("select title from pages where url like '%/p1'", "--site", "example") == [("Café p1",)]
    assert project.rows("select kind, url from findings", "--site", "index") == [("new_page", "/more")]
    assert_as_released(project)


def test_with_its_crawls_it_is_read_again_to_the_same_rows(project):
    write_crawls(project)
    project.run()
    # Nodes are numbered in an order that follows from the chunks' versions.
    numbers = ("prid", "url_prid", "src_prid", "dst_prid")
    assert_as_released(project, ignored=("chunk_version", "file_offset", *numbers))
