"""Which chunks make up a day, and the manifest that publishes them."""

from collections import defaultdict

from crawl_pipeline.assets.build import Build
from crawl_pipeline.assets.pages.file_notes import named
from crawl_pipeline.assets.pages.merge import NOTHING_READ, merge
from crawl_pipeline.assets.pages.replacement import settle_files
from crawl_pipeline.assets.pages.revisits import find_lenders, has_revisits
from crawl_pipeline.assets.staleness import Check
from crawl_pipeline.errors import CheckFailedError, DamagedError
from crawl_pipeline.extract.chunks import Shaping, Task, chunk_facts, extract
from crawl_pipeline.model.wording import counted
from crawl_pipeline.warehouse.layout import Record, stage_json
from crawl_pipeline.warehouse.site import MANIFEST, InputFile, Site

_UNREADABLE_INPUT = 2


class DayChunks:
    """The files that stand for a day: its own, and in a `carry_forward` site those that it has not replaced."""

    def __init__(self, site: Site, day: str) -> None:
        self._site = site
        self._day = day
        self._warehouse = site.project.warehouse
        self.shaping = Shaping(site.scope(day)["rewrite"], site.settings.columns)
        self.facts: dict[str, Record] = {}
        self._left_out: set[str] = set()
        self._incomplete: set[str] = set()

    def version(self, file: InputFile) -> str:
        assert file.digest, "the site must be opened with hashing"
        return file.kept_version or self.shaping.version(file.digest)

    def files(self) -> list[InputFile]:
        """Oldest day first, then by name. An earlier day's file that is known to be unreadable replaces nothing."""
        days = [day for day in self._site.folders if day < self._day and self._site.settings.carry_forward]
        by_name: dict[str, InputFile] = {}
        for day in (*days, self._day):
            own = self._site.day_files(day)
            for name in own.removed:
                by_name.pop(name, None)
            for file in own.files:
                if day == self._day or "unreadable" not in self.facts.get(self.version(file), {}):
                    by_name[file.name] = file
        files = (file for name, file in by_name.items() if name not in self._left_out)
        return sorted(files, key=lambda file: (file.day, file.name))

    def leave_out(self, names: set[str]) -> None:
        self._left_out = names

    def entry(self, file: InputFile) -> Record:
        return {"name": file.name, "day": file.day, "version": self.version(file), **self.facts[self.version(file)]}

    def by_kind(self) -> dict[str, list[Record]]:
        """The files' entries, as `chunks`, `ignored` or `unreadable`. Identical crawl files count once."""
        listed: dict[str, list[Record]] = defaultdict(list)
        seen: set[str] = set()
        for entry in map(self.entry, self.files()):
            kind = next((kind for kind in ("unreadable", "ignored") if kind in entry), "chunks")
            if kind != "chunks" or entry["version"] not in seen:
                listed[kind].append(entry)
            seen.add(entry["version"])
        return listed

    def try_again(self) -> None:
        """Makes pending the day's files that were refused, and those whose chunk has lost a part."""
        for file in self.files():
            version = self.version(file)
            if file.info and file.day == self._day:
                self._warehouse.verdict(version).delete()
            links, pages = self._warehouse.chunk_files(version)
            if pages.exists() and not links.exists():
                self._incomplete.add(version)

    def pending(self) -> list[Task]:
        """The files that are yet to be read."""
        while unknown := {self.version(file): file for file in self.files() if self.version(file) not in self.facts}:
            self.facts |= chunk_facts(self._warehouse, list(unknown.keys() - self._incomplete))
            self._incomplete -= unknown.keys()
            tasks = []
            for version, file in unknown.items():
                if version in self.facts:
                    continue
                if file.info:
                    tasks.append(Task(self._site.crawls / file.day / file.name, file.info, version))
                elif file.kept_version:
                    raise DamagedError(
                        f"{self._site.crawls / file.day / file.name} is gone, and its chunk "
                        f"{self._warehouse.chunk(version)} is missing too"
                    )
                else:
                    self.facts[version] = {"unreadable": "the file was deleted before it was read"}
            if tasks:
                return tasks
        return []


def build_pages(build: Build) -> None:
    site, day = build.site, build.day
    chunks = DayChunks(site, day)
    if build.forced:
        chunks.try_again()
    while tasks := chunks.pending():
        extract(tasks, chunks.shaping, build.warehouse, site.project.settings.memory_limit)

    own, earlier = site.day_files(day), site.manifest(day)
    entries = [chunks.entry(file) | {"digest": file.digest} for file in own.files]
    deleted = {file.name for file in own.files if file.kept_version}
    _complete_input(build, chunks.by_kind())
    with build.database() as db:
        files, replaced = settle_files(db, build.warehouse, entries, deleted, earlier, own.removed)
        chunks.leave_out({file.name for file in own.files} - {file["name"] for file in files})
        listed = chunks.by_kind()
        borrows = has_revisits(listed["chunks"])
        lenders = find_lenders(db, build.warehouse, listed["chunks"], _archives_so_far(site, day)) if borrows else []
        merged = merge(db, build.warehouse, listed["chunks"], lenders, chunks.shaping.rewrite)
    ignored = {file["name"]: file["ignored"] for file in listed["ignored"] if file["day"] == day}
    manifest = build.record(
        _complete_input(build, listed),
        facts=merged.facts,
        scope=build.inputs["scope"],
        merged=merged.version,
        chunks=listed["chunks"],
        lenders=lenders,
        lender_pool=build.plan.lender_pool(day) if borrows else None,
        files=files,
        replaced=replaced,
        removed=own.removed,
        ignored=sorted([*own.ignored, *(named(name, kind) for name, kind in ignored.items())]),
    )
    stage_json(build.staging / MANIFEST, manifest)


def _complete_input(build: Build, listed: dict[str, list[Record]]) -> Check:
    folder = build.site.crawls / build.day
    faults = [f"{folder / file['name']}: {file['unreadable'].rstrip('.')}." for file in listed["unreadable"]]
    if not faults and not any(chunk["answers"] or chunk["links"] for chunk in listed["chunks"]):
        names = [named(file["name"], file.get("ignored")) for file in (*listed["chunks"], *listed["ignored"])]
        faults = [f"{folder}: {NOTHING_READ}{' (read: ' + ', '.join(names[:5]) + ')' if names else ''}."]
    if faults:
        more = [f"And {len(faults) - 10:,} more files."] if len(faults) > 10 else []
        raise CheckFailedError("complete_input", "\n".join(faults[:10] + more), _UNREADABLE_INPUT)
    return Check("complete_input", True, f"{counted(len(listed['chunks']), 'file')} read to the end.")


def _archives_so_far(site: Site, day: str) -> list[Record]:
    """Those that this day and earlier ones were published with, oldest first. A lender outlives its own day."""
    manifests = [manifest for each in (day, *site.days_before(day)) if (manifest := site.manifest(each))]
    current = {chunk["version"]: chunk for manifest in manifests[::-1] for chunk in manifest["chunks"]}
    lenders = {chunk["version"]: chunk for manifest in manifests for chunk in manifest["lenders"]}
    warehouse = site.project.warehouse
    outlived = [
        chunk
        for version, chunk in lenders.items()
        if version not in current and all(file.exists() for file in warehouse.chunk_files(version))
    ]
    archives = (chunk for chunk in (*outlived, *current.values()) if chunk["datasource"] in ("warc", "wacz"))
    return sorted(archives, key=lambda chunk: chunk["day"])
