import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crawl_pipeline.cli.options import DayOption, Format, FormatOption, ProjectOption, SitesOption
from crawl_pipeline.cli.terminal import complain, note, say
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.wording import printable

if TYPE_CHECKING:
    from crawl_pipeline.warehouse.site import Site


def command(
    site: SitesOption = None,
    day: DayOption = None,
    show_all: Annotated[bool, typer.Option("--all", help="Also those that are accepted, muted or resolved.")] = False,
    output_format: FormatOption = Format.TABLE,
    project: ProjectOption = None,
) -> None:
    """Show what is wrong, since when and why: the open incidents, gravest first."""
    from crawl_pipeline.cli.output import quiet_if_pipe_closes
    from crawl_pipeline.query.incidents import incidents_of
    from crawl_pipeline.warehouse.crawl_folder import check_day_option
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import Site

    check_day_option(day)
    opened = Project.open(project)
    sites = [Site(opened, name) for name in opened.choose_sites(site)]
    # Of several sites, one with no crawl to show is passed over.
    sites = [each for each in sites if each.choose_crawl(day)] or sites[:1]
    everything, has_failed = [], False
    with quiet_if_pipe_closes():
        for each in sites:
            try:
                chosen, found = incidents_of(each, day, lambda text: note(f"note: {text}"))
            except PipelineError as error:  # One site's trouble must not hide another's incidents.
                complain(str(error))
                has_failed = True
                continue
            shown = [incident for incident in found if show_all or incident["state"] == "open"]
            everything += [{"site": each.name, "day": chosen, **incident} for incident in shown]
            if output_format == Format.TABLE:
                _say_table(each, chosen, shown, len(found) - len(shown))
        if output_format == Format.JSON and (everything or not has_failed):
            say(json.dumps(everything, indent=1, default=str))
    raise typer.Exit(2 if has_failed else 0)


def _say_table(site: Site, day: str, incidents: list[dict[str, Any]], left_out: int) -> None:
    from crawl_pipeline.cli.output import table_lines

    remarks = ("" if incidents else "No incident is open.", f"--all shows {left_out:,} more." if left_out else "")
    say("  ".join(filter(None, (site.name, day, *remarks))))
    rows = [
        [
            incident["id"],
            incident["severity"],
            incident["state"] + (", flapping" if incident["flapping"] else ""),
            str(incident["opened"]),
            f"{incident['pages']:,}",
            printable(" ".join(incident["summary"].split())),
        ]
        for incident in incidents
    ]
    if rows:
        names = ["id", "severity", "state", "opened", "pages", "summary"]
        say("\n".join(table_lines(names, rows, [name == "pages" for name in names])))
