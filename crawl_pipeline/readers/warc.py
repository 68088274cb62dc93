"""WARC: pairs requests with their answers, and hands them out in batches to be parsed."""

from collections.abc import Iterable, Iterator

from crawl_pipeline.readers.warc_records import Record
from crawl_pipeline.readers.warc_rows import Exchange, target_url

_BATCH_BYTES = 8 * 2**20
_BATCH_EXCHANGES = 4_000
_NOT_FETCHES = ("dns:", "metadata:", "urn:", "whois:")

Member = tuple[str | None, Iterable[Record]]


def exchange_batches(members: Iterable[Member]) -> Iterator[list[Exchange]]:
    """Those of one WARC, or of the named WARCs in an archive."""
    batch: list[Exchange] = []
    position = size = 0
    passed_over: set[str | None] = set()  # requests other than GET, whose answer may come much later
    for name, records in members:
        for request, answer in _pairs(records):
            if request and request.block and not request.block.startswith(b"GET "):
                passed_over.add(None if answer else request.headers.get("warc-record-id"))
                continue
            if answer and answer.headers.get("warc-concurrent-to", "") in passed_over:
                continue
            batch.append(Exchange(position, name, request, answer))
            position += 1
            size += sum(len(record.block) for record in (request, answer) if record)
            if size >= _BATCH_BYTES or len(batch) >= _BATCH_EXCHANGES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _pairs(records: Iterable[Record]) -> Iterator[tuple[Record | None, Record | None]]:
    """Crawlers write a request and its answer side by side, in either order."""
    request: Record | None = None
    answer: Record | None = None
    waiting_url = ""
    for record in records:
        kind, url = record.headers["warc-type"].lower(), target_url(record)
        if kind not in ("request", "response", "revisit", "resource") or not url or url.startswith(_NOT_FETCHES):
            continue
        if (request or answer) and (url != waiting_url or (request if kind == "request" else answer)):
            yield request, answer
            request = answer = None
        waiting_url = url
        if kind == "request":
            request = record
        else:
            answer = record
    if request or answer:
        yield request, answer
