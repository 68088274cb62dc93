import re
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from crawl_pipeline.cli.options import DayOption, ProjectOption, SiteOption
from crawl_pipeline.cli.terminal import note, say
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.wording import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    import duckdb

    from crawl_pipeline.query.asking import OpenDay


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def command(
    sql: Annotated[
        str | None, typer.Argument(metavar="SQL", help="SQL, or an example's name. With neither, a shell.")
    ] = None,
    arguments: Annotated[list[str] | None, typer.Argument(metavar="VALUE", help="The example's values.")] = None,
    site: SiteOption = None,
    day: DayOption = None,
    output_format: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, help="Default: table.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the result: .csv, .json, .jsonl or .parquet.")
    ] = None,
    max_rows: Annotated[
        int, typer.Option(min=0, metavar="N", help="The most rows that a table shows; 0 for all.")
    ] = 1000,
    list_examples: Annotated[bool, typer.Option("--list", help="List the examples.")] = False,
    project: ProjectOption = None,
) -> None:
    """Run SQL, or a ready-made query, on the views of one site and day."""
    from crawl_pipeline.assets.build import open_database
    from crawl_pipeline.cli.output import Output, out_location, quiet_if_pipe_closes
    from crawl_pipeline.cli.shell import Shell
    from crawl_pipeline.query import cookbook
    from crawl_pipeline.query.asking import OpenDay
    from crawl_pipeline.query.export import export, format_of
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import Site

    if list_examples:
        say(cookbook.listing())
        return
    opened = Project.open(project)
    target = out_location(opened, out) if out else None
    if target and output_format not in (format_of(target), None):
        raise PipelineError(f"{target}: a file's format goes by its name, which does not fit --format {output_format}.")
    if target and sql is None:
        if sys.stdin.isatty():
            raise PipelineError('--out needs a query, as in: crawl-pipeline query --out pages.csv "from pages"')
        sql = sys.stdin.buffer.read().decode("utf-8-sig", "replace")

    chosen = Site(opened, opened.choose_site(site))
    with open_database(chosen) as db:
        db.execute("set python_enable_replacements = false")  # SQL must not see our Python variables as tables.
        open_day = OpenDay(db, chosen, day, lambda text: note(f"note: {text}"))
        output = Output(db.connection, output_format or Format.TABLE, max_rows)
        if sql is None:
            raise typer.Exit(Shell(open_day, output).run())
        with open_day.explained_errors(), quiet_if_pipe_closes():
            results = _results(open_day, sql, arguments or [])
            if not target and output.format == Format.TABLE:
                for result in results:
                    output.show(result)
            elif len(found := list(results)) > 1:
                raise PipelineError(f"This gives {len(found)} results, and a CSV, a JSON array or a file holds one.")
            elif target and not found:
                raise PipelineError(f"This gives no result, so {target} is not written.")
            elif target:
                note(f"Wrote {counted(export(db.connection, found[0], target), 'row')} to {target}")
            elif found:
                output.show(found[0])
            elif output.format == Format.JSON:
                say("[]")


def _results(day: OpenDay, sql: str, arguments: list[str]) -> Iterator[duckdb.DuckDBPyRelation]:
    from crawl_pipeline.query.cookbook import examples, find_example

    if re.search("[\ud800-\udfff]", "".join([sql, *arguments])):
        raise PipelineError("The query is not valid UTF-8.")
    if example := find_example(sql):
        yield day.example(example, arguments)
    elif arguments or re.fullmatch(r"\w+[_-][\w-]*", sql):
        raise PipelineError(
            f"There is no example named {sql!r}. Put SQL in quotes, or choose: {', '.join(examples())}."
        )
    else:
        yield from day.results(sql)
