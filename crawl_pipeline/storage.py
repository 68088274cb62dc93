"""Files on local disk or S3, behind one interface."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from crawl_pipeline.errors import PipelineError


@dataclass(frozen=True)
class FileInfo:
    size: int
    modified: float
    stamp: str  # differs whenever the file has been written again


@dataclass(frozen=True)
class Location:
    """A file or folder: an absolute path or an s3:// URL."""

    url: str

    @classmethod
    def parse(cls, text: str, relative_to: Path = Path()) -> "Location":
        if text.startswith("s3://"):
            return cls(text.rstrip("/"))
        if "://" in text:
            raise PipelineError(f"{text}: only local paths and s3:// URLs are supported.")
        return cls(str((relative_to / Path(text).expanduser()).resolve()))

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.url}/{name}")

    def __str__(self) -> str:
        return self.url

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.url.rpartition("/")[0])

    @property
    def is_local(self) -> bool:
        return not self.url.startswith("s3://")

    @property
    def filesystem(self) -> Any:
        if self.is_local:
            return LocalFileSystem()
        # The default caches read far more than is asked for, and hide new files.
        return fsspec.filesystem("s3", default_cache_type="none", use_listings_cache=False)

    def exists(self) -> bool:
        return bool(self.filesystem.exists(self.url))

    def is_folder(self) -> bool:
        return bool(self.filesystem.isdir(self.url))

    def info(self) -> FileInfo:
        return _file_info(self.filesystem.info(self.url))

    def entries(self) -> dict[str, bool]:
        """The names directly inside this folder, and whether each is a folder."""
        try:
            if self.is_local:
                return {entry.name: entry.is_dir() for entry in os.scandir(self.url)}
            found = self.filesystem.ls(self.url, detail=True)
        except FileNotFoundError:
            return {}
        start = len(self.url.removeprefix("s3://")) + 1
        return {name: info["type"] == "directory" for info in found if (name := info["name"][start:].rstrip("/"))}

    def folders(self) -> list[str]:
        return sorted(name for name, is_folder in self.entries().items() if is_folder)

    def files(self) -> dict[str, FileInfo]:
        """Every file below this folder, by its path relative to the folder."""
        if self.is_local:
            return dict(sorted(_walk(self.url, "")))
        start = len(self.url.removeprefix("s3://")) + 1
        found = self.filesystem.find(self.url, detail=True)
        return {path[start:]: _file_info(info) for path, info in found.items() if path[start:] and path[-1] != "/"}

    def open(self) -> IO[bytes]:
        file: IO[bytes] = self.filesystem.open(self.url, "rb")
        return file

    def read_json(self) -> Any:
        """The file's content, or None if there is no such file."""
        try:
            return json.loads(self.filesystem.cat_file(self.url))
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise PipelineError(f"{self} is not valid JSON: {error}.") from error

    @contextmanager
    def local_copy(self) -> Iterator[Path]:
        if self.is_local:
            yield Path(self.url)
            return
        with tempfile.TemporaryDirectory(prefix="crawl-pipeline-") as folder:
            copy = Path(folder) / "download"
            with self.open() as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target, 2**24)
            yield copy

    def replace_with(self, staged: Path) -> None:
        """Put a finished file in place in one step. On local disk it must be on the same filesystem."""
        if not self.is_local:
            self.filesystem.put_file(str(staged), self.url)
            return
        with staged.open("rb") as file:
            os.fsync(file.fileno())
        Path(self.url).parent.mkdir(parents=True, exist_ok=True)
        staged.replace(self.url)

    def create(self, data: bytes) -> bool:
        """Write the file, whole, unless it exists. Of several callers at once, exactly one gets True."""
        if not self.is_local:
            try:
                self.filesystem.pipe_file(self.url, data, mode="create")
            except OSError:
                if self.exists():  # servers name the conflict in several ways
                    return False
                raise
            return True
        folder = Path(self.url).parent
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".crawl-pipeline-", dir=folder) as aside:
            with Path(aside, "new").open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            try:
                os.link(file.name, self.url)
            except FileExistsError:
                return False
        return True

    def delete(self) -> None:
        """Remove the file, if it is there."""
        try:
            self.filesystem.rm_file(self.url)
        except FileNotFoundError:
            return


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, FileInfo]]:
    # fsspec's own walk hides unreadable folders and skips linked ones: either would shrink a crawl silently.
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:
        return
    for entry in entries:
        if entry.is_dir():
            yield from _walk(entry.path, f"{prefix}{entry.name}/")
            continue
        try:
            stat = entry.stat()
        except FileNotFoundError:
            if entry.is_symlink():
                raise
            continue
        yield prefix + entry.name, _file_info({"size": stat.st_size, "mtime": stat.st_mtime, "created": stat.st_ctime})


def _file_info(info: dict[str, Any]) -> FileInfo:
    if "ETag" in info:
        return FileInfo(info["size"], info["LastModified"].timestamp(), f"{info['size']}:{info['ETag']}")
    # The change time moves even when a copy keeps the modification time.
    return FileInfo(info["size"], info["created"], f"{info['size']}:{info['mtime']}:{info['created']}")
