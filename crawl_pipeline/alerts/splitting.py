"""Fits a message to a service that takes only so much at a time."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from crawl_pipeline.alerts.messages import Message

# This is enough for the diagnosis, the link and each of ten pages to have a part of its own.
MOST_PARTS = 12
# A service with less room than this usually charges for each part, so the brief text is chosen sooner.
_SMS_SIZE = 500
_FEW_SMS = 3
_CUT_SHORT = "(cut short)"


def parts_for(service: Any, message: Message) -> list[tuple[str, str]]:
    """The title and text of each message to send to an apprise service. Texts are split at line ends."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    has_titles = service.title_maxlen > 0
    room = service.body_maxlen - service.overflow_buffer
    if has_titles and service.overflow_amalgamate_title:
        room -= len(f"{message.title} ({MOST_PARTS}/{MOST_PARTS})".encode())
    body_format = service.resolve_format(NotifyFormat.TEXT)

    def fits(text: str) -> bool:
        sent = convert_between(NotifyFormat.TEXT, body_format, text)  # Escaping can make the text longer.
        size = len(sent.encode()) if service.maxlen_in_bytes else len(sent)
        return size <= room and not 0 < service.body_max_line_count <= text.count("\n")

    # Where a service has no titles, apprise would repeat the title in every part. Here only the first part gets it.
    heading = [] if has_titles else [message.title]
    if service.body_maxlen <= 0 or fits("\n".join([*(f"<b>{line}</b><br />" for line in heading), message.text])):
        return [(message.title, message.text)]
    texts = _packed([*heading, *message.text.splitlines()], fits)
    if len(texts) > (_FEW_SMS if room < _SMS_SIZE else MOST_PARTS):
        texts = _packed([*heading, *(message.brief or message.text).splitlines()], fits)
    if len(texts) > MOST_PARTS:
        texts[MOST_PARTS - 1 :] = [_CUT_SHORT]
    return [(f"{message.title} ({n}/{len(texts)})" if has_titles else "", text) for n, text in enumerate(texts, 1)]


def _packed(lines: list[str], fits: Callable[[str], bool]) -> list[str]:
    texts: list[str] = []
    for piece in (piece for line in lines for piece in _wrapped(line, fits)):
        if texts and fits(joined := f"{texts[-1]}\n{piece}"):
            texts[-1] = joined
        elif piece:
            texts.append(piece)
    return texts


def _wrapped(line: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """A line that is too long by itself is broken at a space if it can be, so that its URL stays whole."""
    while line and not fits(line):
        longest = max(1, bisect_left(range(len(line)), True, key=partial(_overflows, line, fits)))
        end = space if (space := line.rfind(" ", 0, longest + 1)) > 0 else longest
        yield line[:end]
        line = line[end:].lstrip()
    yield line


def _overflows(line: str, fits: Callable[[str], bool], last: int) -> bool:
    return not fits(line[: last + 1])
