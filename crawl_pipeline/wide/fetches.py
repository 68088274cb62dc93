"""A fetch's wide row: its URLs in every form, and its robots rules read."""

import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline import robots
from crawl_pipeline.readers.base import arrow_schema
from crawl_pipeline.schema import CHUNK_PAGES, TEXT_FIELDS
from crawl_pipeline.urls import Rewrite
from crawl_pipeline.wide.columns import Columns, as_found, is_absolute, may_hold_password, named, tidy, url_forms

_SCHEMA = arrow_schema(CHUNK_PAGES)


def with_robots_rules(fetches: pa.RecordBatch) -> pa.RecordBatch:
    """Adds meta_noindex, meta_nofollow, header_noindex and header_nofollow."""
    for place in ("meta", "header"):
        texts = fetches[f"{place}_robots"].dictionary_encode()
        found = [robots.directives(text) for text in texts.dictionary.to_pylist()]
        for rule in robots.Directives._fields:
            verdicts = pa.array([getattr(directives, rule) for directives in found], pa.bool_())
            fetches = fetches.append_column(f"{place}_{rule}", verdicts.take(texts.indices))
    return fetches


def wide_fetches(fetches: pa.RecordBatch, version: str, rewrite: Rewrite) -> pa.Table:
    raw: Columns = dict(zip(fetches.column_names, fetches.columns, strict=True))
    url, base = raw["url"], pc.coalesce(raw["base"], raw["url"])
    # The URLs that a fetch names, and what each resolves against. A batch often has none of a kind.
    bases = {"location": url, "header_canonical": url, "refresh": base, "html_canonical": base}
    bases = {name: base for name, base in bases.items() if raw[name].null_count < len(url)}
    wanted = [
        (pc.if_else(pc.equal(raw[name], ""), None, raw[name]), pc.if_else(is_absolute(raw[name]), "", base))
        for name, base in bases.items()
    ]
    own, *targets = url_forms([(url, pa.repeat("", len(url))), *wanted], rewrite)

    wide = raw | named("url", own) | {"url": as_found(url, own["resolved"])}
    wide["chunk_version"] = pa.repeat(version, len(url))
    for name, target in zip(bases, targets, strict=True):
        # A canonical is '' where the page has none. Where there is no redirect, its target is NULL.
        wide[name] = pc.coalesce(target["canonical"], raw[name]) if name.endswith("canonical") else target["canonical"]
        wide[f"{name}_normid"] = target["normid"]
        wide[f"{name}_href"] = _lendable(raw, name, target["resolved"])
    wide["base_href"] = _lendable(raw, "base_href", raw["base"])
    for column in TEXT_FIELDS:
        wide[column.name] = pc.utf8_normalize(tidy(raw[column.name]), "NFC")
    for name in ("lcp_ms", "composite"):
        wide[name] = pc.if_else(pc.is_finite(raw[name]), raw[name], None)
    columns = [wide[field.name] if field.name in wide else pa.nulls(len(url), field.type) for field in _SCHEMA]
    return pa.table(columns, schema=_SCHEMA)


def _lendable(raw: Columns, name: str, resolved: pa.Array) -> pa.Array:
    """The URL as written, for a revisit to resolve anew. Only a WARC record can have revisits."""
    written = pc.if_else(raw["record_id"].is_valid(), raw[name], None)
    return pc.if_else(may_hold_password(written), resolved, written)
