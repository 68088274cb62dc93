"""Reads a day's files, merges their chunks, and stages the manifest that publishes them."""

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.pages.day_chunks import DayChunks
from crawl_pipeline.assets.pages.file_notes import named
from crawl_pipeline.assets.pages.merge import NOTHING_READ, merge
from crawl_pipeline.assets.pages.replacement import find_successors, numbered, replaced_files
from crawl_pipeline.assets.pages.revisits import has_revisits
from crawl_pipeline.errors import CheckFailedError, DamagedError
from crawl_pipeline.extract.chunks import extract
from crawl_pipeline.model.manifests import Check, Chunk, DayFile, Manifest, Rejection
from crawl_pipeline.model.wording import counted, first_few
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.records import stage_json
from crawl_pipeline.warehouse.site import MANIFEST, SNAPSHOT_FILE, InputFile, Site
from crawl_pipeline.warehouse.storage.location import Location

_UNREADABLE_INPUT = 2


def build_pages(build: Build) -> None:
    site, day = build.site, build.day
    found = DayChunks(site, day)
    if build.forced:
        found.try_again()
    while tasks := found.pending():
        extract(tasks, found.shaping, build.warehouse, site.project.settings.memory_limit)
    all_chunks, rejections = found.chunks(), found.rejections()
    _refuse_to_shrink(site, day, all_chunks)
    _require_complete_input(build, all_chunks, rejections)

    own, published = site.day_files(day), site.manifest(day)
    files = [DayFile(name=f.name, day=f.day, digest=str(f.digest), version=found.version(f)) for f in own.files]
    if published:
        files = numbered(files, {file.name for file in own.files if file.kept_version}, published)
    with build.database() as db:
        successors = find_successors(db, build.warehouse, files, all_chunks)
        files, chunks = [file for file in files if file.name not in successors], found.chunks(left_out=successors)
        earlier = _archives_so_far(site, day, chunks) if has_revisits(chunks) else []
        merged = merge(db, build.warehouse, chunks, earlier, found.shaping)
    lending = set(merged.manifest.chunks) - {chunk.version for chunk in chunks}
    lenders = [chunk for chunk in earlier if chunk.version in lending]
    # The lenders are checked here, since a merge that was stored earlier does not open their links.
    if missing := _missing_files(site, lenders):
        raise DamagedError(f"{missing[0]} is missing")
    ignored = (named(file.name, rejection) for file, rejection in rejections.items() if file.day == day)
    manifest = Manifest(
        inputs=build.inputs,
        checks=[Check("complete_input", True, f"{counted(len(chunks), 'file')} read to the end.")],
        facts=merged.manifest.facts,
        scope=build.inputs["scope"],
        merged=merged.version,
        respells=merged.manifest.respells,
        chunks=chunks,
        lenders=lenders,
        lender_pool=build.plan.lender_pool(day) if has_revisits(chunks) else None,
        files=files,
        replaced=replaced_files(published, files, own.removed, successors) if published else [],
        # A file that is replaced under another name must go on hiding an earlier day's file of its own name.
        removed=sorted([*own.removed, *successors]) if site.settings.carry_forward else own.removed,
        carried_removals=found.carried_removals(),
        ignored=sorted([*own.ignored, *ignored]),
    )
    stage_json(build.staging / MANIFEST, manifest.as_json())


def _refuse_to_shrink(site: Site, day: str, chunks: list[Chunk]) -> None:
    """A day that has lost its manifest is built again only if its files give all that its snapshot was made from."""
    if site.manifest(day) or not (snapshot := site.record(site.published, day, SNAPSHOT_FILE)):
        return
    made_from = Merged.open(site.project.warehouse, snapshot["inputs"]["merged"]).manifest.chunks
    if set(made_from) - {chunk.version for chunk in (*chunks, *_archives_so_far(site, day, chunks))}:
        raise DamagedError(f"{site.published / day / MANIFEST} is missing, and the day's files cannot make up for it")


def _require_complete_input(build: Build, chunks: list[Chunk], rejections: dict[InputFile, Rejection]) -> None:
    folder = build.site.crawls / build.day
    faults = [f"{folder / file.name}: {r.unreadable.rstrip('.')}." for file, r in rejections.items() if r.unreadable]
    if not faults and not any(chunk.answers or chunk.links for chunk in chunks):
        names = [*(chunk.name for chunk in chunks), *(named(file.name, each) for file, each in rejections.items())]
        faults = [f"{folder}: {NOTHING_READ}{f' (read: {first_few(names)})' if names else ''}."]
    if faults:
        more = [f"And {len(faults) - 10:,} more files."] if len(faults) > 10 else []
        raise CheckFailedError("complete_input", "\n".join(faults[:10] + more), _UNREADABLE_INPUT)


def _archives_so_far(site: Site, day: str, chunks: list[Chunk]) -> list[Chunk]:
    """Returns the archive chunks of earlier days, and those that this day is dropping, oldest first.

    Revisits may borrow from these. A chunk that no day holds any more is included while a day borrows from it, even if
    it is lost: the build must then fail, until the chunk is back or forgotten.
    """
    published, own = site.manifest(day), {chunk.version for chunk in chunks}
    earlier = [manifest for each in site.days_before(day) if (manifest := site.manifest(each))]
    leaving = (chunk for chunk in (published.chunks if published else ()) if chunk.version not in own)
    held = (
        *(chunk for manifest in earlier[::-1] for chunk in manifest.chunks),
        *(chunk for chunk in leaving if chunk.is_archive and not _missing_files(site, [chunk])),
    )
    current = {chunk.version: chunk for chunk in held}
    lenders = {chunk.version: chunk for manifest in filter(None, (published, *earlier)) for chunk in manifest.lenders}
    outlived = (chunk for version, chunk in lenders.items() if version not in current)
    return sorted((chunk for chunk in (*outlived, *current.values()) if chunk.is_archive), key=lambda chunk: chunk.day)


def _missing_files(site: Site, chunks: list[Chunk]) -> list[Location]:
    return [file for chunk in chunks for file in site.project.warehouse.chunk_files(chunk.version) if not file.exists()]
