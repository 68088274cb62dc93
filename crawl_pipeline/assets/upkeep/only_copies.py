"""Which of the chunks that a day lists `run` can make again, and which are the only copy of their file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from crawl_pipeline.assets.pages.replacement import recoverable
from crawl_pipeline.errors import DamagedError
from crawl_pipeline.model.manifests import Manifest
from crawl_pipeline.warehouse.site import Site


class ListedChunk(NamedTuple):
    version: str
    origin: str  # This is the day on which its file arrived.
    name: str
    is_only_copy: bool


def listed_chunks(site: Site, day: str) -> Iterator[ListedChunk]:
    """Yields the chunks that the day is made of, borrows from, or can restore."""
    if not (manifest := readable_manifest(site, day)):
        return
    for chunk in manifest.chunks:
        yield ListedChunk(chunk.version, chunk.day, chunk.name, chunk.name not in site.listing(site.crawls, chunk.day))
    for chunk in manifest.lenders:
        # A lender is made again only by its own day, which may have been forgotten or given another file of that name.
        can_be_read = chunk.name in site.listing(site.crawls, chunk.day) and _is_made_of(site, chunk.day, chunk.version)
        yield ListedChunk(chunk.version, chunk.day, chunk.name, not can_be_read)
    for file in recoverable(manifest):
        yield ListedChunk(file.version, file.day or day, file.name, is_only_copy=True)


def is_whole_day(site: Site, chunk: ListedChunk) -> bool:
    """Whether the day on which the chunk's file arrived would hold nothing without it."""
    with suppress(DamagedError):  # That day may be forgotten, or one of its records damaged.
        return holds_only(site, chunk.origin, chunk.name) and _is_made_of(site, chunk.origin, chunk.version)
    return False


def holds_only(site: Site, day: str, name: str) -> bool:
    manifest = site.published_manifest(day)
    others = (file.name for file in site.day_files(day).files if file.name != name)
    return all(chunk.name == name for chunk in manifest.chunks) and all(map(manifest.ignores, others))


def readable_manifest(site: Site, day: str) -> Manifest | None:
    with suppress(DamagedError):
        return site.manifest(day)
    return None


def _is_made_of(site: Site, day: str, version: str) -> bool:
    manifest = readable_manifest(site, day)
    return manifest is not None and any(chunk.version == version for chunk in manifest.chunks)
