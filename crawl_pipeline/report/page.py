"""How the report is written out. All crawled text passes through Jinja's autoescape."""

import base64
import hashlib
import re
from functools import cache
from importlib import resources
from typing import Any

import jinja2

from crawl_pipeline.model.wording import all_masked, counted, printable, split_at_edit
from crawl_pipeline.warehouse.records import Record

_LONGEST_TEXT = 300
_LONGEST_CONTEXT = 120
_LONGEST_LINK = 2048


def render(content: Record) -> str:
    script = _file("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = _environment().get_template("report.html")
    # Masking comes first, since clipping or contrasting a URL can separate a secret from its name.
    content = all_masked(content)
    return printable(template.render(content, style=_file("report.css"), script=script, script_hash=digest))


@cache
def _file(name: str) -> str:
    return (resources.files(__package__) / name).read_text(encoding="utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_file),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "share": share,
        "clip": clip,
        "shorten": shorten,
        "contrast": contrast,
        "bytes": lambda text: len(printable(text).encode()),
    }
    environment.tests["web_address"] = is_web_address
    return environment


def is_web_address(value: Any) -> bool:
    """Whether the value may become a link. Only http(s) URLs do, so that `javascript:` and its like stay text."""
    return isinstance(value, str) and len(value) <= _LONGEST_LINK and bool(re.fullmatch(r"https?://\S+", value))


def share(fraction: float) -> str:
    """A percentage with two significant digits, and never an exponent."""
    percent = fraction * 100
    exponent = int(f"{percent:.1e}".partition("e")[2])
    return f"{percent:.{max(0, 1 - exponent)}f}%" if percent else "0%"


def clip(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def shorten(url: str, origin: str | None) -> str:
    """A URL of the main origin is shown as its path, but for the home page, whose lone slash is easy to miss."""
    is_inner = origin and url.startswith(f"{origin}/") and url != f"{origin}/"
    return clip(url.removeprefix(origin or "") if is_inner else url)


def contrast(text: str, other: str) -> tuple[str, str, str]:
    head, middle, tail = split_at_edit(text, other)
    return clip(head[::-1], _LONGEST_CONTEXT)[::-1], clip(middle), clip(tail, _LONGEST_CONTEXT)
