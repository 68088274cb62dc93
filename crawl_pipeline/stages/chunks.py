"""Which chunks make up a day, and the manifest that publishes them."""

from collections import defaultdict

from crawl_pipeline.errors import CheckFailedError, PipelineError
from crawl_pipeline.project.plan import Check
from crawl_pipeline.project.site import MANIFEST, InputFile, Site
from crawl_pipeline.stages.base import Build
from crawl_pipeline.stages.extract import Shaping, Task, chunk_facts, extract
from crawl_pipeline.stages.merge import NOTHING_READ, merge
from crawl_pipeline.stages.revisits import find_lenders, has_revisits
from crawl_pipeline.warehouse import Record, stage_json
from crawl_pipeline.wording import counted

_UNREADABLE_INPUT = 2


class DayChunks:
    """The files that stand for a day: its own, and in a `carry_forward` site those that it has not replaced."""

    def __init__(self, site: Site, day: str) -> None:
        self._site = site
        self._day = day
        self._warehouse = site.project.warehouse
        self.shaping = Shaping(site.scope(day)["rewrite"], site.settings.columns)
        self.facts: dict[str, Record] = {}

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
        return sorted(by_name.values(), key=lambda file: (file.day, file.name))

    def pending(self) -> list[Task]:
        """The files that are yet to be read."""
        while unknown := {self.version(file): file for file in self.files() if self.version(file) not in self.facts}:
            self.facts |= chunk_facts(self._warehouse, list(unknown))
            tasks = []
            for version, file in unknown.items():
                if version in self.facts:
                    continue
                if file.info:
                    tasks.append(Task(self._site.crawls / file.day / file.name, file.info, version))
                elif file.kept_version:
                    raise PipelineError(
                        f"{self._site.crawls / file.day / file.name}: both this file and its chunk "
                        f"{self._warehouse.chunk(version)} are gone. Restore either, with the rest of that day."
                    )
                else:
                    self.facts[version] = {"unreadable": "the file was deleted before it was read"}
            if tasks:
                return tasks
        return []


def build_pages(build: Build) -> None:
    site, day = build.site, build.day
    chunks = DayChunks(site, day)
    if build.forced:  # a file that was refused gets another try
        for file in site.day_files(day).files:
            if file.info:
                build.warehouse.verdict(chunks.version(file)).delete()
    while tasks := chunks.pending():
        extract(tasks, chunks.shaping, build.warehouse, site.project.settings.memory_limit)

    listed: dict[str, list[Record]] = defaultdict(list)
    seen: set[str] = set()
    for file in chunks.files():
        version = chunks.version(file)
        facts = chunks.facts[version]
        kind = next((kind for kind in ("unreadable", "ignored") if kind in facts), "chunks")
        if kind != "chunks" or version not in seen:  # identical files count once
            listed[kind].append({"name": file.name, "day": file.day, "version": version, **facts})
        seen.add(version)
    check = _complete_input(build, listed)

    borrows = has_revisits(listed["chunks"])
    with build.database() as db:
        lenders = find_lenders(db, build.warehouse, listed["chunks"], _earlier_chunks(site, day)) if borrows else []
        merged = merge(db, build.warehouse, listed["chunks"], lenders, chunks.shaping.rewrite)
    own = site.day_files(day)
    manifest = build.record(
        check,
        facts=merged.facts,
        scope=build.inputs["scope"],
        merged=merged.version,
        chunks=listed["chunks"],
        lenders=lenders,
        lender_pool=build.plan.lender_pool(day) if borrows else None,
        files=[{"name": file.name, "digest": file.digest, "version": chunks.version(file)} for file in own.files],
        removed=own.removed,
        ignored=sorted([*own.ignored, *(file["name"] for file in listed["ignored"] if file["day"] == day)]),
    )
    stage_json(build.staging / MANIFEST, manifest)


def _complete_input(build: Build, listed: dict[str, list[Record]]) -> Check:
    folder = build.site.crawls / build.day
    faults = [f"{folder / file['name']}: {file['unreadable'].rstrip('.')}." for file in listed["unreadable"]]
    if not faults and not any(chunk["answers"] or chunk["links"] for chunk in listed["chunks"]):
        names = [file["name"] for file in (*listed["chunks"], *listed["ignored"])]
        faults = [f"{folder}: {NOTHING_READ}{' (read: ' + ', '.join(names[:5]) + ')' if names else ''}."]
    if faults:
        more = [f"And {len(faults) - 10:,} more files."] if len(faults) > 10 else []
        raise CheckFailedError("complete_input", "\n".join(faults[:10] + more), _UNREADABLE_INPUT)
    return Check("complete_input", True, f"{counted(len(listed['chunks']), 'file')} read to the end.")


def _earlier_chunks(site: Site, day: str) -> list[Record]:
    """The archives of earlier published days, oldest first."""
    manifests = [site.manifest(earlier) for earlier in site.days_before(day)]
    chunks = (chunk for manifest in reversed(manifests) if manifest for chunk in manifest["chunks"])
    return [chunk for chunk in chunks if chunk["datasource"] in ("warc", "wacz")]
