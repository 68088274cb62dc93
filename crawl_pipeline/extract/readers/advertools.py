"""The output of advertools' `crawl`."""

from crawl_pipeline.extract.readers.headers import Format, Found, Headers
from crawl_pipeline.model.fields import Fields, page_fields

_FIELDS = (
    *("url", "meta_robots", "crawl_time", "download_latency", "errors"),
    *("redirect_urls", "redirect_reasons", "links_url", "links_text", "links_nofollow"),
)


def _is_crawl(found: Found, headers: Headers) -> bool:
    has_own_column = (
        headers.has("links_url", "redirect_urls", "meta_desc", "download_latency", "resp_headers_Content-Type")
        or {"crawl_time", "errors"} <= found.keys()
    )
    return "url" in found and has_own_column and not headers.has("final_url") and not headers.is_mapped("final_url")


def _implied(found: Found, own: Fields) -> set[str]:
    """Returns the fields that the file gives even without a column.

    advertools omits a key that no page has a value for, so in a full crawl a missing column means an empty field.
    """
    if found.keys().isdisjoint({"crawl_time", "download_latency"}):
        return {"links"} if "links_url" in found else set()
    return {
        "canonical_url",
        "header_robots",
        "links",
        *(field.column for field in page_fields(own) if field.is_omitted_if_empty),
    }


ADVERTOOLS = Format(
    datasource="advertools",
    spellings={
        **{field: (field,) for field in _FIELDS},
        # No other header is read: they hold cookies and credentials.
        "content_type": ("resp_headers_Content-Type",),
        "header_robots": ("resp_headers_X-Robots-Tag",),
        "link_header": ("resp_headers_Link",),
        "redirect_url": ("resp_headers_Location",),
    },
    fits=_is_crawl,
    export="advertools",
    implied=_implied,
    shared_sql="advertools_records",
    fetches_sql="advertools_fetches",
    links_sql="advertools_links",
    batch_rows=4_000,  # Batches are small, since each row holds all of a page's links.
)
