"""How far long work has come. The stages report it; a command may listen, and draw it."""

from collections.abc import Callable

Listener = Callable[[str, float, float], None]
listeners: list[Listener] = []


def report(task: str, done: float, total: float) -> None:
    for listener in listeners:
        listener(task, done, total)
