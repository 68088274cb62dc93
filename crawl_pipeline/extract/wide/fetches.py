"""A fetch's wide row: its URLs in every form, and its robots rules read."""

import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline.extract import robots
from crawl_pipeline.extract.readers.base import arrow_schema
from crawl_pipeline.extract.wide.columns import (
    Columns,
    as_found,
    forms_table,
    is_absolute,
    may_hold_password,
    named,
    tidy,
    url_forms,
)
from crawl_pipeline.model import urls
from crawl_pipeline.model.tables import CHUNK_PAGES, TEXT_FIELDS
from crawl_pipeline.model.urls import Rewrite

_SCHEMA = arrow_schema(CHUNK_PAGES)


def with_robots_rules(fetches: pa.RecordBatch) -> pa.RecordBatch:
    """Adds meta_noindex, meta_nofollow, header_noindex and header_nofollow."""
    for place in ("meta", "header"):
        texts = fetches[f"{place}_robots"].dictionary_encode()
        found = [robots.directives(text) for text in texts.dictionary.to_pylist()]
        for rule in robots.Directives._fields:
            verdicts = pa.array([getattr(directives, rule) for directives in found], pa.bool_())
            verdicts = verdicts.take(texts.indices)
            if rule == "noindex":
                verdicts = pc.or_(verdicts, _has_expired(texts, fetches["fetched_at"]))
            fetches = fetches.append_column(f"{place}_{rule}", verdicts)
    return fetches


def _has_expired(rules: pa.DictionaryArray, fetched_at: pa.Array) -> pa.Array:
    """`unavailable_after` is judged at the time of the fetch, so that a file always gives the same result."""
    ends = pa.array(map(robots.unavailable_after, rules.dictionary.to_pylist()), fetched_at.type)
    return pc.less(ends.take(rules.indices), fetched_at).fill_null(False)


def wide_fetches(fetches: pa.RecordBatch, version: str, rewrite: Rewrite) -> pa.Table:
    raw: Columns = dict(zip(fetches.column_names, fetches.columns, strict=True))
    url, base = raw["url"], pc.coalesce(raw["base"], raw["url"])
    # The URLs that a fetch names, and what each resolves against. A batch often has none of a kind.
    refresh_base = pc.if_else(raw["refresh_in_header"].fill_null(False), url, base)
    bases = {"location": url, "header_canonical": url, "refresh": refresh_base, "html_canonical": base}
    bases = {name: base for name, base in bases.items() if raw[name].null_count < len(url)}
    wanted = [
        (pc.if_else(pc.equal(raw[name], ""), None, raw[name]), pc.if_else(is_absolute(raw[name]), "", base))
        for name, base in bases.items()
    ]
    own, *targets = url_forms([(url, pa.repeat("", len(url))), *wanted], rewrite)

    wide = raw | named("url", _with_routes(own, raw, rewrite)) | {"url": as_found(url, own["resolved"])}
    wide["chunk_version"] = pa.repeat(version, len(url))
    for name, target in zip(bases, targets, strict=True):
        # A canonical is '' where the page has none. Where there is no redirect, its target is NULL.
        wide[name] = pc.coalesce(target["canonical"], raw[name]) if name.endswith("canonical") else target["canonical"]
        wide[f"{name}_normid"] = target["normid"]
        wide[f"{name}_href"] = _lendable(raw, name, target["resolved"])
        if name == "refresh":
            wide[name] = pc.if_else(_reloads(own, target, raw["refresh_delay"]), None, wide[name])
    if raw["refers_to_url"].null_count < len(url):
        (referred,) = url_forms([(raw["refers_to_url"], pa.repeat("", len(url)))], ())
        wide["refers_to_url"] = as_found(raw["refers_to_url"], referred["resolved"])
    wide["base_href"] = _lendable(raw, "base_href", raw["base"])
    for column in TEXT_FIELDS:
        wide[column.name] = pc.utf8_normalize(tidy(raw[column.name]), "NFC")
    for name in ("lcp_ms", "composite"):
        wide[name] = pc.if_else(pc.is_finite(raw[name]), raw[name], None)
    columns = [wide[field.name] if field.name in wide else pa.nulls(len(url), field.type) for field in _SCHEMA]
    return pa.table(columns, schema=_SCHEMA)


def _with_routes(own: Columns, raw: Columns, rewrite: Rewrite) -> Columns:
    """A hash route that was measured is a page of its own. To a crawler, which sees a status, it is its document."""
    has_numbers = pc.or_(raw["lcp_ms"].is_valid(), raw["composite"].is_valid())
    is_measured = pc.or_kleene(pc.equal(raw["outcome"], "measurement"), pc.and_(has_numbers, raw["status"].is_null()))
    if not is_measured.true_count:
        return own
    is_route = pc.and_(is_measured, pc.match_substring_regex(raw["url"], urls.ROUTE)).fill_null(False)
    if not is_route.true_count:
        return own
    found = [urls.route_forms(text, rewrite) for text in raw["url"].filter(is_route).to_pylist()]
    routes = forms_table(zip(*found, strict=True))
    return {form: pc.replace_with_mask(column, is_route, routes[form]) for form, column in own.items()}


def _reloads(own: Columns, target: Columns, delays: pa.Array) -> pa.Array:
    """Whether a refresh waits, and then loads the same page again. One that does not wait always redirects."""
    waits = pc.and_(pc.greater(delays, 0), target["normalized"].is_valid()).fill_null(False)
    pages, targets = (forms["normalized"].filter(waits).to_pylist() for forms in (own, target))
    return pc.replace_with_mask(waits, waits, pa.array(map(urls.is_reload, pages, targets), pa.bool_()))


def _lendable(raw: Columns, name: str, resolved: pa.Array) -> pa.Array:
    """The URL as written, for a revisit to resolve anew. Only a WARC record can have revisits."""
    written = pc.if_else(raw["record_id"].is_valid(), raw[name], None)
    return pc.if_else(may_hold_password(written), resolved, written)
