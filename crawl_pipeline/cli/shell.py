"""The SQL shell. It reads a terminal, with history and completion, or whatever is piped in."""

import re
import sys
import time
from collections.abc import Iterable, Iterator

from crawl_pipeline.cli.output import Output, quiet_if_pipe_closes
from crawl_pipeline.cli.terminal import complain, note, say
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.query import cookbook
from crawl_pipeline.query.asking import PUBLIC_VIEWS, OpenDay, before_semicolon

COMMANDS = {
    ".tables": "List the views",
    ".schema VIEW": "List a view's columns",
    ".examples": "List the ready-made queries. Type one's name to run it",
    ".format table|csv|json": "Choose how results are shown",
    ".rows NUMBER": "The most rows that a table shows; 0 for all",
    ".help": "Show this",
    ".quit": "Leave, as Ctrl-D does",
}
_QUIT = (".quit", ".exit", "quit", "exit", r"\q")


def is_complete(text: str) -> bool:
    return not text.strip() or _is_command(text) or before_semicolon(text) is not None


def _words(text: str) -> list[str]:
    return [word.strip("'\"") for word in text.strip().removesuffix(";").split()] or [""]


def _is_command(text: str) -> bool:
    first = _words(text)[0]
    return first.startswith(".") or first.lower() in _QUIT or cookbook.find_example(first) is not None


def _piped_entries(lines: Iterable[str]) -> Iterator[str]:
    text = ""
    for line in lines:
        if not text and re.match(r"\s*--", line):
            continue
        text += line
        if (text == line or ";" in line) and is_complete(text):
            yield text
            text = ""
    yield text


class Shell:
    def __init__(self, day: OpenDay, output: Output) -> None:
        self._day = day
        self._output = output

    def run(self) -> int:
        """Runs every entry, even after an error. Returns the exit status, which shows errors only for piped input."""
        is_interactive = sys.stdin.isatty()
        if is_interactive:
            from crawl_pipeline.cli.prompt import typed_entries

            note(f"{self._day.site.name} on {self._day.day}. End SQL with a semicolon. Tab completes, and .help helps.")
            entries = typed_entries(self._day, COMMANDS, is_complete)
        else:
            entries = _piped_entries(line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
        exit_code = 0
        for entry in filter(str.strip, entries):
            if _words(entry)[0].lower() in _QUIT:
                break
            started = time.perf_counter()
            try:
                with self._day.explained_errors(), quiet_if_pipe_closes():
                    self._answer(entry)
            except PipelineError as error:
                complain(str(error))
                exit_code = 0 if is_interactive else error.exit_code
            except KeyboardInterrupt:
                if not is_interactive:
                    raise
                note("Interrupted.")
            else:
                if is_interactive and not entry.lstrip().startswith("."):
                    note(f"{time.perf_counter() - started:.3f} s")
        return exit_code

    def _answer(self, entry: str) -> None:
        if not _is_command(entry):
            for result in self._day.results(entry):
                self._output.show(result)
            return
        match _words(entry):
            case [name, *arguments] if example := cookbook.find_example(name.removeprefix(".")):
                self._output.show(self._day.example(example, arguments))
            case [".tables"]:
                _say_pairs({view: self._day.absent.get(view, row) for view, row in PUBLIC_VIEWS.items()})
            case [".schema", view]:
                relation = self._day.db.connection.table(view)
                _say_pairs(dict(zip(relation.columns, map(str, relation.types), strict=True)))
            case [".examples"]:
                say(cookbook.listing())
            case [".format", "table" | "csv" | "json" as name]:
                self._output.format = name
            case [".rows", number] if re.fullmatch(r"\d{1,18}", number):
                self._output.max_rows = int(number)
            case [".help"]:
                _say_pairs(COMMANDS)
            case _:
                raise PipelineError(f"{entry.strip()}: the commands are {', '.join(COMMANDS)}.")


def _say_pairs(pairs: dict[str, str]) -> None:
    width = max(map(len, pairs))
    say("\n".join(f"{name:<{width}}  {text}" for name, text in pairs.items()))
