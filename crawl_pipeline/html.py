"""The fields and hyperlinks of one HTML page, as written."""

import re
from dataclasses import dataclass, field
from functools import partial

import turbohtml
from turbohtml import Document, Element, Namespace

from crawl_pipeline.errors import BadPageError
from crawl_pipeline.limits import MAX_LINKS_PER_PAGE, MAX_TAGS_PER_PAGE, MAX_TEXT_LENGTH
from crawl_pipeline.robots import OUR_BOTS

_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.IGNORECASE | re.DOTALL)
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
    hrefs: list[str | None] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    nofollow: list[bool] = field(default_factory=list)


def parse_page(body: bytes, charset: str | None = None) -> Page:
    if len(body) > MAX_TAGS_PER_PAGE and body.count(b"<") >= MAX_TAGS_PER_PAGE:
        raise BadPageError(f"the page has {MAX_TAGS_PER_PAGE:,} tags or more")
    document = _parse(body, charset)
    document.remove("template:not([shadowrootmode])")  # inert, unlike a shadow root's
    page = Page()
    for element in document.iter_elements(("title", "meta", "link", "base", "h1")):
        if element.namespace is Namespace.HTML:
            _note(element, page)
    page.has_body = document.select_one("body *") is not None

    anchors = document.select("a[href], area[href]")
    if len(anchors) > MAX_LINKS_PER_PAGE:
        raise BadPageError(f"the page has more than {MAX_LINKS_PER_PAGE:,} links")
    page.hrefs = [anchor.attr("href") for anchor in anchors]
    page.texts = [anchor.text[:MAX_TEXT_LENGTH] for anchor in anchors]
    page.nofollow = [bool((rel := anchor.attr("rel")) and is_nofollow(rel)) for anchor in anchors]
    return page


def is_nofollow(rel: str) -> bool:
    return not _NOT_FOLLOWED.isdisjoint(rel.lower().replace(",", " ").split())


def _parse(body: bytes, charset: str | None) -> Document:
    parse = partial(turbohtml.parse, body, positions=False, allow_declarative_shadow_roots=False)
    try:
        return parse(encoding=charset)
    except LookupError:  # browsers ignore a charset that they do not know
        return parse()


def _note(element: Element, page: Page) -> None:
    """The first of each field counts."""
    match element.tag:
        case "title" if not page.title:
            page.title = element.text[:MAX_TEXT_LENGTH]
        case "h1" if not page.h1:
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
    elif (meta.attr("http-equiv") or "").lower() == "refresh" and not page.refresh and not meta.closest("noscript"):
        target = _REFRESH.match(content)
        page.refresh = (target[1] or target[2] or target[3] or "").strip() if target else ""
