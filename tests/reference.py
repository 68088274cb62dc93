"""Writes the reference parts of docs/tables.md and docs/commands.md from the code."""

import enum
import tempfile
from pathlib import Path

import typer.main

import crawl_pipeline
from crawl_pipeline.cli import app
from crawl_pipeline.model import incident_tables, tables
from crawl_pipeline.query.asking import PUBLIC_VIEWS
from tests.support import Folder, small_site

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- The rest is written by `python -m tests.reference`. -->\n"
# view -> (the tables that declare its columns, the view whose columns it repeats)
SOURCES = {
    "pages": ((tables.fetches(()),), None),
    "fetches": ((tables.fetches(()),), "pages"),
    "links": ((tables.CHUNK_LINKS,), None),
    "redirects": ((tables.REDIRECTS,), None),
    "pagerank": ((tables.PAGERANK,), None),
    "snapshot": ((tables.snapshot(()),), None),
    "diff": ((tables.DIFF,), None),
    "changes": ((tables.CHANGES,), None),
    "redirect_diff": ((tables.REDIRECT_DIFF,), None),
    "broken_links": ((tables.BROKEN_LINKS,), None),
    "findings": ((incident_tables.FINDINGS[1:],), None),
    "incidents": ((incident_tables.INCIDENTS,), None),
    "incident_pages": ((incident_tables.INCIDENT_PAGES,), None),
    "segments": ((), None),
    "history": ((tables.snapshot(()),), "snapshot"),
    "diff_history": ((tables.DIFF,), "diff"),
}
# The columns that views work out as they are read.
JOINED = {
    "url_prid": "The page's node in `pagerank`",
    "url_pagerank": "Its PageRank",
    "src_prid": "The linking page's node in `pagerank`",
    "src_pagerank": "Its PageRank",
    "dst_prid": "The node of `dst_final`",
    "dst_pagerank": "The PageRank of `dst_final`",
    "dst_final": "The target after the redirects that were crawled",
    "dst_indexed": "Whether that is in `pages`, by normid",
    "day": "The day of the crawl",
    "kind": "What happened: see [Kinds of finding](#kinds-of-finding)",
    "url": "The URL concerned",
    "pages": "How many pages it covers",
    "segment": "The part of the site",
    "changed": "Its pages that changed",
    "appeared": "Those that appeared",
    "disappeared": "Those that disappeared",
    "critical": "Its critical findings",
    "warnings": "Its warnings",
    "improvements": "Its findings for the better",
    "pagerank_at_stake": "The sum over its URLs with a critical finding or a warning",
}


def table(header, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)) + "\n"


def views():
    with tempfile.TemporaryDirectory() as folder:
        project = Folder(folder)
        project.crawl("2026-03-01", small_site())
        project.build(asset="incidents")
        connection = crawl_pipeline.connect(project=folder)
        columns = {
            view: dict(row[:2] for row in connection.sql(f"describe {view}").fetchall()) for view in PUBLIC_VIEWS
        }
        kinds = connection.sql("select kind, direction, urgent, label from finding_kinds").fetchall()
    text = ""
    for view, one_row in PUBLIC_VIEWS.items():
        declared, repeats = SOURCES[view]
        meanings = JOINED | {column.name: column.description for each in declared for column in each}
        own = {name: kind for name, kind in columns[view].items() if name not in columns.get(repeats, ())}
        text += f"\n## `{view}`\n\nOne row: {one_row[0].lower()}{one_row[1:]}."
        if repeats:
            lacking = [f"`{name}`" for name in columns[repeats] if name not in columns[view]]
            text += f" It has the columns of `{repeats}`{' but ' if lacking else ''}{', '.join(lacking)}, and:"
        rows = [(f"`{name}`", kind.lower(), meanings[name]) for name, kind in own.items()]
        text += "\n\n" + table(("Column", "Type", "Meaning"), rows)
    rows = [(f"`{kind}`", direction, "yes" if urgent else "", label) for kind, direction, urgent, label in kinds]
    return text + "\n## Kinds of finding\n\n" + table(("Kind", "Direction", "Urgent", "Label"), rows)


def commands(group=None, prefix=""):
    text = ""
    for name, command in sorted((group or typer.main.get_command(app)).commands.items()):
        if hasattr(command, "commands"):
            text += commands(command, f"{name} ")
            continue
        rows = []
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                usage = parameter.metavar or parameter.name.upper()
            else:
                kind = parameter.type_descriptor.annotation
                choices = "\\|".join(kind) if isinstance(kind, enum.EnumType) else ""
                value = "" if parameter.is_flag else parameter.metavar or choices or "VALUE"
                usage = f"{parameter.opts[0]} {value}".strip()
            if parameter.name != "project":
                notes = [parameter.help]
                if parameter.default and "Default" not in parameter.help:
                    notes.append(f"Default: {parameter.default}.")
                if parameter.envvar:
                    notes.append(f"Or `${parameter.envvar}`.")
                rows.append((f"`{usage}`", " ".join(notes)))
        text += f"\n## `{prefix}{name}`\n\n{command.help}\n" + (
            "\n" + table(("Argument", "Meaning"), rows) if rows else ""
        )
    return text


PAGES = {"tables.md": views, "commands.md": commands}


def page(name):
    return (DOCS / name).read_text().partition(MARK)[0] + MARK + PAGES[name]()


if __name__ == "__main__":
    for each in PAGES:
        (DOCS / each).write_text(page(each))
