"""Which chunks, rejections and merged folders the warehouse still needs."""

from dataclasses import dataclass, field

from crawl_pipeline.assets.pages.replacement import recoverable
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.warehouse.merged import MERGED_MANIFEST
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.records import read_record
from crawl_pipeline.warehouse.site import HASHES_FILE, RANKS_FILE, SNAPSHOT_FILE, Site


@dataclass
class References:
    """The versions in use. A rejection has the version that its chunk would have had, and is listed in `chunks`."""

    chunks: set[str] = field(default_factory=set)
    merged: set[str] = field(default_factory=set)


def find_references(project: Project) -> References:
    """Collects the versions in use. Raises if a record cannot be read, since what it refers to is then unknown."""
    found, root = References(), project.warehouse.root
    for name in sorted({*(root / "sites").folders(), *(root / "state").folders()}):
        site = Site(project, name).list_all()
        for day in site.published.folders():  # This includes a day's folder that someone has renamed.
            _add_published(found, site, day)
        _add_hashed(found, site)
    for version in found.merged:
        if record := read_record(project.warehouse.merged(version) / MERGED_MANIFEST):
            found.chunks.update(record["chunks"])
    return found


def _add_published(found: References, site: Site, day: str) -> None:
    if manifest := site.manifest(day):
        found.merged.add(manifest.merged)
        for listed in (manifest.chunks, manifest.lenders, manifest.files, recoverable(manifest)):
            found.chunks.update(each.version for each in listed)
    # These lag behind the manifest until they are rebuilt, and the next day's diff reads them meanwhile.
    for name in (SNAPSHOT_FILE, RANKS_FILE):
        if record := site.record(site.published, day, name):
            found.merged.add(record["inputs"]["merged"])


def _add_hashed(found: References, site: Site) -> None:
    """Adds the chunks of files that are hashed but may be unpublished, as on a day that failed or is being built.

    With `carry_forward`, a later day reads the file under its own `rewrite` rules, so those versions count too.
    """
    rules = [site.settings.rewrite]
    for day in reversed(site.folders):
        own = site.scope(day)["rewrite"] if site.manifest(day) else site.settings.rewrite
        if own not in rules:
            rules.append(own)
        if not (hashes := site.record(site.state, day, HASHES_FILE)):
            continue
        names = {file.name for file in site.day_files(day).files}
        digests = [digest for name, (_, digest) in hashes["files"].items() if name in names]
        for rewrite in rules if site.settings.carry_forward else [own]:
            found.chunks.update(map(Shaping.of(site.settings, rewrite).version, digests))
