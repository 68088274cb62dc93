"""What happens to the sample site, day by day."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from crawl_pipeline.cli.demo.shop import NOT_FOUND, Page, Site, first_day, post, product, redirect

# A path gets a whole new page, new values for some of its fields, or None when it is no longer crawled.
Changes = dict[str, Page | dict[str, Any] | None]

_NEW_STOCK: Changes = {
    "/product/gale-rain-shell/": product("Gale rain shell", "Jackets"),
    "/product/gale-daypack/": product("Gale daypack", "Backpacks"),
    "/blog/meet-the-gale-range/": post("Meet the Gale range", "Buying guides", ("/product/gale-daypack/", "Daypack")),
    "/offers/": {"description": "Up to 40% off last season's colours."},
}

_QUIET: Changes = {}

_HOUSEKEEPING: Changes = {
    "/product/fjord-kettle/": redirect("/category/stoves/"),
    "/lookbook/": None,
    "/blog/a-week-in-madeira/": post("A week in Madeira", "Trips", ("/product/drift-trail-shoe/", "Trail shoes")),
    "/category/boots/": {"lcp_ms": 2000},
}

_BAD_RELEASE: Changes = {
    "/category/tents/": Page("Something went wrong", status=500),
    "/category/jackets/": {"noindex": True},
    "/product/cairn-hiking-boot/": {"canonical": "https://staging.shop.example/product/cairn-hiking-boot/"},
    "/": {"lcp_ms": 3800},
    "/category/sleeping-bags/": {"title": "Category | Fernhill Outdoor"},
    # A link with a typing mistake.
    "/help/returns/": {"links": (("/help/retrun-form/", "Start a return"),)},
    "/help/retrun-form/": NOT_FOUND,
    # A redirect grows into a chain.
    "/sale": redirect("/promotions", 302),
    "/promotions": redirect("/offers/"),
    # The one piece of good news: an old 404 is fixed.
    "/size-guide/": redirect("/help/sizes/"),
}

CHANGES_BY_DAY: tuple[Changes, ...] = ({}, _NEW_STOCK, _QUIET, _HOUSEKEEPING, _BAD_RELEASE)


def site_by_day() -> Iterator[Site]:
    site = first_day()
    for changes in CHANGES_BY_DAY:
        site = dict(site)
        for path, change in changes.items():
            if change is None:
                del site[path]
            else:
                site[path] = change if isinstance(change, Page) else replace(site[path], **change)
        yield site
