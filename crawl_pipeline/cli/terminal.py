"""Results go to stdout; progress, notes and errors to stderr."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from crawl_pipeline.model.wording import finding_detail, printable
from crawl_pipeline.runtime import progress

if TYPE_CHECKING:
    from crawl_pipeline.model.manifests import Check
    from crawl_pipeline.warehouse.database import Database

_COLOURS = {"critical": "red", "warning": "yellow", "resolved": "green"}


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    note(f"error: {message}")


def say_check(check: Check) -> None:
    word = typer.style("PASS", fg="green") if check.passed else typer.style("FAIL", fg="red", bold=True)
    typer.echo(f"{word} {check.name}: {printable(check.message)}")


def say_graded(grade: str, text: str) -> None:
    typer.echo(f"  {typer.style(f'{grade:<8}', fg=_COLOURS.get(grade))} {printable(text)}")


def say_findings(db: Database, most: int) -> None:
    findings = db.rows("models/findings/top", most=most, with_tentative=True)
    for finding in findings:
        detail = finding_detail(finding)
        say_graded(finding["severity"], f"{finding['label']}: {finding['url']}{f' ({detail})' if detail else ''}")
    if findings and (more := findings[0]["findings"] - len(findings)):
        say(f"  and {more:,} more")


def say_state(facts: dict[str, Any], day: str, is_latest: bool) -> None:
    """Prints a day's critical incidents from its record: those with news, and on the latest day all that are open."""
    news = {incident["id"] for incident in facts["events"]}
    for incident in facts["open"]:
        if incident["severity"] == "critical" and (is_latest or incident["id"] in news):
            since = "" if incident["opened"] == day else f" Since {incident['opened']}."
            held = "" if incident["is_told"] else " It is flapping, so its alert is held back unless it lasts."
            say_graded("critical", incident["summary"] + since + held)
    for incident in facts["events"]:
        if incident["event"] == "resolved":
            say_graded("resolved", incident["summary"])


@contextmanager
def progress_bars() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TaskID

    bars: dict[str, TaskID] = {}
    # The bars get their own descriptor, since a Dagster instance may capture stderr while a step runs.
    with (
        os.fdopen(os.dup(sys.stderr.fileno()), "w") as terminal,
        Progress(console=Console(file=terminal), transient=True, redirect_stdout=sys.stdout.isatty()) as display,
    ):

        def draw(task: str, done: float, total: float) -> None:
            if done < total:
                if task not in bars:
                    bars[task] = display.add_task(escape(printable(task)))
                display.update(bars[task], completed=done, total=total)
            elif task in bars:
                display.remove_task(bars.pop(task))

        progress.listeners.append(draw)
        try:
            yield
        finally:
            progress.listeners.remove(draw)
