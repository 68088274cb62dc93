"""What `run` does: finds the stale days, gives each to Dagster, and reports the results."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from crawl_pipeline.alerts import note_failed_run, notify
from crawl_pipeline.assets.pages.file_notes import file_notes
from crawl_pipeline.assets.registry import ASSETS, OUTPUTS, with_upstream
from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.assets.upkeep.verification import Inventory
from crawl_pipeline.cli.terminal import complain, note, progress_bars, say, say_check, say_state
from crawl_pipeline.crawler.command import crawl
from crawl_pipeline.crawler.waiting import store_waiting_crawls
from crawl_pipeline.errors import DamagedError, PipelineError, StorageError, explained_failures
from crawl_pipeline.model.manifests import Manifest
from crawl_pipeline.model.settings import SETTINGS_FILE
from crawl_pipeline.model.wording import counted, diff_summary, first_few, open_incidents
from crawl_pipeline.runtime import progress
from crawl_pipeline.runtime.processes import stoppable
from crawl_pipeline.warehouse.crawl_folder import check_day_option
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.site import Site

if TYPE_CHECKING:
    from crawl_pipeline.orchestration.launcher import Launcher

_HOLDS_SHOWN = 3


def run_project(
    project: Project,
    site: str | None = None,
    day: str | None = None,
    only: str | None = None,
    rescope: bool = False,
    crawl_first: bool = False,
) -> int:
    """Builds what is stale, sends the alerts, and returns the exit status."""
    check_day_option(day)
    if only is not None and only not in OUTPUTS:
        raise PipelineError(f"--only {only}: there is no such asset. Choose from {', '.join(OUTPUTS)}.")
    run = _Run(project, day, only and OUTPUTS[only], rescope)
    for fault in project.misplaced(site) if day is None else ():
        run.fail(fault)
    sites = project.choose_sites(site)
    crawled = _sites_to_crawl(project, sites, day) if crawl_first else []
    with progress_bars():
        for name in sites:
            if name in crawled:
                run.crawl(name)
            else:
                run.store_waiting_crawls(name)
            with run.reporting(name):
                run.site(name)
            if run.storage_is_down:
                return run.exit_code
    run.alert()
    if day is not None and not run.found_a_day:
        raise PipelineError(f"There is no crawl for {day} in {project.crawls / (site or 'SITE') / day}.")
    return run.exit_code


def _sites_to_crawl(project: Project, sites: list[str], day: str | None) -> list[str]:
    if day not in (None, today := project.settings.schedule.today()):
        raise PipelineError(f"--crawl is for today only, which is {today}. Leave out --day.")
    if chosen := [name for name in sites if project.settings.site(name).crawl]:
        return chosen
    raise PipelineError(
        f"--crawl: {sites[0] + ' has no' if len(sites) == 1 else 'no site has a'} `crawl` setting in "
        f"{project.folder / SETTINGS_FILE}. `crawl-pipeline init URL` writes one."
    )


@contextmanager
def _as_warning() -> Iterator[None]:
    try:
        with explained_failures():
            yield
    except PipelineError as error:
        note(f"warning: alerts were not sent. {error}")


def _storage_answers(project: Project) -> bool:
    with suppress(StorageError), explained_failures():
        project.sites()
        return True
    return False


class _Run:
    def __init__(self, project: Project, day: str | None, only: str | None, rescope: bool) -> None:
        self._project = project
        self._day = day
        self._only = only
        self._rescope = rescope
        self._assets = with_upstream(only) if only else list(ASSETS)
        self._inventory = Inventory(project.warehouse)
        self._complaints: set[str] = set()
        self.exit_code = 0
        self.found_a_day = False
        self.storage_is_down = False

    @cached_property
    def _launcher(self) -> Launcher:
        # Dagster is slow to import, so a run with nothing to build never loads it.
        from crawl_pipeline.orchestration.launcher import Launcher

        return Launcher(self._project)

    def fail(self, message: str) -> None:
        if message not in self._complaints:  # A fault in the set-up recurs for every day, and is shown once.
            self._complaints.add(message)
            complain(message)
        self.exit_code = 2

    @contextmanager
    def reporting(self, site: str, day: str | None = None) -> Iterator[None]:
        """Reports an error and goes on, so that it ends the work on this site or day alone."""
        try:
            with explained_failures():
                yield
        except PipelineError as error:
            # A storage error may be one bad file or an outage. An outage ends the run, since every day would fail
            # slowly.
            self.storage_is_down = isinstance(error, StorageError) and not _storage_answers(self._project)
            self._fail_and_note(site, day or self._project.settings.schedule.today(), str(error))

    def crawl(self, site: str) -> None:
        today = self._project.settings.schedule.today()
        note(f"{site}  {today}  crawling")
        with self.reporting(site, today), stoppable():
            if not crawl(self._project, site, today):
                folder = self._project.crawls / site / today
                note(f"{site}  {today}  crawled already. To crawl again, move {folder} away.")

    def store_waiting_crawls(self, site: str) -> None:
        with self.reporting(site), stoppable():
            for day in store_waiting_crawls(self._project, site):
                note(f"{site}  {day}  stored the crawl that was waiting")

    def alert(self) -> None:
        """Sends the alerts. A failure to send is only a warning, and does not change the exit status."""
        with _as_warning():
            held: list[str] = []
            for problem in notify(self._project, on_hold=held.append):
                note(f"warning: {problem}")
            if held:
                note(f"note: {first_few(held, _HOLDS_SHOWN, ' ')}")

    def _fail_and_note(self, site: str, day: str, message: str) -> None:
        self.fail(message)
        with _as_warning():
            note_failed_run(self._project, site, day, message)

    def site(self, name: str) -> None:
        plan = self._fresh_plan(name)
        if self._day is None:
            with suppress(StorageError), explained_failures():  # The day that has the fault reports it later.
                plan.site.list_all()
        days = [day for day in plan.site.folders if self._day in (None, day)]
        latest = plan.site.choose_crawl(self._day)
        self.found_a_day |= latest is not None
        if latest is None and self._day is None:
            say(f"{name}  no crawl yet")
        for number, day in enumerate(days):
            progress.report(name, number, len(days))
            with self.reporting(name, day):
                plan = self._run_day(plan, day, is_latest=day == latest)
            if self.storage_is_down:
                break
        progress.report(name, len(days), len(days))

    def _fresh_plan(self, name: str) -> Plan:
        return Plan(Site(self._project, name, hashing=True))

    def _run_day(self, plan: Plan, day: str, is_latest: bool) -> Plan:
        """Builds the day's stale assets, and returns a plan that includes the results."""
        name = plan.site.name
        if not plan.site.has_crawl(day):
            return plan
        if self._rescope:
            plan.site.rescope(day)
            plan = self._fresh_plan(name)
        work = [asset for asset in self._assets if asset == self._only or plan.status(day, asset).state is State.STALE]
        published = self._published(plan, day)
        # A day that has lost a file is up to date by its records, so it is built again by force.
        repair = ["pages"] if published and self._only != "pages" and self._inventory.missing(published) else []
        errors: list[str] = []
        for assets, force in ((repair, "pages"), (work, self._only)):
            if assets and not errors:
                errors = self._launcher.run(name, day, assets, force=force)
                plan = self._fresh_plan(name)
        # Dagster skips all that follows a failed check, even the assets that can do without its result.
        has_failed = any(plan.status(day, asset).state is State.FAILED for asset in work)
        if has_failed and not errors and (skipped := [asset for asset in plan.stale_assets(day) if asset in work]):
            errors = self._launcher.run(name, day, skipped)
            plan = self._fresh_plan(name)
        for error in errors:
            self._fail_and_note(name, day, error)
        if work or repair or is_latest:
            self._say_outcome(plan, day, worked=bool(work or repair), has_errors=bool(errors), is_latest=is_latest)
        if "pages" in work and (manifest := self._published(plan, day)) and manifest != published:
            for sentence in file_notes(plan.site, day, manifest, published):
                say(f"  {sentence}")
        return plan

    def _published(self, plan: Plan, day: str) -> Manifest | None:
        with suppress(DamagedError):  # Building the day reports the damage.
            return plan.site.manifest(day)
        return None

    def _say_outcome(self, plan: Plan, day: str, worked: bool, has_errors: bool, is_latest: bool) -> None:
        statuses = {asset: plan.status(day, asset) for asset in self._assets}
        parts = []
        if (pages := statuses["pages"]).state is State.DONE:
            parts.append(f"{counted(pages.facts['pages'], 'page')}, {counted(pages.facts['links'], 'link')}")
            if pages.facts["bad_pages"]:
                parts.append(f"{counted(pages.facts['bad_pages'], 'page')} not fully readable")
            if ignored := pages.record["ignored"]:
                parts.append(f"ignored {first_few(ignored)}")
        if (diff := statuses.get("diff")) and diff.state is State.DONE:
            previous = diff.facts["previous_day"]
            parts.append(f"since {previous}: {diff_summary(diff.facts)}" if previous else "first crawl")
        incidents = statuses["incidents"].facts if "incidents" in statuses else {}
        if incidents and (still_open := open_incidents(incidents)):
            parts.append(f"open: {still_open}")
        failed = [check for status in statuses.values() for check in status.checks if not check.passed]
        is_sound = not failed and not has_errors and all(status.state is State.DONE for status in statuses.values())
        outcome = ("done" if worked else "up to date") if is_sound else "failed"
        say(f"{plan.site.name}  {day}  {outcome}{': ' if parts else ''}{'; '.join(parts)}")
        for check in failed:
            if check.exit_code == 1:
                say_check(check)
            else:
                complain(check.message)
            self.exit_code = max(self.exit_code, check.exit_code)
        if incidents:
            say_state(incidents, day, is_latest)
