"""A fetch's wide row: its URLs in every form, and its texts tidied."""

import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline.extract.readers.base import arrow_schema
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.extract.wide.columns import (
    Columns,
    as_found,
    forms_table,
    is_absolute,
    may_hold_password,
    named,
    tidy,
    url_forms,
    without_base,
)
from crawl_pipeline.model import urls
from crawl_pipeline.model.fields import MEASUREMENTS, page_fields
from crawl_pipeline.model.tables import chunk_pages
from crawl_pipeline.model.urls import Rewrite


def wide_fetches(fetches: pa.RecordBatch, version: str, shaping: Shaping) -> pa.Table:
    rewrite, schema = shaping.rewrite, arrow_schema(chunk_pages(shaping.own_fields))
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
    own, *targets = url_forms([without_base(url), *wanted], rewrite)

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
        (referred,) = url_forms([without_base(raw["refers_to_url"])], ())
        wide["refers_to_url"] = as_found(raw["refers_to_url"], referred["resolved"])
    wide["base_href"] = _lendable(raw, "base_href", raw["base"])
    for name in (field.column for field in page_fields(shaping.own_fields)):
        wide[name] = pc.utf8_normalize(tidy(raw[name]), "NFC")
    for name in (field.column for field in MEASUREMENTS):
        wide[name] = pc.if_else(pc.is_finite(raw[name]), raw[name], None)
    columns = [wide[field.name] if field.name in wide else pa.nulls(len(url), field.type) for field in schema]
    return pa.table(columns, schema=schema)


def _with_routes(own: Columns, raw: Columns, rewrite: Rewrite) -> Columns:
    """Keeps the hash route in the URL of a measurement, where it is a page. A crawler's fetch loses its fragment."""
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
    return pc.replace_with_mask(waits, waits, pa.array(map(urls.is_reload, pages, targets, strict=True), pa.bool_()))


def _lendable(raw: Columns, name: str, resolved: pa.Array) -> pa.Array:
    """Keeps a WARC record's URL as written, for a revisit to resolve anew, unless it may hold a password."""
    written = pc.if_else(raw["record_id"].is_valid(), raw[name], None)
    return pc.if_else(may_hold_password(written), resolved, written)
