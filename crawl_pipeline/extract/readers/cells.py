"""The view `cells`: a table's columns under our names, parsed.

A text is NULL where the table lacks the column, and '' where the cell is empty. A number or a flag comes with
`has_NAME`, which is false where the column is lacking or the cell is unreadable. `problem` says which cell that was.
`only_measurements` marks a table that measures pages which something else crawled.
"""

from collections.abc import Mapping, Sequence

from crawl_pipeline.errors import UnreadableError
from crawl_pipeline.extract.readers.headers import Found, Match, shown
from crawl_pipeline.model.fields import MEASUREMENTS, Field, compared_fields, page_fields
from crawl_pipeline.warehouse.database import Database

_URLS = ("final_url", "url", "src", "dst")
_MEASUREMENTS = tuple(field.name for field in MEASUREMENTS)
_FLAGS = ("indexable", "nofollow", "follow", "meta_noindex", "header_noindex", "canonical_in_header", "single_run")
_NUMBERS = (*_MEASUREMENTS, "lcp_spread", "score_spread")
_TYPES = {"status": "integer", **dict.fromkeys(_NUMBERS, "double"), **dict.fromkeys(_FLAGS, "boolean")}
_EXPECTED = {"integer": "a status code", "double": "a number", "boolean": "true or false"}
_NUMERIC = ("DOUBLE", "BIGINT", "INTEGER", "SMALLINT")

# The type of each column of `source`.
Types = Mapping[str, str]


def cells_query(match: Match, types: Types, thousands: str) -> str:
    """A query on `batch`. It holds only our own names: the user's columns go by number."""
    found = match.found
    compared = found.keys() & {"meta_robots", *(field.column for field in compared_fields(()))}
    only_measurements = bool(compared) and compared <= set(_MEASUREMENTS)
    free_texts = {"text": None, **{field.column: field for field in page_fields(match.own_fields)}}
    values = ["damaged", f"{only_measurements} as only_measurements"]
    flags = [f"{field in found} as has_{field}" for field in _URLS]
    problems = ["when damaged then 'the row is malformed'"]
    for field in match.format.all_spellings(match.own_fields):
        kind = _type_of(field)
        if field not in found:
            values.append(f"null::{kind} as {field}")
            flags += [f"false as has_{field}"] if kind != "varchar" else []
            continue
        cell, cell_type = _cell(found[field], types)
        if field in free_texts:
            value = _free_text(free_texts[field], cell, types[f"c{found[field][0]}"], match)
        else:
            value = _value(field, cell, cell_type, thousands)
        values.append(f"{value} as {field}")
        if kind != "varchar":
            values.append(f"{cell} as {field}_cell")
            unreadable = f"if({field} is null, not is_blank({field}_cell::varchar), false)"
            flags.append(f"not damaged and not {unreadable} as has_{field}")
            problems.append(f"when {unreadable} then '`{field}` is not {_EXPECTED[kind]}'")
    return f"""
        select *, {", ".join(flags)}, case {" ".join(problems)} end as problem
        from (select {", ".join(values)} from batch)
    """


def _type_of(field: str) -> str:
    return "boolean" if field.endswith("_known") else _TYPES.get(field, "varchar")


def _cell(indexes: Sequence[int], types: Types) -> tuple[str, str]:
    """The expression for a field's cell, and its type. Whatever is not plainly a number or a flag is text."""
    names = [f"c{index}" for index in indexes]
    if len(names) == 1 and types[names[0]] in ("BOOLEAN", *_NUMERIC):
        return names[0], types[names[0]]
    return f"coalesce({', '.join(f'{name}::varchar' for name in names)})", "VARCHAR"


def _text(cell: str) -> str:
    return f"if(damaged, null, coalesce({cell}, ''))"


def _free_text(field: Field | None, cell: str, stored_type: str, match: Match) -> str:
    """Its white space is tidied later, as for every format, and a number in it is read by the field's decimal mark."""
    has_comma = field and field.selector and field.type != "varchar" and field.selector.decimal_mark == ","
    if field and has_comma and (stored_type != "VARCHAR" or match.is_final(field)):
        return _text(f"replace({cell}::varchar, '.', ',')")
    return _text(f"{cell}::varchar")


def _value(field: str, cell: str, cell_type: str, thousands: str) -> str:
    if field == "dst":  # Any text can be a relative link.
        return f"nullif(as_target(unpadded({cell}::varchar)), '')"
    if field in _URLS:
        return f"as_url({cell}::varchar)"
    if _type_of(field) == "varchar":
        return _text(f"unpadded({cell}::varchar)")
    if _type_of(field) == "boolean":
        return cell if cell_type == "BOOLEAN" else f"as_flag({cell}::varchar)"
    mark = thousands if field == "lcp_ms" else ""
    number = f"{cell}::double" if cell_type in _NUMERIC else f"as_number({cell}::varchar, '{mark}')"
    return f"as_status({number})" if field == "status" else number


def address(match: Match, types: Types) -> str:
    cells = (_cell(match.found[field], types) for field in ("final_url", "url") if field in match.found)
    return f"coalesce({', '.join(_value('url', *cell, '') for cell in cells)})"


def url_columns(match: Match, headers: Sequence[str]) -> dict[int, str]:
    """The columns that must hold URLs, with their headers. A link's target is not one, as any text can be relative."""
    return {
        index: shown(headers[index]) for field in ("final_url", "url", "src") for index in match.found.get(field, ())
    }


def check_urls(database: Database, columns: Mapping[int, str]) -> None:
    """Refuses a column of counts or words, each of which would become a page."""
    for index, header in columns.items():
        values = f"select as_url(c{index}::varchar) as cell from source where cell is not null"
        if not database.count(f"({values} and is_url_like(cell) limit 1)") and database.count(f"({values} limit 1)"):
            raise UnreadableError(
                f"its column `{header}` holds no URLs. Name the column that does in the `columns` setting, "
                "or move the file out if it is no crawl."
            )


def _measurement_texts(found: Found, types: Types) -> dict[str, str]:
    """Returns the measurements' cells that are text, or none if the LCP's is not."""
    cells = {field: _cell(found[field], types) for field in _MEASUREMENTS if field in found}
    texts = {field: cell for field, (cell, kind) in cells.items() if kind == "VARCHAR"}
    return texts if "lcp_ms" in texts else {}


def has_comma(found: Found, types: Types) -> str:
    """An expression for whether a row of `source` has a comma that bears on how every LCP is read."""
    return " or ".join(f"contains({cell}, ',')" for cell in _measurement_texts(found, types).values()) or "false"


def thousands_mark(database: Database, found: Found, types: Types, point_is_decimal: bool) -> str:
    """Returns the mark that groups thousands in an LCP such as 1,234, or '', judged by the file's other numbers."""
    if not (texts := _measurement_texts(found, types)):
        return ""
    database.connection.execute(
        f"create view measurements as select {texts['lcp_ms']} as lcp, {texts.get('composite', 'null')} as score "
        "from source"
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
