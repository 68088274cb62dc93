"""The views of one site and day, as `query`, the report and the alerts see them."""

from collections.abc import Mapping
from functools import cache

from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.model import urls
from crawl_pipeline.model.tables import BROKEN_LINKS, DIFF, PAGERANK, REDIRECT_DIFF, SNAPSHOT
from crawl_pipeline.warehouse.crawl_folder import is_day
from crawl_pipeline.warehouse.database import Database, declared_schema, literal_path, sql_text
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.site import RANKS_FILE, SNAPSHOT_FILE
from crawl_pipeline.warehouse.storage.checksums import refuse_damaged

_DIFF_TABLES = {"diff": DIFF, "redirect_diff": REDIRECT_DIFF, "broken_links": BROKEN_LINKS}
_HISTORIES = {"history": ("snapshot", SNAPSHOT), "diff_history": ("diff", DIFF)}


def create_day_views(db: Database, plan: Plan, day: str) -> dict[str, str]:
    """Returns, for each view that cannot be offered, the reason why. No view stands empty for one that is missing."""
    site = plan.site
    folder = site.published / day
    manifest = site.manifest(day)
    assert manifest, "the day must have been published"
    Merged.open(site.project.warehouse, manifest["merged"]).create_views(db)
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
    db.parquet_view("ranks", [folder / RANKS_FILE] if is_ranked else [], PAGERANK)
    for view in ("fetches", "pages", "redirects", *(("pagerank", "links") if is_ranked else ())):
        db.view(view, f"views/{view}")
    if is_offered("snapshot", "snapshot"):
        db.parquet_view("snapshot", [folder / SNAPSHOT_FILE], SNAPSHOT)
    if is_offered("diff", *_DIFF_TABLES, "findings", "segments"):
        for name, table in _DIFF_TABLES.items():
            db.parquet_view(f"{name}_rows", [folder / f"{name}.parquet"], table)
            # Only people need an order, and it is not free.
            db.execute(f"create view {name} as from {name}_rows order by url")
        previous_day = (plan.published(day, "diff") or {})["inputs"]["previous_day"]
        was_ranked = previous_day and plan.published(previous_day, "pagerank")
        files = [site.published / previous_day / RANKS_FILE] if was_ranked else []
        db.parquet_view("previous_ranks", files, PAGERANK)
        create_finding_views(db, site.settings.segments)
    return absent | _create_history_views(db, plan, day)


def create_finding_views(db: Database, segments: Mapping[str, str]) -> None:
    """`findings` and `segments`, over the snapshot, the diff's three tables, `ranks` and `previous_ranks`."""
    db.execute(sql_text("views/finding_macros"))
    db.connection.create_function("url_normalized", lambda url: urls.forms(url).normalized, ["varchar"], "varchar")
    cases = ""
    for number, (name, pattern) in enumerate(segments.items()):
        # A pattern must be a constant to be compiled only once.
        is_match = (
            f"regexp_matches(url, {_constant(db, f'segment_pattern_{number}', urls.in_either_spelling(pattern))})"
        )
        cases += f" when {is_match} then {_constant(db, f'segment_name_{number}', name)}"
    body = f"case{cases} else 'other' end" if segments else "first_folder(url)"
    db.execute(f"create macro segment_of(url) as {body}")
    for view in ("finding_kinds", "page_findings", "redirect_findings", "findings", "segments"):
        db.view(view, f"views/{view}")


def _create_history_views(db: Database, plan: Plan, day: str) -> dict[str, str]:
    folder = plan.site.published

    @cache
    def of_every_day(name: str) -> list[str]:
        """DuckDB asks when a history view is read, so no other query pays for the listing."""
        paths = (path.partition("/") for path in folder.files())
        files = [folder / each / name for each, _, file in paths if file == name and is_day(each)]
        refuse_damaged(files)
        return list(map(literal_path, files))

    db.connection.create_function("of_every_day", lambda name: of_every_day(name), ["varchar"], "varchar[]")
    db.execute(sql_text("views/history_macros"))
    absent = {}
    for view, (asset, table) in _HISTORIES.items():
        db.execute(f"create macro {view}_columns() as {declared_schema(table)}")
        if plan.published(day, asset) or any(plan.published(each, asset) for each in reversed(plan.site.folders)):
            db.execute(f"create view {view} with (defer_binding) as {sql_text(f'views/{view}')}")
        else:
            absent[view] = f"No day has a `{asset}` yet. Use `crawl-pipeline run`."
    return absent


def _constant(db: Database, name: str, text: str) -> str:
    """Binds text for use in views and macros, which take no parameters, and returns the SQL that stands for it.

    It is kept as a one-value enum, since a variable would not reach the connection's cursors.
    """
    db.execute(f"create type {name} as enum (select $text)", text=text)
    return f"enum_first(null::{name})::varchar"
