"""A lock on sending to one receiver. One process holds it at a time, and it expires if that process dies."""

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

# A claim must last longer than sending any one message can take.
LEASE_SECONDS = 300
WAIT_SECONDS = 10
# No two clocks differ by this much, so a claim that lasts longer is damaged, and would never end.
_LONGEST_SECONDS = 86400


class _ClaimFile(BaseModel, strict=True):
    expires: float


@dataclass(frozen=True)
class Claim:
    """Claims are numbered files, and the highest counts. Only one process can create the next."""

    warehouse: Warehouse
    folder: Location
    number: int
    fault: str | None = None  # Describes the damage to the previous claim, if there was any.

    def renew(self) -> bool:
        """Extends the claim. Returns False if it has expired and another process has taken over."""
        if _numbers(self.folder)[-1] != self.number:
            return False
        self.expire_at(time.time() + LEASE_SECONDS)
        return True

    def expire_at(self, moment: float) -> None:
        self.warehouse.write_json(self.folder / f"{self.number}.json", {"expires": moment})


@contextmanager
def claimed(warehouse: Warehouse, folder: Location) -> Iterator[Claim | None]:
    """Holds the claim, or yields None if another process still holds it after WAIT_SECONDS."""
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
        seconds_left = (read_own(file, _ClaimFile) or {"expires": 0})["expires"] - time.time()
    except DamagedFileError as error:  # A claim is written in one step, so a damaged one has no holder.
        fault, seconds_left = str(error), 0
    if seconds_left > _LONGEST_SECONDS:
        fault = f"{file} is dated far in the future."
    elif seconds_left > 0:
        return None
    number = numbers[-1] + 1
    content = json.dumps({"format_version": FORMAT_VERSION, "expires": time.time() + LEASE_SECONDS}).encode()
    # If this process was paused, others may have used and deleted this number, so it must also be the highest.
    if not (folder / f"{number}.json").create(content) or _numbers(folder)[-1] != number:
        return None
    for old in numbers[1:]:
        with suppress(OSError):  # A claim that is left behind is harmless, since the highest counts.
            (folder / f"{old}.json").delete()
    return Claim(warehouse, folder, number, fault)


def _numbers(folder: Location) -> list[int]:
    names = (name.removesuffix(".json") for name in folder.entries())
    return [0, *sorted(int(name) for name in names if name.isdecimal())]
