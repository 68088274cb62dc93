"""What became of a crawl's files, in words."""

from collections import defaultdict
from collections.abc import Iterator

from crawl_pipeline.model.manifests import Chunk, Manifest, Rejection
from crawl_pipeline.model.wording import first_few
from crawl_pipeline.warehouse.site import Site


def named(name: str, rejection: Rejection) -> str:
    """Returns an ignored file's name, followed by what kind of file it is if its reader could tell."""
    return f"{name} ({rejection.ignored})" if isinstance(rejection.ignored, str) else name


def file_notes(site: Site, day: str, manifest: Manifest, earlier: Manifest | None) -> Iterator[str]:
    """Yields the notes that `run` prints about a day's files, once `manifest` has replaced `earlier`."""
    yield from fields_given([chunk for chunk in manifest.chunks if chunk.day == day])
    if replaced := [file for file in manifest.replaced if file not in (earlier.replaced if earlier else ())]:
        successors = sorted({name for file in replaced for name in file.by})
        yield (
            f"{first_few(successors)} replaced the earlier {first_few([file.name for file in replaced])}. Until "
            f"{replaced[0].until}, `crawl-pipeline restore --site '{site.name}' --day {day}` brings that back."
        )
    digests = {file.digest for file in earlier.files} if earlier else ()
    if (deleted := site.deleted_files(day)) and any(file.digest not in digests for file in manifest.files):
        yield f"The day still has the deleted {first_few(deleted)}. `crawl-pipeline forget --file` drops a file."


def fields_given(chunks: list[Chunk]) -> Iterator[str]:
    """Yields a sentence for each group of files that gave the same fields. Format version 1 recorded none."""
    groups: dict[str, list[str]] = defaultdict(list)
    for chunk in chunks:
        if chunk.fields is not None:
            unread = chunk.unread_columns
            passed_over = f" Columns not read: {first_few(unread)}." if unread else ""
            groups[f"{', '.join(chunk.fields) or 'only URLs'}.{passed_over}"].append(chunk.name)
    return (f"{first_few(names, 3)} gave {fields}" for fields, names in groups.items())
