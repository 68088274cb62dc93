"""Progress of long work. The code that does the work reports it, and a command may listen and draw it."""

from collections.abc import Callable

Listener = Callable[[str, float, float], None]
listeners: list[Listener] = []


def report(task: str, done: float, total: float) -> None:
    for listener in listeners:
        listener(task, done, total)
