"""Which files make up a day, and the chunk or rejection that each gave."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from functools import cached_property

from crawl_pipeline.errors import DamagedError
from crawl_pipeline.extract.chunks import Task, chunk_facts
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.model.manifests import Chunk, ChunkFacts, Rejection
from crawl_pipeline.warehouse.site import InputFile, Site


class DayChunks:
    """A day's own files, and in a `carry_forward` site those of earlier days that it has not replaced."""

    def __init__(self, site: Site, day: str) -> None:
        self._site = site
        self._day = day
        self._warehouse = site.project.warehouse
        self.shaping = Shaping.of(site.settings, site.scope(day)["rewrite"])
        self._facts: dict[str, ChunkFacts | Rejection] = {}
        self._incomplete: set[str] = set()

    def version(self, file: InputFile) -> str:
        assert file.digest, "the site must be opened with hashing"
        return file.kept_version or self.shaping.version(file.digest)

    def files(self) -> list[InputFile]:
        """Lists the files by day and then name."""
        files, _ = self._stack_days()
        return sorted(files, key=lambda file: (file.day, file.name))

    def carried_removals(self) -> dict[str, str]:
        """Maps each name that gives no chunk, because an earlier day hid an older file of that name, to that day."""
        _, hidden = self._stack_days()
        names = {chunk.name for chunk in self.chunks()}
        return {name: day for name, day in hidden.items() if day != self._day and name not in names}

    def pending(self) -> list[Task]:
        """The files that are yet to be read."""
        while unknown := {self.version(file): file for file in self.files() if self.version(file) not in self._facts}:
            self._facts |= chunk_facts(self._warehouse, list(unknown.keys() - self._incomplete))
            self._incomplete -= unknown.keys()
            tasks = []
            for version, file in unknown.items():
                if version in self._facts:
                    continue
                path = self._site.crawls / file.day / file.name
                if file.info:
                    tasks.append(Task(path, file.info, version))
                elif file.kept_version:
                    raise DamagedError(f"{path} is gone, and its chunk {self._warehouse.chunk(version)} is missing too")
                elif file.was_ignored:
                    self._facts[version] = Rejection(ignored=True)
                else:
                    self._facts[version] = Rejection(unreadable="the file was deleted before it was read")
            if tasks:
                return tasks
        return []

    def try_again(self) -> None:
        """Arranges to read again the day's rejected files, and any file whose chunk has lost its links."""
        for file in self.files():
            version = self.version(file)
            if file.info and file.day == self._day:
                self._warehouse.rejection(version).delete()
            links, pages = self._warehouse.chunk_files(version)
            if pages.exists() and not links.exists():
                self._incomplete.add(version)

    def chunks(self, left_out: Container[str] = ()) -> list[Chunk]:
        """Returns the chunks of the files not `left_out`, identical ones once. No file may be pending."""
        chunks: dict[str, Chunk] = {}
        for file in self.files():
            version = self.version(file)
            if isinstance(facts := self._facts[version], ChunkFacts) and file.name not in left_out:
                # A later day's copy must outrank what came between the two.
                if version in chunks and chunks[version].day < file.day:
                    del chunks[version]
                chunks.setdefault(version, facts.as_chunk(file.name, file.day, version, file.digest))
        return list(chunks.values())

    def rejections(self) -> dict[InputFile, Rejection]:
        found = ((file, self._facts[self.version(file)]) for file in self.files())
        return {file: facts for file, facts in found if isinstance(facts, Rejection)}

    def _stack_days(self) -> tuple[list[InputFile], dict[str, str]]:
        """Returns the files that count, and the last day that removed or replaced a file of each name.

        An earlier day's unreadable file does not replace an older one.
        """
        days = [day for day in self._site.folders if day < self._day and self._site.settings.carry_forward]
        by_name: dict[str, InputFile] = {}
        hidden: dict[str, str] = {}
        for day in (*days, self._day):
            for name in self._site.day_files(day).removed:
                if by_name.pop(name, None):
                    hidden[name] = day
            for file in self._files_of(day):
                facts = self._facts.get(self.version(file))
                if day == self._day or not (isinstance(facts, Rejection) and facts.unreadable):
                    if file.name in by_name:
                        hidden[file.name] = day
                    by_name[file.name] = file
        return list(by_name.values()), hidden

    def _files_of(self, day: str) -> list[InputFile]:
        """A deleted file of a day with other `rewrite` rules may have been read again since, to be carried."""
        files = self._site.day_files(day).files
        if not any(file.kept_version for file in files) or self._site.scope(day)["rewrite"] == self.shaping.rewrite:
            return files
        return [self._as_last_read(file) if file.kept_version else file for file in files]

    def _as_last_read(self, file: InputFile) -> InputFile:
        readings = (chunk for chunk in self._readings[file.day, file.name] if chunk.digest in (None, file.digest))
        return replace(file, kept_version=next((chunk.version for chunk in readings), file.kept_version))

    @cached_property
    def _readings(self) -> dict[tuple[str, str], list[Chunk]]:
        """The published chunks of each day and name, latest first. Days with this day's rules come before others."""
        days = (self._day, *self._site.days_before(self._day))
        manifests = filter(None, map(self._site.manifest, days))
        readings = defaultdict(list)
        for manifest in sorted(manifests, key=lambda each: each.scope["rewrite"] != self.shaping.rewrite):
            for chunk in manifest.chunks:
                readings[chunk.day, chunk.name].append(chunk)
        return readings
