"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="Default: table.")]
ProjectOption = Annotated[
    Path | None, typer.Option("--project", metavar="DIR", help="The project folder. Default: the current one.")
]
SiteOption = Annotated[str | None, typer.Option("--site", metavar="SITE", help="May be left out if there is one site.")]
SitesOption = Annotated[str | None, typer.Option("--site", metavar="SITE", help="Default: every site.")]
DayOption = Annotated[str | None, typer.Option("--day", metavar="YYYY-MM-DD", help="Default: the latest.")]
NamedDayOption = Annotated[str, typer.Option("--day", metavar="YYYY-MM-DD", help="Required.")]
