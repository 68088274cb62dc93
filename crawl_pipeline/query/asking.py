"""Users' own questions about one site and day: from the command line, the shell or a notebook."""

import atexit
import re
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from crawl_pipeline.assets.build import open_database
from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.model import urls
from crawl_pipeline.query.cookbook import Example
from crawl_pipeline.query.views import create_day_views
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.site import Site

# The views that users are told of. The others are their building blocks.
PUBLIC_VIEWS = {
    "pages": "A document with a 2xx answer",
    "fetches": "A URL that answered, redirects and errors too",
    "links": "A hyperlink, with the rank of both ends",
    "redirects": "A URL that redirects, and where it ends",
    "pagerank": "A node of the link graph",
    "snapshot": "A final URL in scope, as the diff compares it",
    "diff": "A page that changed since the previous crawl",
    "changes": "A page and a field of it that changed, ours or your own",
    "redirect_diff": "A redirect that changed",
    "broken_links": "An internal link that has newly broken",
    "findings": "Something that happened, with its severity and the PageRank at stake",
    "incidents": "A cause of damage, as of the day",
    "incident_pages": "An incident and a page that it covers",
    "segments": "A part of the site, and what happened in it",
    "history": "A day and a URL: every published snapshot",
    "diff_history": "A day and a page that changed: every published diff",
}
# What DuckDB answers to a statement that has no rows to give.
_ACKNOWLEDGEMENTS = (["Count"], ["Success"])


def before_semicolon(sql: str) -> str | None:
    """The text before the closing semicolon, if there is one outside any string or comment."""
    starts = [start for start, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment]
    encoded = sql.encode()
    return encoded[: starts[-1]].decode() if starts and encoded.startswith(b";", starts[-1]) else None


class OpenDay:
    """A published day's views, in `db`. `note` is told whatever the user should know about the answers."""

    def __init__(self, db: Database, site: Site, day: str | None, note: Callable[[str], None]) -> None:
        self.db = db
        self.plan = Plan(site)
        self.site = site
        self.day = self.site.choose_day(day)
        self.absent = create_day_views(db, self.plan, self.day)
        self._note = note
        self._note_staleness()
        if day is None and (latest := self.site.latest_crawl()) != self.day:
            note(f"The crawl of {latest} is not published, so this is {self.day}. `crawl-pipeline status` says why.")

    def results(self, sql: str) -> Iterator[duckdb.DuckDBPyRelation]:
        """Runs the statements in turn, and gives the result of each that has one."""
        for statement in self.db.connection.extract_statements(sql):
            # DuckDB cannot build on a query that has a comment after its semicolon.
            text = before_semicolon(statement.query) or statement.query
            result: duckdb.DuckDBPyRelation | None = self.db.connection.sql(text)
            if result is None:
                continue
            if statement.type == duckdb.StatementType.SELECT or result.columns not in _ACKNOWLEDGEMENTS:
                yield result

    def example(self, example: Example, arguments: Sequence[str]) -> duckdb.DuckDBPyRelation:
        values = example.bind(arguments)
        if "url" in values:
            values["url"] = self._canonical(str(values["url"]))
        if re.search("day_links|inlinks", example.sql) and not self.site.published_manifest(self.day).facts.links_known:
            raise PipelineError(f"The files of {self.day} hold no links, so {example.name} cannot be answered.")
        return self.db.connection.sql(example.sql, params=values)

    @contextmanager
    def explained_errors(self) -> Iterator[None]:
        try:
            with explained_failures(), self._interruptible():
                yield
        except duckdb.Error as error:
            raise PipelineError(self._explain(str(error))) from error

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        """On Ctrl-C, DuckDB waits for its other threads, which go on with the query unless it is interrupted."""

        def stop(*_: object) -> None:
            self.db.connection.interrupt()
            raise KeyboardInterrupt

        before = signal.signal(signal.SIGINT, stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)

    def _explain(self, message: str) -> str:
        missing = re.search(r"Table with name \"?(\w+)\"? does not exist", message)
        if not missing:
            return re.sub(r"\s+LINE \d+: [^\n]*_exported.*", "", message, flags=re.DOTALL)
        if reason := self.absent.get(missing[1].lower()):
            return f"There is no `{missing[1]}` for {self.site.name} on {self.day}. {reason}"
        return f"There is no table or view named `{missing[1]}`. The views are {', '.join(PUBLIC_VIEWS)}."

    def _note_staleness(self) -> None:
        name = f"{self.site.name} {self.day}"
        if (pages := self.plan.status(self.day, "pages")).state is State.FAILED:
            self._note(f"{name} is stale: these are its earlier results. {pages.checks[-1].message}")
        elif stale := [asset for asset in self.plan.stale_assets(self.day) if asset != "report"]:
            self._note(f"{name} is stale ({', '.join(stale)}). `crawl-pipeline run` brings it up to date.")

    def _canonical(self, typed: str) -> str:
        """Returns a typed URL in canonical form. One with no scheme, or a bare path, is looked up in the day's URLs."""
        rewrite = self.site.scope(self.day)["rewrite"]
        is_whole = re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", typed, re.IGNORECASE)
        if typed.startswith("/"):
            origins = self.db.rows("views/main_origin")
            forms = urls.forms(typed, origins[0]["origin"] if origins else "", rewrite)
        else:
            forms = urls.forms(typed if is_whole else f"https://{typed}", rewrite=rewrite)
        known = [row["url"] for row in self.db.rows("views/spellings", normid=forms.normid.hex(), url=forms.canonical)]
        if not known or known[0] == forms.canonical:
            return forms.canonical
        if is_whole:
            self._note(f"{forms.canonical} was not crawled on {self.day}, but {known[0]} was.")
            return forms.canonical
        self._note(f"Taking {typed} to be {known[0]}")
        return str(known[0])


def connect_to_day(folder: str | Path | None, site: str | None, day: str | None) -> duckdb.DuckDBPyConnection:
    notes: list[str] = []
    with explained_failures():
        project = Project.open(folder)
        chosen = Site(project, project.choose_site(site))
        db = open_database(chosen)
        # Cursors need its spill folder and its Python functions, even once the caller has dropped the connection.
        atexit.register(db.__exit__)
        absent = OpenDay(db, chosen, day, notes.append).absent
    for reason in dict.fromkeys(absent.values()):
        notes.append(f"There is no {', '.join(view for view in absent if absent[view] == reason)}. {reason}")
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return db.connection
