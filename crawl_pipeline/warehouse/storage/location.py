"""Files on local disk or S3, behind one interface."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.runtime.scratch import scratch_folder

if TYPE_CHECKING:
    from crawl_pipeline.warehouse.storage.s3 import S3

_OnError = Callable[[str, OSError], None]


@dataclass(frozen=True)
class FileInfo:
    size: int
    modified: float
    stamp: str  # It changes whenever the file is written again.


@dataclass(frozen=True)
class Location:
    """A file or folder: an absolute path or an s3:// URL."""

    url: str

    @classmethod
    def parse(cls, text: str, relative_to: Path = Path()) -> Location:
        scheme, is_url, rest = text.partition("://")
        if not is_url:
            return cls(str((relative_to / Path(text).expanduser()).resolve()))
        if scheme.lower() != "s3":
            raise PipelineError(f"{text}: only local paths and s3:// URLs are supported.")
        if not rest.partition("/")[0]:
            raise PipelineError(f"{text}: this names no bucket. Write it like s3://BUCKET/FOLDER.")
        return cls(f"s3://{rest.rstrip('/')}")

    def __truediv__(self, name: str) -> Location:
        return Location(f"{self.url}/{name}")

    def __str__(self) -> str:
        return self.url

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> Location:
        return Location(self.url.rpartition("/")[0])

    def is_within(self, folder: Location) -> bool:
        """Whether this is that location, or lies below it."""
        return f"{self}/".startswith(f"{folder}/")

    @property
    def is_local(self) -> bool:
        return not self.url.startswith("s3://")

    @property
    def filesystem(self) -> S3:
        """The S3 client, for a location that is not local. It is imported late, since botocore is slow to load."""
        from crawl_pipeline.warehouse.storage.s3 import S3

        return S3()

    @property
    def query_files(self) -> Any:
        """A new filesystem through which one DuckDB connection reads S3."""
        from crawl_pipeline.warehouse.storage.s3_reading import QueryFiles

        return QueryFiles()

    def exists(self) -> bool:
        if self.is_local:
            return Path(self.url).exists()
        # The listing comes first, since only its errors say what is wrong with a bucket or the keys.
        if self.is_folder():
            return True
        with suppress(FileNotFoundError):
            return self.url.count("/") == 2 or bool(self.info())
        return False

    def is_folder(self) -> bool:
        return Path(self.url).is_dir() if self.is_local else any(self.filesystem.listing(self.url, MaxKeys=1))

    def info(self) -> FileInfo:
        if self.is_local:
            return _disk_info(Path(self.url).stat())
        head = self.filesystem.request("head_object", self.url)
        return _object_info(head | {"Size": head["ContentLength"]})

    def entries(self) -> dict[str, bool]:
        """The names directly inside this folder, and whether each is a folder."""
        if self.is_local:
            return {entry.name: entry.is_dir() for entry in _scan(self.url)}
        names = (name for name, _ in self.filesystem.listing(self.url, Delimiter="/"))
        return {name.rstrip("/"): name.endswith("/") for name in names if name.rstrip("/")}

    def folders(self) -> list[str]:
        return sorted(name for name, is_folder in self.entries().items() if is_folder)

    def files(self, on_error: _OnError | None = None) -> dict[str, FileInfo]:
        """Every file below this folder, by its path relative to the folder.

        Anything below it on disk that cannot be listed raises, unless `on_error` is there to take its path and error.
        """
        if self.is_local:
            return dict(sorted(_walk(self.url, "", on_error)))
        # Consoles mark a folder with an empty object whose key ends in a slash.
        found = self.filesystem.listing(self.url)
        return dict(sorted((name, _object_info(entry)) for name, entry in found if name.rpartition("/")[2]))

    def open(self) -> IO[bytes]:
        if self.is_local:
            return Path(self.url).open("rb")
        from crawl_pipeline.warehouse.storage.s3_reading import ObjectFile, fetch_tail

        return ObjectFile(self.url, fetch_tail(self.url))

    def read_json(self) -> Any:
        """The file's content, or None if there is no such file."""
        try:
            with self.open() as file:
                return json.load(file)
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise PipelineError(f"{self} is not valid JSON: {error}.") from error

    @contextmanager
    def local_copy(self) -> Iterator[Path]:
        if self.is_local:
            yield Path(self.url)
            return
        with scratch_folder() as folder:
            copy = folder / "download"
            with self.open() as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target, 2**24)
            yield copy

    def replace_with(self, staged: Path) -> None:
        """Put a finished file in place in one step. On local disk it must be on the same filesystem."""
        if not self.is_local:
            self.filesystem.upload(str(staged), self.url, "overwrite")
            return
        with _durably(staged, Path(self.url)):
            staged.replace(self.url)

    def create_from(self, staged: Path) -> bool:
        """Like `replace_with`, but a file that is there already stays as it is, and the answer is False."""
        try:
            if self.is_local:
                with _durably(staged, Path(self.url)):
                    os.link(staged, self.url)
            else:
                self.filesystem.upload(str(staged), self.url, "create")
        except FileExistsError:
            if self.is_local and not self.exists():  # The error came from a file that stands where a folder should be.
                raise
            return False
        finally:
            staged.unlink()  # It is a hard link, so writing to it again would change the published file.
        return True

    def create(self, data: bytes) -> bool:
        """Write the file, whole, unless it exists. Of several callers at once, exactly one gets True."""
        beside = Path(self.url).parent if self.is_local else None
        if beside:
            make_folder(beside)
        with tempfile.TemporaryDirectory(prefix=".crawl-pipeline-", dir=beside) as folder:
            Path(folder, self.name).write_bytes(data)
            return self.create_from(Path(folder, self.name))

    def delete(self) -> None:
        """Remove the file, if it is there."""
        with suppress(FileNotFoundError):
            if self.is_local:
                Path(self.url).unlink()
                _sync(Path(self.url).parent)
            else:
                self.filesystem.request("delete_object", self.url)


def make_folder(folder: Path) -> None:
    """Makes a folder and its parents, and syncs them so that they outlast a power cut."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


@contextmanager
def _durably(staged: Path, target: Path) -> Iterator[None]:
    """Syncs a file and its folder around publishing it, so that no file refers to one that a power cut lost."""
    _sync(staged)
    make_folder(target.parent)
    yield
    _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _scan(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except FileNotFoundError:
        if Path(folder).is_symlink():  # A broken link, as to an unmounted disk, is not an empty folder.
            raise
        return []


def _walk(folder: str, prefix: str, on_error: _OnError | None) -> Iterator[tuple[str, FileInfo]]:
    # Library walks hide unreadable folders and skip linked ones: either would shrink a crawl silently.
    for entry in _scan(folder):
        try:
            if entry.is_dir():
                yield from _walk(entry.path, f"{prefix}{entry.name}/", on_error)
            else:
                yield prefix + entry.name, _disk_info(entry.stat())
        except OSError as error:
            # The file was deleted meanwhile.
            if isinstance(error, FileNotFoundError) and not os.path.lexists(entry.path):
                continue
            if not on_error:
                raise
            on_error(entry.path, error)


def _disk_info(stat: os.stat_result) -> FileInfo:
    # The change time moves even when a copy keeps the modification time.
    return FileInfo(stat.st_size, stat.st_ctime, f"{stat.st_size}:{stat.st_mtime}:{stat.st_ctime}")


def _object_info(entry: dict[str, Any]) -> FileInfo:
    etag = entry["ETag"].strip('"')
    return FileInfo(entry["Size"], entry["LastModified"].timestamp(), f"{entry['Size']}:{etag}")
