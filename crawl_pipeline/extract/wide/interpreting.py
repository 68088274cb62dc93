"""Turns the raw texts that readers give into what they mean, once for each distinct text of a batch."""

import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline.extract import robots, signals
from crawl_pipeline.extract.wide.columns import for_each

_REFRESH = pa.struct({"target": pa.string(), "delay": pa.float64()})


def interpreted_fetches(fetches: pa.RecordBatch) -> pa.RecordBatch:
    """Fills in the header's canonical and the refresh, and adds meta_noindex, header_nofollow and so on."""
    raw = dict(zip(fetches.column_names, fetches.columns, strict=True))
    raw["header_canonical"] = pc.coalesce(
        raw["header_canonical"], for_each(raw["link_header"], signals.canonical_in, pa.string())
    )
    for place in ("meta", "header"):
        texts = raw[f"{place}_robots"].dictionary_encode()
        # `unavailable_after` is judged at the time of the fetch, so that a file always gives the same result.
        has_expired = pc.less(for_each(texts, robots.unavailable_after, pa.timestamp("us")), raw["fetched_at"])
        says_noindex = for_each(texts, lambda text: robots.directives(text).noindex, pa.bool_())
        raw[f"{place}_noindex"] = pc.or_(says_noindex, has_expired.fill_null(False))
        raw[f"{place}_nofollow"] = for_each(texts, lambda text: robots.directives(text).nofollow, pa.bool_())
    return pa.record_batch(raw | _refresh(raw))


def interpreted_links(links: pa.RecordBatch) -> pa.RecordBatch:
    by_rel, by_file = for_each(links["rel"], signals.is_nofollow, pa.bool_()), links["nofollow"]
    nofollow = pc.coalesce(pc.or_(by_rel, by_file), by_rel, by_file)
    return links.set_column(links.schema.get_field_index("nofollow"), "nofollow", nofollow)


def _refresh(raw: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """Picks each fetch's refresh. A Refresh header that redirects wins over a meta tag.

    A reader may give the target itself in `refresh`, which is then preferred to the one in the text.
    """
    header, meta = (for_each(raw[f"{place}_refresh"], signals.refresh_in, _REFRESH) for place in ("header", "meta"))
    is_in_header = pc.not_equal(pc.struct_field(header, "target"), "").fill_null(False)
    chosen = pc.if_else(is_in_header, header, meta)
    target = pc.struct_field(chosen, "target")
    is_no_redirect = pc.equal(target, "").fill_null(False)
    return {
        "refresh": pc.if_else(is_no_redirect, None, pc.coalesce(raw["refresh"], target)),
        "refresh_delay": pc.coalesce(pc.struct_field(chosen, "delay"), raw["refresh_delay"]),
        "refresh_in_header": pc.coalesce(raw["refresh_in_header"], is_in_header),
    }
