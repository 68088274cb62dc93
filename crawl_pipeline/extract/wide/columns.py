"""Work on whole columns of text."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from crawl_pipeline.extract.readers.base import arrow_schema
from crawl_pipeline.model import urls
from crawl_pipeline.model.tables import Table

_FORMS = pa.schema(
    zip(
        urls.UrlForms._fields,
        (pa.string(), pa.bool_(), pa.string(), pa.string(), pa.string(), pa.binary(16), pa.int64()),
        strict=True,
    )
)
_coded = pa.DictionaryArray.from_arrays
_SPACE = r"\t\n\f\r\x{a0}"
# An @ after anything that can lead to a host. Browsers take \ for /, skip line breaks, and need no slash after `http:`.
MAYBE_PASSWORD = r"(?is:(?://|\\|/[\t\n\r]|(?:https?|ftp|wss?):).*@)"
# For fewer URLs than this, compiling the pattern for plain ones costs more than it saves.
_FEWEST_TO_SORT_OUT = 500

Columns = dict[str, pa.Array]


def declared(rows: pa.Table, table: Table) -> pa.RecordBatch:
    """Returns the rows with exactly the table's columns and types. A column that they lack is NULL."""
    schema, present = arrow_schema(table), set(rows.column_names)
    columns = [
        rows[field.name].combine_chunks() if field.name in present else pa.nulls(len(rows), field.type)
        for field in schema
    ]
    return pa.record_batch(columns, schema)


def distinct_pairs(left: pa.DictionaryArray, right: pa.DictionaryArray) -> tuple[pa.Array, pa.Array, pa.Array]:
    """Finds the distinct pairs of values. Returns their left halves, their right halves, and each row's pair."""
    width = len(right.dictionary)
    pairs = pa.array(left.indices.to_numpy().astype("int64") * width + right.indices.to_numpy()).dictionary_encode()
    lefts, rights = divmod(pairs.dictionary.to_numpy(), width)
    return _coded(lefts, left.dictionary), _coded(rights, right.dictionary), pairs.indices


def without_base(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The pair that `url_forms` takes for URLs that are relative to no page."""
    return texts, pa.repeat("", len(texts))


def url_forms(wanted: Sequence[tuple[pa.Array, pa.Array]], rewrite: urls.Rewrite) -> list[Columns]:
    """Resolves each pair of columns, of URL texts and their bases, into one column for each field of UrlForms."""
    texts, bases = (
        pa.concat_arrays(columns).fill_null("").dictionary_encode() for columns in zip(*wanted, strict=True)
    )
    texts, bases, places = distinct_pairs(texts, bases)
    table, found, start = _forms_of(texts.dictionary_decode(), bases.dictionary_decode(), rewrite), [], 0
    for column, _ in wanted:
        own = pc.if_else(column.is_valid(), places.slice(start, len(column)), None)
        found.append(dict(zip(_FORMS.names, table.take(own).columns, strict=True)))
        start += len(column)
    return found


def _forms_of(texts: pa.Array, bases: pa.Array, rewrite: urls.Rewrite) -> pa.RecordBatch:
    """Only the URLs that are not plainly in canonical form are parsed."""

    def parsed(texts: pa.Array, bases: pa.Array) -> pa.RecordBatch:
        return forms_table(urls.forms_of_all(texts.to_pylist(), bases.to_pylist(), rewrite))

    if rewrite or len(texts) < _FEWEST_TO_SORT_OUT:
        return parsed(texts, bases)
    is_short = pc.less_equal(pc.binary_length(texts), urls.LONGEST_PLAIN)
    is_plain = pc.and_(is_short, pc.match_substring_regex(texts, f"^{urls.PLAIN}$"))
    is_odd = pc.invert(is_plain)
    both = pa.concat_batches([parsed(texts.filter(is_odd), bases.filter(is_odd)), _plain_forms(texts.filter(is_plain))])
    return both.take(pc.subtract(pc.rank(is_plain, tiebreaker="first"), 1))


def _plain_forms(texts: pa.Array) -> pa.RecordBatch:
    parts = pc.split_pattern(texts, "/", max_splits=3)
    scheme, host, rest = (pc.list_element(parts, place) for place in (0, 2, 3))
    # Normalizing changes only a query, an escape, and what may end a folder's URL.
    endings = ("/", *filter(None, urls.INDEX_PAGES))
    tests = [*(pc.match_substring(rest, mark) for mark in "?%"), *(pc.ends_with(rest, end) for end in endings)]
    may_change = reduce(pc.or_, tests)
    changed = pa.array(map(urls.normalized_rest, rest.filter(may_change).to_pylist()), pa.string())
    root = for_each(host, urls.normalized_root, pa.string())
    normalized = pc.binary_join_element_wise(root, pc.replace_with_mask(rest, may_change, changed), "")
    can_rank, origin = (
        pc.invert(pc.ends_with(texts, urls.DISGUISED_MAIL)),
        pc.binary_join_element_wise(scheme, host, "//"),
    )
    normids, keys = list(map(urls.uuid5, normalized.to_pylist())), list(map(urls.key, texts.to_pylist()))
    return forms_table([texts, can_rank, origin, texts, normalized, normids, keys])


def for_each(texts: pa.Array, meaning: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
    """Applies a function once to each distinct text. NULL stays NULL."""
    coded = texts.dictionary_encode()
    return pa.array(map(meaning, coded.dictionary.to_pylist()), kind).take(coded.indices)


def forms_table(forms: Iterable[Sequence[Any]]) -> pa.RecordBatch:
    """Makes a table from one list of values for each field of urls.UrlForms."""
    return pa.record_batch([pa.array(values, field.type) for values, field in zip(forms, _FORMS, strict=True)], _FORMS)


def named(prefix: str, forms: Columns) -> Columns:
    return {f"{prefix}_{form}": column for form, column in forms.items()}


def is_absolute(texts: pa.Array) -> pa.Array:
    return pc.or_(pc.starts_with(texts, "https://"), pc.starts_with(texts, "http://"))


def may_hold_password(texts: pa.Array) -> pa.Array:
    return pc.match_substring_regex(texts, MAYBE_PASSWORD)


def as_found(found: pa.Array, resolved: pa.Array) -> pa.Array:
    """A URL keeps the spelling that it was found in, unless that may hold a password or be past the length limit."""
    return pc.if_else(pc.or_(may_hold_password(found), pc.greater(pc.binary_length(found), 2048)), resolved, found)


def tidy(texts: pa.Array) -> pa.Array:
    """Collapses and trims white space, as a browser does. Only the texts that need it are rewritten."""
    untidy = pc.match_substring_regex(texts, f"[{_SPACE}]|  |^ | $")
    collapsed = pc.replace_substring_regex(texts.filter(untidy), f"[{_SPACE} ]{{2,}}|[{_SPACE}]", " ")
    return pc.replace_with_mask(texts, untidy, pc.utf8_trim(collapsed, " "))
