"""What the warehouse records of a chunk, a merged folder and a day. A key that older files lack has a default."""

from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

Scope = dict[str, Any]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class Check(NamedTuple):
    name: str
    passed: bool
    message: str
    exit_code: int = 1  # The command's exit status, if the check failed.


class Rejection(_Stored):
    """Why a file gave no chunk. An unreadable file fails its day, and an ignored one does not."""

    unreadable: str | None = None
    ignored: bool | str = False  # What the file is, where its reader could tell.


class ChunkFacts(_Stored):
    """What a crawl file held: its format, its fields and its numbers of rows."""

    datasource: str
    fields: list[str] | None = None  # The compared fields that it can give. Format version 1 did not record them.
    unread_columns: list[str] | None = None
    links: int = 0
    fetches: int = 0
    answers: int = 0
    revisits: int = 0
    bad_pages: int = 0

    @property
    def is_archive(self) -> bool:
        return self.datasource in ("warc", "wacz")

    @property
    def is_link_table(self) -> bool:
        """Whether its links name their own sources. A workbook's do, even if it has a sheet of pages too."""
        return self.links > 0 and not self.is_archive and self.datasource != "advertools"

    def as_chunk(self, name: str, day: str, version: str, digest: str | None = None) -> Chunk:
        return Chunk(**dict(self), name=name, day=day, version=version, digest=digest)


class Chunk(ChunkFacts):
    name: str
    day: str
    version: str
    digest: str | None = None  # The hash of its file. Format version 1 did not record it here.


class DayFile(_Stored):
    """One of a day's own files.

    Changes to a day's files are numbered. `came` is the change that added this file, and `missed` is the one at which
    it was first found deleted. Each is 0 where it does not apply.
    """

    name: str
    digest: str
    version: str
    # This is the day on which it arrived, which is earlier for a file taken over from a forgotten day.
    day: str | None = None
    came: int = 0
    missed: int = 0


class ReplacedFile(DayFile):
    by: list[str]
    until: str  # The last day on which it can be restored.


class DayFacts(_Stored):
    """What a day holds, and what its files could know."""

    fetches: int
    only_measured: int
    documents: int
    pages: int
    bad_pages: int
    links: int
    links_known: bool
    redirects_known: bool


class MergedManifest(_Stored):
    """merged.json: the chunks that a merged folder was made from."""

    chunks: list[str]
    chunk_links: list[str]
    borrows: bool
    respells: bool = False  # Whether it holds the current spelling of URLs that its chunks spell in another way.
    has_older_urls: bool = True  # Whether it predates the rule that gives each percent-escape one spelling.
    facts: DayFacts


class Manifest(_Stored):
    """chunks.json: what makes up a published day."""

    inputs: dict[str, Any]
    checks: list[Check]
    facts: DayFacts
    scope: Scope
    merged: str
    respells: bool = False  # This repeats the merged folder's, so that its files are known without opening it.
    chunks: list[Chunk]
    lenders: list[Chunk]
    lender_pool: str | None = None
    files: list[DayFile]
    replaced: list[ReplacedFile] = []
    removed: list[str]
    # With `carry_forward`, this maps the name of each file that an earlier day dropped to that day.
    carried_removals: dict[str, str] = {}
    ignored: list[str]  # A name may be followed by what kind of file it is, in brackets.

    def ignores(self, name: str) -> bool:
        return any(each == name or each.startswith(f"{name} (") for each in self.ignored)
