from collections import Counter
from typing import Annotated

import typer

from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import note, say
from crawl_pipeline.errors import BusyError
from crawl_pipeline.model.wording import counted


def command(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would be removed, and remove nothing.")] = False,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="How long to wait for a moment at which nothing is built.")
    ] = 10,
    project: ProjectOption = None,
) -> None:
    """Remove the chunks that no day refers to, and what killed runs left. It is safe beside a run."""
    from rich.filesize import decimal

    from crawl_pipeline.assets.upkeep.garbage import collect
    from crawl_pipeline.warehouse.project import Project

    kinds: Counter[str] = Counter()
    size = 0
    verb = "Would remove" if dry_run else "Removed"
    try:
        for garbage in collect(Project.open(project), dry_run, wait):
            if dry_run:
                say(f"{garbage.location}  {garbage.kind}, {decimal(garbage.size)}")
            kinds[garbage.kind] += 1
            size += garbage.size
    except BusyError as error:
        note(f"note: {error} It was left as it is. Try again later, or with a longer --wait.")
    things = ", ".join(counted(count, kind) for kind, count in kinds.items())
    say(f"{verb} {things}: {decimal(size)}." if kinds else f"{verb} nothing.")
