"""A user's folder: its settings, its crawls and its warehouse."""

import os
from dataclasses import dataclass
from pathlib import Path

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.settings import Settings, check_site_name, load_settings
from crawl_pipeline.warehouse.crawl_folder import is_day, is_side_file
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.storage.location import Location

PROJECT_VARIABLE = "CRAWL_PIPELINE_PROJECT"


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: Settings
    crawls: Location
    warehouse: Warehouse

    @classmethod
    def open(cls, folder: Path | str | None = None) -> Project:
        """The project in `folder`, else in $CRAWL_PIPELINE_PROJECT, else in the current folder."""
        folder = Path(folder or os.environ.get(PROJECT_VARIABLE) or ".").resolve()
        if not folder.is_dir():
            raise PipelineError(f"{folder}: there is no such project folder.")
        settings = load_settings(folder)
        crawls, warehouse = (Location.parse(text, folder) for text in (settings.crawls, settings.warehouse))
        if warehouse.is_within(crawls):
            raise PipelineError(f"{warehouse}: `warehouse` must lie outside `crawls`, which is never written to.")
        return cls(folder, settings, crawls, Warehouse(warehouse))

    def sites(self) -> list[str]:
        """Lists the sites that have a crawl folder, settings or published results."""
        names = {*self.crawls.folders(), *self.settings.sites, *(self.warehouse.root / "sites").folders()}
        return sorted(name for name in names if not is_side_file(name) and not _site_name_fault(name))

    def choose_site(self, name: str | None) -> str:
        sites = self.sites()
        if not sites:
            raise PipelineError(
                f"{self.crawls}: there is no site. Put crawl files in crawls/SITE/YYYY-MM-DD/, "
                "or try `crawl-pipeline demo`."
            )
        if name is None and len(sites) == 1:
            return sites[0]
        if name is None or name not in sites:
            cause = "There are several sites" if name is None else f"There is no site named {name!r}"
            raise PipelineError(f"{cause}. Choose one with --site: {', '.join(sites)}.")
        return name

    def choose_sites(self, name: str | None) -> list[str]:
        """Returns the named site, or else all sites. Raises if there is none."""
        return (self.sites() if name is None else []) or [self.choose_site(name)]

    def misplaced(self, site: str | None = None) -> list[str]:
        """A message for each file or folder under crawls/ that belongs to no day, and so would never be read."""
        faults = []
        for name, is_folder in sorted(self.crawls.entries().items()):
            folder = self.crawls / name
            if is_side_file(name) or site not in (None, name):
                continue
            if not is_folder:
                faults.append(f"{folder}: this file is in no site's folder. Move it to crawls/SITE/YYYY-MM-DD/.")
            elif fault := _site_name_fault(name):
                faults.append(f"{folder}: {fault}. Rename the folder.")
            else:
                faults += [
                    f"{folder / entry}: this folder's name is not a date. Name it like 2027-01-31."
                    if is_day_folder
                    else f"{folder / entry}: this file is in no day's folder. Move it to crawls/{name}/YYYY-MM-DD/."
                    for entry, is_day_folder in sorted(folder.entries().items())
                    if not is_side_file(entry) and not (is_day_folder and is_day(entry))
                ]
        return faults


def _site_name_fault(name: str) -> str | None:
    try:
        check_site_name(name)
    except ValueError as error:
        return str(error)
    return None
