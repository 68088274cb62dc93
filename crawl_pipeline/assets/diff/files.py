"""The files of the diff asset."""

from crawl_pipeline.model import tables

# Maps each file's name to the relation that holds its unsorted rows, and to its columns. The files are published in
# this order.
DIFF_FILES = {
    "redirect_diff": ("redirect_diff_rows", tables.REDIRECT_DIFF),
    "broken_links": ("broken_link_rows", tables.BROKEN_LINKS),
    "changes": ("change_rows", tables.CHANGES),
    "diff": ("diff_rows", tables.DIFF),
}
