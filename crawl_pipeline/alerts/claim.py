"""The right to send to one receiver, held by one process at a time and lost by one that dies."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from pydantic import BaseModel

from crawl_pipeline.alerts.own_files import DamagedFileError, clear_away, read_own
from crawl_pipeline.model.tables import FORMAT_VERSION
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.storage.location import Location

# Longer than any one message can take.
LEASE_SECONDS = 300
WAIT_SECONDS = 10
# No two clocks differ by this much, so a claim that lasts longer is damaged, and would never end.
_LONGEST_SECONDS = 86400


class _Shape(BaseModel, strict=True):
    expires: float


@dataclass(frozen=True)
class Claim:
    """Claims are numbered files, and the highest counts. Only one process can create the next."""

    warehouse: Warehouse
    folder: Location
    number: int
    fault: str | None = None  # what was wrong with the claim before it

    def renew(self) -> bool:
        """False if it expired and another process has taken over."""
        if _numbers(self.folder)[-1] != self.number:
            return False
        self.expire_at(time.time() + LEASE_SECONDS)
        return True

    def expire_at(self, moment: float) -> None:
        self.warehouse.write_json(self.folder / f"{self.number}.json", {"expires": moment})


@contextmanager
def claimed(warehouse: Warehouse, folder: Location) -> Iterator[Claim | None]:
    """None if another process holds the claim, and keeps it for longer than we wait."""
    deadline = time.monotonic() + WAIT_SECONDS
    while not (claim := _take(warehouse, folder)) and time.monotonic() < deadline:
        time.sleep(0.25)
    try:
        yield claim
    finally:
        if claim:
            claim.expire_at(0)


def _take(warehouse: Warehouse, folder: Location) -> Claim | None:
    fault = None
    try:
        numbers = _numbers(folder)
    except OSError:
        fault, numbers = f"{folder} is damaged or unreadable.", [0]
        clear_away(folder)
    file = folder / f"{numbers[-1]}.json"
    try:
        seconds_left = (read_own(file, _Shape) or {"expires": 0})["expires"] - time.time()
    except DamagedFileError as error:  # a live holder's claim is always whole
        fault, seconds_left = str(error), 0
    if seconds_left > _LONGEST_SECONDS:
        fault = f"{file} is dated far in the future."
    elif seconds_left > 0:
        return None
    number = numbers[-1] + 1
    content = json.dumps({"format_version": FORMAT_VERSION, "expires": time.time() + LEASE_SECONDS}).encode()
    # After a pause, the number may be one that was used and cleared away meanwhile.
    if not (folder / f"{number}.json").create(content) or _numbers(folder)[-1] != number:
        return None
    for old in numbers[1:]:
        with suppress(OSError):  # only the highest number counts
            (folder / f"{old}.json").delete()
    return Claim(warehouse, folder, number, fault)


def _numbers(folder: Location) -> list[int]:
    names = (name.removesuffix(".json") for name in folder.entries())
    return [0, *sorted(int(name) for name in names if name.isdecimal())]
