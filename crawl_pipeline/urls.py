"""The forms of a URL. Every input goes through here, and each form is idempotent."""

import re
import string
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha1
from typing import NamedTuple
from uuid import NAMESPACE_URL

import ada_url

from crawl_pipeline.limits import MAX_URL_LENGTH

Rewrite = tuple[tuple[str, ...], ...]

_CREDENTIALS = re.compile(r"^([^:]*://)[^/?#]*@")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
# Characters that mean the same, escaped or not. Delimiters such as / ? # & = + and % do not.
_PLAIN = frozenset(string.ascii_letters + string.digits + "-._~!'()*,:@^")
_WWW = re.compile(r"(www\.)+(?=[^.]+\.[^.])")
_TRACKING = re.compile(
    r"(utm_\w*|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|fbclid|msclkid|yclid|igshid|mc_cid|mc_eid|_ga|_gl)(=|$)",
    re.IGNORECASE,
)
_INDEX_PAGES = ("", "index.html", "index.htm")
_NAMESPACE = NAMESPACE_URL.bytes
_UUID_VARIANT = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))


class UrlForms(NamedTuple):
    resolved: str
    can_rank: bool
    origin: str | None  # None where the text does not parse
    canonical: str
    normalized: str
    normid: str


def resolve(text: str, base: str = "") -> str | None:
    """The WHATWG serialisation of `text`, without credentials. None if it does not parse."""
    if len(text) > MAX_URL_LENGTH:
        return None
    try:
        url: str = ada_url.join_url(base, text) if base else ada_url.normalize_url(text)
    except ValueError:
        return None
    return _CREDENTIALS.sub(r"\1", url) if "@" in url else url


def base_url(url: str, base_href: str) -> str:
    """What a page's links resolve against, given its <base href> or ''."""
    return (resolve(base_href, url) if base_href else None) or resolve(url) or ""


def forms(text: str, base: str = "", rewrite: Iterable[Sequence[str]] = ()) -> UrlForms:
    url = resolve(text, base) or (resolve(text) if base else None)
    return _forms(url or text[:MAX_URL_LENGTH], url is not None, tuple(map(tuple, rewrite)) if rewrite else ())


@lru_cache(maxsize=2**12)  # many hrefs come to the same URL
def _forms(resolved: str, parses: bool, rewrite: Rewrite) -> UrlForms:
    url = resolved if parses else None
    canonical = url.partition("#")[0] if url else resolved
    if rewrite and (rewritten := _apply(rewrite, canonical)) != canonical:
        url = resolve(rewritten)
        canonical = url.partition("#")[0] if url else rewritten
    if url and url.startswith(("http://", "https://")):
        scheme, _, host, rest = canonical.split("/", 3)
        normalized = _normalize(host, rest)
        return UrlForms(resolved, True, f"{scheme}//{host}", canonical, normalized, _uuid5(normalized))
    return UrlForms(resolved, False, ada_url.URL(url).origin if url else None, canonical, canonical, _uuid5(canonical))


def _apply(rewrite: Rewrite, url: str) -> str:
    for pattern, replacement in rewrite:
        url = re.sub(pattern, replacement, url)
    return url


def _normalize(host: str, rest: str) -> str:
    if www := _WWW.match(host):
        host = host[www.end() :]
    if host.endswith((":80", ":443")):
        host = host.rpartition(":")[0]
    if "%" in rest:
        rest = _ESCAPE.sub(_respell_escape, rest)
    path, _, query = rest.partition("?")
    segments = path.split("/")
    while segments and segments[-1] in _INDEX_PAGES:
        segments.pop()
    page = f"https://{host}/{'/'.join(segments)}"
    if not query:
        return page
    pairs = sorted(pair for pair in query.replace("%20", "+").split("&") if pair and not _TRACKING.match(pair))
    return f"{page}?{'&'.join(pairs)}" if pairs else page


def _respell_escape(match: re.Match[str]) -> str:
    if not match[1]:
        return "%25"
    character = chr(int(match[1], 16))
    return character if character in _PLAIN else match[0].upper()


def _uuid5(text: str) -> str:
    # The same digits as uuid.uuid5(NAMESPACE_URL, text).hex, in a quarter of the time.
    digits = sha1(_NAMESPACE + text.encode(), usedforsecurity=False).hexdigest()
    return f"{digits[:12]}5{digits[13:16]}{_UUID_VARIANT[digits[16]]}{digits[17:32]}"
