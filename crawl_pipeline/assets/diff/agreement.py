"""Finds the rows on which two snapshot tables agree, from a hash of each row and its two measurements.

A URL is settled if each table has it once, with the same cells and with measurements within the tolerances, and no
other row could turn out to be the same page. A settled row can change nothing in a diff, so nothing more is done to it.
This is a sort in NumPy and not a join: DuckDB would need a second hash table to see which URLs are repeated.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawl_pipeline.extract.wide.columns import url_forms, without_base
from crawl_pipeline.model import urls
from crawl_pipeline.runtime.workers import bytes_in
from crawl_pipeline.warehouse.database import Database

Words = NDArray[np.uint64]
_PARAMS = {"plain_url": urls.PLAIN, "longest_plain": urls.LONGEST_PLAIN, "disguised_mail": urls.DISGUISED_MAIL}
_BYTES_PER_ROW = 32
_BATCH_ROWS = 2**16
_ROWS_KEPT = 16


class Agreement(NamedTuple):
    settled: int  # How many pages each table has among its settled rows.
    unsettled: Words  # The other URLs' hashes, shifted right by `shift`.
    shift: int


def find_agreement(
    db: Database, schemas: Sequence[str], tolerances: tuple[float, float], most_unsettled: int
) -> Agreement | None:
    """Compares the view `cells` of an earlier schema and a later one. Returns None if that would outgrow the memory."""
    # The system gives these arrays memory only as they are filled.
    room = bytes_in(db.memory_limit) // _BYTES_PER_ROW
    rows, values = np.empty(room, np.uint64), np.empty((room, 3), np.uint64)
    odd_urls: list[pa.Array] = []
    ends, count, odd_count = [], 0, 0
    for schema in schemas:
        with db.schema(schema), db.in_any_order():
            for batch in db.relation("readers/agreement", **_PARAMS).to_arrow_reader(_BATCH_ROWS):
                odd_urls += (column.drop_null() for column in batch.columns[4:])
                odd_count += sum(map(len, odd_urls[-2:]))
                if count + len(batch) > room or odd_count > most_unsettled:
                    return None
                for target, column in zip((rows, *values.T), batch.columns, strict=False):
                    target[count : count + len(batch)] = column.to_numpy().view(np.uint64)
                count += len(batch)
        ends.append(count)
    if not 0 < ends[0] < count:
        return None
    rows, shift = rows[:count], count.bit_length()
    _sort_by_url(rows, shift)
    contested = np.sort(_canonical_hashes(db, odd_urls)) >> np.uint64(shift)

    def settle(start: int) -> tuple[Words, int]:
        # A run of equal keys is never split between two batches.
        first, last = (_start_of_key(rows, place, shift) for place in (start, start + _BATCH_ROWS))
        # A few pages always stay, so that what the tables could know is worked out as for any crawl.
        kept = contested if start else np.union1d(contested, rows[:_ROWS_KEPT] >> np.uint64(shift))
        return _settle(rows[first:last], shift, values, ends[0], tolerances, kept)

    with ThreadPoolExecutor(db.setting("threads")) as threads:
        unsettled, settled = zip(*threads.map(settle, range(0, count, _BATCH_ROWS)), strict=True)
    is_within_memory = count - 2 * sum(settled) <= most_unsettled
    return Agreement(sum(settled), np.concatenate(unsettled), shift) if is_within_memory else None


def _sort_by_url(url_hashes: Words, shift: int) -> None:
    """The low bits of each hash make room for the row's number, so that one sort in place brings namesakes together.

    URLs whose remaining bits collide look like one repeated URL, and so are unsettled, which is safe.
    """
    for start in range(0, len(url_hashes), _BATCH_ROWS):
        batch = url_hashes[start : start + _BATCH_ROWS]
        batch[:] = batch >> shift << shift | np.arange(start, start + len(batch), dtype=np.uint64)
    url_hashes.sort()


def _canonical_hashes(db: Database, odd_urls: list[pa.Array]) -> Words:
    texts = pa.chunked_array(odd_urls).unique().cast(pa.string())
    if not len(texts):
        return np.empty(0, np.uint64)
    (forms,) = url_forms([without_base(texts)], ())
    hashes = db.connection.from_arrow(pa.table(forms)).select("hash(canonical)").to_arrow_table()
    return np.asarray(hashes.column(0), np.uint64)


def _start_of_key(rows: Words, place: int, shift: int) -> int:
    return int(np.searchsorted(rows, rows[place] >> shift << shift)) if place < len(rows) else len(rows)


def _settle(
    rows: Words, shift: int, values: Words, earlier_rows: int, tolerances: tuple[float, float], contested: Words
) -> tuple[Words, int]:
    """Returns the unsettled keys among some sorted rows, and how many keys are settled."""
    if not len(rows):
        return rows, 0
    keys, numbers = rows >> shift, (rows & (2**shift - 1)).view(np.int64)
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    is_settled = np.diff(starts, append=len(rows)) == 2
    old, new = numbers[starts[is_settled]], numbers[starts[is_settled] + 1]
    before, now = values.take(old, axis=0), values.take(new, axis=0)
    agrees = (old < earlier_rows) & (new >= earlier_rows) & (before[:, 0] == now[:, 0])
    with np.errstate(invalid="ignore", over="ignore"):  # An endless value is within no tolerance, not even of itself.
        for column, tolerance in enumerate(tolerances, start=1):
            agrees &= np.abs(before[:, column].view(float) - now[:, column].view(float)) <= tolerance
    is_settled[is_settled] = agrees
    keys = keys[starts]
    near = contested[np.searchsorted(contested, keys[0]) : np.searchsorted(contested, keys[-1], "right")]
    is_settled &= ~np.isin(keys, near)
    return keys[~is_settled], int(is_settled.sum())
