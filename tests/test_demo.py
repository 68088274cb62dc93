from datetime import UTC, date, datetime, timedelta

import pytest

from crawl_pipeline.cli.demo import write_demo
from tests.support import Folder, cli

SHOP = "https://shop.example"

# For each day, the pages that differ (their changed fields, or why they came or went), then the redirects.
PLANTED = [
    ({}, {}),
    (
        {
            "/product/gale-rain-shell/": "appeared new",
            "/product/gale-daypack/": "appeared new",
            "/blog/meet-the-gale-range/": "appeared new",
            "/offers/": "description",
        },
        {},
    ),
    ({}, {}),
    (
        {
            "/product/fjord-kettle/": "disappeared redirects",
            "/lookbook/": "disappeared unlinked",
            "/blog/a-week-in-madeira/": "appeared new",
            "/category/boots/": "lcp score",
        },
        {"/product/fjord-kettle/": "added"},
    ),
    (
        {
            "/category/tents/": "status indexable canonical title description h1",
            "/category/jackets/": "indexable",
            "/product/cairn-hiking-boot/": "indexable canonical",
            "/": "lcp score",
            "/category/sleeping-bags/": "title",
            "/help/retrun-form/": "appeared new",
            "/size-guide/": "disappeared redirects",
        },
        {"/sale": "hops", "/promotions": "added", "/size-guide/": "added"},
    ),
]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("demo"))
    result = cli("demo", folder.path)
    assert result.code == 0, result
    return folder, result.out


def what_changed(row):
    if row["presence"] != "both":
        return f"{row['presence']} {row['reason']}"
    fields = ("status", "indexable", "canonical", "lcp", "score", "title", "description", "h1")
    return " ".join(field for field in fields if row[f"{field}_changed"])


@pytest.mark.parametrize("number", range(len(PLANTED)))
def test_each_day_shows_the_planted_changes_and_no_others(demo, number):
    folder, _ = demo
    day = sorted(path.name for path in (folder.path / "crawls" / "shop.example").iterdir())[number]
    pages = {row["url"].removeprefix(SHOP): what_changed(row) for row in folder.query("from diff", "--day", day)}
    moves = {row["url"].removeprefix(SHOP): row["change"] for row in folder.query("from redirect_diff", "--day", day)}
    assert (pages, moves) == PLANTED[number]


def test_the_bad_release_is_found_and_shown(demo):
    folder, printed = demo
    findings = folder.rows("select kind, url from findings")
    assert sorted((kind, url.removeprefix(SHOP)) for kind, url in findings) == [
        ("became_error", "/category/tents/"),
        ("became_noindex", "/category/jackets/"),
        ("broken_link", "/category/tents/"),
        ("broken_link", "/help/retrun-form/"),
        ("canonical_elsewhere", "/product/cairn-hiking-boot/"),
        ("fixed_by_redirect", "/size-guide/"),
        ("redirect_added", "/promotions"),
        ("redirect_chain", "/sale"),
        ("score_fell", "/"),
        ("slower", "/"),
        ("title_changed", "/category/sleeping-bags/"),
    ]
    assert [url for _, url in findings if url not in printed] == []
    assert "PASS size_ratio" in printed
    assert "FAIL" not in printed


def test_the_files_are_the_same_each_time_and_end_today(tmp_path):
    def written(folder):
        days = write_demo(folder)
        return days, {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    days, files = written(tmp_path / "one")
    assert (days, files) == written(tmp_path / "two")
    today = datetime.now(UTC).date()
    assert [date.fromisoformat(day) for day in days] == [today - timedelta(days=ago) for ago in (4, 3, 2, 1, 0)]
