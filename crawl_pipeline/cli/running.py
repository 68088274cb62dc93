"""What `run` does: finds the work, gives each day to Dagster, and answers for the result."""

from functools import cached_property
from typing import TYPE_CHECKING

from crawl_pipeline import progress
from crawl_pipeline.cli.terminal import complain, progress_bars, say, say_check
from crawl_pipeline.crawl_folder import is_day
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.plan import ASSETS, PUBLISHED_WITH_PAGES, Plan, State, with_upstream
from crawl_pipeline.project import Project
from crawl_pipeline.site import Site
from crawl_pipeline.wording import counted, diff_summary

if TYPE_CHECKING:
    from crawl_pipeline.orchestration.launcher import Launcher


def run_project(
    project: Project, site: str | None = None, day: str | None = None, only: str | None = None, rescope: bool = False
) -> int:
    """Returns the exit status."""
    if day is not None and not is_day(day):
        raise PipelineError(f"--day {day}: this is not a date. Write it like 2027-01-31.")
    if only is not None and only not in (names := (*PUBLISHED_WITH_PAGES, *ASSETS)):
        raise PipelineError(f"--only {only}: there is no such asset. Choose from {', '.join(names)}.")
    run = _Run(project, day, "pages" if only in PUBLISHED_WITH_PAGES else only, rescope)
    for fault in project.misplaced(site) if day is None else ():
        run.fail(fault)
    sites = project.sites() if site is None else []
    with progress_bars():
        for name in sites or [project.choose_site(site)]:
            try:
                with explained_failures():
                    run.site(name)
            except PipelineError as error:
                run.fail(str(error))
    if day is not None and not run.found_a_day:
        raise PipelineError(f"There is no crawl for {day} in {project.crawls / (site or 'SITE') / day}.")
    return run.exit_code


class _Run:
    def __init__(self, project: Project, day: str | None, only: str | None, rescope: bool) -> None:
        self._project = project
        self._day = day
        self._only = only
        self._rescope = rescope
        self._assets = with_upstream(only) if only else list(ASSETS)
        self.exit_code = 0
        self.found_a_day = False

    @cached_property
    def _launcher(self) -> "Launcher":
        # A run with nothing to do is spared importing Dagster.
        from crawl_pipeline.orchestration.launcher import Launcher

        return Launcher(self._project)

    def fail(self, message: str) -> None:
        complain(message)
        self.exit_code = 2

    def site(self, name: str) -> None:
        plan = self._look(name)
        days = [day for day in plan.site.folders if self._day in (None, day)]
        latest = next((day for day in reversed(days) if plan.site.has_crawl(day)), None)
        self.found_a_day |= latest is not None
        if latest is None and self._day is None:
            say(f"{name}  no crawl yet")
        for number, day in enumerate(days):
            progress.report(name, number, len(days))
            try:
                with explained_failures():
                    plan = self._run_day(plan, day, is_latest=day == latest)
            except PipelineError as error:
                self.fail(str(error))
        progress.report(name, len(days), len(days))

    def _look(self, name: str) -> Plan:
        return Plan(Site(self._project, name, hashing=True))

    def _run_day(self, plan: Plan, day: str, is_latest: bool) -> Plan:
        """Returns a plan that has seen whatever was built."""
        name = plan.site.name
        if not plan.site.has_crawl(day):
            return plan
        if self._rescope:
            plan.site.rescope(day)
            plan = self._look(name)
        work = [asset for asset in self._assets if asset == self._only or plan.status(day, asset).state is State.STALE]
        if work:
            for error in self._launcher.run(name, day, work, force=self._only):
                self.fail(error)
            plan = self._look(name)
        if work or is_latest:
            self._answer_for(plan, day, worked=bool(work))
        return plan

    def _answer_for(self, plan: Plan, day: str, worked: bool) -> None:
        statuses = {asset: plan.status(day, asset) for asset in self._assets}
        parts = []
        if (pages := statuses["pages"]).state is State.DONE:
            parts.append(f"{counted(pages.facts['pages'], 'page')}, {counted(pages.facts['links'], 'link')}")
            if pages.facts["bad_pages"]:
                parts.append(f"{counted(pages.facts['bad_pages'], 'page')} not fully readable")
            if ignored := pages.record["ignored"]:
                more = f" and {len(ignored) - 5:,} more" if len(ignored) > 5 else ""
                parts.append(f"ignored {', '.join(ignored[:5])}{more}")
        if (diff := statuses.get("diff")) and diff.state is State.DONE:
            previous = diff.facts["previous_day"]
            parts.append(f"since {previous}: {diff_summary(diff.facts)}" if previous else "first crawl")
        failed = [check for status in statuses.values() for check in status.checks if not check.passed]
        is_sound = not failed and all(status.state is State.DONE for status in statuses.values())
        verdict = ("done" if worked else "up to date") if is_sound else "failed"
        say(f"{plan.site.name}  {day}  {verdict}{': ' if parts else ''}{'; '.join(parts)}")
        for check in failed:
            if check.exit_code == 1:
                say_check(check)
            else:
                complain(check.message)
            self.exit_code = max(self.exit_code, check.exit_code)
