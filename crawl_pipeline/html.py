"""The fields and hyperlinks of one HTML page, as written."""

import re
from dataclasses import dataclass, field
from functools import partial

import turbohtml
from turbohtml import Document, Element, Namespace, Text

from crawl_pipeline.errors import BadPageError
from crawl_pipeline.limits import (
    MAX_BODY_BYTES,
    MAX_LINKS_PER_PAGE,
    MAX_REOPENED_ELEMENTS,
    MAX_TAGS_PER_PAGE,
    MAX_TEXT_LENGTH,
)
from crawl_pipeline.robots import OUR_BOTS

_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.IGNORECASE | re.DOTALL)
_FORMATTING_TAG = re.compile(rb"<(/?(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b[^<>]*+)>", re.IGNORECASE)
_FEW_TAGS = 30_000
_NO_SCRIPT = "parsed-noscript"
_NOT_FOLLOWED = frozenset(("nofollow", "ugc", "sponsored"))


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
    hrefs: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    nofollow: list[bool] = field(default_factory=list)


def parse_page(body: bytes, charset: str | None = None) -> Page:
    _refuse_huge_trees(body)
    document = _parse(body, charset)
    page = Page()
    for element in list(document.iter_elements(("title", "meta", "link", "base", "h1"))):
        if element.namespace is Namespace.HTML and (element.tag == "meta" or not element.closest(_NO_SCRIPT)):
            _note(element, page)
    page.has_body = document.select_one("body *") is not None

    anchors = document.select("a[href], area[href]")
    if len(anchors) > MAX_LINKS_PER_PAGE:
        raise BadPageError(f"the page has more than {MAX_LINKS_PER_PAGE:,} links")
    # The parser repeats an unclosed link in every later paragraph, so links can far outgrow their page.
    room = MAX_BODY_BYTES
    for anchor in anchors:
        href, text, rel = anchor.attr("href") or "", anchor.text, anchor.attr("rel")
        room -= len(href) + len(text)
        if room < 0:
            raise BadPageError("the page's links are longer in all than a body may be")
        page.hrefs.append(href)
        page.texts.append(text)
        page.nofollow.append(is_nofollow(rel) if rel else False)
    return page


def is_nofollow(rel: str) -> bool:
    return not _NOT_FOLLOWED.isdisjoint(rel.lower().replace(",", " ").split())


def _refuse_huge_trees(body: bytes) -> None:
    """The parser reopens each unclosed formatting element after every other tag, at worst."""
    tags = body.count(b"<") if len(body) > _FEW_TAGS * len("<p>") else 0
    if tags >= MAX_TAGS_PER_PAGE:
        raise BadPageError(f"the page has {MAX_TAGS_PER_PAGE:,} tags or more")
    if tags > _FEW_TAGS:
        found = _FORMATTING_TAG.findall(body)
        unclosed = len(found) - 2 * sum(tag.startswith(b"/") for tag in found)
        # Of identical ones, it keeps three.
        if min(unclosed, 3 * len(set(found))) * tags > MAX_REOPENED_ELEMENTS:
            raise BadPageError("the page has too many unclosed formatting tags")


def _parse(body: bytes, charset: str | None) -> Document:
    # With scripting off, a tracking pixel in a <noscript> would end the head.
    parse = partial(turbohtml.parse, body, positions=False, scripting=True, allow_declarative_shadow_roots=False)
    try:
        document = parse(encoding=charset)
    except LookupError:  # browsers ignore a charset that they do not know
        document = parse()
    for noscript in list(document.iter_elements("noscript")):  # its links and robots rules still count
        markup, noscript.tag = noscript.text, _NO_SCRIPT
        noscript.set_inner_html(markup)
    return document.remove("script, style, template:not([shadowrootmode])")


def _note(element: Element, page: Page) -> None:
    """The first of each field counts."""
    match element.tag:
        case "title" if not page.title:
            page.title = element.text[:MAX_TEXT_LENGTH]
        case "h1" if not page.h1:
            for line_break in element.select("br"):
                line_break.replace_with(Text(" "))
            page.h1 = element.text[:MAX_TEXT_LENGTH]
        case "base" if not page.base:
            page.base = element.attr("href") or ""
        case "link" if not page.canonical and "canonical" in (element.attr("rel") or "").lower().split():
            if element.closest("head"):
                page.canonical = (element.attr("href") or "").strip()
        case "meta":
            _note_meta(element, page)


def _note_meta(meta: Element, page: Page) -> None:
    name = (meta.attr("name") or "").strip().lower()
    content = meta.attr("content") or ""
    if name in OUR_BOTS:
        page.robots += content[:MAX_TEXT_LENGTH] + "\n"
    elif name == "description" and not page.description:
        page.description = content[:MAX_TEXT_LENGTH]
    elif (meta.attr("http-equiv") or "").lower() == "refresh" and not page.refresh and not meta.closest(_NO_SCRIPT):
        target = _REFRESH.match(content)
        page.refresh = (target[1] or target[2] or target[3] or "").strip() if target else ""
