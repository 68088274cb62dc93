"""fastwarc, selectolax, can_ada behind an LRU cache, wide rows built in Python, and pyarrow."""

import uuid
from functools import lru_cache
from pathlib import Path

import can_ada
from fastwarc.warc import ArchiveIterator, WarcRecordType
from selectolax.lexbor import LexborHTMLParser

from benchmarks.peers.tables import LINKS, PAGES, Writer


@lru_cache(maxsize=200_000)
def forms(canonical: str) -> tuple:
    url = can_ada.parse(canonical)
    can_rank = url.protocol in ("http:", "https:")
    normalized = canonical
    if can_rank:
        path = url.pathname.removesuffix("/index.html").rstrip("/") or "/"
        query = "&".join(sorted(pair for pair in url.search[1:].split("&") if pair and not pair.startswith("utm_")))
        normalized = f"https://{url.host.removeprefix('www.')}{path}{'?' if query else ''}{query}"
    return can_rank, url.origin, canonical, normalized, uuid.uuid5(uuid.NAMESPACE_URL, normalized).bytes


def widen(base: can_ada.URL, href: str) -> tuple:
    try:
        url = (base + href).href
    except ValueError:
        return href, False, None, href, href, None
    return url, *forms(url.partition("#")[0])


def extract(warc: Path, out: Path) -> None:
    pages, links = Writer(out / "pages.parquet", PAGES), Writer(out / "links.parquet", LINKS)
    with warc.open("rb") as file:
        for record in ArchiveIterator(file, record_types=WarcRecordType.response, auto_decode="all"):
            base = can_ada.parse(record.headers["WARC-Target-URI"].strip("<>"))
            source, status = widen(base, ""), record.http_headers.status_code
            if record.http_content_type != "text/html":
                pages.rows.append((*source, status, None, None, None, None, None))
                continue
            tree = LexborHTMLParser(record.reader.read())

            def attribute(selector: str, name: str, tree: LexborHTMLParser = tree) -> str | None:
                node = tree.head.css_first(selector)
                return node.attrs.get(name) if node else None

            if href := attribute("base[href]", "href"):
                base += href
            robots = f"{attribute('meta[name=robots i]', 'content')} {record.http_headers.get('X-Robots-Tag')}".lower()
            title, h1 = (node and " ".join(node.text().split()) for node in map(tree.css_first, ("title", "h1")))
            description = attribute("meta[name=description i]", "content")
            canonical = attribute("link[rel=canonical i]", "href")
            pages.rows.append(
                (*source, status, title, description, h1, canonical and widen(base, canonical)[3], "noindex" in robots)
            )
            page_nofollow = "nofollow" in robots
            for anchor in tree.css("a[href], area[href]"):
                attributes = anchor.attributes
                rel = attributes.get("rel")
                nofollow = page_nofollow or bool(rel and ("nofollow" in rel or "ugc" in rel or "sponsored" in rel))
                target = widen(base, attributes["href"] or "")
                links.rows.append((*source, *target, " ".join(anchor.text().split()), nofollow))
            pages.flush()
            links.flush()
    pages.close()
    links.close()
