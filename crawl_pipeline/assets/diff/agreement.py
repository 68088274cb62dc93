"""Finds the rows on which two snapshot tables agree, from a hash of each row and its two measurements.

A URL is settled if each table has it once, with the same cells and with measurements within the tolerances, and no
other row could turn out to be the same page. A settled row can change nothing in a diff, so nothing more is done to it.
This is a sort in NumPy and not a join: DuckDB would need a second hash table to see which URLs are repeated.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawl_pipeline.extract.wide.columns import url_forms
from crawl_pipeline.model import urls
from crawl_pipeline.warehouse.database import Database

Words = NDArray[np.uint64]
BYTES_PER_ROW = 32
_BATCH_ROWS = 2**16
_ROWS_KEPT = 16


class Agreement(NamedTuple):
    settled: int  # How many pages each table has among its settled rows.
    unsettled_rows: int
    unsettled: Words  # Their URLs' hashes, shifted right by `shift`.
    shift: int


class NarrowRows:
    """The rows of both tables, those of the earlier one first."""

    def __init__(self) -> None:
        # A bytearray grows in place, where joining the batches at the end would hold every row twice.
        self._url_hashes, self._values = bytearray(), bytearray()
        self._odd_urls: list[pa.Array] = []
        self._odd_count = 0
        self._ends: list[int] = []

    def add_table(self, db: Database, most_rows: int, most_odd: int) -> bool:
        """Reads the view `cells`. Returns False on meeting more rows, or more odd URLs, than are to be held."""
        params = {"plain_url": urls.PLAIN, "longest_plain": urls.LONGEST_PLAIN, "disguised_mail": urls.DISGUISED_MAIL}
        for batch in db.relation("readers/agreement", **params).to_arrow_reader(_BATCH_ROWS):
            hashes, *values = (column.to_numpy().view(np.uint64) for column in batch.columns[:4])
            self._url_hashes.extend(hashes.data)
            self._values.extend(np.column_stack(values).data)
            for texts in (column.drop_null() for column in batch.columns[4:]):
                self._odd_urls.append(texts)
                self._odd_count += len(texts)
            if len(self._url_hashes) // 8 > most_rows or self._odd_count > most_odd:
                return False
        self._ends.append(len(self._url_hashes) // 8)
        return True

    def agreement(self, db: Database, tolerances: tuple[float, float]) -> Agreement:
        """The low bits of each hash make room for the row's number, so that one sort brings namesakes together.

        URLs whose remaining bits collide look like one repeated URL, and so are unsettled, which is safe.
        """
        rows, shift = np.frombuffer(self._url_hashes, np.uint64), self._ends[-1].bit_length()
        values = np.frombuffer(self._values, np.uint64).reshape(-1, 3)
        starts = range(0, len(rows), _BATCH_ROWS)
        for start in starts:
            batch = rows[start : start + _BATCH_ROWS]
            batch[:] = batch >> shift << shift | np.arange(start, start + len(batch), dtype=np.uint64)
        rows.sort()
        contested = self._canonical_hashes(db) >> np.uint64(shift)

        def settle(start: int) -> Words:
            # A run of equal keys belongs to the batch in which it starts.
            first, last = (_start_of_key(rows, place, shift) for place in (start, start + _BATCH_ROWS))
            return _unsettled_keys(rows[first:last], shift, values, self._ends[0], tolerances, contested)

        with ThreadPoolExecutor(db.setting("threads")) as threads:
            unsettled = np.concatenate([np.empty(0, np.uint64), *threads.map(settle, starts)])
        # A few pages always stay, so that what the tables could know is worked out as for any crawl.
        unsettled = np.union1d(unsettled, rows[:_ROWS_KEPT] >> shift)
        firsts, ends = (
            np.searchsorted(rows, keys) for keys in (unsettled << shift, (unsettled << shift) | (2**shift - 1))
        )
        unsettled_rows = int((ends - firsts).sum())
        return Agreement((len(rows) - unsettled_rows) // 2, unsettled_rows, unsettled, shift)

    def _canonical_hashes(self, db: Database) -> Words:
        texts = (
            pa.chunked_array(self._odd_urls).cast(pa.string()).unique() if self._odd_count else pa.array([], "string")
        )
        (forms,) = url_forms([(texts, pa.repeat("", len(texts)))], ())
        hashes = db.connection.from_arrow(pa.table(forms)).select("hash(canonical) as url_hash").to_arrow_table()
        return np.sort(hashes["url_hash"].to_numpy())


def _start_of_key(rows: Words, place: int, shift: int) -> int:
    return int(np.searchsorted(rows, rows[place] >> shift << shift)) if place < len(rows) else len(rows)


def _unsettled_keys(
    rows: Words, shift: int, values: Words, earlier_rows: int, tolerances: tuple[float, float], contested: Words
) -> Words:
    if not len(rows):
        return rows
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
    return np.compress(~is_settled | np.isin(keys, near), keys)
