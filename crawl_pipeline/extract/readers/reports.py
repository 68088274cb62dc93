"""Recognises reports about a crawl by their headers. Read as crawls, they would give pages that do not exist."""

from collections.abc import Iterable

from crawl_pipeline.errors import NoCrawlError
from crawl_pipeline.extract.readers.headers import folded

# No crawl has these headers together. A report may have more columns, so that later versions are recognised too.
_BY_SOME_HEADERS = {
    "a history of diffs that crawl-pipeline wrote": "day url presence status_now status_before",
    "a diff that crawl-pipeline wrote": "url presence status_now status_before",
    "a list of changes that crawl-pipeline wrote": "url field value_before value_now",
    "a diff of redirects that crawl-pipeline wrote": "url change target_now target_before",
    "a list of broken links that crawl-pipeline wrote": "url status src url_normid src_normid",
    "a list of findings that crawl-pipeline wrote": "kind severity url value_before value_now",
    "a list of incidents that crawl-pipeline wrote": "id kind state severity summary flapping",
    "a list of incidents' pages that crawl-pipeline wrote": "id url kind since pagerank",
    "what crawl-pipeline last knew of some pages": "final_url status_day gap since",
    "a table of segments that crawl-pipeline wrote": "segment pages appeared disappeared pagerank_at_stake",
    "a history of pages that crawl-pipeline wrote": "day url status_known url_normid url_key",
    "Screaming Frog's overview of issues": "issue_name issue_type issue_priority urls",
    "Screaming Frog's overview of a crawl": "summary urls total_urls",
}
# A crawl could have these headers among others, so a table must have exactly these to count as a report.
_BY_ALL_HEADERS = {
    "a table of PageRank that crawl-pipeline wrote": ["normid prid pagerank link_score inlinks indexed"],
    "the answer to one of crawl-pipeline's example queries": [
        "src text nofollow links_to",
        "url problem src text",
        "title group_size url",
        "src links_to final_url hops status",
        "url inlinks status pagerank",
        "url link_score inlinks title pagerank",
        "day what value_before value_now reason moved_url",
        "origin unfetched_urls inlinks pagerank",
    ],
}


def pass_over_report(headers: Iterable[str]) -> None:
    """Raises NoCrawlError, with what the table is, if it is a report."""
    names = set(map(folded, headers))
    for what, some in _BY_SOME_HEADERS.items():
        if names >= _folded(some):
            raise NoCrawlError(what)
    for what, tables in _BY_ALL_HEADERS.items():
        if names in map(_folded, tables):
            raise NoCrawlError(what)


def _folded(headers: str) -> set[str]:
    return set(map(folded, headers.split()))
