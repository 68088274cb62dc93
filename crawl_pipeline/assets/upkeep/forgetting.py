"""Dropping a published day or one of its files, and bringing back a file that was replaced."""

from contextlib import suppress
from pathlib import Path

from crawl_pipeline.assets.pages.replacement import next_change, recoverable
from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.assets.staleness import Plan, State
from crawl_pipeline.assets.upkeep.only_copies import (
    ListedChunk,
    holds_only,
    is_whole_day,
    listed_chunks,
    readable_manifest,
)
from crawl_pipeline.assets.upkeep.verification import Verifier
from crawl_pipeline.errors import DamagedError, PipelineError
from crawl_pipeline.model.manifests import DayFile, Manifest
from crawl_pipeline.model.wording import first_few
from crawl_pipeline.warehouse.crawl_folder import REMOVED_SUFFIX
from crawl_pipeline.warehouse.records import Record
from crawl_pipeline.warehouse.site import MANIFEST, Site
from crawl_pipeline.warehouse.storage import leases

_WAIT_SECONDS = 60


def forget_day(site: Site, day: str) -> None:
    """Deletes a day's results. Later days keep what they borrow or carry from it, and its chunks stay until `gc`."""
    folders = (site.published / day, site.state / day)
    if not any(folder.files() for folder in folders):
        raise PipelineError(
            f"The warehouse holds nothing of {site.name} on {day}. `crawl-pipeline status` lists the days."
        )
    _build_later_days(site, day)
    root = site.project.warehouse.root
    with leases.exclusive(root, _WAIT_SECONDS):
        # The manifest goes last, so a day that a kill leaves half forgotten is still shown, and can be forgotten again.
        for folder in reversed(folders):
            for name in sorted(folder.files(), key=lambda name: name == MANIFEST):
                leases.confirm(root)
                (folder / name).delete()
            if folder.is_local:
                with suppress(OSError):
                    Path(folder.url).rmdir()


def forget_file(site: Site, day: str, name: str) -> None:
    """Drops a deleted or replaced file from the day for good, and leaves the day stale.

    If a chunk of that name is lost, only that is dropped. Its day may be gone, or have a sound file of the same name.
    """
    if lost := _lost_chunks(site, day, name):
        _write_off(site, lost)
        return
    manifest = site.published_manifest(site.choose_day(day))
    if name in site.listing(site.crawls, day):
        raise PipelineError(f"{site.crawls / day / name} is still there, and would be read again. Move it away first.")
    own = {file.name: file for file in site.day_files(day).files}
    if name not in own and name not in (file.name for file in recoverable(manifest)):
        if carried := [chunk.day for chunk in manifest.chunks if chunk.name == name]:
            raise PipelineError(f"{name} is carried from {carried[0]}. Forget it there, or add {name}.removed here.")
        raise PipelineError(f"{site.name} has no file {name} on {day}. It has {first_few(list(own), 20)}.")
    if holds_only(site, day, name):
        raise PipelineError(f"{name} is all that {day} holds. To forget the day, leave out --file.")
    _build_later_days(site, day, name)
    changes = {
        "files": [file for file in manifest.files if file.name != name],
        "replaced": [file for file in manifest.replaced if file.name != name],
        "chunks": [chunk for chunk in manifest.chunks if chunk.name != name],
        # The day's own revisits may borrow from it too.
        "lenders": [*manifest.lenders, *(chunk for chunk in manifest.chunks if chunk.name == name)],
    }
    _amend(site, day, manifest, changes)


def restore_files(site: Site, day: str, name: str | None) -> list[str]:
    """Puts replaced files back beside the day's present ones, and leaves the day stale. Returns their names."""
    manifest = site.published_manifest(site.choose_day(day))
    wanted = [file for file in recoverable(manifest) if name in (None, file.name)]
    if not wanted:
        raise PipelineError(
            f"{site.name} has no replaced file {f'{name} ' if name else ''}on {day} that can be restored."
        )
    taken = {file.name for file in site.day_files(day).files}
    taken |= {each.removesuffix(REMOVED_SUFFIX) for each in site.listing(site.crawls, day)}
    restored = []
    for file in wanted:
        free_name = f"{file.name}.{file.digest[:8]}" if file.name in taken else file.name
        taken.add(free_name)
        as_deleted = {"name": free_name, "came": 0, "missed": next_change(manifest)}
        restored.append(DayFile.model_validate(dict(file) | as_deleted))
    rest = [file for file in manifest.replaced if file not in wanted]
    names = [file.name for file in restored]
    removed = [each for each in manifest.removed if each not in names]
    _amend(site, day, manifest, {"files": [*manifest.files, *restored], "replaced": rest, "removed": removed})
    return names


def _lost_chunks(site: Site, day: str, name: str) -> set[ListedChunk]:
    """Returns the only copies of the day's file `name` that are missing or damaged, whichever day lists them."""
    listed = (chunk for each in site.folders if each >= day for chunk in listed_chunks(site, each))
    only_copies = {chunk for chunk in listed if chunk.is_only_copy and (chunk.origin, chunk.name) == (day, name)}
    files_of, is_sound = site.project.warehouse.chunk_files, Verifier().is_sound
    return {chunk for chunk in only_copies if not all(map(is_sound, files_of(chunk.version)))}


def _write_off(site: Site, lost: set[ListedChunk]) -> None:
    """Takes lost chunks out of every manifest, so that the days which used them can be built without them."""
    emptied = {chunk.origin for chunk in lost if is_whole_day(site, chunk)}
    keys = {(chunk.version, chunk.origin, chunk.name) for chunk in lost}
    for day in site.folders:
        if manifest := readable_manifest(site, day):
            lists = {key: getattr(manifest, key) for key in ("chunks", "lenders", "files", "replaced")}
            rest = {
                key: [each for each in listed if (each.version, each.day or day, each.name) not in keys]
                for key, listed in lists.items()
            }
            if rest != lists:
                _amend(site, day, manifest, rest)
    for day in emptied:
        forget_day(Site(site.project, site.name), day)


def _amend(site: Site, day: str, manifest: Manifest, changes: Record) -> None:
    """Rewrites the manifest with `changes`. Its `inputs` are cleared, so that the day is stale until it is rebuilt."""
    warehouse, amended = site.project.warehouse, manifest.model_copy(update=changes | {"inputs": {}})
    with warehouse.staging():
        if Site(site.project, site.name).manifest(day) != manifest:
            raise PipelineError(f"A run has just changed {site.name} on {day}. Try again.")
        warehouse.write_json(site.published / day / MANIFEST, amended.as_json())


def _build_later_days(site: Site, day: str, name: str | None = None) -> None:
    """Brings later days' `pages` up to date, since only their manifests keep what they borrow or carry."""
    if not _can_be_needed(site, day, name):
        return
    plan = Plan(site)
    for later in (each for each in site.days() if each > day):
        try:
            if (status := plan.status(later, "pages")).state is State.STALE:
                status = materialize(site.project, site.name, later, "pages")
                plan = Plan(Site(site.project, site.name))
            fault = status.checks[-1].message if status.state is State.FAILED else None
        except PipelineError as error:
            fault = str(error)
        if fault:
            raise PipelineError(
                f"{later} may need what {day} holds, and cannot be built. {fault}\n"
                f"Put that right, or move away the files of {later} and forget it. Then try again."
            )


def _can_be_needed(site: Site, day: str, name: str | None) -> bool:
    """Whether a later day could borrow or carry anything of the day, or of its file `name`."""
    try:
        manifest = site.manifest(day)
    except DamagedError:  # Later days cannot use such a day, and may not be built at all until it is gone.
        return False
    chunks = (*manifest.chunks, *manifest.lenders) if manifest else ()
    return site.settings.carry_forward or any(chunk.is_archive and name in (None, chunk.name) for chunk in chunks)
