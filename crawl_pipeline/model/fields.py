"""Every field that is compared, declared once. Storage, merging, comparison and the docs follow from these.

A page field is read from the page as it stands, and a user's own fields are page fields like ours. The others are
worked out from several signals, in sql/models/day/fetches.sql.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal, Self

import xxhash
from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator
from pydantic import Field as Constraint

from crawl_pipeline.model.limits import MAX_TEXT_LENGTH

# In SQL a user's field has this prefix, so that its name cannot clash with a keyword or with one of our aliases.
OWN_PREFIX = "own__"
_SECRET_HEADERS = ("set-cookie", "set-cookie2", "cookie", "authorization", "proxy-authorization")
_SQL_TYPES = {"text": "varchar", "number": "double", "count": "bigint"}


def _selector_check(method: Literal["select", "xpath"], language: str) -> AfterValidator:
    def check(selector: str) -> str:
        import turbohtml

        try:
            getattr(turbohtml.parse("<p>"), method)(selector)
        except (ValueError, TypeError) as error:
            raise ValueError(f"this is not valid {language} ({error})") from error
        return selector

    return AfterValidator(check)


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is not a regular expression ({error})") from error
    return pattern


def _header(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise ValueError('name one response header, like "X-Cache"')
    if name.lower() in _SECRET_HEADERS:
        raise ValueError("cookies and credentials are never stored")
    return name.lower()


class Selector(BaseModel):
    """Where a page field is found, and what kind of value it has: one table under [sites.NAME.fields]."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    css: Annotated[str, _selector_check("select", "CSS")] | None = None
    xpath: Annotated[str, _selector_check("xpath", "XPath")] | None = None
    header: Annotated[str, AfterValidator(_header)] | None = None
    column: str | None = None
    attribute: str | None = None
    regex: Annotated[str, AfterValidator(_regex)] | None = None
    type: Literal["text", "number", "count"] = "text"
    decimal_mark: Literal[".", ","] = "."
    tolerance: Annotated[float, Constraint(ge=0, allow_inf_nan=False)] = 0.0

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        sources = [source for source in (self.css, self.xpath, self.header) if source]
        if len(sources) > 1 or not (sources or self.column):
            raise ValueError("give one of `css`, `xpath` and `header`, or a `column`, or both")
        if self.attribute and not self.is_in_body:
            raise ValueError("`attribute` goes with `css` or `xpath`")
        if self.tolerance and self.type == "text":
            raise ValueError('a `tolerance` needs the `type` "number" or "count"')
        return self

    @property
    def is_in_body(self) -> bool:
        return bool(self.css or self.xpath)

    @property
    def refines_cells(self) -> bool:
        """Whether `regex` is applied to a table's cells. With a selector too, a cell is taken as the final value."""
        return bool(self.regex) and not (self.is_in_body or self.header)

    def value(self, texts: Iterable[str]) -> str:
        """Returns the first text that is not blank, or the count. A `regex` first replaces the texts by its matches."""
        if self.regex:
            matches = (match for text in texts for match in re.finditer(self.regex, text))
            texts = (match[min(match.re.groups, 1)] or "" for match in matches)
        if self.type == "count":
            return str(sum(1 for _ in texts))
        return next(filter(None, map(str.strip, texts)), "")[:MAX_TEXT_LENGTH]


@dataclass(frozen=True)
class Field:
    name: str
    meaning: str
    type: str = "varchar"
    # These are its headers in each export, best first. In a snapshot table its own name is a header too.
    headers: dict[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    # Only a page field has a selector. One that is in the head is still known when the body is cut short.
    selector: Selector | None = None
    is_in_head: bool = False
    # These prefix its columns in `diff`: ("idx", "indexable") gives idx_now, idx_before and indexable_changed.
    # A field without stems has no columns in `diff`, and adds no rows to it.
    stems: tuple[str, str] | None = None
    is_own: bool = False
    is_news: bool = True  # Whether a change of it is a finding.
    # A function of the parsed page gives the value, in place of the selector's text. It is named as "module:function".
    found_by: str | None = None

    @property
    def column(self) -> str:
        """Its name in SQL."""
        return OWN_PREFIX + self.name if self.is_own else self.name

    @cached_property
    def chunk_column(self) -> str:
        """Its name in a chunk. An own field's holds a hash of its selector, so older selectors' text is not read."""
        return f"{self.name}_{self._hash({'type', 'decimal_mark'})}" if self.is_own else self.name

    @cached_property
    def signed_name(self) -> str:
        """Its name, with a hash that differs whenever a stored value of it would mean something else."""
        return f"{self.name}_{self._hash(set())}" if self.is_own else self.name

    @property
    def stem(self) -> str:
        return self.stems[0] if self.stems else self.column

    @property
    def flag(self) -> str:
        return self.stems[1] if self.stems else self.column

    @property
    def is_omitted_if_empty(self) -> bool:
        """Whether advertools always looks for this field, and leaves its column out only if no page has a value."""
        return any(not self.is_own or name.startswith("resp_headers_") for name in self.headers.get("advertools", ()))

    def headers_in(self, export: str) -> tuple[str, ...] | None:
        """Returns its headers in an export, or None if that export cannot hold it even with the `columns` setting."""
        if export == "snapshot_table":
            # Where a regex refines the cells, a column of the field's name would hold its result and not its source.
            is_refined = self.selector and self.selector.refines_cells
            by_name = () if is_refined else (self.name,)
            return (
                (*self.headers.get(export, ()), *by_name) if self.is_own else (*by_name, *self.headers.get(export, ()))
            )
        return self.headers.get(export, () if self.selector else None)

    def _hash(self, left_out: set[str]) -> str:
        assert self.selector
        declared = self.selector.model_dump(exclude={"tolerance", *left_out}, exclude_defaults=True)
        return xxhash.xxh32_hexdigest(json.dumps([declared, self.selector.type == "count"], sort_keys=True).encode())


Fields = tuple[Field, ...]


def _page_field(
    name: str,
    meaning: str,
    selector: dict[str, str],
    is_in_head: bool,
    is_in_diff: bool = False,
    **headers: tuple[str, ...],
) -> Field:
    # Our own selectors are not validated, which would load the HTML parser for every command.
    found = Selector.model_construct(None, **selector)
    return Field(name, meaning, "varchar", headers, found, is_in_head, stems=(name, name) if is_in_diff else None)


def own_field(name: str, selector: Selector) -> Field:
    headers = (selector.column,) if selector.column else ()
    is_whole_header = selector.header and not selector.regex and selector.type != "count"
    in_advertools = (f"resp_headers_{selector.header}",) if is_whole_header else ()
    by_format = {"screaming_frog": headers, "advertools": (*headers, *in_advertools), "snapshot_table": headers}
    return Field(name, "A field of the site's own", _SQL_TYPES[selector.type], by_format, selector, is_own=True)


STATUS = Field(
    "status",
    "The HTTP status",
    "integer",
    {
        "snapshot_table": ("status_code", "http_status", "http_status_code"),
        "screaming_frog": ("Status Code", "Code HTTP", "Código de respuesta", "Codice di stato", "Codice di risposta"),
        "advertools": ("status",),
    },
    stems=("status", "status"),
)
INDEXABLE = Field(
    "indexable",
    "A 2xx answer, not noindex, and not canonicalised to another URL",
    "boolean",
    {
        "snapshot_table": ("is_indexable_page",),
        "screaming_frog": ("Indexability", "Indexabilité", "Indexabilidad", "Indexierbarkeit", "Indicizzabilità"),
    },
    stems=("idx", "indexable"),
)
CANONICAL = Field(
    "canonical_url",
    "The page's own rel=canonical, in canonical form",
    "varchar",
    {
        "snapshot_table": ("canonical",),
        "screaming_frog": (
            *("Canonical Link Element 1", "Élément de lien en version canonique 1"),
            *("Elemento de enlace canónico 1", "Elemento di link canonical 1"),
        ),
        "advertools": ("canonical",),
    },
    stems=("canon", "canonical"),
)
MEASUREMENTS = (
    Field(
        "lcp_ms",
        "Largest Contentful Paint, in milliseconds",
        "double",
        {"screaming_frog": ("Largest Contentful Paint Time (ms)",)},
        stems=("lcp", "lcp"),
    ),
    Field(
        "composite",
        "A performance score from 0 to 100",
        "double",
        {"screaming_frog": ("Performance Score",)},
        stems=("score", "score"),
    ),
)
PAGE_FIELDS = (
    _page_field(
        "title",
        "The page's title",
        {"css": "title:not(svg *, math *)"},
        is_in_head=True,
        is_in_diff=True,
        snapshot_table=("page_title",),
        screaming_frog=("Title 1", "Título 1", "Titel 1", "Titolo 1"),
        advertools=("title",),
    ),
    _page_field(
        "description",
        "Its meta description",
        {"css": 'meta[name~="description" i]', "attribute": "content"},
        is_in_head=True,
        is_in_diff=True,
        snapshot_table=("meta_description",),
        screaming_frog=("Meta Description 1", "Meta descripción 1", "Meta-Beschreibung 1", "Meta descrizione 1"),
        advertools=("meta_desc",),
    ),
    _page_field(
        "h1",
        "Its first h1",
        {"css": "h1"},
        is_in_head=False,
        is_in_diff=True,
        screaming_frog=("H1-1",),
        advertools=("h1",),
    ),
    Field(
        "template",
        "A name for its outer layout, which pages that are built alike share",
        selector=Selector.model_construct(None, css="body"),
        is_news=False,
        found_by="crawl_pipeline.extract.template:template_of",
    ),
)


def page_fields(own: Fields) -> Fields:
    return *PAGE_FIELDS, *own


def compared_fields(own: Fields) -> Fields:
    return STATUS, INDEXABLE, CANONICAL, *MEASUREMENTS, *page_fields(own)


def signatures(own: Fields) -> list[str]:
    return [field.signed_name for field in own]
