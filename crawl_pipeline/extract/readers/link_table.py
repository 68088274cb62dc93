"""Link tables from any tool, with one row for each link."""

from crawl_pipeline.extract.readers.headers import Format

LINK_TABLE = Format(
    datasource="link_table",
    spellings={
        "src": ("src", "source", "source_url"),
        "dst": ("dst", "destination", "target", "target_url"),
        "text": ("text", "anchor_text"),
        "nofollow": ("nofollow",),
    },
    # In a table of pages, `source` and `target` mean something else.
    fits=lambda found, headers: (
        {"src", "dst"} <= found.keys()
        and (headers.has("dst") or headers.is_mapped("dst") or not headers.has("url", "final_url"))
    ),
    links_sql="link_table",
)
