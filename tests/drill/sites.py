"""The sites of the drill: generated ones of three shapes, and a real documentation crawl."""

from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser

from tests.support import HOST

_PER_LISTING = 25


@dataclass
class Page:
    template: str
    links: list[str] = field(default_factory=list)
    html: str | None = None  # Only a real page has this. A generated one is written from its template and links.


@dataclass
class Site:
    home: str
    pages: dict[str, Page]
    added: int = 0

    def add_section(self, hub, listing, item, count, template):
        """Adds a hub that links to listings, each of which is the only way to its items."""
        self.pages[self.home].links.append(hub)
        self.pages[hub] = Page("hub", [self.home])
        for start in range(0, count, _PER_LISTING):
            items = [item.format(number) for number in range(start, min(start + _PER_LISTING, count))]
            url = listing.format(start // _PER_LISTING)
            self.pages[hub].links.append(url)
            self.pages[url] = Page("listing", [self.home, hub, *items])
            self.pages |= {each: Page(template, [self.home, hub, url]) for each in items}

    def add_pages(self, *urls):
        self.pages[self.home].links += urls
        self.pages |= {url: Page("plain", [self.home]) for url in urls}

    def listing_of(self, url):
        return self.pages[self.pages[url].links[-1]]

    def add_beside(self, url):
        self.added += 1
        new = f"{url.rstrip('/0123456789')}{1_000_000 + self.added}"
        self.pages[new] = Page(self.pages[url].template, self.pages[url].links)
        self.listing_of(url).links.append(new)

    def remove(self, url):
        self.listing_of(url).links.remove(url)
        del self.pages[url]


def _empty():
    return Site(f"{HOST}/", {f"{HOST}/": Page("home")})


def folders(size):
    site = _empty()
    site.add_pages(f"{HOST}/about", f"{HOST}/contact")
    site.add_section(f"{HOST}/shop/", f"{HOST}/category/c{{}}/", f"{HOST}/product/item-{{}}", size // 2, "product")
    site.add_section(f"{HOST}/blog/", f"{HOST}/blog/page/{{}}/", f"{HOST}/blog/post-{{}}", size // 4, "post")
    site.add_section(f"{HOST}/help/", f"{HOST}/help/topic/{{}}/", f"{HOST}/help/answer-{{}}", size // 5, "answer")
    return site


def flat(size):
    """Nothing in an item's URL tells its kind, so only its template does."""
    site = _empty()
    for digit, template in enumerate(("product", "post", "answer")):
        site.add_section(
            f"{HOST}/{template}s", f"{HOST}/list?of={template}&n={{}}", f"{HOST}/{{}}{digit}", size // 4, template
        )
    site.add_section(f"{HOST}/sale", f"{HOST}/list?of=sale&n={{}}", f"{HOST}/{{}}0?colour=1", size // 5, "product")
    return site


def hosts(size):
    site = _empty()
    for host in (HOST, "https://de.example.com", "https://fr.example.com"):
        site.add_section(f"{host}/shop/", f"{host}/category/c{{}}/", f"{host}/product/item-{{}}", size // 5, "product")
        site.add_section(f"{host}/blog/", f"{host}/blog/page/{{}}/", f"{host}/blog/post-{{}}", size // 9, "post")
    return site


def documentation(_size):
    return Site("http://cmake.example/", dict(_real_pages()))


@cache
def _real_pages():
    """Crawls Debian's CMake manual with wget, the first time that it is needed."""
    from warcio import ArchiveIterator

    from benchmarks.crawls import crawl

    pages = {}
    with crawl("cmake").open("rb") as file:
        for record in ArchiveIterator(file):
            head = record.http_headers
            if record.rec_type == "response" and head.get_statuscode() == "200" and "html" in head["content-type"]:
                url, html = record.rec_headers["warc-target-uri"].strip("<>"), record.content_stream().read().decode()
                hrefs = (anchor.attributes["href"] or "" for anchor in LexborHTMLParser(html).css("a[href]"))
                pages[url] = Page(
                    "real", list(dict.fromkeys(urldefrag(urljoin(url, href)).url for href in hrefs)), html
                )
    return pages


SHAPES = {shape.__name__: shape for shape in (folders, flat, hosts, documentation)}
