"""Excel workbooks."""

import gzip
import io
import random
import zipfile
from contextlib import suppress
from datetime import datetime

import pytest
from openpyxl import Workbook

from crawl_pipeline.errors import UnreadableError
from tests.readers.exports import A, B, C, pick
from tests.support import Folder

PAGES = [
    ("url", "status", "indexable", "lcp_ms", "title"),
    (A, 200, True, 1.234, 2026),
    (B, 404, False, None, 'A, "b"\nc'),
]


def as_xlsx(change=lambda workbook: None, **sheets):
    workbook = Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(workbook)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_typed_cells_under_title_rows(read, pack):
    rows = [(), (None, "Crawl of Monday"), (), *((None, *row) for row in PAGES)]
    found = read(pack(as_xlsx(pages=rows)))
    assert pick(found.fetches, "url", "status", "own_indexable", "lcp_ms", "title") == [
        (A, 200, True, 1.234, "2026"),
        PAGES[2],
    ]


def test_a_date_is_a_time_and_an_error_is_unknown(read):
    time = datetime(2026, 3, 1, 2, 30)
    found = read(as_xlsx(pages=[("Address", "Status Code", "Crawl Timestamp"), (A, "#VALUE!", time)]))
    assert pick(found.fetches, "fetched_at", "problem") == [(time, "`status` is not a status code")]


def test_every_visible_table_is_read(tmp_path):
    def hide(workbook):
        workbook["old"].sheet_state = "hidden"

    sheets = {"notes": [("Made on Monday",)], "links": [("src", "dst"), (A, B)], "pages": PAGES}
    sheets |= {"more": [("url", "Owner"), (C, "Sales")], "old": [("url",), (f"{C}/old",)]}
    folder = Folder(tmp_path)
    (folder.day("2026-03-01") / "crawl.xlsx").write_bytes(as_xlsx(hide, **sheets))
    folder.build()
    assert folder.rows("select final_url, status from snapshot order by 1") == [(A, 200), (B, 404), (C, None)]
    assert folder.rows("select position from fetches order by 1") == [(0,), (1,), (2,)]
    assert folder.rows("select src, dst from links") == [(A, B)]
    (chunk,) = folder.manifest("2026-03-01")["chunks"]
    assert chunk["fields"] == ["status", "indexable", "lcp_ms", "title", "links"]
    assert chunk["unread_columns"] == ["the sheet notes", "Owner"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_xlsx(), "no crawl file that we know"),
        (as_xlsx(pages=PAGES, sums=[("URL",), (3,)]), "in the sheet sums, its column `URL` holds no URLs"),
        (as_xlsx(lambda book: book["pages"].cell(2**20, 2**14, "x"), pages=PAGES), "spans over 10,000,000 cells"),
    ],
    ids=range(3),
)
def test_refusals(read, content, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(content)


def test_a_workbook_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("crawl_pipeline.extract.readers.workbook.MAX_WORKBOOK_BYTES", 1000)
    with pytest.raises(UnreadableError, match="unpacks to over"):
        read(as_xlsx(pages=PAGES))


def test_damage_never_crashes(read):
    chance, content = random.Random(1), as_xlsx(pages=PAGES)

    def damaged(data):
        place = chance.randrange(len(data))
        return data[:place] + bytes([chance.choice(b'0"9<A\xff')]) + data[place + 1 :]

    for _ in range(40):
        repacked = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(repacked, "w") as target:
            for name in source.namelist():
                target.writestr(name, (damaged if "sheet2" in name else bytes)(source.read(name)))
        for variant in (damaged(content), repacked.getvalue()):
            with suppress(UnreadableError):
                read(variant)
