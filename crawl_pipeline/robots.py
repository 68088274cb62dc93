"""What robots meta tags, X-Robots-Tag headers and robots.txt say, by Google's rules."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from protego import Protego

OUR_BOTS = ("robots", "googlebot")
_RULES_WITH_A_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_NAMED = re.compile(r"\s*+([a-z][\w-]*+)\s*+:(.*)")


class Directives(NamedTuple):
    noindex: bool
    nofollow: bool


def directives(text: str) -> Directives:
    """The sum of several tags or headers, one a line."""
    rules = {rule for line in text.lower().splitlines() for rule in _rules_for_us(line)}
    return Directives(bool(rules & {"noindex", "none"}), bool(rules & {"nofollow", "none"}))


def _rules_for_us(line: str) -> Iterator[str]:
    applies = True
    for part in re.split("[,;]", line):
        named = _NAMED.match(part)
        if named and named[1] not in _RULES_WITH_A_VALUE:
            applies, part = named[1] in OUR_BOTS, named[2]
        if applies:
            yield from re.sub(r":\s*", ":", part).split()


def is_disallowed(robots_txt: str, user_agent: str, url: str) -> bool:
    return not _parsed(robots_txt).can_fetch(url, user_agent)


@lru_cache(maxsize=64)
def _parsed(robots_txt: str) -> Protego:
    return Protego.parse(robots_txt)
