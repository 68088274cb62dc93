from typing import Annotated

import typer

from crawl_pipeline.cli.options import NamedDayOption, ProjectOption, SiteOption
from crawl_pipeline.cli.terminal import note, progress_bars, say


def command(
    day: NamedDayOption,
    site: SiteOption = None,
    file: Annotated[
        str | None, typer.Option(metavar="NAME", help="Drop only this deleted file, named as under its day.")
    ] = None,
    project: ProjectOption = None,
) -> None:
    """Drop a published day, or one of its files. Later days keep what they borrowed."""
    from crawl_pipeline.assets.publishing import materialize
    from crawl_pipeline.assets.upkeep.forgetting import forget_day, forget_file
    from crawl_pipeline.warehouse.crawl_folder import check_day_option
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import MANIFEST, Site

    check_day_option(day)
    opened = Project.open(project)
    chosen = Site(opened, opened.choose_site(site))
    was_published = MANIFEST in chosen.listing(chosen.published, day)
    with progress_bars():
        if file:
            forget_file(chosen, day, file)
            materialize(opened, chosen.name, day, "pages")
        else:
            forget_day(chosen, day)
    say(f"Forgot {f'{file} of ' if file else ''}{chosen.name} {day}. Use `crawl-pipeline run`, and then `gc`.")
    if file and was_published and not Site(opened, chosen.name).manifest(day):
        note(f"note: that was all that {day} held, so the day is forgotten too.")
    if not file and Site(opened, chosen.name).has_crawl(day):
        note(
            f"note: {chosen.crawls / day} still holds files. Move them away, or the next run builds the day from them."
        )
