"""The crawl-pipeline command."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from crawl_pipeline.cli import commands
from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import complain, say
from crawl_pipeline.errors import PipelineError, explained_failures

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _say_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        say(f"crawl-pipeline {version('crawl-pipeline')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    project: ProjectOption = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_say_version, is_eager=True, help="Print the version, and exit.")
    ] = False,
) -> None:
    """Turn web crawls into Parquet tables of pages and links, rank the pages, and see what really changed."""
    if project:
        os.environ["CRAWL_PIPELINE_PROJECT"] = str(project)


for _module in pkgutil.iter_modules(commands.__path__):
    _command = import_module(f"{commands.__name__}.{_module.name}").command
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_module.name)
    else:
        # SQL may start with a -- comment.
        app.command(_module.name, context_settings={"ignore_unknown_options": _module.name == "query"})(_command)


def main() -> None:
    # Most objects are made by imports and live until exit. Full garbage collections, during the run and on exit,
    # would take a fifth of a small run, so they are made rare. Young garbage is collected as usual.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)
    try:
        with explained_failures():
            app(prog_name="crawl-pipeline")
    except PipelineError as error:
        complain(str(error))
        sys.exit(error.exit_code)
