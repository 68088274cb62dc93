"""Fills in the column lists of a SQL file, so that the SQL need not name each field.

A line that holds ${GROUP} is written once for each field of that group, with the field's column in its place.
${GROUP_DETAIL} gives another detail of the field, as ${compared_stem} does. The groups and details are below.
"""

import re
from functools import lru_cache

from crawl_pipeline.model.fields import Field, Fields, compared_fields, page_fields

_PLACEHOLDER = re.compile(r"\$\{([a-z]+)_?(\w*)\}")


@lru_cache(maxsize=1024)
def with_field_lines(sql: str, own: Fields) -> str:
    compared, page = compared_fields(own), page_fields(own)
    groups = {
        "compared": compared,
        "diffed": [field for field in compared if field.stems],
        "field": page,
        "own": own,
        "text": [field for field in page if field.type == "varchar"],
        "number": [field for field in page if field.type != "varchar"],
        # These are the page fields that have columns in `diff`, and those that have none.
        "listed": [field for field in page if field.stems],
        "unlisted": [field for field in page if not field.stems],
        "quiet": [field for field in page if not field.is_news],
    }
    lines = []
    for line in sql.splitlines():
        found = _PLACEHOLDER.search(line)
        lines += [_filled(line, field) for field in groups[found[1]]] if found else [line]
    return "\n".join(lines) + "\n"


def _filled(line: str, field: Field) -> str:
    """Fills in the line for one field. That is safe, since a field's name has only letters, digits and underscores."""
    details = {
        "": field.column,
        "name": field.name,
        "signed_name": field.signed_name,
        "type": field.type,
        "stem": field.stem,
        "flag": field.flag,
        "is_omitted_if_empty": field.is_omitted_if_empty,
        "tolerance": field.selector and field.selector.tolerance,
        "thousands": "." if field.selector and field.selector.decimal_mark == "," else ",",
    }
    return _PLACEHOLDER.sub(lambda found: str(details[found[2]]), line)
