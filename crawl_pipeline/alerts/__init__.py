"""Sends each alert once. What is due is worked out from the warehouse's records, whichever run wrote them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from crawl_pipeline.alerts.delivery import Ledger, deliver
from crawl_pipeline.alerts.failed_runs import note_failed_run, sites_with_failed_runs
from crawl_pipeline.alerts.outbox import Queue, fill
from crawl_pipeline.alerts.receivers import receivers_of
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.model.wording import counted
from crawl_pipeline.warehouse.project import Project

__all__ = ["note_failed_run", "notify"]


def notify(
    project: Project, *, now: datetime | None = None, on_hold: Callable[[str], None] = lambda _: None
) -> list[str]:
    """Sends the alerts that are due, and tells `on_hold` why any others wait.

    Returns a message, free of secrets, for each fault that it met.
    """
    receivers = receivers_of(project.settings.alerts)
    if not receivers:
        return []
    moment = (now or datetime.now(UTC)).astimezone(ZoneInfo(project.settings.schedule.timezone))
    sites, faults = set(project.settings.sites), []
    for find_sites in (Project.sites, sites_with_failed_runs):
        try:
            with explained_failures():
                sites.update(find_sites(project))
        except PipelineError as error:
            faults.append(f"Cannot look for alerts about every site. {error}")
    try:
        ledgers = [Ledger(project.warehouse, receiver) for receiver in receivers]
    except PipelineError as error:
        return [f"No alert can be sent. {error}"]

    queue = Queue(faults=faults)
    for site in sorted(sites):
        fill(queue, project, site, moment, ledgers)
    if rationed := max(ledger.rationed(queue.due, moment) for ledger in ledgers):
        queue.held.append(f"Held back for the next hourly digest: {counted(rationed, 'alert')} about older days.")
    for text in queue.held:
        on_hold(text)
    # Each receiver has a thread, so that one that hangs does not delay the others.
    with ThreadPoolExecutor(len(ledgers)) as threads:
        for receiver_faults in threads.map(lambda ledger: deliver(ledger, queue.due, moment), ledgers):
            faults += receiver_faults
    return faults
