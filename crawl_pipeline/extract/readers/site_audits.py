"""The exports of Ahrefs' and Semrush's site audits. Their rows mean what Screaming Frog's do, and share its queries."""

from dataclasses import replace

from crawl_pipeline.extract.readers.headers import Found, Headers
from crawl_pipeline.extract.readers.screaming_frog import SCREAMING_FROG_LINKS, SCREAMING_FROG_PAGES
from crawl_pipeline.extract.readers.snapshot_table import SNAPSHOT_TABLE

_PAGE_SPELLINGS = {
    **{field: SNAPSHOT_TABLE.spellings.get(field, ()) for field in SCREAMING_FROG_PAGES.spellings},
    "content_type": ("Content type",),
    "meta_robots": ("Meta robots",),
    "redirect_url": ("Redirect URL",),
}


def _is_ahrefs(found: Found, headers: Headers) -> bool:
    has_own_columns = headers.has("Is indexable page") or (headers.has("HTTP status code") and "content_type" in found)
    return has_own_columns and "url" in found and "final_url" not in found


def _is_semrush(found: Found, headers: Headers) -> bool:
    return headers.has("Page URL") and headers.has("HTTP Status Code") and "url" in found and "final_url" not in found


AHREFS_PAGES = replace(
    SCREAMING_FROG_PAGES, datasource="ahrefs_pages", spellings=_PAGE_SPELLINGS, fits=_is_ahrefs, export="snapshot_table"
)
SEMRUSH_PAGES = replace(AHREFS_PAGES, datasource="semrush_pages", fits=_is_semrush)
AHREFS_LINKS = replace(
    SCREAMING_FROG_LINKS,
    datasource="ahrefs_links",
    spellings={
        **dict.fromkeys(SCREAMING_FROG_LINKS.spellings, ()),
        "link_type": ("Link type",),
        "src": ("Source URL",),
        "dst": ("Target URL",),
        "text": ("Anchor",),
        "nofollow": ("Is nofollow",),
    },
    fits=lambda found, headers: (
        {"src", "dst"} <= found.keys() and headers.has("Source HTTP status code", "Target HTTP status code")
    ),
    no_rows="none of its rows is a hyperlink. Export the links of the type Href instead.",
)
