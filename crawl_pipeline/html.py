"""The fields and hyperlinks of one HTML page, as written."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import turbohtml
from turbohtml import Document, Element, Namespace, Text

from crawl_pipeline import limits
from crawl_pipeline.errors import BadPageError
from crawl_pipeline.robots import OUR_BOTS

_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.IGNORECASE | re.DOTALL)
_FORMATTING_TAG = re.compile(rb"<(/?(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b[^<>]*+)>", re.IGNORECASE)
_FEW_TAGS = 60_000
_BYTES_PER_LINK = 120
_NOT_FOLLOWED = frozenset(("nofollow", "ugc", "sponsored"))
_NOTED = ("meta", "link", "title", "base", "h1", "script", "style", "noscript", "template")


@dataclass
class Page:
    """A field that the page lacks is ''. The three lists hold one item a hyperlink."""

    title: str = ""
    description: str = ""
    h1: str = ""
    robots: str = ""
    canonical: str = ""
    refresh: str = ""
    base: str = ""
    has_body: bool = False
    size: int = 0  # roughly how much memory its fields and links take
    hrefs: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    rels: list[str | None] = field(default_factory=list)


def parse_page(body: bytes, charset: str | None = None) -> Page:
    _refuse_huge_trees(body)
    document = _parse(body, charset)
    page = Page(has_body=document.select_one("body *") is not None)
    _note_fields(document, page)
    page.size = len(page.robots) + len(page.canonical) + len(page.refresh) + len(page.base)
    _note_links(document, page)
    return page


def is_nofollow(rel: str) -> bool:
    return not _NOT_FOLLOWED.isdisjoint(rel.lower().replace(",", " ").split())


def _refuse_huge_trees(body: bytes) -> None:
    """The parser reopens each unclosed formatting element after every other tag, at worst."""
    tags = np.count_nonzero(np.frombuffer(body, np.uint8) == ord("<")) if len(body) > 3 * _FEW_TAGS else 0
    if tags >= limits.MAX_TAGS_PER_PAGE:
        raise BadPageError(f"the page has {limits.MAX_TAGS_PER_PAGE:,} tags or more")
    if tags > _FEW_TAGS:
        found = _FORMATTING_TAG.findall(body)
        unclosed = len(found) - 2 * sum(tag.startswith(b"/") for tag in found)
        # Of identical ones, it keeps three.
        if min(unclosed, 3 * len(set(found))) * tags > limits.MAX_REOPENED_ELEMENTS:
            raise BadPageError("the page has too many unclosed formatting tags")


def _parse(body: bytes, charset: str | None) -> Document:
    # With scripting off, a tracking pixel in a <noscript> would end the head.
    parse = partial(turbohtml.parse, body, positions=False, scripting=True, allow_declarative_shadow_roots=False)
    try:
        return parse(encoding=charset)
    except LookupError:  # browsers ignore a charset that they do not know
        return parse()


def _note_fields(document: Document, page: Page) -> None:
    """The first of each field counts. On the way, what a browser does not show is taken out of the tree."""
    headings: list[Element] = []
    inert: set[Element] = set()
    for element in list(document.iter_elements(_NOTED)):
        if inert and element in inert:
            continue
        match element.tag:
            case "meta":
                _note_meta(element, page)
            case "link" if not page.canonical and "canonical" in (element.attr("rel") or "").lower().split():
                page.canonical = (element.attr("href") or "").strip() if element.closest("head") else ""
            case "script" | "style":
                element.extract()
            case "title" if not page.title and element.namespace is Namespace.HTML:
                page.title = element.text[: limits.MAX_TEXT_LENGTH]
            case "base" if not page.base:
                page.base = element.attr("href") or ""
            case "h1":
                headings.append(element)
            case "noscript":
                _open_noscript(element, page)
            case "template" if element.attr("shadowrootmode") is None:
                inert.update(element.extract().iter_elements(_NOTED))
    page.h1 = next(filter(None, map(_heading_text, headings)), "")


def _note_meta(meta: Element, page: Page) -> None:
    name = (meta.attr("name") or "").strip().lower()
    content = meta.attr("content") or ""
    if name in OUR_BOTS:
        page.robots += content[: limits.MAX_TEXT_LENGTH] + "\n"
    elif name == "description" and not page.description:
        page.description = content[: limits.MAX_TEXT_LENGTH]
    elif not name and not page.refresh and (meta.attr("http-equiv") or "").lower() == "refresh":
        target = _REFRESH.match(content)
        page.refresh = (target[1] or target[2] or target[3] or "").strip() if target else ""


def _open_noscript(noscript: Element, page: Page) -> None:
    """The parser leaves its content as text, of which the links and the robots rules count."""
    markup = noscript.text
    if not re.search("href|robots|googlebot", markup, re.IGNORECASE):
        noscript.extract()
        return
    noscript.tag = "div"
    noscript.set_inner_html(markup)
    for meta in noscript.select("meta[name]"):
        _note_meta(meta, page)


def _heading_text(heading: Element) -> str:
    for line_break in list(heading.iter_elements("br")):
        line_break.replace_with(Text(" "))
    return heading.text[: limits.MAX_TEXT_LENGTH]


def _note_links(document: Document, page: Page) -> None:
    hrefs, texts, rels = page.hrefs, page.texts, page.rels
    # The parser repeats an unclosed link in every later paragraph, so links can far outgrow their page.
    room = limits.MAX_BODY_BYTES
    for anchor in document.iter_elements(("a", "area")):
        href = anchor.attr("href")
        if href is not None:
            text = anchor.text
            room -= len(href) + len(text)
            if room < 0:
                raise BadPageError("the page's links are longer in all than a body may be")
            hrefs.append(href)
            texts.append(text)
            rels.append(anchor.attr("rel"))
    page.size += limits.MAX_BODY_BYTES - room + _BYTES_PER_LINK * len(hrefs)
    if len(hrefs) > limits.MAX_LINKS_PER_PAGE:
        raise BadPageError(f"the page has more than {limits.MAX_LINKS_PER_PAGE:,} links")
