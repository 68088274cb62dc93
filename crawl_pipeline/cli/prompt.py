"""The shell's line editor."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import typer
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory

from crawl_pipeline.query import cookbook
from crawl_pipeline.query.asking import PUBLIC_VIEWS, OpenDay

# Finds the word to complete, with the dot of a command. It is matched against the text before the cursor, reversed.
_WORD = re.compile(r"^\w*\.$|^\w*")


def typed_entries(day: OpenDay, commands: Iterable[str], is_complete: Callable[[str], bool]) -> Iterator[str]:
    folder = Path(typer.get_app_dir("crawl-pipeline"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    words = _words_to_complete(day) | {command.split()[0]: "command" for command in commands}
    session: PromptSession[str] = PromptSession(
        "sql> ",
        prompt_continuation="...> ",
        multiline=Condition(lambda: not is_complete(session.default_buffer.text)),
        history=FileHistory(folder / "history"),
        auto_suggest=AutoSuggestFromHistory(),
        completer=WordCompleter(list(words), ignore_case=True, meta_dict=words, pattern=_WORD),
        complete_while_typing=False,
    )
    while True:
        try:
            yield session.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _words_to_complete(day: OpenDay) -> dict[str, str]:
    """Maps each word to its kind, such as view or column. The likeliest kinds come first."""
    query = day.db.execute
    columns = query("select column_name from duckdb_columns() where table_name in $views", views=list(PUBLIC_VIEWS))
    groups = {
        "view": [view for view in PUBLIC_VIEWS if view not in day.absent],
        "example": list(cookbook.examples()),
        "column": sorted(name for (name,) in columns.fetchall() if name),
        "keyword": [name for (name,) in query("select keyword_name from duckdb_keywords()").fetchall()],
    }
    words: dict[str, str] = {}
    for kind, names in groups.items():
        words |= {name: kind for name in names if name not in words}
    return words
