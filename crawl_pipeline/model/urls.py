"""The forms of a URL. Every input goes through here, and each form is idempotent."""

import re
import string
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha1
from typing import Any, NamedTuple
from urllib.parse import quote
from uuid import NAMESPACE_URL

import ada_url
from xxhash import xxh3_64_intdigest

from crawl_pipeline.model.limits import MAX_URL_LENGTH

Rewrite = Sequence[tuple[str, str]]  # Each rule is a pattern and its replacement.

# A fragment that names a view of a single-page app, as #/dash and #!dash do. A bare #/ is the app's own page.
ROUTE = r"#(?:!?/|!)[^/]"
# Cloudflare disguises mail addresses as links to this path, and a script turns them back.
DISGUISED_MAIL = "/cdn-cgi/l/email-protection"
# A URL that matches this RE2 pattern whole is its own canonical form, and need not be parsed. It has no punycode, no
# IP address, no default port, no dot segment, and no character or escape that has another spelling.
_LABEL_REST = "[a-z0-9]*(?:-[a-z0-9]+)*"
_PLAIN_CHARACTER = r"[\w~!$&()*+,;=:\[\]-]|%(?:2[0-9A-CF]|3[A-F]|[89A-F][0-9A-F])"
PLAIN = (
    rf"https?://(?:[a-z0-9]{_LABEL_REST}\.)*[a-z]{_LABEL_REST}(?::[1-9]\d{{3}})?"
    rf"(?:/(?:(?:{_PLAIN_CHARACTER})(?:{_PLAIN_CHARACTER}|\.)*)?)+(?:\?(?:{_PLAIN_CHARACTER}|[./?])*)?"
)
LONGEST_PLAIN = 2_048

_CREDENTIALS = re.compile(r"^([^:]*://)[^/?#]*@")
# This finds credentials in text that does not parse, perhaps because its password holds a / ? or #.
_LOOSE_CREDENTIALS = re.compile(
    r"""^( [\x00-\x20]*+ (?: (?:https?|ftp|wss?): | (?:[a-z][a-z0-9+.-]*:)? [/\\][\t\n\r]*[/\\] ) [/\\\t\n\r]*+ )
    (?: [^/?#:@\[]*+ : (?!\d*[/?#]) [^@]*+ )?  # a user, and what is no port
    [^/?#]*@""",
    re.IGNORECASE | re.VERBOSE,
)
_ESCAPE = re.compile(r"%([0-7][0-9A-F])")
# What crawlers and servers spell in several ways: escapes, a stray %, and what browsers send raw but wget escapes.
_RESPELLABLE = re.compile(r"%[0-9A-Fa-f]{2}|[%|^`{}\\]")
# Matches one token of a user's pattern: a character class or a quoted run, which is left alone; a backslash escape; or
# a percent-escape or backtick.
_PATTERN_TOKEN = re.compile(
    r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\Q.*?(?:\\E|$)|\\(?P<escaped>.)|(?P<plain>%[0-9A-Fa-f]{2}|`)"
)
_UNESCAPED = frozenset(string.ascii_letters + string.digits + "-._~[]")
_QUERY_SAFE = "!$%&()*+,/:;=?@[\\]^`{|}"
_QUERY = re.compile(r"(\s*+(?:https?:|(?![a-z][a-z0-9+.-]*+:))[^?#]*+\?)([^#]*+)(.*)", re.IGNORECASE | re.DOTALL)
# The Encoding Standard's names for which Python's codec has another name, or lacks characters.
_CODECS = {
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "big5": "big5hkscs",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso-8859-8",
    "x-mac-cyrillic": "mac-cyrillic",
    **dict.fromkeys(("utf-16le", "utf-16be", "replacement", "x-user-defined"), "utf-8"),
}
# Characters that mean the same, escaped or not. Delimiters such as / ? # & = + and % do not.
_PLAIN = frozenset(string.ascii_letters + string.digits + "-._~!'()*,:@^")
_WWW = re.compile(r"(www\.)+(?=[^.]+\.[^.])")
_TRACKING = re.compile(
    r"(utm_\w*|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|fbclid|msclkid|yclid|igshid|mc_cid|mc_eid|_ga|_gl)(=|$)",
    re.IGNORECASE,
)
INDEX_PAGES = ("", "index.html", "index.htm")
_NAMESPACE = NAMESPACE_URL.bytes


class UrlForms(NamedTuple):
    resolved: str
    can_rank: bool
    origin: str | None  # It is None if the text does not parse.
    canonical: str
    normalized: str
    normid: bytearray
    key: int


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


def escape_query(href: str, encoding: str) -> str:
    """Escapes the non-ASCII characters in the query of an http(s) link, as a page in that encoding sends them."""
    if href.isascii() or not (parts := _QUERY.match(href)):
        return href

    def escaped(text: re.Match[str]) -> str:
        encoded = text[0].encode(_CODECS.get(encoding.lower(), encoding), "xmlcharrefreplace")
        return quote(re.sub(rb"&#(\d+);", rb"%26%23\1%3B", encoded), _QUERY_SAFE)

    return parts[1] + re.sub(r"[^\x00-\x7f]+", escaped, parts[2]) + parts[3]


def forms(text: str, base: str = "", rewrite: Rewrite = ()) -> UrlForms:
    return UrlForms(*(values[0] for values in forms_of_all([text], [base], rewrite)))


def forms_of_all(texts: Iterable[str], bases: Iterable[str], rewrite: Rewrite) -> list[list[Any]]:
    """Returns the forms of many URLs, as one list for each field of UrlForms."""
    rules = tuple(map(tuple, rewrite))
    # One flat list keeps no tuple alive, which the garbage collector would walk again and again.
    values: list[Any] = []
    for text, base in zip(texts, bases, strict=True):
        url = resolve(text, base) or (resolve(text) if base else None)
        values += _forms(url or _unparsed(text), url is not None, rules)
    width = len(UrlForms._fields)
    return [values[place::width] for place in range(width)]


def route_forms(text: str, rewrite: Rewrite = ()) -> UrlForms:
    """The forms of a measured URL, in which a hash route is part of the identity."""
    page = forms(text, rewrite=rewrite)
    route = "#" + _respelled(page.resolved.partition("#")[2])
    if not page.can_rank or not re.match(ROUTE, route):
        return page
    canonical, normalized = page.canonical + route, page.normalized + route
    return page._replace(canonical=canonical, normalized=normalized, normid=uuid5(normalized), key=key(canonical))


def is_reload(normalized: str, target: str) -> bool:
    """Whether a page's refresh leads to the same page, at most with more in its query. Both are normalized."""
    (path, _, query), (target_path, _, target_query) = normalized.partition("?"), target.partition("?")
    return path == target_path and (not query or set(query.split("&")) <= set(target_query.split("&")))


def in_either_spelling(pattern: str) -> str:
    """An RE2 pattern whose literal characters also match the canonical form's spelling of them, as %7C for \\|."""

    def either(token: re.Match[str]) -> str:
        literal = token["escaped"] or token["plain"]
        if not literal or (canonical := _respelled(literal)) == literal:
            return token[0]
        return f"(?:{token[0]}|{re.escape(canonical)})"

    return _PATTERN_TOKEN.sub(either, pattern)


def key(canonical: str) -> int:
    """A stable, non-negative 63-bit hash. Joining on it spares reading the text."""
    return xxh3_64_intdigest(canonical.encode()) >> 1


def _unparsed(text: str) -> str:
    """Hides the credentials in text that is not a URL. The brackets keep the result from parsing as one."""
    return _LOOSE_CREDENTIALS.sub(r"\1[hidden]", text)[:MAX_URL_LENGTH]


@lru_cache(maxsize=2**12)  # Many hrefs resolve to the same URL.
def _forms(resolved: str, parses: bool, rewrite: Rewrite) -> tuple[Any, ...]:
    url = resolved if parses else None
    canonical = url.partition("#")[0] if url else resolved
    if rewrite and (rewritten := _apply(rewrite, canonical)) != canonical:
        url = resolve(rewritten)
        canonical = url.partition("#")[0] if url else rewritten
    if url and url.startswith(("https://", "http://")):
        scheme, _, host, rest = canonical.split("/", 3)
        origin, rest = f"{scheme}//{host}", _respelled(rest)
        canonical, normalized = f"{origin}/{rest}", normalized_root(host) + normalized_rest(rest)
        can_rank = not canonical.endswith(DISGUISED_MAIL)
        return resolved, can_rank, origin, canonical, normalized, uuid5(normalized), key(canonical)
    return resolved, False, url and ada_url.URL(url).origin, canonical, canonical, uuid5(canonical), key(canonical)


def _respelled(text: str) -> str:
    """Gives each character that is not a delimiter one spelling, escaped or not: the one that wget sends."""
    return _RESPELLABLE.sub(_one_spelling, text)


def _one_spelling(match: re.Match[str]) -> str:
    code = int(match[0][1:], 16) if match[0][1:] else ord(match[0])
    return chr(code) if chr(code) in _UNESCAPED else f"%{code:02X}"


def _apply(rewrite: Rewrite, url: str) -> str:
    for pattern, replacement in rewrite:
        url = re.sub(pattern, replacement, url)
    return url


@lru_cache(maxsize=2**12)
def normalized_root(host: str) -> str:
    if www := _WWW.match(host):
        host = host[www.end() :]
    return f"https://{host.rpartition(':')[0] if host.endswith((':80', ':443')) else host}/"


def normalized_rest(rest: str) -> str:
    if "%" in rest:
        rest = _ESCAPE.sub(_respell_escape, rest)
    path, _, query = rest.partition("?")
    while path and (parts := path.rpartition("/"))[2] in INDEX_PAGES:
        path = parts[0].rstrip("/")
    if not query:
        return path
    pairs = sorted(pair for pair in query.replace("%20", "+").split("&") if pair and not _TRACKING.match(pair))
    return f"{path}?{'&'.join(pairs)}" if pairs else path


def _respell_escape(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16))
    return character if character in _PLAIN else match[0]


def uuid5(text: str) -> bytearray:
    # The same as uuid.uuid5(NAMESPACE_URL, text).bytes, in a fifth of the time.
    digest = bytearray(sha1(_NAMESPACE + text.encode()).digest()[:16])
    digest[6] = digest[6] & 0x0F | 0x50
    digest[8] = digest[8] & 0x3F | 0x80
    return digest
