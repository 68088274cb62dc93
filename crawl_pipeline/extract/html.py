"""The fields and hyperlinks of one HTML page, as written."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import turbohtml
from turbohtml import Document, Element

from crawl_pipeline.errors import BadPageError
from crawl_pipeline.extract.robots import OUR_BOTS
from crawl_pipeline.extract.selecting import body_fields
from crawl_pipeline.model import limits
from crawl_pipeline.model.fields import PAGE_FIELDS, Fields

_XML_ENCODING = re.compile(rb"""<\?xml[^<>]{0,200}?encoding\s*=\s*["']([\w.:-]+)""")
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
# <br/> is left alone, since HTML reads </br> as a second line break.
_SELF_CLOSED = re.compile(rb"""<(?!br\b)([a-zA-Z][\w:.-]*+)((?:[^<>"'/]++|"[^<"]*+"|'[^<']*+')*+)/>""")
_FORMATTING_TAG = re.compile(rb"<(/?(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b[^<>]*+)>", re.IGNORECASE)
_FEW_TAGS = 60_000
_BYTES_PER_LINK = 120
_NOTED = ("meta", "link", "base", "script", "style", "noscript", "template", "svg")


@dataclass
class Page:
    """A field that the page lacks is ''. The three lists hold one item a hyperlink."""

    fields: dict[str, str] = field(default_factory=dict)  # The page fields, by their columns.
    robots: str = ""
    canonical: str = ""
    refresh: str = ""  # The content of each meta refresh, one a line.
    base: str = ""
    encoding: str = "UTF-8"
    has_body: bool = False
    size: int = 0  # This is roughly the number of bytes that its fields and links take.
    hrefs: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    rels: list[str] = field(default_factory=list)


def parse_page(body: bytes, charset: str | None = None, is_xhtml: bool = False, fields: Fields = PAGE_FIELDS) -> Page:
    if is_xhtml:
        declared = _XML_ENCODING.match(body)
        body, charset = _as_html(body), charset or (declared[1].decode() if declared else None)
    _refuse_huge_trees(body)
    document = _parse(body, charset)
    page = Page(has_body=document.select_one("body *") is not None, encoding=document.encoding or "UTF-8")
    page.fields = body_fields(document, fields)
    _note_signals(document, page)
    page.size = sum(map(len, (page.robots, page.canonical, page.refresh, page.base, *page.fields.values())))
    _note_links(document, page)
    return page


def _as_html(xhtml: bytes) -> bytes:
    """Rewrites XHTML's CDATA and self-closed tags. To an HTML parser, <script/> would hold the rest of the page."""
    body = _CDATA.sub(lambda text: text[1].replace(b"&", b"&amp;").replace(b"<", b"&lt;"), xhtml)
    return _SELF_CLOSED.sub(rb"<\1\2></\1>", body)


def _refuse_huge_trees(body: bytes) -> None:
    """Refuses a page whose tree could exhaust memory.

    At worst, the parser reopens every unclosed formatting element, such as <b>, after each later tag.
    """
    tags = np.count_nonzero(np.frombuffer(body, np.uint8) == ord("<")) if len(body) > 3 * _FEW_TAGS else 0
    if tags >= limits.MAX_TAGS_PER_PAGE:
        raise BadPageError(f"the page has {limits.MAX_TAGS_PER_PAGE:,} tags or more")
    if tags > _FEW_TAGS:
        found = _FORMATTING_TAG.findall(body)
        unclosed = len(found) - 2 * sum(tag.startswith(b"/") for tag in found)
        # The parser reopens at most three copies of an identical element.
        if min(unclosed, 3 * len(set(found))) * tags > limits.MAX_REOPENED_ELEMENTS:
            raise BadPageError("the page has too many unclosed formatting tags")


def _parse(body: bytes, charset: str | None) -> Document:
    # With scripting off, a tracking pixel in a <noscript> would end the head.
    parse = partial(turbohtml.parse, body, positions=False, scripting=True, allow_declarative_shadow_roots=False)
    try:
        return parse(encoding=charset)
    except LookupError:  # Browsers ignore a charset that they do not know.
        return parse()


def _note_signals(document: Document, page: Page) -> None:
    """Notes the meta tags and the first canonical and base, and removes the elements that a browser does not show."""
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
                element.extract()  # An icon's words are not part of a link's text.
            case "base" if not page.base:
                page.base = element.attr("href") or ""
            case "noscript":
                _open_noscript(element, page)
            case "template" if element.attr("shadowrootmode") is None:
                inert.update(element.extract().iter_elements(_NOTED))


def _note_meta(meta: Element, page: Page) -> None:
    name = (meta.attr("name") or "").strip().lower()
    content = meta.attr("content") or ""
    if name in OUR_BOTS:
        page.robots += content[: limits.MAX_TEXT_LENGTH] + "\n"
    elif not name and (meta.attr("http-equiv") or "").lower() == "refresh":
        page.refresh += content[: limits.MAX_URL_LENGTH].replace("\n", " ") + "\n"


def _open_noscript(noscript: Element, page: Page) -> None:
    """Parses a <noscript>, which the parser leaves as text, since its links and robots rules count."""
    markup = noscript.text
    if not re.search("href|robots|googlebot", markup, re.IGNORECASE):
        noscript.extract()
        return
    noscript.tag = "div"
    noscript.set_inner_html(markup)
    for meta in noscript.select("meta[name]"):
        _note_meta(meta, page)


def _note_links(document: Document, page: Page) -> None:
    hrefs, texts, rels = page.hrefs, page.texts, page.rels
    # Nested links each hold the text of those within, so links can far outgrow their page.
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
            rels.append(anchor.attr("rel") or "")
    page.size += limits.MAX_BODY_BYTES - room + _BYTES_PER_LINK * len(hrefs)
    if len(hrefs) > limits.MAX_LINKS_PER_PAGE:
        raise BadPageError(f"the page has more than {limits.MAX_LINKS_PER_PAGE:,} links")
