"""The ready-made queries in sql/examples/, called by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.warehouse.database import sql_text

DEFAULT_ROWS = 100


@dataclass(frozen=True)
class Example:
    name: str
    sql: str

    @property
    def summary(self) -> str:
        return self.sql.splitlines()[0].removeprefix("-- ")

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"\$(\w+)", self.sql)))

    @property
    def usage(self) -> str:
        return " ".join([self.name, *("[ROWS]" if name == "rows" else name.upper() for name in self.parameters)])

    def bind(self, arguments: Sequence[str]) -> dict[str, str | int]:
        """Each argument is a value, in the order of `usage`, or NAME=VALUE."""
        given: dict[str, str] = {}
        for place, argument in enumerate(arguments):
            named = re.fullmatch(r"(\w+)=(.*)", argument, re.DOTALL)
            name, value = (named[1].lower(), named[2]) if named else ([*self.parameters[place:], ""][0], argument)
            if name not in self.parameters or name in given:
                raise PipelineError(f"{argument!r} is not expected here. Write: {self.usage}")
            given[name] = value.strip()
        values: dict[str, str | int] = {}
        for name in self.parameters:
            if name == "rows":
                values[name] = _row_count(given.get(name, str(DEFAULT_ROWS)))
            elif given.get(name):
                values[name] = given[name]
            else:
                raise PipelineError(f"{name.upper()} is missing. Write: {self.usage}")
        return values


@cache
def examples() -> dict[str, Example]:
    files = (resources.files("crawl_pipeline") / "sql" / "examples").iterdir()
    names = sorted(file.name.removesuffix(".sql") for file in files if file.name.endswith(".sql"))
    return {name: Example(name, sql_text(f"examples/{name}")) for name in names}


def find_example(name: str) -> Example | None:
    return examples().get(name.lower().replace("-", "_"))


def listing() -> str:
    return "\n".join(f"{example.usage}\n    {example.summary}" for example in examples().values())


def _row_count(text: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text):
        raise PipelineError(f"ROWS must be a whole number, and {text!r} is not.")
    return int(text)
