"""Real exports, counted again with the standard library."""

import csv
import json

import pytest

from crawl_pipeline.errors import UnreadableError
from tests.readers.exports import as_parquet, pick, read_path


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "count"), [("2022-pages-and-links/internal_all.csv", 344), ("treeview_internal_html.csv", 10)]
)
def test_screaming_frog_pages(samples, name, count):
    path = samples / "screamingfrog" / name
    rows = [row for row in csv_rows(path) if row["Address"]]
    found = read_path(path)
    assert (found.datasource, len(found.fetches)) == ("screaming_frog_pages", count)
    assert pick(found.fetches, "url", "status", "own_indexable", "location") == [
        (row["Address"], int(row["Status Code"]), row["Indexability"] == "Indexable", row["Redirect URL"] or None)
        for row in rows
    ]
    assert pick([row for row in found.fetches if row["status"] == 200], "title", "h1", "html_canonical") == pick(
        [row for row in rows if row["Status Code"] == "200"], "Title 1", "H1-1", "Canonical Link Element 1"
    )


def test_screaming_frog_links(samples):
    path = samples / "screamingfrog/2022-pages-and-links/all_inlinks.csv"
    found = read_path(path)
    assert (found.datasource, len(found.links)) == ("screaming_frog_links", 4276)
    assert pick(found.links, "src", "href", "text", "nofollow") == [
        (row["Source"], row["Destination"], row["Anchor"], row["Follow"] == "false")
        for row in csv_rows(path)
        if row["Type"] == "Hyperlink"
    ]


def test_a_description_of_an_export_is_no_export(samples):
    with pytest.raises(UnreadableError, match="no crawl file that we know"):
        read_path(samples / "screamingfrog/pagespeed_all.columns.json")


@pytest.mark.parametrize(
    "name", ["advertools/crawlytics.jl", "two-days/day1/advertools.jl", "two-days/day2/advertools.jl"]
)
def test_advertools(samples, read, name):
    records = [json.loads(line) for line in (samples / name).read_text(encoding="utf-8").split("\n") if line]
    found = read_path(samples / name)

    def listed(record, key):
        return record[key].split("@@") if record.get(key) else []

    assert found.datasource == "advertools"
    assert pick(found.fetches, "url") == [url for row in records for url in [*listed(row, "redirect_urls"), row["url"]]]
    assert [(found.fetches[link["position"]]["url"], link["href"]) for link in found.links] == [
        (record["url"], href) for record in records for href in listed(record, "links_url")
    ]
    assert pick(found.fetches, "outcome").count("failed") == sum("errors" in record for record in records)
    flat = [{key: value for key, value in record.items() if not key.startswith("jsonld")} for record in records]
    assert read(as_parquet(flat)) == found


@pytest.mark.parametrize(
    ("name", "url", "lcp", "score"),
    [
        ("lh-6-4-1-coursehero-a.json", "https://www.coursehero.com/", 6020.48, 20),
        ("lh-6-4-1-coursehero-b.json", "https://www.coursehero.com/", 7624.696, 18),
        ("lhr-3.0.0.json", "https://www.example.com/", None, 100),
        ("sample_v2.json", "http://localhost:10200/dobetterweb/dbw_tester.html", 10884.681, 32),
    ],
)
def test_lighthouse(samples, name, url, lcp, score):
    path = samples / "lighthouse" / name
    assert json.loads(path.read_bytes())["categories"]["performance"]["score"] == score / 100
    assert pick(read_path(path).fetches, "url", "lcp_ms", "composite", "device") == [
        (url, pytest.approx(lcp), score, "mobile")
    ]
