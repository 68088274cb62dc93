"""The files that a crawler and Lighthouse would leave after a day's visit to the sample site."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from html import escape
from urllib.parse import urljoin

from crawl_pipeline.cli.demo.shop import FOOTER, NAVIGATION, ORIGIN, ROBOTS_TXT, Link, Page, Site, slug
from crawl_pipeline.cli.demo.warc_writer import exchange

_FETCHES_PER_FILE = 80


def crawl_files(site: Site, start: datetime, rng: random.Random) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. As on a real site, the order of fetches and every body differ from day to day."""
    fetches = [exchange(f"{ORIGIN}/robots.txt", start, 200, {"Content-Type": "text/plain"}, ROBOTS_TXT.encode())]
    listings: defaultdict[str, list[Link]] = defaultdict(list)
    for path, page in site.items():
        for parent in page.listed_on:
            listings[parent].append((path, page.heading))
    for second, path in enumerate(rng.sample(list(site), len(site)), start=1):
        page = site[path]
        headers = {"Location": page.location} if page.location else {"Content-Type": "text/html; charset=utf-8"}
        body = "" if page.location else _html(path, page, listings[path], stock=rng.randrange(900, 1000))
        fetches.append(exchange(ORIGIN + path, start + timedelta(seconds=second), page.status, headers, body.encode()))
    for number, first in enumerate(range(0, len(fetches), _FETCHES_PER_FILE)):
        yield f"crawl-{number:05}.warc.gz", b"".join(fetches[first : first + _FETCHES_PER_FILE])


def lighthouse_files(site: Site, start: datetime, rng: random.Random) -> Iterator[tuple[str, bytes]]:
    """Three runs a page. Their median drifts from day to day, but by less than the three differ."""
    for path, page in site.items():
        if page.lcp_ms is None:
            continue
        median = page.lcp_ms + rng.uniform(-60, 60)
        for run, lcp_ms in enumerate((median, median + rng.uniform(120, 240), median - rng.uniform(80, 160)), start=1):
            report = _lighthouse_report(ORIGIN + path, start + timedelta(minutes=5 + run), lcp_ms)
            yield f"lighthouse/{slug(path).strip('-') or 'home'}-{run}.json", json.dumps(report, indent=2).encode()


def _lighthouse_report(url: str, when: datetime, lcp_ms: float) -> dict[str, object]:
    score = round(min(1, 1.18 - lcp_ms / 6000), 2)
    lcp = {"id": "largest-contentful-paint", "numericValue": round(lcp_ms, 1), "numericUnit": "millisecond"}
    return {
        "lighthouseVersion": "12.6.0",
        "requestedUrl": url,
        "mainDocumentUrl": url,
        "finalDisplayedUrl": url,
        "finalUrl": url,
        "fetchTime": f"{when:%Y-%m-%dT%H:%M:%S}.000Z",
        "gatherMode": "navigation",
        "configSettings": {"formFactor": "mobile"},
        "audits": {"largest-contentful-paint": lcp},
        "categories": {"performance": {"id": "performance", "score": score}},
    }


def _html(path: str, page: Page, listing: list[Link], stock: int) -> str:
    head = [f"<title>{escape(page.title or f'{page.heading} | Fernhill Outdoor')}</title>"]
    if page.description:
        head.append(f'<meta name="description" content="{escape(page.description)}">')
    if page.noindex:
        head.append('<meta name="robots" content="noindex">')
    body = [f"<h1>{escape(page.heading)}</h1>"]
    if page.status == 200:
        head.append(f'<link rel="canonical" href="{escape(urljoin(ORIGIN, page.canonical or path))}">')
        body = [
            f"<nav>{_anchors(NAVIGATION)}</nav>",
            *body,
            f"<main>{_anchors([*listing, *page.links])}</main>",
            f"<footer>{stock} items in stock today. {_anchors(FOOTER)}</footer>",
        ]
    return "\n".join(["<!doctype html>", '<html lang="en"><head>', *head, "</head><body>", *body, "</body></html>"])


def _anchors(links: Iterable[Link]) -> str:
    def anchor(href: str, text: str) -> str:
        rel = ' rel="nofollow"' if href.startswith(("/cart", "/account/", "https://social.")) else ""
        return f'<a href="{escape(href)}"{rel}>{escape(text)}</a>'

    return "\n".join(anchor(*link) for link in links)
