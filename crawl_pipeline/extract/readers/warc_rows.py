"""From a WARC's requests and answers to raw rows. This is the part of reading that worker processes share."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial, reduce
from operator import attrgetter, iadd
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from crawl_pipeline.errors import BadPageError
from crawl_pipeline.extract.html import Page, parse_page
from crawl_pipeline.extract.readers.base import Rows, arrow_schema
from crawl_pipeline.extract.readers.http import PARTIAL_CONTENT, TOO_LARGE, Message, decode_body, parse_message
from crawl_pipeline.extract.readers.warc_records import WarcRecord
from crawl_pipeline.model import urls
from crawl_pipeline.model.fields import Fields, page_fields
from crawl_pipeline.model.tables import raw_fetches

_BATCH_BYTES = 32 * 2**20
_XHTML = "application/xhtml+xml"
_HTML_TYPES = ("text/html", _XHTML)
_ROBOTS_TXT = re.compile(r"https?://[^/]+/robots\.txt")
_ROBOTS_TXT_BYTES = 500 * 2**10  # Google reads no more than this.
_NOT_MODIFIED = 304


class Exchange(NamedTuple):
    position: int
    member: str | None
    request: WarcRecord | None
    answer: WarcRecord | None


def target_url(record: WarcRecord) -> str:
    return _uri(record, "warc-target-uri")


def _uri(record: WarcRecord, header: str) -> str:
    return record.headers.get(header, "").removeprefix("<").removesuffix(">")


def exchange_rows(exchanges: list[Exchange], own: Fields = ()) -> Iterator[Rows]:
    """Yields the exchanges' raw rows, in several batches if their decompressed pages are large."""
    read: list[tuple[dict[str, Any], Page]] = []
    size, fields, fetch_type = 0, page_fields(own), pa.struct(arrow_schema(raw_fetches(own)))
    headers = tuple(field.selector.header for field in fields if field.selector and field.selector.header)
    for exchange in exchanges:
        read.append(_read_exchange(exchange, fields, headers))
        size += read[-1][1].size
        if size >= _BATCH_BYTES or exchange is exchanges[-1]:
            yield _rows(fetch_type, *zip(*read, strict=True))
            read, size = [], 0


def _rows(fetch_type: pa.StructType, fetches: Sequence[dict[str, Any]], pages: Sequence[Page]) -> Rows:
    def of_all(field: str) -> pa.Array:
        return pa.array(reduce(iadd, map(attrgetter(field), pages), []), pa.string())

    links = {
        "position": np.repeat([fetch["position"] for fetch in fetches], [len(page.hrefs) for page in pages]),
        "href": of_all("hrefs"),
        "text": of_all("texts"),
        "rel": of_all("rels"),
    }
    return Rows(pa.Table.from_struct_array(pa.array(fetches, fetch_type)), pa.table(links))


def _read_exchange(exchange: Exchange, fields: Fields, headers: tuple[str, ...]) -> tuple[dict[str, Any], Page]:
    record = exchange.answer or exchange.request
    assert record
    request = parse_message(exchange.request.block if exchange.request else b"")
    fetch: dict[str, Any] = {
        "position": exchange.position,
        "member": exchange.member,
        "file_offset": record.offset,
        "url": target_url(record),
        "fetched_at": _utc(record.headers.get("warc-date", "")),
        "fetch_dest": request.header("sec-fetch-dest"),
        "redirects_known": True,
        "outcome": "failed",
    }
    kind = record.headers["warc-type"].lower()
    if kind == "request" or (kind == "response" and not record.block):
        return fetch, Page()

    if kind == "resource":
        response = Message("HTTP/1.1 200", {"content-type": [record.headers.get("content-type", "")]}, record.block)
    else:
        response = parse_message(record.block, headers)
    fetch |= _head_fields(record, response)
    if headers and kind != "resource":
        fetch |= _header_fields(response, fields, is_whole=fetch["status_known"])
    if _ROBOTS_TXT.fullmatch(fetch["url"]):
        fetch["user_agent"] = request.header("user-agent") or "*"
    if response.status == PARTIAL_CONTENT:
        problem = "the answer is only a fragment of the page" if response.media_type in _HTML_TYPES else None
        return fetch | {"is_revisit": False, "problem": problem}, Page()
    if fetch["is_revisit"]:
        return fetch, Page()
    try:
        of_body, page = _body_fields(record, response, fetch["url"], fields)
    except BadPageError as error:
        # Crawlers often leave out a redirect's body, which nobody sees.
        return fetch | {"problem": None if fetch["location"] else str(error)}, Page()
    return fetch | of_body, page


def _header_fields(response: Message, fields: Fields, is_whole: bool) -> dict[str, str]:
    """Reads the header fields. A missing header is '', but unknown in a 304 or a revisit with no status."""
    return {
        field.column: selector.value(response.headers.get(selector.header, ()))
        for field in fields
        if (selector := field.selector) and selector.header and (is_whole or selector.header in response.headers)
    }


def _head_fields(record: WarcRecord, response: Message) -> dict[str, Any]:
    status = response.status
    # A 304 need not repeat the original's headers, and a revisit may have none: what they leave out is unknown.
    own_status = None if status == _NOT_MODIFIED else status
    absent = None if own_status is None else ""
    is_redirect = own_status is not None and 300 <= own_status < 400
    # The digest of an answer that only says "not modified" is often that of its own, empty body.
    is_unmodified = status == _NOT_MODIFIED or record.headers.get("warc-profile", "").endswith("server-not-modified")
    return {
        "outcome": "answer",
        "status": own_status,
        "status_known": own_status is not None,
        "content_type": response.media_type,
        "location": response.header("location") if is_redirect else None,
        "header_refresh": response.header("refresh"),
        "header_robots": "\n".join(response.headers.get("x-robots-tag", ())) or absent,
        "link_header": ",".join(response.headers.get("link", ())) or absent,
        "is_revisit": record.headers["warc-type"].lower() == "revisit" or status == _NOT_MODIFIED,
        "record_id": record.headers.get("warc-record-id"),
        "payload_digest": None if is_unmodified else record.headers.get("warc-payload-digest"),
        "refers_to": record.headers.get("warc-refers-to"),
        "refers_to_url": _uri(record, "warc-refers-to-target-uri") or None,
        "refers_to_date": _utc(date) if (date := record.headers.get("warc-refers-to-date")) else None,
    }


def _body_fields(record: WarcRecord, response: Message, url: str, fields: Fields) -> tuple[dict[str, Any], Page]:
    if response.status is None:
        raise BadPageError("the answer has no HTTP status line")
    found: dict[str, Any] = {}
    page, whole = Page(), True
    if _ROBOTS_TXT.fullmatch(url) and 200 <= response.status < 300:
        found["robots_txt"] = decode_body(response)[0][:_ROBOTS_TXT_BYTES].decode("utf-8-sig", errors="replace")
    elif response.media_type in _HTML_TYPES or (not response.media_type and response.body[:512].lstrip()[:1] == b"<"):
        if len(record.block) < record.length:
            raise BadPageError(TOO_LARGE)
        body, whole = decode_body(response)
        whole = whole and "warc-truncated" not in record.headers and "warc-segment-number" not in record.headers
        whole = whole or b"</html>" in body[-64:].lower()
        page = parse_page(body, response.charset, response.media_type == _XHTML, fields)
        if not whole and not page.has_body:
            raise BadPageError("the body was cut short within its head")
        _escape_queries(page, url)
    for field in fields:
        if field.selector and field.selector.is_in_body and (whole or field.is_in_head):
            found[field.column] = page.fields.get(field.column, "")
    return found | {
        "base": urls.base_url(url, page.base),
        "base_href": page.base,
        "meta_refresh": page.refresh,
        "meta_robots": page.robots,
        "html_canonical": page.canonical,
        "links_known": True,
        "problem": None if whole else "the body was cut short",
    }, page


def _escape_queries(page: Page, url: str) -> None:
    """Escapes URL queries in the page's charset, as a browser does, so that a revisit needs no charset for them."""
    if page.encoding == "UTF-8":
        return
    escaped = partial(urls.escape_query, encoding=page.encoding)
    page.hrefs = list(map(escaped, page.hrefs))
    page.base, page.refresh = escaped(page.base), escaped(page.refresh)
    # wget requests URLs in UTF-8 whatever the charset, so a canonical that names the page in UTF-8 is left alone.
    if not page.canonical.isascii() and urls.resolve(page.canonical, urls.base_url(url, page.base)) != url:
        page.canonical = escaped(page.canonical)


def _utc(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except ValueError, OverflowError:
        return None
