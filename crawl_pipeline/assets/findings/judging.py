"""Turns a diff's relations into findings. The asset, the stand-alone `diff` and the diagnosis share this."""

from collections.abc import Mapping

from crawl_pipeline.model import incident_tables, urls
from crawl_pipeline.model.kinds import kinds
from crawl_pipeline.warehouse.database import Database, sql_text


def declare_findings(db: Database, segments: Mapping[str, str]) -> None:
    """Makes the table `finding_kinds`, and the macros that findings are made and read with."""
    db.execute(sql_text("models/findings/macros"))
    db.table_of("finding_kinds", [kind._asdict() | {"grade": n} for n, kind in enumerate(kinds(db.own_fields))])
    cases = "".join(
        f" when {matches(db, f'segment_pattern_{number}', pattern)} then {db.constant(f'segment_name_{number}', name)}"
        for number, (name, pattern) in enumerate(segments.items())
    )
    body = f"case{cases} else 'other' end" if segments else "first_folder(url)"
    db.execute(f"create macro segment_of(url) as {body}")


def matches(db: Database, name: str, pattern: str) -> str:
    """Returns SQL that tests `url` against a user's pattern, which must be a constant to be compiled only once."""
    return f"regexp_matches(url, {db.constant(name, urls.in_either_spelling(pattern))})"


def view_events(db: Database) -> None:
    for view, model in (("page_events", "of_pages"), ("redirect_events", "of_redirects"), ("events", "events")):
        db.view(view, f"models/findings/{model}")


def view_plain_findings(db: Database) -> None:
    """Makes `finding_rows` a view of what two crawls show, with no memory of earlier ones."""
    db.parquet_view("last_known_before", [], incident_tables.last_known(db.own_fields))
    view_events(db)
    db.execute("create view news as from events")
    db.view("foreign_hosts", "models/findings/foreign_hosts")
    db.view("finding_rows", "models/findings/findings", is_same_reach=True)
