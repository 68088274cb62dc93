"""The view `cells`: a table's columns under our names, parsed.

A text is NULL where the table lacks the column, and '' where the cell is empty. A number or a flag comes with
`has_NAME`, which is false where the column is lacking or the cell is unreadable. `problem` says which cell that was.
"""

from collections.abc import Mapping, Sequence

from crawl_pipeline.database import Database
from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.readers.headers import Found, Match

_URLS = ("final_url", "url", "src", "dst")
_MEASUREMENTS = ("lcp_ms", "composite")
_PAGE_FIELDS = ("status", "indexable", "canonical_url", "title", "description", "h1", "meta_robots")
_FLAGS = ("indexable", "nofollow", "follow", "meta_noindex", "header_noindex", "single_run")

Types = Mapping[str, str]


def _cell(indexes: Sequence[int], types: Types) -> tuple[str, str]:
    """The expression for a field, and its type. Whatever is not plainly a number or a flag is parsed as text."""
    names = [f"c{index}" for index in indexes]
    kind = types[names[0]]
    if len(names) == 1 and kind in ("BOOLEAN", "DOUBLE", "BIGINT", "INTEGER", "SMALLINT"):
        return names[0], kind
    return f"coalesce({', '.join(f'{name}::varchar' for name in names)})", "VARCHAR"


def _parsed(field: str, cell: str, kind: str, thousands: str) -> tuple[str, str] | None:
    """The expression for a number or a flag, and what its cells must be."""
    if field in _FLAGS or field.endswith("_known"):
        return cell if kind == "BOOLEAN" else f"as_flag({cell}::varchar)", "true or false"
    if field not in ("status", *_MEASUREMENTS):
        return None
    mark = thousands if field == "lcp_ms" else ""
    number = f"as_number({cell}::varchar, '{mark}')" if kind in ("VARCHAR", "BOOLEAN") else f"{cell}::double"
    return (f"as_status({number})", "a status code") if field == "status" else (number, "a number")


def _only_measurements(found: Found) -> bool:
    """Such a table measures pages that something else crawled."""
    return not found.keys().isdisjoint(_MEASUREMENTS) and found.keys().isdisjoint(_PAGE_FIELDS)


def cells_query(match: Match, types: Types, thousands: str) -> str:
    """A `from` clause over `batch`. It holds only our own names: the user's columns go by number."""
    values, derived, problems = [], [], ["when damaged then 'the row is malformed'"]
    for field in match.format.spellings:
        is_present = field in match.found
        cell, kind = _cell(match.found[field], types) if is_present else ("null", "NULL")
        if parsed := _parsed(field, cell, kind, thousands):
            value, expected = parsed
            if is_present:
                values += [f"if(damaged, null, {value}) as {field}", f"{cell} as {field}_cell"]
                unreadable = f"if({field} is null, not is_blank({field}_cell::varchar), false)"
                derived.append(f"not damaged and not {unreadable} as has_{field}")
                problems.append(f"when {unreadable} then '`{field}` is not {expected}'")
            else:
                values += [f"null::{'boolean' if expected == 'true or false' else 'double'} as {field}"]
                values += [f"false as has_{field}"]
        elif not is_present:
            values.append(f"null::varchar as {field}")
        elif field in _URLS:
            values.append(f"as_url({cell}::varchar) as {field}")
        else:
            values.append(f"if(damaged, null, coalesce({cell}::varchar, '')) as {field}")
    values += [f"{field in match.found} as has_{field}" for field in _URLS]
    values.append(f"{_only_measurements(match.found)} as only_measurements")
    derived.append(f"case {' '.join(problems)} end as problem")
    return f"from (select *, {', '.join(derived)} from (select damaged, {', '.join(values)} from batch))"


def thousands_mark(database: Database, found: Found, types: Types, point_is_decimal: bool) -> str:
    """The mark, if any, that groups thousands in an LCP such as 1,234. The file's other numbers tell."""
    cells = {field: _cell(found[field], types) for field in _MEASUREMENTS if field in found}
    texts = {field: cell for field, (cell, kind) in cells.items() if kind == "VARCHAR"}
    if "lcp_ms" not in texts:
        return ""
    database.connection.execute(
        f"create view measurements as select {texts['lcp_ms']} as lcp, {texts.get('composite', 'null')} as score "
        "from source where not damaged"
    )
    (seen,) = database.rows("readers/decimal_marks")
    if seen["decimal_point"] != seen["decimal_comma"]:
        return "," if seen["decimal_point"] else "."
    doubtful = seen["doubtful_comma"] or (None if point_is_decimal else seen["doubtful_point"])
    if doubtful:
        raise UnreadableError(
            f"the LCP {doubtful} could be a fraction or thousands, and no other number tells which. "
            "Save the column without a thousands separator."
        )
    return ""
