"""A site's own fields where settings change, tables are odd, or results are read again."""

import json
import shutil

import polars
import pytest

from tests.support import HOST, html, response, small_site
from tests.test_own_fields import CHANGES, ONE, PRICE, THREE, TWO, shop


def test_history_has_a_field_as_unknown_on_days_that_other_settings_made(project):
    prices = "select price, price_known from history where url like '%/p0' order by day"
    project.settings('[sites.example.fields.price]\ncss = ".price"')
    project.crawl(ONE, shop("Sold out"))
    project.crawl(TWO, shop("2.5"))
    project.build()
    project.settings('[sites.example.fields.price]\ncss = "title"')
    assert project.rows(prices) == [(None, False)] * 2
    project.settings('[sites.example.fields.price]\ncss = ".price"\ntype = "number"')
    assert project.rows(prices) == [(None, False)] * 2
    project.build(TWO, asset="snapshot")
    assert project.rows(prices) == [(None, False), (2.5, True)]


@pytest.mark.parametrize(
    ("name", "selector", "cell", "value"),
    [
        ("price", "column = 'Notes', type = 'number', decimal_mark = ','", "1,299", 1.299),
        ("sku", r"column = 'Notes', regex = 'SKU-(\d+)'", "SKU-12", "12"),
        ("notes", r"column = 'Notes', regex = 'SKU-(\d+)'", "SKU-12", "12"),
        ("notes", "column = 'Notes', regex = 'a', type = 'count'", "banana", 3),
        *((name, "column = 'Notes'", f"{HOST}/b", "/b") for name in ("page_url", "dst")),
    ],
)
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_our_own_snapshot_reads_back_as_it_was(project, name, selector, cell, value, suffix):
    project.settings(f"[sites.example.fields]\n{name} = {{ {selector} }}\nsrc = {{ column = 'Notes' }}")
    (project.day(ONE) / "pages.csv").write_text(f'url,status,Notes\n{HOST}/a,200,"{cell}"\n')
    project.build()
    if suffix == "parquet":
        shutil.copy(project.published(ONE) / "snapshot.parquet", project.day(TWO))
    else:
        polars.read_parquet(project.published(ONE) / "snapshot.parquet").drop("url_normid").write_csv(
            project.day(TWO) / "snapshot.csv"
        )
    project.build()
    assert project.rows(f"select url, {name}, {name}_known, canonical_url from fetches") == [("/a", value, True, None)]


def test_a_decimal_mark_does_not_apply_to_a_column_of_numbers(project):
    project.settings("[sites.example.fields]\nprice = { column = 'price', type = 'number', decimal_mark = ',' }")
    polars.DataFrame({"url": [f"{HOST}/a"], "price": [1.299]}).write_parquet(project.day(ONE) / "pages.parquet")
    project.build()
    assert project.rows("select price from pages") == [(1.299,)]


def test_a_header_that_vanishes_from_a_whole_advertools_crawl_has_changed(project):
    project.settings(
        "[sites.example.fields]\ncache = { header = 'X-Cache' }\ncaches = { header = 'X-Cache', type = 'count' }"
    )
    page = {"url": f"{HOST}/a", "status": 200, "download_latency": 1}
    (project.day(ONE) / "crawl.jl").write_text(json.dumps(page | {"resp_headers_X-Cache": "HIT from 7"}))
    (project.day(TWO) / "crawl.jl").write_text(json.dumps(page))
    project.build()
    assert project.rows(CHANGES) == [("/a", "cache", "HIT from 7", None, ONE)]
    assert "cache" in project.manifest(TWO)["chunks"][0]["fields"]


@pytest.mark.parametrize(
    ("before", "now", "count"), [("1", "9" * 30, None), ("1", "1e+999", None), ("9e+18", "-9e+18", -9 * 10**18)]
)
def test_a_huge_count_is_no_error(project, before, now, count):
    project.settings("[sites.example.fields]\nreviews = { column = 'reviews', type = 'count' }")
    for day, cell in ((ONE, before), (TWO, now)):
        (project.day(day) / "pages.csv").write_text(f"url,reviews\n{HOST}/a,{cell}\n")
    project.run()
    assert project.rows("select reviews, field from pages, changes") == [(count, "reviews")]
    assert project.cli("diff", project.day(ONE), project.day(TWO)).code == 0


def test_the_story_of_a_url_and_the_report_show_own_fields(project):
    project.settings(PRICE)
    project.crawl(ONE, shop("11", "21"))
    project.crawl(TWO, shop("12", "21"))
    renamed = response("/p0", html("Shoes", ["/"], body='<b class="price">13</b>'))
    project.crawl(THREE, small_site(p0=renamed, p1=shop("1", "22")[2]))
    project.run()
    assert [row[:4] for row in project.rows("/p0", "when_did_this_url_change")] == [
        (THREE, "price", "12.0", "13.0"),
        (THREE, "title", "Boots", "Shoes"),
        (TWO, "price", "11.0", "12.0"),
    ]
    report = (project.published(THREE) / "report.html").read_text()
    assert '<tr data-change="title|price">' in report and '<tr data-change="price">' in report
