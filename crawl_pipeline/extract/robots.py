"""What robots meta tags, X-Robots-Tag headers and robots.txt say, by Google's rules."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import NamedTuple

from protego import Protego

OUR_BOTS = ("robots", "googlebot")
_RULES_WITH_A_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_NAMED = re.compile(r"\s*+([a-z][\w-]*+)\s*+:(.*)")
# The commas of "Friday, June 25, 2027" do not end the rule.
_DATE_COMMAS = re.compile(
    r"(unavailable_after\s*+:)\s*+(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*+,)?(?:(\s*+[a-z]++ \d\d?),)?"
)
_AGENT_LINE = re.compile(
    r"(?:^|(?<=\r))[ \t]*+user[- ]?agent[ \t:]++([\w-]++).*?(?=\r|$)", re.IGNORECASE | re.MULTILINE
)
_GROUP_LINE = re.compile(r"^[ \t]*+(user[- ]?agent|(?:dis)?allow)[ \t:]++([^\s#]*)", re.IGNORECASE | re.MULTILINE)


class Directives(NamedTuple):
    noindex: bool
    nofollow: bool


def directives(text: str) -> Directives:
    """Combines the rules of several tags or headers, given one on each line."""
    rules = {rule for part in _parts_for_us(text) for rule in re.sub(r":\s*", ":", part).split()}
    return Directives(bool(rules & {"noindex", "none"}), bool(rules & {"nofollow", "none"}))


def unavailable_after(text: str) -> datetime | None:
    """The earliest time, in UTC, after which the tags or headers count as noindex."""
    rules = (part.partition(":") for part in _parts_for_us(text))
    dates = (_date(value.strip().upper()) for name, _, value in rules if name.strip() == "unavailable_after")
    return min(filter(None, dates), default=None)


def _parts_for_us(text: str) -> Iterator[str]:
    for line in _DATE_COMMAS.sub(r"\1\2", text.lower()).splitlines():
        applies = True
        for part in re.split("[,;]", line):
            named = _NAMED.match(part)
            if named and named[1] not in _RULES_WITH_A_VALUE:
                applies, part = named[1] in OUR_BOTS, named[2]
            if applies:
                yield part


def _date(text: str) -> datetime | None:
    """Parses an ISO 8601, RFC 822 or RFC 850 date. Any other gives None, since Google ignores it."""
    try:
        if re.match(r"\d{4}", text):
            moment = datetime.fromisoformat(re.sub(" ?(UTC|GMT)$", "Z" if ":" in text else "", text))
        else:
            moment = parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except ValueError, OverflowError:
        return None


def is_disallowed(robots_txt: str, user_agent: str, url: str) -> bool:
    """Whether robots.txt forbids the URL to googlebot (or else to *), or in a group that names the crawler."""
    rules, agents = _parsed(robots_txt)
    return not all(rules.can_fetch(url, agent) for agent in _applying(agents, user_agent))


def disallow_patterns(robots_txt: str, user_agent: str) -> list[str]:
    """The patterns of the Disallow lines in the groups that `is_disallowed` goes by."""
    applying = _applying(_parsed(robots_txt)[1], user_agent)
    patterns, applies, was_rule = [], False, False
    for directive, value in _GROUP_LINE.findall(robots_txt.replace("\r", "\n")):
        is_rule = directive.lower().endswith("allow")
        if not is_rule:
            applies = value.lower().partition("/")[0] in applying or (applies and not was_rule)
        elif applies and value and directive.lower() == "disallow":
            patterns.append(value)
        was_rule = is_rule
    return patterns


def _applying(agents: set[str], user_agent: str) -> set[str]:
    own = agents.intersection(re.findall(r"[\w-]+", user_agent.lower()))
    return {"googlebot" if "googlebot" in agents else "*", *own}


@lru_cache(maxsize=64)
def _parsed(robots_txt: str) -> tuple[Protego, set[str]]:
    """The rules, and the agents that they name. Only the product token counts, so Googlebot/2.1 is googlebot."""
    agents = {agent.lower() for agent in _AGENT_LINE.findall(robots_txt)}
    return Protego.parse(_AGENT_LINE.sub(r"user-agent: \1", robots_txt)), agents
