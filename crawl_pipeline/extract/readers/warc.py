"""WARC: pairs requests with their answers, and hands them out in batches to be parsed."""

from collections.abc import Iterable, Iterator

from crawl_pipeline.errors import NoCrawlError
from crawl_pipeline.extract.readers.http import parse_message
from crawl_pipeline.extract.readers.warc_records import WarcRecord
from crawl_pipeline.extract.readers.warc_rows import Exchange, target_url
from crawl_pipeline.model.limits import MAX_BODY_BYTES

_BATCH_BYTES = 8 * 2**20
_BATCH_EXCHANGES = 4_000
_NOT_FETCHES = ("dns:", "metadata:", "urn:", "whois:")

Member = tuple[str | None, Iterable[WarcRecord]]
Pair = tuple[WarcRecord | None, WarcRecord | None]  # a request and its answer


def exchange_batches(members: Iterable[Member]) -> Iterator[list[Exchange]]:
    """Yields the exchanges in batches, from one WARC or from each WARC of a WACZ."""
    batch: list[Exchange] = []
    position = size = 0
    # These are the ids of requests other than GET, whose answers may come much later.
    passed_over: set[str | None] = set()
    extracts: set[str] = set()
    for name, records in members:
        for request, answer in _resumed(_pairs(_noting_extracts(records, extracts))):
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
    if not position and passed_over:
        raise NoCrawlError("a WARC with only POSTs, or other requests that are not GET")
    if not position and extracts:
        raise NoCrawlError(min(extracts))


def _noting_extracts(records: Iterable[WarcRecord], extracts: set[str]) -> Iterator[WarcRecord]:
    """Passes the records on, and notes in `extracts` any sign of a WET or WAT file, which holds no answers."""
    for record in records:
        kind = record.headers["warc-type"].lower()
        if kind == "conversion" and record.headers.get("content-type", "").startswith("text/plain"):
            extracts.add("a WET file, which holds only extracted text")
        elif kind == "metadata" and record.block.startswith(b"{") and b'"Envelope"' in record.block:
            extracts.add("a WAT file, which holds only extracted metadata")
        yield record


def _resumed(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """wget resumes a dropped transfer with a Range request. The parts are joined into one answer."""
    held: Pair | None = None
    for request, answer in pairs:
        if held and held[1] and answer and (joined := _joined(held[1], answer)):
            held = held[0], joined
            continue
        if held:
            yield held
        held = request, answer
    if held:
        yield held


def _joined(first: WarcRecord, rest: WarcRecord) -> WarcRecord | None:
    """Joins two answers. Returns None unless `rest` continues the same body from the byte at which `first` ends."""
    if b" 206" not in rest.block[:16] or target_url(first) != target_url(rest):
        return None
    start, more = parse_message(first.block), parse_message(rest.block)
    part = more.byte_range
    if (
        not part
        or start.status != 200
        or (len(start.body), start.header("content-length")) != (part.start, str(part.total))
        or len(start.body) + len(more.body) > min(part.total, MAX_BODY_BYTES)
        or any(start.header(name) != more.header(name) for name in ("etag", "content-encoding", "transfer-encoding"))
    ):
        return None
    # WARC-Truncated is dropped, since the HTTP Content-Length still shows whether the joined body is whole.
    headers = {name: value for name, value in first.headers.items() if name != "warc-truncated"}
    return WarcRecord(first.offset, headers, first.block + more.body, first.length + len(more.body))


def _pairs(records: Iterable[WarcRecord]) -> Iterator[Pair]:
    """Pairs each request with its answer. Crawlers write the two side by side, in either order."""
    request: WarcRecord | None = None
    answer: WarcRecord | None = None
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
