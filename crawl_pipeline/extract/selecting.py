"""Finds the page fields, ours and a site's own, in a parsed page."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from pkgutil import resolve_name

from turbohtml import Document, Element, Text

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.fields import Fields, Selector

_NOT_SHOWN = ("script", "style", "noscript", "svg")
_INERT = "template:not([shadowrootmode])"
_function = cache(resolve_name)


def body_fields(document: Document, fields: Fields) -> dict[str, str]:
    found = {}
    for field in fields:
        if field.found_by:
            found[field.column] = _function(field.found_by)(document)
        elif field.selector and field.selector.is_in_body:
            try:
                found[field.column] = field.selector.value(_texts(document, field.selector))
            except (ValueError, TypeError) as error:  # A fault in an XPath's predicate shows only once it is reached.
                raise PipelineError(f"The setting `fields.{field.name}.xpath` cannot be used: {error}.") from None
    return found


def _texts(document: Document, selector: Selector) -> Iterator[str]:
    for found in _matches(document, selector):
        if not isinstance(found, Element):
            yield _xpath_text(found)
        elif found.closest(_INERT) is None:
            if not selector.attribute:
                yield _shown_text(found)
            elif (value := found.attr(selector.attribute.lower())) is not None:
                yield value


def _matches(document: Document, selector: Selector) -> Iterator[object]:
    if selector.xpath:
        found = document.xpath(selector.xpath)
        yield from found if isinstance(found, list) else [found]
    elif selector.css and (first := document.select_one(selector.css)) is not None:
        # The first match mostly settles the field, and spares a search of the whole page.
        yield first
        yield from document.select(selector.css)[1:]


def _xpath_text(value: object) -> str:
    """An XPath may give text, a number or a truth value in place of elements."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _shown_text(element: Element) -> str:
    """Returns an element's visible text: without icons and scripts, and with a space for each <br>."""
    if all(each == element for each in element.iter_elements((*_NOT_SHOWN, "template", "br"))):
        return element.text
    copy = deepcopy(element)
    for hidden in copy.select(", ".join((*_NOT_SHOWN, _INERT))):
        hidden.extract()
    for line_break in copy.select("br"):
        line_break.replace_with(Text(" "))
    return copy.text
