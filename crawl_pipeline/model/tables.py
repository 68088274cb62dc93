"""Every stored column, declared once. The declarations drive the files' types, Dagster's metadata and the docs."""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from crawl_pipeline.model.fields import (
    CANONICAL,
    INDEXABLE,
    MEASUREMENTS,
    OWN_PREFIX,
    STATUS,
    Field,
    Fields,
    compared_fields,
    page_fields,
)

FORMAT_VERSION = 2
# A file's record holds this until it is published, when warehouse/storage/checksums.py fills in the digits.
BLANK_CHECKSUM = "xxh3-128:" + "0" * 32


class Column(NamedTuple):
    name: str
    type: str
    description: str
    stored_as: str | None = None  # Its name in files, where that is not its name in SQL.

    @property
    def stored_name(self) -> str:
        return self.stored_as or self.name


Table = tuple[Column, ...]


def footer_texts(record: Mapping[str, Any]) -> dict[str, str]:
    """A record as a Parquet file's footer holds it."""
    stamped = {"format_version": FORMAT_VERSION, **record, "checksum": BLANK_CHECKSUM}
    return {key: json.dumps(value) for key, value in stamped.items()}


def _url_columns(prefix: str, what: str) -> Table:
    return (
        Column(prefix, "varchar", f"{what} as found, resolved, with its fragment and without credentials"),
        Column(f"{prefix}_can_rank", "boolean", "Whether it is http(s) with a valid host"),
        Column(f"{prefix}_origin", "varchar", "Its WHATWG origin"),
        Column(f"{prefix}_canonical", "varchar", "Its identity: serialised, without fragment, after `rewrite`"),
        Column(f"{prefix}_normalized", "varchar", "A lossy guess at the same page, so that rank is not split"),
        Column(f"{prefix}_normid", "uuid", "uuid5 of the normalized form"),
    )


def pick(table: Table, *names: str) -> Table:
    by_name = {column.name: column for column in table}
    return tuple(by_name[name] for name in names)


def _column(field: Field) -> Column:
    return Column(field.column, field.type, field.meaning)


# What a reader says of one fetch. A text column is NULL where the file cannot know, and '' where there is none.
_RAW_FETCHES = (
    Column("position", "bigint", "The fetch's place in its file, counted from 0"),
    Column("member", "varchar", "The path inside a WACZ"),
    Column("file_offset", "bigint", "The byte at which the WARC record, or the gzip member that holds it, starts"),
    Column("url", "varchar", "The URL as found"),
    Column("outcome", "varchar", "`answer`, `failed` (no answer), `blocked` (by robots.txt) or `measurement`"),
    Column("fetched_at", "timestamp", "When it was fetched, in UTC"),
    _column(STATUS),
    Column("status_known", "boolean", "Whether the file could tell the status"),
    Column("content_type", "varchar", "The media type"),
    Column("fetch_dest", "varchar", "The request's Sec-Fetch-Dest header"),
    Column("base", "varchar", "The serialised URL against which the body's links resolve, where not simply `url`"),
    Column("base_href", "varchar", "The page's <base href>, as written"),
    Column("location", "varchar", "The target of an HTTP redirect, as written"),
    Column("refresh", "varchar", "The target of a meta refresh or a Refresh header, as written"),
    Column("refresh_delay", "double", "How many seconds that refresh waits"),
    Column("refresh_in_header", "boolean", "Whether it came in a Refresh header"),
    Column("redirects_known", "boolean", "Whether the file shows every redirect that its crawl met"),
    Column("links_known", "boolean", "Whether the file holds this fetch's links"),
    Column("header_robots", "varchar", "The X-Robots-Tag headers, one a line"),
    Column("meta_robots", "varchar", "The robots and googlebot meta tags, one a line"),
    Column("header_canonical", "varchar", "The canonical in a Link header"),
    Column("html_canonical", "varchar", "The canonical in the head"),
    Column("own_indexable", "boolean", "Whether the file itself calls the page indexable"),
    Column("own_indexable_known", "boolean", "Whether the file says either"),
    Column("own_reason", "varchar", "The file's own reason for not being indexable"),
    *map(_column, MEASUREMENTS),
    Column("lcp_spread", "double", "The range of the LCP measurements, where there were several"),
    Column("score_spread", "double", "The same for the scores"),
    Column("device", "varchar", "`mobile` or `desktop`, for a measurement"),
    Column("single_run", "boolean", "Whether the measurement rests on a single Lighthouse run"),
    Column("is_revisit", "boolean", "Whether the body is that of an earlier fetch: a revisit record or a 304"),
    Column("record_id", "varchar", "The WARC-Record-ID"),
    Column("payload_digest", "varchar", "The WARC-Payload-Digest"),
    Column("refers_to", "varchar", "The WARC-Refers-To of a revisit"),
    Column("refers_to_url", "varchar", "Its WARC-Refers-To-Target-URI"),
    Column("refers_to_date", "timestamp", "Its WARC-Refers-To-Date, in UTC"),
    Column("robots_txt", "varchar", "The body, if this is a robots.txt"),
    Column("user_agent", "varchar", "The User-Agent that asked, if this is a robots.txt"),
    Column("problem", "varchar", "Why some of this fetch's fields are unknown"),
)

# These are interpreted into the columns above, and are not stored.
_RAW_TEXTS = (
    Column("link_header", "varchar", "The Link headers"),
    Column("header_refresh", "varchar", "The Refresh header"),
    Column("meta_refresh", "varchar", "The content of each meta refresh, one a line"),
)

# A link belongs to a fetch of the same file (`position`), or comes from a link table (`src`).
RAW_LINKS = (
    Column("position", "bigint", "The position of the fetch that holds the link; negative for a link table's source"),
    Column("src", "varchar", "The linking page, as found"),
    Column("href", "varchar", "The target, as written"),
    Column("text", "varchar", "The anchor text"),
    Column("nofollow", "boolean", "Whether the link itself is nofollow, where the file says so"),
    Column("rel", "varchar", "Its rel attribute"),
)

_CHUNK_VERSION = Column("chunk_version", "varchar", "The chunk that it came from")
_URL = (*_url_columns("url", "The URL"), Column("url_key", "bigint", "A 63-bit hash of `url_canonical`, for joins"))
_NOINDEX = (
    Column("meta_noindex", "boolean", "Whether a meta tag says noindex"),
    Column("header_noindex", "boolean", "Whether a header says noindex"),
)

_CHUNK_PAGES = (
    _CHUNK_VERSION,
    *_URL,
    *(c for c in _RAW_FETCHES if c.name not in ("url", "base", "location", "refresh")),
    Column("location", "varchar", "The target of an HTTP redirect, in canonical form"),
    Column("refresh", "varchar", "The target of a refresh that is a redirect, in canonical form"),
    Column("location_normid", "uuid", "The normid of `location`"),
    Column("refresh_normid", "uuid", "The normid of `refresh`"),
    # A revisit borrows these, and resolves them against its own URL.
    *(
        Column(f"{name}_href", "varchar", f"`{name}` as written, for a fetch from a WARC")
        for name in ("location", "refresh", "header_canonical", "html_canonical")
    ),
    *_NOINDEX,
    Column("meta_nofollow", "boolean", "Whether a meta tag says nofollow"),
    Column("header_nofollow", "boolean", "Whether a header says nofollow"),
)

CHUNK_LINKS = (
    _CHUNK_VERSION,
    *pick(RAW_LINKS, "position"),
    *_url_columns("src", "The linking page"),
    *_url_columns("dst", "The target"),
    Column("dst_key", "bigint", "A 63-bit hash of `dst_canonical`, for joins"),
    *pick(RAW_LINKS, "text"),
    Column("nofollow", "boolean", "True for rel nofollow, ugc or sponsored, and for every link of a nofollow page"),
    Column("rel_nofollow", "boolean", "Whether the link itself is nofollow, whatever its page says"),
    Column("href", "varchar", "A page's relative link as written, less its fragment, for a revisit to borrow"),
)


def _as_found(own: Fields) -> Table:
    return tuple(Column(field.column, "varchar", field.meaning, field.chunk_column) for field in page_fields(own))


@cache
def raw_fetches(own: Fields) -> Table:
    return *_RAW_FETCHES, *_RAW_TEXTS, *_as_found(own)


@cache
def chunk_pages(own: Fields) -> Table:
    return *_CHUNK_PAGES, *_as_found(own)


def _page_state(stored_names: Mapping[Field, str]) -> Table:
    """What is compared of a page. `stored_names` has each page field's name in the file."""

    def known(column: str, name: str, stored: str) -> Column:
        return Column(f"{column}_known", "boolean", f"Whether the crawl could tell the {name} field", f"{stored}_known")

    return (
        _column(STATUS),
        _column(CANONICAL),
        Column("canonical_in_header", "boolean", "Whether it came in a Link header; NULL if the file cannot tell"),
        _column(INDEXABLE),
        Column(
            "not_indexable_reason", "varchar", "`status`, `redirect`, `noindex`, `canonicalised`, or the file's own"
        ),
        *(_column(field)._replace(stored_as=stored) for field, stored in stored_names.items()),
        *_NOINDEX,
        *(known(name, name, name) for name in ("status", "canonical", "indexable")),
        *(known(field.column, field.name, stored) for field, stored in stored_names.items()),
        *pick(_RAW_FETCHES, "lcp_ms", "composite", "lcp_spread", "score_spread", "device", "single_run"),
    )


def signed_page_state(own: Fields) -> Table:
    """The same, under names that differ whenever a site's own field is declared in another way."""
    return _page_state({field: field.signed_name for field in page_fields(own)})


@cache
def fetches(own: Fields) -> Table:
    return (
        Column("chunk_name", "varchar", "The input file, as a path under its day"),
        _CHUNK_VERSION,
        *pick(_RAW_FETCHES, "position", "member", "file_offset"),
        *_URL,
        *pick(_RAW_FETCHES, "outcome", "fetched_at", "content_type"),
        *signed_page_state(own),
        Column("nofollow", "boolean", "Whether the page as a whole is nofollow"),
        Column("redirect_to", "varchar", "The next hop, if this is a redirect"),
        Column("redirect_normid", "uuid", "The normid of `redirect_to`"),
        Column("is_document", "boolean", "Any answer but a redirect or a part of a page"),
        Column("is_page", "boolean", "A document with a 2xx answer, or whose file gives no status"),
        Column("links_version", "varchar", "The chunk that stores this fetch's links"),
        Column("links_position", "bigint", "Their position in that chunk"),
        *pick(_RAW_FETCHES, "redirects_known", "robots_txt", "user_agent", "problem"),
    )


SUPERSEDED_LINKS = pick(CHUNK_LINKS, "chunk_version", "position")

_IDENTITIES = ("url_canonical", "url_normalized", "url_normid", "url_key")
RESPELLINGS = (
    Column("url", "varchar", "A canonical URL as a chunk of format version 1 spells it"),
    *(column._replace(name=column.name.removeprefix("url_")) for column in pick(_URL, *_IDENTITIES)),
)

REDIRECTS = (
    Column("url", "varchar", "The URL that redirects, in canonical form"),
    Column("final_url", "varchar", "Where the chain ends; NULL for a loop"),
    Column("hops", "integer", "How many redirects lead there"),
    Column("status", "integer", "The first hop's status; 200 for a meta refresh"),
    Column("is_loop", "boolean", "Whether the chain never ends, or is longer than the limit"),
    *pick(_URL, "url_key", "url_normid"),
    Column("final_normid", "uuid", "The normid of `final_url`"),
)

PAGERANK = (
    Column("normid", "uuid", "The node: a page or an end of a link, after redirects"),
    Column("prid", "integer", "A dense serial number, from 1"),
    Column("pagerank", "double", "Its PageRank; all sum to 1"),
    Column("link_score", "double", "The rank on a logarithmic scale from 0 (lowest) to 100 (highest)"),
    Column("inlinks", "integer", "How many other nodes have a followed link to it"),
    Column("indexed", "boolean", "Whether it is in `pages`"),
)


def snapshot(own: Fields, recorded: Collection[str] | None = None) -> Table:
    """People read snapshots, so a field has its plain name there, and the footer has its signed one.

    A field that is not among those `recorded` was made by other settings. It is looked for in vain, and so is unknown.
    """
    is_stored = {
        field: not field.is_own or recorded is None or field.signed_name in recorded for field in page_fields(own)
    }
    return (
        Column("final_url", "varchar", "The document's URL after redirects, in canonical form"),
        *_page_state({field: field.name if stored else field.signed_name for field, stored in is_stored.items()}),
        *pick(_URL, "url_normid", "url_key"),
        Column("fingerprint", "ubigint", "A hash of the URL and of every compared field but the measurements"),
    )


def public(table: Table) -> Table:
    """Returns the table with a site's own fields under the names that its settings give them."""
    return tuple(c._replace(name=c.name.removeprefix(OWN_PREFIX), stored_as=c.stored_name) for c in table)


def compared_columns(fields: Iterable[Field]) -> Table:
    return tuple(
        column
        for field in fields
        for column in (
            Column(f"{field.stem}_now", field.type, f"`{field.name}` in this crawl"),
            Column(f"{field.stem}_before", field.type, f"`{field.name}` in the previous crawl"),
            Column(f"{field.flag}_changed", "boolean", "Whether that is a change"),
        )
    )


DIFF = (
    Column("url", "varchar", "The final URL"),
    Column("presence", "varchar", "`appeared`, `disappeared` or `both`"),
    *compared_columns(field for field in compared_fields(()) if field.stems),
    Column("reason", "varchar", "Why the page appeared or disappeared"),
    Column("moved_url", "varchar", "Its twin, or where it redirects to"),
    Column("not_indexable_reason", "varchar", "Why it is not indexable now"),
    Column("unknown_fields", "varchar[]", "Those of the canonical and the text fields that a side could not know"),
    Column("single_run", "boolean", "Whether its measurements rest on a single Lighthouse run, on either side"),
    Column("tentative", "boolean", "Whether such a measurement is all that changed: no alert, and not in `size_ratio`"),
    *pick(_URL, "url_normid"),
)

CHANGES = (
    Column("url", "varchar", "The page; of a respelled one, its new URL"),
    Column("field", "varchar", "The field, named as in `snapshot`"),
    Column("value_before", "varchar", "What it was"),
    Column("value_now", "varchar", "What it is"),
    Column("day_before", "date", "The day on which it had that value"),
    Column("kind", "varchar", "The kind of finding that this makes; NULL where another change tells of it"),
    *pick(DIFF, "tentative", "not_indexable_reason", "url_normid"),
)

REDIRECT_DIFF = (
    Column("url", "varchar", "The URL that redirects, or did"),
    Column("change", "varchar", "`added`, `removed`, `retargeted`, `status`, `loop` or `hops`"),
    Column("target_now", "varchar", "Where it ends in this crawl"),
    Column("target_before", "varchar", "Where it ended in the previous crawl"),
    Column("status_now", "integer", "The first hop's status in this crawl"),
    Column("status_before", "integer", "The same in the previous crawl"),
    Column("hops_now", "integer", "The chain's length in this crawl"),
    Column("hops_before", "integer", "The same in the previous crawl"),
    Column("target_status", "integer", "The status at which it now ends, if that was crawled"),
    Column("target_failed", "boolean", "Whether the fetch of that end got no answer"),
    *pick(_URL, "url_normid"),
    Column("target_normid_now", "uuid", "The normid of `target_now`"),
    Column("target_normid_before", "uuid", "The normid of `target_before`"),
)

BROKEN_LINKS = (
    Column("url", "varchar", "The broken target, after redirects"),
    Column("status", "integer", "Its status"),
    Column("src", "varchar", "A page on the same host whose link to it was not broken in the previous crawl"),
    *pick(RAW_LINKS, "text"),
    *pick(_URL, "url_normid"),
    Column("src_normid", "uuid", "The normid of `src`"),
)
