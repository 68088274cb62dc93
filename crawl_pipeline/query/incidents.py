"""A site's incidents, as the `incidents` command lists them."""

from collections.abc import Callable

from crawl_pipeline.assets.build import open_database
from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.assets.stored import open_incidents
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.warehouse.records import Record
from crawl_pipeline.warehouse.site import Site


def incidents_of(site: Site, day: str | None, note: Callable[[str], None]) -> tuple[str, list[Record]]:
    """Returns a day and its incidents, gravest first. With no day given, it is the latest that has any on record."""
    plan, chosen = Plan(site), site.choose_day(day)
    if not plan.published(chosen, "incidents"):
        earlier = None if day else plan.latest_before(chosen, "incidents")
        if not (earlier and plan.published(earlier, "incidents")):
            raise PipelineError(f"The incidents of {site.name} on {chosen} are not built. Use `crawl-pipeline run`.")
        chosen = earlier
    if day is None and (latest := site.latest_crawl()) != chosen:
        note(f"{site.name} {latest} has no incidents yet, so this is {chosen}. `crawl-pipeline status` says why.")
    elif not plan.is_done(chosen, "incidents"):
        note(f"{site.name} {chosen} is stale. `crawl-pipeline run` brings it up to date.")
    with open_database(site) as db:
        open_incidents(db, plan, chosen)
        return chosen, db.rows("views/incidents")
