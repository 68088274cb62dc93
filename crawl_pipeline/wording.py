"""Results in words, for terminals, alerts and Dagster alike."""

import re
from typing import Any

# Control characters, and those that turn the direction of writing.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Crawled text with its control characters spelled out, so that none reaches a terminal."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def diff_summary(summary: dict[str, Any]) -> str:
    parts = [f"{summary[kind]:,} {kind}" for kind in ("changed", "appeared", "disappeared", "unchanged")]
    extras = (
        (summary["redirects_changed"], "redirect change"),
        (summary["links_broken"], "newly broken link"),
        (summary["measurements_lost"], "lost measurement"),
    )
    return "; ".join([", ".join(parts), *(counted(number, noun) for number, noun in extras if number)])


def finding_detail(finding: dict[str, Any]) -> str:
    """What a row of `findings` says beyond its label and URL."""
    values = " -> ".join(value for value in (finding["value_before"], finding["value_now"]) if value)
    if finding["kind"] == "respelled":
        return f"{counted(finding['pages'], 'page')}, as in {values}"
    if finding["linked_from"]:
        more = f" and {finding['pages'] - 1:,} more" if finding["pages"] > 1 else ""
        return f"{values}, linked from {finding['linked_from'][0]}{more}"
    if finding["kind"].endswith("_changed") or finding["kind"] == "canonical_elsewhere":
        return f"{finding['value_before'] or '(none)'} -> {finding['value_now'] or '(none)'}"
    return f"was {values}" if values and not finding["value_now"] else values
