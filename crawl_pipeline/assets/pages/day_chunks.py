"""Which files make up a day, and the chunk or rejection that each gave."""

from collections.abc import Container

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
        """Lists the files by day and then name. An earlier day's unreadable file does not replace an older one."""
        days = [day for day in self._site.folders if day < self._day and self._site.settings.carry_forward]
        by_name: dict[str, InputFile] = {}
        for day in (*days, self._day):
            own = self._site.day_files(day)
            for name in own.removed:
                by_name.pop(name, None)
            for file in own.files:
                facts = self._facts.get(self.version(file))
                if day == self._day or not (isinstance(facts, Rejection) and facts.unreadable):
                    by_name[file.name] = file
        return sorted(by_name.values(), key=lambda file: (file.day, file.name))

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
                chunks.setdefault(version, facts.as_chunk(file.name, file.day, version))
        return list(chunks.values())

    def rejections(self) -> dict[InputFile, Rejection]:
        found = ((file, self._facts[self.version(file)]) for file in self.files())
        return {file: facts for file, facts in found if isinstance(facts, Rejection)}
