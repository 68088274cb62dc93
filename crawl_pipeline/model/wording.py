"""Results in words, for terminals, alerts and Dagster alike."""

import operator
import re
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

# Control characters, and those that turn the direction of writing.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_MASK = "***"
# A parameter's start in a query, a fragment or a path. In a nested URL its punctuation is escaped once or more.
_PARAMETER = re.compile(
    r"""(?P<lead> [?&;\#] | %(?:25)*(?:3F|26|3B|23) )
        (?P<name> (?: [\w.\[\]$-] | %(?:25)*(?:5[BDF]|2[DE]) ){1,100} )
        (?: = | (?P<escape> %(?:25)* ) 3D )""",
    re.IGNORECASE | re.VERBOSE,
)
# Names are matched in lower case and without punctuation.
_SECRET_NAME = re.compile(
    r""" .* ( token | secret | passw(or)?d | pwd | passphrase | passcode | signature | credentials? | jwt | hmac
            | authorization | (auth|access|reset|verification)code | sess(ion)?(id|key) | assertion
            | (api|app|access|auth|client|consumer|license|private|secret|subscription)key(id)? ) \d*
       | aspsessionid.* | sid | sig | auth | bearer | pass | pw | otp | [cx]srf | cfid | oscsid | zenid | samlresponse
    """,
    re.VERBOSE,
)
# These are as often ordinary, as in `code=US` or `key=colour`, so they are masked only with a value like a key.
_DOUBTFUL_NAME = re.compile(r".*(key|session|nonce)|code|ticket|hash")
_KEY_LIKE = re.compile(r"(?=.*[\dA-Z]).{12,}|[a-z]{20,}")
_JUDGED_LENGTH = 64
_URL_PASSWORD = re.compile(r"(://[^\s/?#@:]*:)[^\s/?#]+(?=@)")


def masked(text: str) -> str:
    """The text with the tokens, keys, signatures, session ids and passwords in its URLs replaced by stars."""
    pieces, position = [], 0
    for parameter in _PARAMETER.finditer(text):
        if parameter.start() >= position and (secret := _secret_after(parameter)):
            pieces += [text[position : parameter.end()], _MASK]
            position = parameter.end() + len(secret)
    return _URL_PASSWORD.sub(rf"\1{_MASK}", "".join([*pieces, text[position:]]))


def all_masked(value: Any) -> Any:
    """A copy of nested dictionaries, lists and named tuples, with each text in them masked."""
    if isinstance(value, str):
        return masked(value)
    if isinstance(value, dict):
        return {key: all_masked(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(map(all_masked, value))
    return value


def _secret_after(parameter: re.Match[str]) -> str | None:
    name = re.sub(r"[\W_]", "", unquote(unquote(parameter["name"])).lower())
    is_certain = _SECRET_NAME.fullmatch(name)
    if not (is_certain or _DOUBTFUL_NAME.fullmatch(name)):
        return None
    # The value ends with its parameter, or with its URL in a sentence. An escaped `&` ends it only in a nested URL.
    ends = [r"[&#\s\"<>]", r"[.,)]\s"]
    if parameter["lead"] == ";":
        ends.append("[?;]")
    if escape := parameter["escape"]:
        ends.append(f"{escape}(?:26|23)")
    value = re.compile(f"(?:(?!{'|'.join(ends)}).)*")
    text, start = parameter.string, parameter.end()
    # Only the start of the value is tested, since a long URL full of doubtful names would otherwise take minutes.
    judged = value.match(text, start, start + _JUDGED_LENGTH)
    found = value.match(text, start) if is_certain or (judged and _KEY_LIKE.fullmatch(judged[0])) else None
    return found[0] if found else None


def printable(text: str) -> str:
    """Crawled text with its control characters spelled out, so that none reaches a terminal."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: list[str], most: int = 5, between: str = ", ") -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return between.join(names[:most]) + more


def split_at_edit(text: str, other: str) -> tuple[str, str, str]:
    """Splits `text` into the start that it shares with `other`, the words that differ, and the shared end."""
    words, others = (re.findall(r"\w+(?:\.\d+)*|\W", each) for each in (text, other))
    start = _common_start(words, others)
    end = len(words) - _common_start(words[start:][::-1], others[start:][::-1])
    return "".join(words[:start]), "".join(words[start:end]), "".join(words[end:])


def _common_start(words: list[str], others: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, words, others, strict=False)))


def open_incidents(facts: dict[str, Any]) -> str:
    """Counts a day's open incidents, as "1 critical incident and 2 warnings". It is '' if there are none."""
    counts = ((facts["critical"], "critical incident"), (facts["warnings"], "warning"))
    return " and ".join(counted(number, noun) for number, noun in counts if number)


def diff_summary(summary: dict[str, Any]) -> str:
    parts = [f"{summary[kind]:,} {kind}" for kind in ("changed", "appeared", "disappeared", "unchanged")]
    extras = (
        (summary.get("others_changed", 0), "page", " changed in fields of your own"),
        (summary["redirects_changed"], "redirect change", ""),
        (summary["links_broken"], "newly broken link", ""),
        (summary["measurements_lost"], "lost measurement", ""),
    )
    return "; ".join([", ".join(parts), *(counted(number, noun) + rest for number, noun, rest in extras if number)])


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
