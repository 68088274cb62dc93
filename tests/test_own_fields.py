"""A field goes from a settings entry to every view and to a finding, with no code that knows its name."""

import shutil

import duckdb
import polars
import pytest

from crawl_pipeline.model import kinds
from tests.support import HOST, cli, html, response, small_site

ONE, TWO, THREE = "2026-03-01", "2026-03-02", "2026-03-03"
PRICE = '[sites.example.fields.price]\ncss = ".price"\ntype = "number"\ntolerance = 0.5\ncolumn = "Price 1"\n'
CHANGES = "select url, field, value_before, value_now, day_before::varchar from changes"
FINDINGS = "select kind, label, url, value_before, value_now from findings order by url"


def shop(*prices, **more):
    pages = {
        f"p{number}": response(f"/p{number}", html("Boots", ["/"], body=f'<b class="price">{price}</b>'), **more)
        for number, price in enumerate(prices)
    }
    return small_site(**pages)


def test_a_field_reaches_every_view_and_a_finding(project):
    project.settings(PRICE)
    project.crawl(ONE, shop("$1,299.00", "5", "7"))
    project.crawl(TWO, shop("Now only $999!", "5.25", "Sold out"))
    assert "2 pages changed in fields of your own" in project.run().out

    assert project.rows("select price, price_known from pages where url like '%/p0'") == [(999, True)]
    assert project.rows("select price from snapshot where price is not null order by 1") == [(5.25,), (999,)]
    assert project.rows("select price from history where url like '%/p0' order by day") == [(1299,), (999,)]
    assert polars.read_parquet(project.published(TWO) / "snapshot.parquet")["price"].max() == 999
    assert project.rows(CHANGES) == [("/p0", "price", "1299.0", "999.0", ONE), ("/p2", "price", "7.0", None, ONE)]
    assert project.rows(FINDINGS) == [
        ("price_changed", "Price changed", "/p0", "1299.0", "999.0"),
        ("price_changed", "Price changed", "/p2", "7.0", None),
    ]
    assert project.rows("from diff") == []
    assert "Price changed" in (project.published(TWO) / "report.html").read_text()


BODY = """<ul><li> One <svg><text>x</text></svg><br>two<li><li>1.299,5 €<li>1.299 €<li>SKU-12 -3</ul>
<template><li>Inert</template><img src=a><img alt="Alt text"><script>var user = {"id": "u7"}</script>"""


def test_each_kind_of_selector(project):
    expected = {
        'css = "li"': "One two",
        'css = "li", type = "count"': 5,
        'css = "table", type = "count"': 0,
        'css = "table"': None,
        'css = "img", attribute = "ALT"': "Alt text",
        'css = "img", attribute = "alt", type = "count"': 1,
        """css = "script", regex = '"id": "(\\w+)'""": "u7",
        'css = "li", regex = "€", type = "count"': 2,
        'css = "li:nth-child(3)", type = "number"': 1299.5,
        'css = "li:nth-child(4)", type = "number", decimal_mark = ","': 1299,
        'css = "li:nth-child(5)", type = "number"': 12,
        'css = "li:nth-child(5)", regex = " .*", type = "number"': -3,
        'xpath = "//img/@src"': "a",
        'xpath = "//li"': "One two",
        'xpath = "count(//img)"': "2",
        'header = "x-CACHE"': "HIT from edge",
        """header = "X-Cache", regex = '^\\w+'""": "HIT",
        'header = "X-Other"': None,
    }
    # The first names are keywords, or aliases in our SQL.
    names = ["order", "select", "new", "loaded", "preference", *(f"f{number}" for number in range(len(expected) - 5))]
    lines = (f"{name} = {{ {selector} }}" for name, selector in zip(names, expected, strict=True))
    project.settings("\n".join(["[sites.example.fields]", *lines]))
    for day in (ONE, TWO):
        project.crawl(day, [response("/", html(body=BODY), headers={"X-Cache": "HIT from edge"})])
    project.build(asset="report")
    (page,) = project.query("from pages")
    assert dict(zip(expected, (page[name] for name in names), strict=True)) == expected
    assert all(page[f"{name}_known"] for name in names)
    assert project.rows("from changes") == []


def test_days_whose_files_are_gone_have_the_field_as_unknown(project):
    project.crawl(ONE, shop("1"))
    project.crawl(TWO, shop("2"))
    project.build()
    shutil.rmtree(project.day(ONE))
    project.settings(PRICE)
    prices = "select price, price_known from history where url like '%/p0' order by day"
    assert project.rows(prices) == [(None, False)] * 2
    project.crawl(THREE, shop("3"))
    project.build()
    assert project.rows(prices) == [(None, False), (2, True), (3, True)]
    assert (project.rows(CHANGES, "--day", TWO), len(project.rows(CHANGES))) == ([], 1)

    # A deleted day keeps the field when it gets another type, but not when it is looked for elsewhere.
    shutil.rmtree(project.day(TWO))
    project.settings('[sites.example.fields]\nprice = { css = ".price", column = "Price 1" }\nmore = { css = "a" }')
    assert project.rows("select distinct price_known from snapshot") == [(False,)]
    project.build()
    assert project.rows(prices) == [(None, False), ("2", True), ("3", True)]
    project.settings('[sites.example.fields.price]\ncss = "title"')
    project.build(THREE)
    assert project.rows(CHANGES) == []
    project.build()
    assert project.rows(prices) == [(None, False), (None, False), ("Boots", True)]


def test_a_revisit_borrows_the_body_and_keeps_its_own_header(project):
    project.settings(PRICE + '[sites.example.fields.cache]\nheader = "X-Cache"')
    project.crawl(ONE, shop("4", headers={"X-Cache": "HIT"}))
    project.crawl(TWO, shop("4", headers={"X-Cache": "MISS"}, kind="revisit"))
    project.crawl(THREE, small_site(p0=response("/p0", "", 304)))
    project.build()
    assert project.rows("select price, cache from history where url like '%/p0' order by day") == [
        (4, "HIT"),
        (4, "MISS"),
        (4, "MISS"),
    ]


def test_a_respelled_page_is_compared_in_the_field_and_a_broken_one_gives_one_finding(project):
    project.settings(PRICE)
    project.crawl(ONE, shop("1", "2"))
    moved = response("/p0/", html("Boots", ["/"], body='<b class="price">9</b>'))
    project.crawl(TWO, small_site(p0=moved, p1=response("/p1", html("Boots"), 500)))
    project.build()
    assert project.rows("select url, field from changes where field = 'price'") == [("/p0/", "price"), ("/p1", "price")]
    assert project.rows("select url from findings where kind = 'price_changed'") == [("/p0/",)]


@pytest.mark.parametrize(
    ("table", "price"),
    [
        ("url,status,Price 1\n{url},200,{price} €", 20),
        ("url,status,price\n{url},200,{price}", 20),
        ("Address,Status Code,Price 1\n{url},200,{price}", 20),
        ('{{"url": "{url}", "status": 200, "download_latency": 1, "Price 1": "{price}@@3"}}', 20),
        ('{{"url": "{url}", "status": 200, "download_latency": 1}}', None),
        ("url,status\n{url},200", None),
    ],
)
def test_a_table_gives_the_field_from_its_column(project, table, price):
    project.settings(PRICE)
    project.crawl(ONE, shop("10"))
    (project.day(TWO) / "pages").write_text(table.format(url=f"{HOST}/p0", price=20))
    project.build()
    assert project.rows("select price, price_known from pages") == [(price, price is not None)]
    assert len(project.rows("from changes where field = 'price'")) == (price is not None)


def test_a_regex_refines_a_column_that_is_the_only_source(project):
    project.settings("[sites.example.fields.sku]\ncolumn = 'Notes'\nregex = 'SKU-(\\d+)'")
    (project.day(ONE) / "pages.csv").write_text(f"url,notes\n{HOST}/a,see SKU-12\n{HOST}/b,none")
    project.crawl(ONE, [response("/c")])
    project.build()
    assert project.rows("select sku, sku_known from pages order by url") == [("12", True), (None, True), (None, False)]


def test_diff_takes_the_fields_from_the_project(project):
    project.settings(PRICE)
    files = [project.crawl(day, shop(price)) for day, price in ((ONE, "1"), (TWO, "2"))]
    project.build()
    snapshots = [project.published(day) / "snapshot.parquet" for day in (ONE, TWO)]
    for arguments in (files, snapshots, [*files, "--site", "example"], [ONE, TWO, "--site", "example"]):
        result = project.cli("diff", *arguments)
        assert (result.code, f"Price changed: {HOST}/p0 (1.0 -> 2.0)" in result.out) == (0, True), result
    assert "Price" not in cli("diff", *files).out
    project.settings(PRICE + '[sites.other.fields.size]\ncss = "b"')
    assert "add --site: example, other" in project.cli("diff", *files).err


@pytest.mark.parametrize(
    ("entry", "named", "cause"),
    [
        ('price = { css = "a[[" }', "price.css", "not valid CSS"),
        ('price = { xpath = "//a[" }', "price.xpath", "not valid XPath"),
        ('price = { css = "a", regex = "(" }', "price.regex", "not a regular expression"),
        ('price = { header = "Set-Cookie" }', "price.header", "never stored"),
        ('price = { css = "a", xpath = "//a" }', "price", "give one of"),
        ("price = {}", "price", "give one of"),
        ('price = { css = "a", tolerance = 1 }', "price", "needs the `type`"),
        ('price = { selector = "a" }', "price.selector", "unknown setting"),
        ('title = { css = "a" }', "title", "taken"),
        ('"a\'b" = { css = "a" }', "a'b", "lower-case letters"),
    ],
)
def test_a_bad_entry_is_an_error_that_names_the_setting(project, entry, named, cause):
    project.settings(f"[sites.example.fields]\n{entry}")
    error = project.run(expect=2).err
    assert f"`sites.example.fields.{named}`" in error and cause in error


def test_an_xpath_that_fails_only_on_a_page_is_not_held_against_the_file(project):
    project.crawl(ONE, small_site())
    project.settings('[sites.example.fields.price]\nxpath = "//a[nope()]"')
    assert "`fields.price.xpath`" in project.run(expect=2).err
    assert not list(project.warehouse.glob("verdicts/*"))


def test_a_kind_of_finding_that_is_not_declared_is_an_error(project, monkeypatch):
    project.crawl(ONE, small_site())
    project.crawl(TWO, small_site(p1=response("/p1", status=500)))
    project.build()
    monkeypatch.setattr(kinds, "_KINDS", [kind for kind in kinds.kinds(()) if kind.kind != "became_error"])
    with pytest.raises(duckdb.Error, match="became_error is not declared"):
        project.build(asset="findings")


def test_numbers_as_shops_write_them_and_a_field_that_is_removed(project):
    project.settings(PRICE)
    project.crawl(ONE, shop("1", "1", "1", "1"))
    project.crawl(TWO, shop("Rp 1.299.000", "₹1,29,900", "$.25", "12,50 €"))
    project.build()
    assert project.rows("select price from pages where price > 0 order by url") == [
        (1299000,),
        (129900,),
        (0.25,),
        (12.5,),
    ]
    project.settings("")
    assert project.rows("from findings") == []
