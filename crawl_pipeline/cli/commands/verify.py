import typer

from crawl_pipeline.cli.options import ProjectOption, SitesOption
from crawl_pipeline.cli.terminal import progress_bars, say
from crawl_pipeline.model.wording import counted
from crawl_pipeline.runtime import progress


def command(site: SitesOption = None, project: ProjectOption = None) -> None:
    """Check that every file of every published day is there and unchanged. Exit with 2 if not."""
    from crawl_pipeline.assets.upkeep.verification import Verifier
    from crawl_pipeline.warehouse.project import Project
    from crawl_pipeline.warehouse.site import Site

    opened, verifier, faults = Project.open(project), Verifier(), 0
    with progress_bars():
        for name in opened.choose_sites(site):
            chosen = Site(opened, name)
            for number, day in enumerate(chosen.folders, start=1):
                for fault in verifier.faults(chosen, day):
                    faults += 1
                    say(fault)
                progress.report(name, number, len(chosen.folders))
    say(f"Checked {counted(len(verifier.checked), 'file')}: {faults or 'none'} missing or damaged.")
    if old := verifier.without_checksum:
        say(f"Of those, {old:,} have format version 1 and so no checksum. They were only read to their end.")
    raise typer.Exit(2 if faults else 0)
