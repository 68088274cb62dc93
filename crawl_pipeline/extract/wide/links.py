"""Makes the links' wide rows, with both ends in every URL form. Texts stay dictionary-encoded up to the file."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline.extract.wide.columns import (
    MAYBE_PASSWORD,
    Columns,
    as_found,
    distinct_pairs,
    is_absolute,
    may_hold_password,
    named,
    tidy,
    url_forms,
    without_base,
)
from crawl_pipeline.model.limits import MAX_TEXT_LENGTH
from crawl_pipeline.model.tables import CHUNK_LINKS
from crawl_pipeline.model.urls import Rewrite

_NAMES = [column.name for column in CHUNK_LINKS]


def wide_links(links: pa.RecordBatch, fetches: pa.RecordBatch | None, version: str, rewrite: Rewrite) -> pa.Table:
    """Widens the links of `fetches`. If that is None, they come from a link table and name their own sources."""
    sources = links["position" if fetches else "src"].dictionary_encode()
    pages = _fetched_pages(fetches, sources.dictionary) if fetches else _listed_pages(sources.dictionary)
    hrefs = links["href"].fill_null("").dictionary_encode()
    # To resolve each URL only once, links are reduced to distinct targets (an href and its base), and those to distinct
    # stems (a target without its fragment).
    targets, bases, target_of_link = distinct_pairs(hrefs, _shortest_bases(hrefs, pages, sources.indices))
    stems, fragments = _cut_fragments(targets.dictionary_decode())
    stems, bases, stem_of_target = distinct_pairs(stems.dictionary_encode(), bases)
    stems, bases = stems.dictionary_decode(), bases.dictionary_decode()
    src, dst = url_forms([without_base(pages["url"]), (stems, bases)], rewrite)

    of_page = named("src", src) | {
        "chunk_version": pa.repeat(version, len(pages["url"])),
        # A link table has no fetches, so its sources are told apart by their URL.
        "position": sources.dictionary if fetches else pc.subtract(-1, src["key"]),
        "src": as_found(pages["url"], src["resolved"]),
    }
    of_stem = named("dst", dst) | {
        "href": pc.if_else(pc.or_(is_absolute(stems), may_hold_password(stems)), None, stems)
    }
    # The canonical form drops the fragment, unless the text does not parse as a URL.
    kept = pc.if_else(dst["origin"].is_valid().take(stem_of_target), "", fragments)
    of_target = {
        name: pc.binary_join_element_wise(dst[form].take(stem_of_target), ends, "")
        for name, form, ends in (("dst", "resolved", fragments), ("dst_canonical", "canonical", kept))
    }
    texts = links["text"].dictionary_encode()
    of_text = {"text": tidy(pc.utf8_slice_codeunits(texts.dictionary, 0, MAX_TEXT_LENGTH))}
    wide = (
        _per_link(of_page, sources.indices)
        | _per_link(of_stem, stem_of_target.take(target_of_link))
        | _per_link(of_target, target_of_link)
        | _per_link(of_text, texts.indices)
    )
    wide["rel_nofollow"] = links["nofollow"]
    wide["nofollow"] = pc.or_kleene(links["nofollow"], pages["nofollow"].take(sources.indices))
    return pa.table({name: wide[name] for name in _NAMES})


def _fetched_pages(fetches: pa.RecordBatch, positions: pa.Array) -> Columns:
    places = pc.index_in(positions, fetches["position"])
    nofollow = pc.or_kleene(fetches["meta_nofollow"], fetches["header_nofollow"]).fill_null(False)
    return {"url": fetches["url"].take(places), "base": fetches["base"].take(places), "nofollow": nofollow.take(places)}


def _listed_pages(urls: pa.Array) -> Columns:
    return {"url": urls, "base": pa.nulls(len(urls), pa.string()), "nofollow": pa.repeat(False, len(urls))}


def _shortest_bases(hrefs: pa.DictionaryArray, pages: Columns, page_of_link: pa.Array) -> pa.DictionaryArray:
    """Returns, for each link, the shortest prefix of its page's base URL that is needed to resolve its href.

    That is nothing for an absolute href, the origin for /path, the folder for a relative path, and otherwise the whole
    URL. Pages with the same prefix then share the work of resolving an href.
    """
    texts, whole = hrefs.dictionary, pc.coalesce(pages["base"], pages["url"])

    def prefix(pattern: str) -> pa.Array:
        """Cuts each base to the pattern. A page with no `base` keeps its whole URL, which may not be serialised."""
        return pc.coalesce(pc.struct_field(pc.extract_regex(pages["base"], f"^(?P<part>{pattern})"), 0), whole)

    is_in_folder = pc.and_not(
        pc.or_(pc.greater_equal(texts, "A"), pc.starts_with(texts, ".")), pc.match_substring(texts, ":")
    )
    tests = [is_absolute(texts), pc.starts_with(texts, "/"), is_in_folder]
    parts = [pa.repeat("", len(whole)), prefix("https?://[^/]*/"), prefix("https?://[^?#]*/"), whole]
    part_of_href = np.select([np.asarray(test) for test in tests], range(len(tests)), len(tests))
    places = part_of_href[hrefs.indices.to_numpy()] * len(whole) + page_of_link.to_numpy()
    return pa.concat_arrays(parts).dictionary_encode().take(places)


def _cut_fragments(hrefs: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Splits each href into a stem and a fragment, which does not affect how the stem resolves.

    An href stays whole if white space ends it or comes just before the #, or if the # may be part of a password.
    """
    stays_whole = pc.match_substring_regex(hrefs, rf"[\x00- ](?:#|$)|{MAYBE_PASSWORD}")
    halves = pc.split_pattern(hrefs, "#", max_splits=1)
    is_cut = pc.and_not(pc.equal(pc.list_value_length(halves), 2), stays_whole)
    fragments = pc.binary_join_element_wise("#", halves.values.take(pc.subtract(halves.offsets[1:], 1)), "")
    return pc.if_else(is_cut, pc.list_element(halves, 0), hrefs), pc.if_else(is_cut, fragments, "")


def _per_link(columns: Columns, places: pa.Array) -> Columns:
    """Expands the stored columns from one row for each distinct value to one row for each link."""
    return {
        name: (values.dictionary_encode() if values.type == pa.string() else values).take(places)
        for name, values in columns.items()
        if name in _NAMES
    }
