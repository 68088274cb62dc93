"""Errors that are not failed checks leave no other record, so they are noted here until they are repaired."""

from contextlib import suppress

from crawl_pipeline.alerts.alert import FAILED_CRAWL, FAILED_RUN
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.project.folder import Project
from crawl_pipeline.project.plan import Plan
from crawl_pipeline.project.site import Site
from crawl_pipeline.storage.location import Location
from crawl_pipeline.warehouse import Record, fingerprint, read_record


def note_failed_run(project: Project, site: str, day: str, message: str) -> None:
    """Never raises for a warehouse that cannot be written: the caller has a failure of its own to report."""
    note: Record = {"problem": FAILED_RUN, "crawl": None, "published": None}
    with suppress(PipelineError), explained_failures():  # an unreadable folder may be the very failure
        look = Site(project, site)
        note |= {
            "problem": FAILED_CRAWL if look.settings.crawl and not look.has_crawl(day) else FAILED_RUN,
            "crawl": folder_stamp(look, look.crawls, day),
            "published": folder_stamp(look, look.published, day),
        }
    with suppress(PipelineError), explained_failures():
        file = _folder(project) / site / day / f"{fingerprint(note)}.json"
        project.warehouse.write_json(file, note | {"message": message})


def sites_with_failed_runs(project: Project) -> list[str]:
    return _folder(project).folders()


def open_failures(project: Project, site: str, plan: Plan | None) -> dict[str, dict[str, str]]:
    """Each day's problems and their latest messages. With a plan to judge by, those since repaired are forgotten."""
    folder = _folder(project) / site
    failures: dict[str, dict[str, str]] = {}
    for path, _ in sorted(folder.files().items(), key=lambda item: item[1].modified):
        day = path.partition("/")[0]
        if not (note := read_record(folder / path)):
            continue
        if plan and _is_repaired(plan, day, note):
            (folder / path).delete()
        else:
            failures.setdefault(day, {})[note["problem"]] = note["message"]
    return failures


def folder_stamp(site: Site, root: Location, day: str) -> str:
    """Changes whenever a file in the day's folder does."""
    return fingerprint(site.stamps(root, day))


def _is_repaired(plan: Plan, day: str, note: Record) -> bool:
    site = plan.site
    if note["crawl"] != folder_stamp(site, site.crawls, day):
        return True  # other input, which a run has yet to fail on
    if plan.stale_assets(day):
        return False
    # A run may also come to an end in a failed check, which publishes nothing.
    return note["published"] != folder_stamp(site, site.published, day) or not all(
        check.passed for check in plan.checks(day)
    )


def _folder(project: Project) -> Location:
    return project.warehouse.root / "alerts" / "failed_runs"
