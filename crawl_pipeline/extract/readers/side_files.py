"""Files that crawlers leave beside their output, known by content."""

import re
from typing import Any

_SIDE_TEXT = re.compile(
    r"""
    \ ?CDX\ [A-Za-z]\                                  # a WARC's index
    | \s*<.*(__LIGHTHOUSE_(FLOW_)?JSON__|<title>Lighthouse\ (Flow\ )?Report)
    | "?requestedUrl"?,"?(finalDisplayedUrl|finalUrl"?,"?category)   # Lighthouse's CSV, a list of audits
    | \{\s*"traceEvents"                               # Lighthouse's trace, which can be huge
    """,
    re.VERBOSE | re.DOTALL,
)

# A JSON side file is recognised by the keys of its object, or of the first object in its list.
_SIDE_KEYS = (
    {"isRepresentativeRun", "jsonPath"},  # Lighthouse CI's manifest
    {"operator", "expected", "actual"},  # its assertion results
    {"method", "params"},  # Lighthouse's DevTools log
    {"timestamp", "logLevel", "context"},  # Browsertrix's log
    {"profile", "resources"},  # an unpacked WACZ's datapackage.json
    {"path", "hash"},  # an unpacked WACZ's datapackage-digest.json
)


def is_side_text(head: str) -> bool:
    return _SIDE_TEXT.match(head) is not None


def is_side_json(document: Any) -> bool:
    if document == []:  # Lighthouse CI's assertion results, when all passed
        return True
    first = document[0] if isinstance(document, list) else document
    if not isinstance(first, dict) or not first:
        return False
    is_page_list = str(first.get("format")).startswith("json-pages-")  # Browsertrix's pages.jsonl
    is_upload_list = all(key.startswith(("http://", "https://")) for key in first)  # Lighthouse CI's links.json
    return is_page_list or is_upload_list or any(keys <= first.keys() for keys in _SIDE_KEYS)
