"""Crawls a site of the drill on one day, as a crawler would, with that day's faults in place."""

import random
import re
from collections import deque
from urllib.parse import urljoin

from protego import Protego

from tests.support import redirect, request, response


def choose(site, fault, day):
    """The pages that a fault hits: those that fit `pages` and `template`, or some of them."""
    fitting = [
        url
        for url, page in site.pages.items()
        if re.search(fault.get("pages", ""), url) and fault.get("template", page.template) == page.template
    ]
    if not fault.keys() & {"share", "count", "daily"}:
        return fitting
    seed = f"{fault.get('seed')} {day if fault.get('anew') else ''}"
    shuffled = sorted(set(fitting) - {site.home}, key=lambda url: random.Random(f"{seed} {url}").random())
    count = (
        fault.get("count") or fault.get("daily", 0) * (day - fault.get("from", 1) + 1) or fault["share"] * len(shuffled)
    )
    return shuffled[: round(count)]


class Crawl:
    """`asked` holds each URL that was requested, with what was wrong with it."""

    def __init__(self, site, day, faults=(), seeds=()):
        self._site, self._day = site, day
        self._faults = {}
        for fault in faults:
            for url in choose(site, fault, day):
                self._faults[url] = self._faults.get(url, {}) | fault
        whole_site = {key: value for fault in faults for key, value in fault.items()}
        self._robots = f"User-agent: *\nDisallow: /admin/\n{whole_site.get('robots', '')}\n"
        self._robots_status = whole_site.get("robots_status", 200)
        self._query = f"?sid={day}a7" if whole_site.get("session_ids") else ""
        self.asked = {}
        rules = Protego.parse("User-agent: *\nDisallow: /" if self._robots_status >= 500 else self._robots)
        waiting, most = deque([site.home, *seeds]), whole_site.get("stop_at", 2) * len(site.pages)
        while waiting and len(self.asked) < most:
            url = waiting.popleft()
            fault = self._faults.get(url, {}) if url in site.pages else {"status": 404}
            # Crawlers fetch the page that they are started on, whatever robots.txt says.
            if url in self.asked or fault.get("skip") or (url != site.home and not rules.can_fetch(url, "drill")):
                continue
            self.asked[url] = fault
            if "redirect" in fault:
                waiting.append(self._target(url, fault["redirect"]))
            elif not fault.keys() & {"status", "timeout"} and "nofollow" not in fault.get("meta", ""):
                waiting += self._links(url)

    def records(self):
        for origin in {urljoin(url, "/") for url in self.asked}:
            yield response(f"{origin}robots.txt", self._robots, self._robots_status, {"Content-Type": "text/plain"})
        for url, fault in self.asked.items():
            address = url if url == self._site.home else url + self._query
            if fault.get("timeout"):
                yield request(address)
            elif "redirect" in fault:
                yield redirect(address, self._target(url, fault["redirect"]))
            elif "status" in fault:
                yield response(address, "<title>Error</title><div class=error>Sorry</div>", fault["status"])
            elif fault.get("unreadable"):
                yield response(address, b"\x01\x02", headers={"Content-Encoding": "br"})
            else:
                yield response(address, self._html(url, fault))

    def table(self):
        """The same crawl as a plain table of pages, with a measurement of each."""
        yield "url,status,indexable,canonical,title,lcp_ms"
        for url, fault in self.asked.items():
            status, canonical = fault.get("status", 200), self._target(url, fault.get("canonical", url))
            indexable = status == 200 and "meta" not in fault and canonical == url
            noise = random.Random(f"{self._day} {url}").uniform(-1, 1) * fault.get("noise", 10)
            yield f"{url},{status},{indexable},{canonical},Page,{1500 + fault.get('slower', 0) + noise:.0f}"

    def _target(self, url, target):
        return urljoin(url, target.replace("{path}", url.split("/", 3)[3]))

    def _links(self, url):
        links = (link for link in self._site.pages[url].links if link in self._site.pages)
        return [link for link in links if not self._faults.get(link, {}).get("unlink")]

    def _html(self, url, fault):
        page = self._site.pages[url]
        head = f'<meta name="robots" content="{fault["meta"]}">' if "meta" in fault else ""
        head += f'<link rel="canonical" href="{self._target(url, fault["canonical"])}">' if "canonical" in fault else ""
        if page.html:
            return page.html.replace("<head>", f"<head>{head}", 1)
        title = f"{url.rstrip('/').rpartition('/')[2]} | {fault.get('brand', 'Shop')}".replace("{day}", str(self._day))
        anchors = "".join(
            f'<a href="{link}{self._query * (link != self._site.home)}">link</a>' for link in self._links(url)
        )
        # Every page holds a time and a nonce that differ from day to day.
        return (
            f"<html><head><title>{title}</title>{head}<script nonce={hash((url, self._day))}></script></head>"
            f'<body><div class="{page.template} id-{len(url)}"><main><h1>Page</h1>{anchors}</main></div>'
            f"<footer>Rendered on day {self._day}</footer></body></html>"
        )
