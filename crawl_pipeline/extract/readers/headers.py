"""Telling a table's format, and which column holds which field, from its headers."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from crawl_pipeline.model.fields import Field, Fields, compared_fields, page_fields

# Maps our name for a field to the indexes of its columns. There are several if headers differ only in case.
Found = dict[str, list[int]]
_SHOWN_CHARACTERS = 60
# With all of these, indexability can be derived.
_SIGNALS = {"status", "canonical_url", "meta_robots", "header_robots"}


@lru_cache(maxsize=4096)
def folded(header: str) -> str:
    """A header without case, accents, spaces or punctuation, so that `Final URL` is `final_url`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header))).casefold()


def shown(header: str) -> str:
    """A header as messages and records give it."""
    return header.strip()[:_SHOWN_CHARACTERS]


class Headers:
    """A table's headers, with the user's `columns` setting."""

    def __init__(self, names: Sequence[str], mapped: Mapping[str, str], own: Fields) -> None:
        self.names = names
        # In a table that we wrote, an own field goes by its name, and its column is nothing else.
        ours = {field.column: field.name for field in own if {field.name, f"{field.name}_known"} <= set(names)}
        self._mapped = {**mapped, **ours}
        self._indexes: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            self._indexes.setdefault(folded(name), []).append(index)

    def has(self, *spellings: str) -> bool:
        return any(folded(spelling) in self._indexes for spelling in spellings)

    def is_mapped(self, *fields: str) -> bool:
        """Whether the setting points one of these fields to a header of this table."""
        return self.has(*(self._mapped[field] for field in fields if field in self._mapped))

    def find(self, spellings: Mapping[str, Sequence[str]]) -> Found:
        """Finds each field's columns. The `columns` setting wins, and a column that it maps serves no other field."""
        found = {field: self._columns(self._mapped[field]) for field in spellings if self.is_mapped(field)}
        taken = {index for indexes in found.values() for index in indexes}
        for field, usual in spellings.items():
            for indexes in map(self._columns, usual):
                if indexes and taken.isdisjoint(indexes):
                    found.setdefault(field, indexes)
        return found

    def _columns(self, spelling: str) -> list[int]:
        alike = self._indexes.get(folded(spelling), [])
        return [index for index in alike if self.names[index].casefold() == spelling.casefold()] or alike


@dataclass(frozen=True)
class Format:
    """A kind of table. Its queries, in sql/readers/, turn a batch of `cells` into raw rows."""

    datasource: str
    # These are the headers, best first, of each column that is not a compared field.
    spellings: Mapping[str, Sequence[str]]
    fits: Callable[[Found, Headers], bool]
    export: str | None = None  # The name under which the compared fields declare their headers in this format.
    fetches_sql: str | None = None
    links_sql: str | None = None
    shared_sql: str | None = None  # This fills the table `records`, which both queries read.
    batch_rows: int = 2**15
    # This is the error for a table that has rows, none of which can be used.
    no_rows: str = "none of its rows has a URL in {columns}. Check the header row, or the `columns` setting."
    # The fields that a table gives with no column of their own.
    implied: Callable[[Found, Fields], set[str]] = lambda *_: set()

    def all_spellings(self, own: Fields) -> dict[str, Sequence[str]]:
        declared = {field.column: field.headers_in(self.export) for field in compared_fields(own) if self.export}
        if self.export == "snapshot_table":  # Our own snapshots say which fields they know.
            declared |= {f"{field.column}_known": (f"{field.name}_known",) for field in page_fields(own)}
        return {**{name: headers for name, headers in declared.items() if headers is not None}, **self.spellings}


@dataclass(frozen=True)
class Match:
    format: Format
    found: Found
    own_fields: Fields

    @property
    def columns(self) -> list[int]:
        return sorted({index for indexes in self.found.values() for index in indexes})

    @property
    def fields(self) -> list[str]:
        """The compared fields that the table can give."""
        given = self.found.keys() | self.format.implied(self.found, self.own_fields)
        if given >= _SIGNALS:
            given.add("indexable")
        names = [field.name for field in compared_fields(self.own_fields) if field.column in given]
        return [*names, "links"] if given & {"dst", "links"} else names

    def is_final(self, field: Field) -> bool:
        """Whether we wrote the field's cells, so that they hold its values and need no refining."""
        return f"{field.column}_known" in self.found

    def unread(self, headers: Sequence[str]) -> list[str]:
        used = set(self.columns)
        return [shown(name) for index, name in enumerate(headers) if index not in used and name.strip()]


def best_match(formats: Sequence[Format], headers: Headers, own: Fields) -> Match | None:
    """Returns the fitting format that recognises the most columns. A tie goes to the first."""
    matches = [Match(format, headers.find(format.all_spellings(own)), own) for format in formats]
    fitting = [match for match in matches if match.format.fits(match.found, headers)]
    return max(fitting, key=lambda match: len(match.found), default=None)
