"""The days' statuses, drawn for a terminal: a list for one site, and a grid for several."""

import shutil
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby

import typer

from crawl_pipeline.assets.overview import DayStatus
from crawl_pipeline.assets.staleness import State
from crawl_pipeline.model.wording import counted, first_few, printable

_MARKS = {State.DONE: "✓", State.STALE: "~", State.FAILED: "✗", State.NO_CRAWL: "·"}
_COLOURS = {State.DONE: "green", State.STALE: "yellow", State.FAILED: "red", State.NO_CRAWL: None}
_ALARM = typer.style("!", fg="red", bold=True)
_CELL_WIDTH = 3


def day_list(statuses: list[DayStatus], first_day: str) -> Iterator[str]:
    """Yields a line for each crawl, and one for each gap between crawls."""
    expected = None
    for status in statuses:
        day = date.fromisoformat(status.day)
        if expected and expected < day:
            last = day - timedelta(1)
            yield f"{status.site}  {expected}  {State.NO_CRAWL}{f'  until {last}' if last > expected else ''}"
        yield _line(status)
        expected = day + timedelta(1) if status.day >= first_day else None
    yield from _deleted(statuses)
    yield from _ignored(statuses)


def grid(sites: dict[str, list[DayStatus]], days: list[str]) -> Iterator[str]:
    """Yields a grid with a row for each site and a column for each day, and then whatever needs attention."""
    width = max(map(len, sites)) + 1
    fitting = max(7, (shutil.get_terminal_size().columns - width) // _CELL_WIDTH)
    cells = {(status.site, status.day): _cell(status) for statuses in sites.values() for status in statuses}
    for start in range(0, len(days), fitting):
        block = days[start : start + fitting]
        yield " " * (width + 1) + _months(block)
        yield " " * width + "".join(f"{day[-2:]:>{_CELL_WIDTH}}" for day in block)
        for site in sites:
            marks = (cells.get((site, day), _mark(State.NO_CRAWL)) for day in block)
            yield f"{site:<{width}}" + "".join(" " * (_CELL_WIDTH - 1) + mark for mark in marks)
        yield ""
    legend = [f"{_mark(state)} {state}" for state in _MARKS]
    yield "   ".join([*legend, *([f"{_ALARM} critical incident open"] if _ALARM in cells.values() else [])])
    if remarks := [line for site, statuses in sites.items() for line in _remarks(site, statuses, days)]:
        yield from ("", *remarks)


def _months(days: list[str]) -> str:
    """Each month's name over its first column, or as much of it as there is room for."""
    line = ""
    for month, its_days in groupby(days, lambda day: day[:7]):
        room = len(list(its_days)) * _CELL_WIDTH
        fits = room > len(month) or month == days[-1][:7]
        line += f"{month if fits else month[5:]:<{room}}"
    return line.rstrip()


def _remarks(site: str, statuses: list[DayStatus], days: list[str]) -> Iterator[str]:
    if not statuses:
        yield f"{site}  no crawl yet"
    elif statuses[-1].day < days[0]:
        yield f"{site}  no crawl since {statuses[-1].day}"
    yield from (_line(status) for status in statuses if status.state is State.FAILED)
    built = [status for status in statuses if status.state is not State.STALE]
    yield from (_line(status) for status in built[-1:] if _cell(status) == _ALARM)
    if stale := [status for status in statuses if status.state is State.STALE]:
        yield _line(stale[-1]) + (f" (and {counted(len(stale) - 1, 'earlier day')})" if len(stale) > 1 else "")
    yield from _deleted(statuses)
    yield from _ignored(statuses)


def _deleted(statuses: list[DayStatus]) -> Iterator[str]:
    days = [f"{status.day} ({first_few(status.deleted, 2)})" for status in statuses if status.deleted]
    if days:
        yield printable(f"{statuses[0].site}  no raw files, only their chunks: {', '.join(days)}")


def _ignored(statuses: list[DayStatus]) -> Iterator[str]:
    """Lists the ignored files. The same ones tend to come every day, so each name is given once."""
    names = list(dict.fromkeys(name for status in reversed(statuses) for name in status.ignored))
    if names:
        yield printable(f"{statuses[0].site}  ignored: {first_few(names)}")


def _line(status: DayStatus) -> str:
    state = typer.style(f"{status.state:<6}", fg="red" if status.critical else _COLOURS[status.state])
    detail = printable(status.detail).replace("\n", "\n    ")
    return f"{status.site}  {status.day}  {state}  {detail}"


def _cell(status: DayStatus) -> str:
    return _ALARM if status.critical and status.state is State.DONE else _mark(status.state)


def _mark(state: State) -> str:
    return typer.style(_MARKS[state], fg=_COLOURS[state])
