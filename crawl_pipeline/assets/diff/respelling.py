"""Updates the URLs of a day that was stored before each percent-escape had one spelling, so a diff can match them."""

import pyarrow as pa

from crawl_pipeline.extract.wide.columns import url_forms, without_base
from crawl_pipeline.warehouse.database import Database

_VIEWS = ("snapshot", "day_fetches", "day_redirects", "day_links")
_URLS_PER_BATCH = 2**16


def respell_views(db: Database) -> None:
    """Replaces a crawl's views with ones in the current spelling, if any of its URLs is stored in another."""
    db.table("candidates", "models/respelled/candidates")
    db.execute("create or replace table respellings (url varchar, canonical varchar, key bigint, normid uuid)")
    for start in range(0, db.count("candidates"), _URLS_PER_BATCH):
        candidates = db.relation("models/respelled/batch", lowest=start, beyond=start + _URLS_PER_BATCH)
        stored = candidates.to_arrow_table()["url"].combine_chunks()
        (forms,) = url_forms([without_base(stored)], ())
        batch = pa.table(forms | {"url": stored, "normid": forms["normid"].cast(pa.uuid())})
        changed = db.connection.from_arrow(batch).filter("url != canonical")
        changed.select("url, canonical, key, normid").insert_into("respellings")
    if db.count("respellings"):
        for view in _VIEWS:
            db.execute(f"alter view {view} rename to stored_{view}")
            db.view(view, f"models/respelled/{view}")
