"""Lighthouse reports: bare, in a user flow, or in an answer of the PageSpeed API."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.base import Reading, Rows, arrow_schema
from crawl_pipeline.model.fields import MEASUREMENTS
from crawl_pipeline.model.tables import raw_fetches
from crawl_pipeline.model.urls import ROUTE

_SCHEMA = arrow_schema(raw_fetches(()))


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def reports_in(document: Any) -> list[dict[str, Any]]:
    """The reports in a JSON document, which may be a list of them."""
    reports = []
    for item in document if isinstance(document, list) else [document]:
        steps = _at(item, "steps")
        places = [item, _at(item, "lighthouseResult"), _at(item, "lhr")]
        places += [_at(step, "lhr") for step in steps] if isinstance(steps, list) else []
        reports += [place for place in places if _is_report(place)]
    return reports


def _is_report(value: Any) -> bool:
    has_results = any(isinstance(_at(value, key), dict) for key in ("audits", "categories", "runtimeError"))
    return has_results and any(key in value for key in ("lighthouseVersion", "mainDocumentUrl", "finalUrl"))


def read_reports(documents: Iterable[Any]) -> Reading:
    runs: list[dict[str, Any]] = []
    for document in documents:
        reports = reports_in(document)
        if not reports:
            raise UnreadableError("it mixes Lighthouse reports with other JSON. Keep one report a file.")
        # A flow's timespans and snapshots load no page, and are scored on another scale.
        runs += [_run(report) for report in reports if report.get("gatherMode", "navigation") == "navigation"]
    if not runs:
        raise UnreadableError("this Lighthouse report measures no page load. Run Lighthouse in navigation mode.")
    table = pa.Table.from_pylist([{"position": position, **run} for position, run in enumerate(runs)], _SCHEMA)
    return Reading(
        "lighthouse", (rows for rows in [Rows(fetches=table)]), fields=[field.name for field in MEASUREMENTS]
    )


def _run(report: dict[str, Any]) -> dict[str, Any]:
    failed = _at(report, "runtimeError", "code") not in (None, "NO_ERROR")
    score = _number(_at(report, "categories", "performance", "score"))
    return {
        "url": _url(report),
        "outcome": "measurement",
        "fetched_at": _time(report.get("fetchTime")),
        "lcp_ms": None if failed else _number(_at(report, "audits", "largest-contentful-paint", "numericValue")),
        # Without rounding, 0.57 * 100 would be 56.99999999999999.
        "composite": None if failed or score is None else round(score * 100, 6),
        "device": _device(report),
        "single_run": True,
        "problem": "Lighthouse could not measure the page" if failed else None,
    }


def _url(report: dict[str, Any]) -> str:
    # A run that failed ends on chrome-error: or about:blank.
    for key in ("mainDocumentUrl", "finalUrl", "requestedUrl"):
        url = report.get(key)
        if isinstance(url, str) and url and not url.startswith(("chrome-error:", "about:")):
            return _with_route(url, report).encode(errors="replace").decode()
    raise UnreadableError("this Lighthouse report names no page. Run Lighthouse again, in version 3 or later.")


def _with_route(url: str, report: dict[str, Any]) -> str:
    """Adds the hash route that was measured, such as #/dash, which the main document's URL lacks."""
    document, requested = url.partition("#")[0], report.get("requestedUrl")
    if requested == document:  # No route was asked for, so any that the app then opened is ignored.
        return document
    # Before Lighthouse 10, a report does not say which route was shown in the end.
    shown = report.get("finalDisplayedUrl") or (url if "#" in url else requested)
    route = "#" + str(shown).partition("#")[2]
    return document + route if re.match(ROUTE, route) else document


def _device(report: dict[str, Any]) -> str:
    settings = report.get("configSettings")
    form_factor = _at(settings, "formFactor") or _at(settings, "emulatedFormFactor")
    if form_factor is None:
        return "desktop" if _at(settings, "disableDeviceEmulation") else "mobile"
    return "mobile" if str(form_factor).strip().lower() == "mobile" else "desktop"


def _number(value: Any) -> float | None:
    try:
        return None if isinstance(value, bool) else float(value)
    except TypeError, ValueError, OverflowError:
        return None


def _time(value: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(value)
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else None
    except TypeError, ValueError, OverflowError:
        return None
