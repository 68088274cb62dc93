"""A page's template: a short name for its outer layout, which the pages that are built alike share."""

from functools import lru_cache

import xxhash
from turbohtml import Document, Element

_BLOCKS = frozenset(("article", "aside", "div", "footer", "form", "header", "main", "nav", "section"))
_LEVELS = ("*", "*/*", "*/*/*")
_NO_DIGITS = str.maketrans("", "", "0123456789")

# Each block is given by its depth, its tag and its class attribute.
Blocks = frozenset[tuple[int, str, str | None]]


def template_of(document: Document) -> str:
    body = document.select_one("body")
    if body is None:
        return ""
    levels = ((depth, each) for depth, path in enumerate(_LEVELS) for each in body.xpath_iter(path))
    blocks = ((depth, each) for depth, each in levels if isinstance(each, Element) and each.tag in _BLOCKS)
    return _name(frozenset((depth, block.tag, block.attr("class")) for depth, block in blocks))


@lru_cache(maxsize=256)
def _name(blocks: Blocks) -> str:
    """Only the first class counts, less its digits, since the rest often names the page itself, as `post-123` does."""
    shapes = {
        (depth, tag, "".join((classes or "").split()[:1]).translate(_NO_DIGITS)) for depth, tag, classes in blocks
    }
    return xxhash.xxh32_hexdigest(ascii(sorted(shapes)).encode()) if shapes else ""
