"""What a Link header, a refresh and a rel attribute mean. Readers pass these on as text, whatever their format."""

import re
from typing import NamedTuple

_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_REL = re.compile(r"""\brel\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;,]*))""", re.IGNORECASE)
_REFRESH = re.compile(
    r"""\s*+(?=[\d.])([0-9]*+)[\d.]*+(?=[;,\s])\s*+[;,]?\s*+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.IGNORECASE
)
# A page that waits this long is there to be read. Its refresh is a reload or a session's time-out.
_LONG_REFRESH_SECONDS = 60
_NOT_FOLLOWED = frozenset(("nofollow", "ugc", "sponsored"))


class Refresh(NamedTuple):
    target: str  # It is '' where the refresh is no redirect.
    delay: float


def canonical_in(link_header: str) -> str:
    for target, parameters in _LINK.findall(link_header):
        rel = _REL.search(parameters)
        if rel and "canonical" in "".join(rel.groups("")).lower().split():
            return str(target).strip()
    return ""


def refresh_in(contents: str) -> Refresh | None:
    """Returns the first refresh that redirects, of one on each line, or else the last valid one, or else None."""
    found = None
    for match in filter(None, map(_REFRESH.match, contents.split("\n"))):
        delay, target = float(match[1] or 0), (match[2] or match[3] or match[4] or "").strip()
        found = Refresh(target if delay < _LONG_REFRESH_SECONDS else "", delay)
        if found.target:
            break
    return found


def is_nofollow(rel: str) -> bool:
    return not _NOT_FOLLOWED.isdisjoint(rel.lower().replace(",", " ").split())
