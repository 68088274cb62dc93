"""Updates the URLs of a day that was merged before each percent-escape had one spelling, so a diff can match them."""

from crawl_pipeline.assets.pages.respelling import find_respellings
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.merged import respell_view


def respell_views(db: Database) -> None:
    """Replaces a crawl's views with ones in the current spelling, if any of its URLs is stored in another."""
    if find_respellings(db, "models/respelled/merged_urls"):
        db.view("respellings", "models/respelled/respellings")
        for view in ("snapshot", "day_fetches", "day_redirects"):
            respell_view(db, view, view)
        respell_view(db, "day_links", "links")
