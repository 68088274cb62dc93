"""The views of one site and day, as `query`, the report and the alerts see them."""

from functools import cache

from crawl_pipeline.assets.diff.crawls import Crawl, open_crawl
from crawl_pipeline.assets.diff.files import DIFF_FILES
from crawl_pipeline.assets.findings.judging import declare_findings, view_plain_findings
from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.assets.stored import open_diff, open_findings, open_incidents, open_ranks
from crawl_pipeline.model import tables, urls
from crawl_pipeline.warehouse.crawl_folder import is_day
from crawl_pipeline.warehouse.database import Database, declared_schema, literal_path
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.records import read_record
from crawl_pipeline.warehouse.site import SNAPSHOT_FILE
from crawl_pipeline.warehouse.storage.checksums import refuse_damaged
from crawl_pipeline.warehouse.storage.location import Location

_DIFF_VIEWS = ("diff", "redirect_diff", "broken_links")
_FINDING_VIEWS = ("findings", "changes", "segments")


def create_day_views(db: Database, plan: Plan, day: str) -> dict[str, str]:
    """Creates the day's views. One that cannot be made is left out, never empty, and is returned with the reason."""
    site = plan.site
    Merged.open(site.project.warehouse, site.published_manifest(day).merged).create_views(db)
    db.connection.create_function("url_key", urls.key)
    absent: dict[str, str] = {}

    def is_offered(asset: str, *views: str) -> bool:
        status = plan.status(day, asset)
        if status.state is State.FAILED:
            absent.update(dict.fromkeys(views, status.checks[-1].message))
        elif not plan.published(day, asset):
            absent.update(dict.fromkeys(views, f"`{asset}` has not been built. Use `crawl-pipeline run`."))
        return views[0] not in absent

    is_ranked = is_offered("pagerank", "pagerank", "links")
    open_ranks(db, "ranks", plan, day if is_ranked else None)
    for view in ("fetches", "pages", "redirects", *(("pagerank", "links") if is_ranked else ())):
        db.view(view, f"views/{view}")
    if is_offered("snapshot", "snapshot"):
        columns = tables.snapshot(db.own_fields, (plan.published(day, "snapshot") or {}).get("fields", []))
        db.parquet_view("snapshot", [site.published / day / SNAPSHOT_FILE], tables.public(columns))
    has_diff = is_offered("diff", *_DIFF_VIEWS)
    previous_day = open_diff(db, plan, day if has_diff else None)
    for view in _DIFF_VIEWS if has_diff else ():
        # Sorting costs time, so only the view that people query is sorted.
        db.execute(f"create view {view} as from {DIFF_FILES[view][0]} order by url")
    if (has_diff and not plan.published(day, "findings")) or is_offered("findings", *_FINDING_VIEWS):
        _create_finding_views(db, plan, day, previous_day)
    if is_offered("incidents", "incidents", "incident_pages"):
        open_incidents(db, plan, day)
    return absent | _create_history_views(db, plan, day)


def _create_finding_views(db: Database, plan: Plan, day: str, previous_day: str | None) -> None:
    site = plan.site
    declare_findings(db, site.settings.segments)
    open_ranks(db, "previous_ranks", plan, previous_day)
    if plan.published(day, "findings"):
        open_findings(db, plan, day)
    else:
        # A day in format version 1, or one built only as far as its diff, has the findings that its diff shows.
        compared_with = previous_day if previous_day and site.has_snapshot(previous_day) else day
        open_crawl(db, "previous", Crawl.published(site.project.warehouse, site.published / compared_with))
        db.parquet_view("gap_changes", [], tables.CHANGES)
        view_plain_findings(db)
    db.view("all_changes", "models/gaps/all_changes")
    for view in _FINDING_VIEWS:
        db.view(view, f"views/{view}")


def _create_history_views(db: Database, plan: Plan, day: str) -> dict[str, str]:
    folder = plan.site.published

    @cache
    def of_every_day(name: str) -> list[Location]:
        """Lists every day's file of this name. It runs only when a history view is read, which spares other queries."""
        paths = (path.partition("/") for path in folder.files())
        files = [folder / each / name for each, _, file in paths if file == name and is_day(each)]
        refuse_damaged(files)
        return files

    def paths(name: str) -> list[str]:
        return list(map(literal_path, of_every_day(name)))

    def snapshots_with(signed_name: str) -> list[str]:
        return [str(file) for file in of_every_day(SNAPSHOT_FILE) if signed_name in fields_in(file)]

    fields_in = cache(lambda file: (read_record(file) or {}).get("fields", []))
    db.connection.create_function("of_every_day", paths, ["varchar"], "varchar[]")
    db.connection.create_function("snapshots_with", snapshots_with, ["varchar"], "varchar[]")
    own = {field.column for field in db.own_fields}
    snapshot = tuple(c._replace(type="varchar") if c.name in own else c for c in tables.snapshot(db.own_fields))
    histories = {
        "history": ("snapshot", snapshot),
        "diff_history": ("diff", tables.DIFF),
        "history_of_changes": ("diff", tables.CHANGES),
    }
    db.execute(db.text("views/history_macros"))
    absent = {}
    for view, (asset, table) in histories.items():
        db.execute(f"create macro {view}_columns() as {declared_schema(tables.public(table))}")
        if plan.published(day, asset) or any(plan.published(each, asset) for each in reversed(plan.site.folders)):
            db.execute(f"create view {view} with (defer_binding) as {db.text(f'views/{view}')}")
        else:
            absent[view] = f"No day has a `{asset}` yet. Use `crawl-pipeline run`."
    return absent
