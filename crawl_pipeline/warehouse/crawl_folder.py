"""What the names in a crawl folder mean, and the hashes of its files."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import xxhash

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.runtime import progress
from crawl_pipeline.warehouse.storage.location import Location

SCOPE_FILE = "scope.json"
# This is written after our crawler's files. It shows that they are complete, and that the day needs no second crawl.
CRAWLED_MARKER = ".crawled"
REMOVED_SUFFIX = ".removed"

_SIDE_FILE = re.compile(
    r"""
      (^|/) ( \.(?!lighthouseci/) | ~\$ | __MACOSX(/|$) | lost\+found(/|$) | @eaDir(/|$) )
    | (^|/) ( thumbs\.db | desktop\.ini | nohup\.out | readme(\.md|\.txt)? | _success | (md5|sha\d+)sums
            | scope\.json | datapackage(-digest)?\.json | pages/(extra)?pages\.jsonl ) $
    | \. ( cdxj?(\.gz)? | idx | log(\.\d+)?(\.gz)? | md5 | sha\d+ | crc | (db)?seospider(config)? ) $
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_side_file(name: str) -> bool:
    """Whether a path names something that crawlers and desktops leave beside their output."""
    return bool(_SIDE_FILE.search(name))


def is_ignored(name: str) -> bool:
    """Whether the file is listed as ignored: any side file except scope.json and our own marker."""
    return is_side_file(name) and name not in (SCOPE_FILE, CRAWLED_MARKER)


def is_hidden(name: str) -> bool:
    return (name.startswith(".") or "/." in name) and is_side_file(name)


def is_day(name: str) -> bool:
    try:
        return date.fromisoformat(name).isoformat() == name
    except ValueError:
        return False


def check_day_option(day: str | None) -> None:
    if day is not None and not is_day(day):
        raise PipelineError(f"--day {day}: this is not a date. Write it like 2027-01-31.")


def content_digests(files: list[Location]) -> list[str]:
    digests = []
    with ThreadPoolExecutor(8) as threads:
        for digest in threads.map(_digest, files):
            digests.append(digest)
            progress.report("Hashing files", len(digests), len(files))
    return digests


def _digest(location: Location) -> str:
    if re.search("[\ud800-\udfff]", location.url):
        raise PipelineError(f"{location}: this name is not UTF-8. Rename it.")
    with location.local_copy() as path, path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
