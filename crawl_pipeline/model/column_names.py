"""The names that the `columns` setting can map to a header in the user's files."""

MAPPABLE_COLUMNS = (
    # Page tables
    "final_url",
    "url",
    "status",
    "lcp_ms",
    "composite",
    "device",
    "canonical_url",
    "indexable",
    "not_indexable_reason",
    "title",
    "description",
    "h1",
    # Crawlers' page exports
    "content_type",
    "status_text",
    "meta_robots",
    "header_robots",
    "redirect_url",
    "redirect_type",
    "crawl_time",
    # Link tables
    "src",
    "dst",
    "text",
    "nofollow",
    # Screaming Frog's link exports
    "link_type",
    "follow",
    "rel",
)
