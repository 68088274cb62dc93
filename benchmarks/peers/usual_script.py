"""warcio, lxml, urljoin and w3lib for every row, and pyarrow."""

import uuid
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import lxml.html
from w3lib.url import canonicalize_url
from warcio.archiveiterator import ArchiveIterator

from benchmarks.peers.tables import LINKS, PAGES, Writer


def widen(base: str, href: str) -> tuple:
    try:
        url = urljoin(base, href.strip())
        canonical = canonicalize_url(url)
        parts = urlsplit(canonical)
    except ValueError:
        return href, False, None, href, href, None
    path = parts.path.removesuffix("/index.html").rstrip("/") or "/"
    normalized = f"https://{parts.netloc.removeprefix('www.')}{path}{'?' if parts.query else ''}{parts.query}"
    normid = uuid.uuid5(uuid.NAMESPACE_URL, normalized).bytes
    return url, parts.scheme in ("http", "https"), f"{parts.scheme}://{parts.netloc}", canonical, normalized, normid


def extract(warc: Path, out: Path) -> None:
    pages, links = Writer(out / "pages.parquet", PAGES), Writer(out / "links.parquet", LINKS)
    with warc.open("rb") as file:
        for record in ArchiveIterator(file):
            if record.rec_type != "response":
                continue
            url, headers = record.rec_headers["WARC-Target-URI"], record.http_headers
            source, status, body = widen(url, ""), int(headers.get_statuscode()), record.content_stream().read()
            if not body or not headers.get("Content-Type", "").startswith("text/html"):
                pages.rows.append((*source, status, None, None, None, None, None))
                continue
            tree = lxml.html.document_fromstring(body)
            base = urljoin(url, tree.xpath("string(head/base/@href)"))
            robots = f"{tree.xpath('head/meta[@name=$n]/@content', n='robots')} {headers.get('X-Robots-Tag')}".lower()
            texts = ("head/title", "head/meta[@name='description']/@content", "(//h1)[1]")
            canonical = tree.xpath("string(head/link[@rel='canonical']/@href)")
            fields = [tree.xpath(f"normalize-space({path})") for path in texts]
            pages.rows.append((*source, status, *fields, canonical and widen(base, canonical)[3], "noindex" in robots))
            for anchor in tree.iter("a", "area"):
                if (href := anchor.get("href")) is not None:
                    nofollow = "nofollow" in robots or "nofollow" in anchor.get("rel", "")
                    links.rows.append((*source, *widen(base, href), " ".join(anchor.text_content().split()), nofollow))
            pages.flush()
            links.flush()
    pages.close()
    links.close()
