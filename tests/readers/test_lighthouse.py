import gzip
import json
from datetime import datetime

import pytest

from crawl_pipeline.errors import UnreadableError
from tests.readers.exports import A, B, as_json_lines, pick, report


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(report()),
        json.dumps(report(), indent=2, sort_keys=True),
        json.dumps(report(), indent=2).encode("utf-16"),
        gzip.compress(json.dumps(report()).encode()),
        json.dumps([report()]),
        json.dumps({"id": A, "lighthouseResult": report()}),
        json.dumps({"steps": [{"lhr": report(gatherMode="navigation")}, {"lhr": report(gatherMode="timespan")}]}),
        json.dumps(report(requestedUrl=B, finalUrl=B, runWarnings=["half \ud83d"])),
        json.dumps(report(mainDocumentUrl=None, finalUrl=A, runtimeError={"code": "NO_ERROR"})),
    ],
)
def test_every_wrapper_gives_the_same_run(read, content):
    found = read(content)
    assert found.datasource == "lighthouse"
    assert pick(found.fetches, "url", "outcome", "lcp_ms", "composite", "device", "single_run", "fetched_at") == [
        (A, "measurement", 1200.5, 57, "mobile", True, datetime(2026, 3, 1, 2))
    ]


@pytest.mark.parametrize(
    ("requested", "shown", "route"),
    [("#/a", "#/b", "#/b"), ("#/a", None, "#/a"), ("#top", "#top", ""), ("", "#/home", ""), ("#/a", "", "")],
)
def test_the_hash_route_that_was_measured(read, requested, shown, route):
    content = report(requestedUrl=A + requested, finalDisplayedUrl=None if shown is None else A + shown)
    assert pick(read(json.dumps(content)).fetches, "url") == [A + route]


def test_a_report_a_line(read):
    assert pick(read(as_json_lines([report(A), report(B)])).fetches, "url") == [A, B]


@pytest.mark.parametrize(
    "settings", [{"formFactor": "desktop"}, {"emulatedFormFactor": "none"}, {"disableDeviceEmulation": True}]
)
def test_desktop(read, settings):
    assert pick(read(json.dumps(report(configSettings=settings))).fetches, "device") == ["desktop"]


def test_a_failed_run_measures_nothing(read):
    failed = report(score=0, mainDocumentUrl="chrome-error://chromewebdata/", runtimeError={"code": "NO_FCP"})
    assert pick(read(json.dumps(failed)).fetches, "url", "lcp_ms", "composite", "problem") == [
        (A, None, None, "Lighthouse could not measure the page")
    ]


def test_lacking_measurements_are_unknown(read):
    assert pick(read(json.dumps(report(score=None, audits={}))).fetches, "lcp_ms", "composite") == [(None, None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(report(), indent=2)[:200], "cut short or damaged at line 7"),
        (json.dumps(report(gatherMode="snapshot")), "measures no page load"),
        (json.dumps(report(url=None)), "names no page"),
        (json.dumps({"error": {"code": 429}}), "no crawl file that we know"),
    ],
)
def test_refusals(read, content, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([{"url": A, "isRepresentativeRun": True, "jsonPath": "a.json", "summary": {}}], indent=2),
        json.dumps([{"name": "minScore", "expected": 0.9, "actual": 0.5, "operator": ">=", "url": A}]),
        "[]",
        json.dumps({A: "https://reports.test/1"}),
        "<!-- licence -->\n<!doctype html><script>window.__LIGHTHOUSE_JSON__ = {};</script>",
        '{\n"traceEvents": [',
        json.dumps([{"method": "Page.loadEventFired", "params": {}}]),
        f'"requestedUrl","finalUrl","category","name","title"\n"{A}","{A}","SEO","x","Audit"\n',
        as_json_lines([{"format": "json-pages-1.0", "id": "pages"}, {"url": A, "title": "Home", "status": 200}]),
        " CDX a b a m s k r M V g u\n",
    ],
)
def test_side_files(read, content):
    assert read(content) is None
