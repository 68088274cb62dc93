"""Work that is cut into batches, slices and passes gives what it would in one piece."""

import gzip
import io
import signal
import time
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawl_pipeline.assets.diff import comparing
from crawl_pipeline.assets.pages import revisits
from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract import wide
from crawl_pipeline.extract.readers import warc_rows
from crawl_pipeline.extract.readers.base import Rows
from crawl_pipeline.extract.readers.warc_records import read_records
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.runtime.workers import Workers, flat_map
from tests.support import HOST, Folder, html, response


def page(number, title="Page", **more):
    return response(f"/d{number % 3}/p{number}", html(title, [f"p{number + 3}#top", "/", "?q"]), **more)


def three_days(folder):
    folder.crawl("2026-03-01", [page(number) for number in range(40)])
    folder.crawl("2026-03-02", [page(number, kind="revisit") for number in range(40)])
    folder.crawl("2026-03-03", [page(number, "New" if number % 7 == 0 else "Page") for number in range(2, 43)])
    folder.build()
    return [
        folder.query(f"select * {less} from {view} order by all", "--day", day)
        for day in ("2026-03-02", "2026-03-03")
        for view, less in (("links", "exclude (src_prid, dst_prid, src_pagerank, dst_pagerank)"), ("diff", ""))
    ]


def test_the_size_of_the_pieces_changes_no_result(tmp_path, monkeypatch):
    whole = three_days(Folder(tmp_path / "whole"))
    assert list(map(len, whole)) == [120, 0, 123, 10]
    monkeypatch.setattr(warc_rows, "_BATCH_BYTES", 2_000)
    monkeypatch.setattr(wide, "_MOST_LINKS_PER_SLICE", 4)
    monkeypatch.setattr(revisits, "_FETCHES_PER_BATCH", 9)
    monkeypatch.setattr(revisits, "_LINKS_PER_BATCH", 5)
    monkeypatch.setattr(comparing, "_ROWS_PER_PASS", 9)
    assert three_days(Folder(tmp_path / "pieces")) == whole


def link_slices(rows):
    return [table for name, table in wide.widen(rows, "v", Shaping((), {})) if name == "links"]


@pytest.mark.parametrize("in_link_table", [False, True])
def test_a_long_base_makes_the_slices_smaller(in_link_table):
    base = f"{HOST}/{'x' * 16_000}/"
    hrefs = [f"p{number}" for number in range(2_500)]
    if in_link_table:
        rows = Rows(links=pa.table({"src": [base] * len(hrefs), "href": hrefs}))
    else:
        fetches = pa.table({"position": [0], "url": [HOST], "base": [base]})
        rows = Rows(fetches, pa.table({"position": [0] * len(hrefs), "href": hrefs}))
    slices = link_slices(rows)
    assert max(rows["dst"].nbytes for rows in slices) < 2**24
    assert [dst for rows in slices for dst in rows["dst"].to_pylist()] == [base + href for href in hrefs]


def test_one_long_url_does_not_shrink_the_slices_of_other_pages():
    fetches = pa.table({"position": [0, 1], "url": [f"{HOST}/{'x' * 2**20}", HOST]})
    links = pa.table({"position": [0] + [1] * 1_000, "href": [HOST] * 1_001})
    assert list(map(len, link_slices(Rows(fetches, links)))) == [1_001]


def test_other_readers_see_plain_text_and_uuids(project):
    project.crawl("2026-03-01", [page(0)])
    project.build(asset="pages")
    (file,) = project.warehouse.glob("chunks/*/links.parquet")
    schema = pq.read_schema(file)
    assert (schema.field("dst").type, schema.field("dst_normid").type) == (pa.string(), pa.uuid())


def test_workers_give_all_that_each_job_yields_in_order():
    with Workers(2) as workers:
        assert list(workers.flat_map(range, [3, 0, 2, 1] * 3)) == [0, 1, 2, 0, 1, 0] * 3


def marking_its_end(folder, number):
    """All but the first take many steps."""
    yield from flat_map(lambda _: [time.sleep(0.01)], range(2_000 if number else 1))
    (folder / str(number)).touch()


def test_workers_stop_when_their_results_are_no_longer_wanted(tmp_path):
    with Workers(2) as workers:
        next(workers.flat_map(partial(marking_its_end, tmp_path), range(6)))
    assert [path.name for path in tmp_path.iterdir()] == ["0"]


def signals_held(_):
    yield signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_ctrl_c_reaches_only_the_parent():
    with Workers(2) as workers:
        assert list(workers.flat_map(signals_held, range(6))) == [{signal.SIGINT}] * 6
    assert next(signals_held(None)) == set()


@pytest.mark.parametrize("size", [1, 7, 100])
def test_gzip_members_may_end_anywhere(size):
    def in_members(content):
        return io.BytesIO(b"".join(gzip.compress(content[at : at + size]) for at in range(0, len(content), size)))

    content = page(0) + page(1)
    expected = [record[1:] for record in read_records(io.BytesIO(content))]
    assert [record[1:] for record in read_records(in_members(content))] == expected
    with pytest.raises(UnreadableError, match="does not end"):
        list(read_records(in_members(b"WARC/1.1\r\n" + b"x" * 1_001 * size)))
