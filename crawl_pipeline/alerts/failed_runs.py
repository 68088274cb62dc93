"""Errors that are not failed checks leave no other record, so they are noted here until they are repaired."""

from collections.abc import Container
from contextlib import suppress

from pydantic import BaseModel

from crawl_pipeline.alerts.alert import FAILED_CRAWL, FAILED_RUN
from crawl_pipeline.alerts.own_files import DamagedFileError, clear_away, read_own
from crawl_pipeline.assets.staleness import Plan
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.warehouse.crawl_folder import is_day, is_side_file
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import Record, fingerprint
from crawl_pipeline.warehouse.site import Site
from crawl_pipeline.warehouse.storage.location import Location


class _FailureNote(BaseModel):
    problem: str
    message: str
    crawl: str | None
    published: str | None


def note_failed_run(project: Project, site: str, day: str, message: str) -> None:
    """Records a failed run. A failure to write is ignored, since the caller has its own error to report."""
    note: Record = {"problem": FAILED_RUN, "crawl": None, "published": None}
    with suppress(PipelineError), explained_failures():  # The run may have failed because these folders are unreadable.
        chosen = Site(project, site)
        note |= {
            "problem": FAILED_CRAWL if chosen.settings.crawl and not chosen.has_crawl(day) else FAILED_RUN,
            "crawl": folder_stamp(chosen, chosen.crawls, day),
            "published": folder_stamp(chosen, chosen.published, day),
        }
    with suppress(PipelineError), explained_failures():
        file = _folder(project) / site / day / f"{fingerprint(note)}.json"
        project.warehouse.write_json(file, note | {"message": message})


def sites_with_failed_runs(project: Project) -> list[str]:
    return _folder(project).folders()


def open_failures(
    project: Project, site: str, faults: list[str], plan: Plan | None = None, unlisted: Container[str] = ()
) -> dict[str, dict[str, str]]:
    """Returns each day's problems and their latest messages. Given a plan, it deletes the notes of repaired ones."""
    folder = _folder(project) / site
    failures: dict[str, dict[str, str]] = {}
    try:
        files = folder.files(lambda path, error: faults.append(f"{path} cannot be read: {error.strerror}."))
    except OSError as error:
        files = {}
        faults.append(f"{folder} cannot be read: {error.strerror}.")
    for path, _ in sorted(files.items(), key=lambda item: item[1].modified):
        day = path.partition("/")[0]
        if not is_day(day) or is_side_file(path):
            continue
        try:
            note = read_own(folder / path, _FailureNote)
        except DamagedFileError as error:
            faults.append(f"{error} It told of a failed run.")
            if plan and not plan.stale_assets(day):
                clear_away(folder / path)
            else:
                failures.setdefault(day, {}).setdefault(FAILED_RUN, f"The cause is not known, since {error}")
            continue
        if note and plan and day not in unlisted and _is_repaired(plan, day, note):
            with suppress(OSError):  # If this fails, the next call tries again.
                (folder / path).delete()
        elif note:
            failures.setdefault(day, {})[note["problem"]] = note["message"]
    return failures


def folder_stamp(site: Site, root: Location, day: str) -> str:
    """Returns a hash that changes whenever a file in the day's folder does."""
    return fingerprint(site.stamps(root, day))


def _is_repaired(plan: Plan, day: str, note: Record) -> bool:
    site = plan.site
    if note["crawl"] != folder_stamp(site, site.crawls, day):
        return True  # The crawl's files have changed, and no run has failed on the new ones.
    if plan.stale_assets(day):
        return False
    # A later run has either published something, or ended in a failed check, which publishes nothing.
    return note["published"] != folder_stamp(site, site.published, day) or not all(
        check.passed for check in plan.checks(day)
    )


def _folder(project: Project) -> Location:
    return project.warehouse.root / "alerts" / "failed_runs"
