"""The views of one site and day, as `query`, the report and the alerts see them."""

from collections.abc import Mapping
from functools import cache

from crawl_pipeline.assets.diff.files import DIFF_FILES
from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.model import tables, urls
from crawl_pipeline.model.fields import page_fields
from crawl_pipeline.warehouse.crawl_folder import is_day
from crawl_pipeline.warehouse.database import Database, declared_schema, literal_path, sql_text
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.records import read_record
from crawl_pipeline.warehouse.site import RANKS_FILE, SNAPSHOT_FILE
from crawl_pipeline.warehouse.storage.checksums import refuse_damaged
from crawl_pipeline.warehouse.storage.location import Location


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
    create_ranks_view(db, "ranks", plan, day if is_ranked else None)
    for view in ("fetches", "pages", "redirects", *(("pagerank", "links") if is_ranked else ())):
        db.view(view, f"views/{view}")
    if is_offered("snapshot", "snapshot"):
        create_snapshot_view(db, plan, day)
    if is_offered("diff", *reversed(DIFF_FILES), "findings", "segments"):
        create_ranks_view(db, "previous_ranks", plan, create_diff_views(db, plan, day))
        create_finding_views(db, site.settings.segments)
    return absent | _create_history_views(db, plan, day)


def create_ranks_view(db: Database, view: str, plan: Plan, day: str | None) -> None:
    """Creates a view of a day's ranks, which is empty if there is no such day or it has no ranks."""
    is_ranked = day and plan.published(day, "pagerank")
    db.parquet_view(view, [plan.site.published / str(day) / RANKS_FILE] if is_ranked else [], tables.PAGERANK)


def create_snapshot_view(db: Database, plan: Plan, day: str) -> None:
    columns = tables.snapshot(db.own_fields, (plan.published(day, "snapshot") or {}).get("fields", []))
    db.parquet_view("snapshot", [plan.site.published / day / SNAPSHOT_FILE], tables.public(columns))


def create_diff_views(db: Database, plan: Plan, day: str) -> str | None:
    """Opens the files of a published diff. Returns the day that it was compared with."""
    folder, record = plan.site.published / day, plan.published(day, "diff") or {}
    previous_day: str | None = record["inputs"]["previous_day"]
    for name, (rows, table) in DIFF_FILES.items():
        if name == "changes" and record["format_version"] == 1:
            # That version stored no changes, so they are worked out from its diff until the day is built again.
            unlisted = (field for field in page_fields(db.own_fields) if not field.stems)
            lacking = (*tables.compared_columns(unlisted), tables.Column("is_left_empty", "boolean", ""))
            db.parquet_view("compared", [folder / "diff.parquet"], (*tables.DIFF, *lacking))
            db.view(rows, "models/diff/changes", day_before=previous_day)
        else:
            db.parquet_view(rows, [folder / f"{name}.parquet"], table)
        # Sorting costs time, so only the view that people query is sorted.
        db.execute(
            f"create view {name} as {db.text('views/changes') if name == 'changes' else f'from {rows} order by url'}"
        )
    return previous_day


def create_finding_views(db: Database, segments: Mapping[str, str]) -> None:
    """`findings` and `segments`, over the snapshot, the diff's relations, `ranks` and `previous_ranks`."""
    db.execute(sql_text("views/finding_macros"))
    cases = ""
    for number, (name, pattern) in enumerate(segments.items()):
        # A pattern must be a constant to be compiled only once.
        is_match = (
            f"regexp_matches(url, {_constant(db, f'segment_pattern_{number}', urls.in_either_spelling(pattern))})"
        )
        cases += f" when {is_match} then {_constant(db, f'segment_name_{number}', name)}"
    body = f"case{cases} else 'other' end" if segments else "first_folder(url)"
    db.execute(f"create macro segment_of(url) as {body}")
    for view in ("finding_kinds", "page_findings", "redirect_findings", "finding_rows", "findings", "segments"):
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


def _constant(db: Database, name: str, text: str) -> str:
    """Binds text for use in views and macros, which take no parameters, and returns the SQL that stands for it.

    It is kept as a one-value enum, since a variable would not reach the connection's cursors.
    """
    db.execute(f"create type {name} as enum (select $text)", text=text)
    return f"enum_first(null::{name})::varchar"
