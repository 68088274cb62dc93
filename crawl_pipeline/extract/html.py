"""The fields and hyperlinks of one HTML page, as written."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import turbohtml
from turbohtml import Document, Element, Namespace, Text

from crawl_pipeline.errors import BadPageError
from crawl_pipeline.extract.robots import OUR_BOTS
from crawl_pipeline.model import limits

_REFRESH = re.compile(
    r"""\s*+(?=[\d.])([0-9]*+)[\d.]*+(?=[;,\s])\s*+[;,]?\s*+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
# A page that waits this long is there to be read. Its refresh is a reload or a session's time-out.
_LONG_REFRESH_SECONDS = 60
_XML_ENCODING = re.compile(rb"""<\?xml[^<>]{0,200}?encoding\s*=\s*["']([\w.:-]+)""")
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
# <br/> is left alone, since HTML reads </br> as a second line break.
_SELF_CLOSED = re.compile(rb"""<(?!br\b)([a-zA-Z][\w:.-]*+)((?:[^<>"'/]++|"[^<"]*+"|'[^<']*+')*+)/>""")
_FORMATTING_TAG = re.compile(rb"<(/?(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b[^<>]*+)>", re.IGNORECASE)
_FEW_TAGS = 60_000
_BYTES_PER_LINK = 120
_NOT_FOLLOWED = frozenset(("nofollow", "ugc", "sponsored"))
_NOTED = ("meta", "link", "title", "base", "h1", "script", "style", "noscript", "template", "svg")


@dataclass
class Page:
    """A field that the page lacks is ''. The three lists hold one item a hyperlink."""

    title: str = ""
    description: str = ""
    h1: str = ""
    robots: str = ""
    canonical: str = ""
    refresh: str = ""
    refresh_delay: float | None = None
    base: str = ""
    encoding: str = "UTF-8"
    has_body: bool = False
    size: int = 0  # roughly how much memory its fields and links take
    hrefs: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    rels: list[str | None] = field(default_factory=list)


def parse_page(body: bytes, charset: str | None = None, is_xhtml: bool = False) -> Page:
    if is_xhtml:
        declared = _XML_ENCODING.match(body)
        body, charset = _as_html(body), charset or (declared[1].decode() if declared else None)
    _refuse_huge_trees(body)
    document = _parse(body, charset)
    page = Page(has_body=document.select_one("body *") is not None, encoding=document.encoding or "UTF-8")
    _note_fields(document, page)
    page.size = len(page.robots) + len(page.canonical) + len(page.refresh) + len(page.base)
    _note_links(document, page)
    return page


def is_nofollow(rel: str) -> bool:
    return not _NOT_FOLLOWED.isdisjoint(rel.lower().replace(",", " ").split())


def parse_refresh(content: str) -> tuple[str, float | None]:
    """The target and the delay of a meta refresh or a Refresh header. The target is '' if it cannot be a redirect."""
    match = _REFRESH.match(content)
    if not match or (delay := float(match[1] or 0)) >= _LONG_REFRESH_SECONDS:
        return "", None
    return (match[2] or match[3] or match[4] or "").strip(), delay


def _as_html(xhtml: bytes) -> bytes:
    """HTML has no CDATA and no self-closed elements: to its parser, <script/> holds the rest of the page."""
    body = _CDATA.sub(lambda text: text[1].replace(b"&", b"&amp;").replace(b"<", b"&lt;"), xhtml)
    return _SELF_CLOSED.sub(rb"<\1\2></\1>", body)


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
            case "svg" if next(element.iter_elements("a"), None) is None:
                element.extract()  # The words in an icon are no more a heading's or a link's than an image's are.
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
        page.refresh, page.refresh_delay = parse_refresh(content)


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
