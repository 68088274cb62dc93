import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.warehouse.layout import Warehouse
from crawl_pipeline.warehouse.records import stage_json
from crawl_pipeline.warehouse.storage.location import Location

AWKWARD_NAMES = ["a b", "g[1]", "g1", "st*r", "wh?t", "x?versionId=1", "100%25+&=#", "größe/页", "site=007/a"]


@pytest.fixture
def root(tmp_path):
    return Location(str(tmp_path))


class TestLocation:
    """tests/services runs these on S3 too."""

    def test_names_are_taken_literally(self, root):
        for name in AWKWARD_NAMES:
            assert (root / "f[o]lder *" / name).create(name.encode())
        folder = root / "f[o]lder *"
        assert list(folder.files()) == sorted(AWKWARD_NAMES)
        assert folder.folders() == ["größe", "site=007"]
        for name, info in folder.files().items():
            assert (folder / name).info().stamp == info.stamp
            with (folder / name).local_copy() as path:
                assert path.read_bytes() == name.encode()
        (folder / "g[1]").delete()
        assert set(AWKWARD_NAMES) - set(folder.files()) == {"g[1]"}

    def test_what_is_missing(self, root):
        (root / "present-not").create(b"")
        missing = root / "present"
        assert (missing.exists(), missing.is_folder(), missing.files(), missing.entries()) == (False, False, {}, {})
        assert missing.read_json() is None
        missing.delete()
        assert root.exists() and (root / "present-not").exists() and not (root / "present-not").is_folder()

    @pytest.mark.parametrize("size", [0, 1, 2**16, 2**16 + 1, 200_000])
    def test_any_part_of_a_file_can_be_read(self, root, size):
        data = bytes(number % 251 for number in range(size))
        (root / "file").create(data)
        with (root / "file").open() as file:
            for start in (0, size // 2, max(size - 2**16 - 1, 0), size):
                for length in (1, 70_000, size + 1):
                    file.seek(start)
                    assert file.read(length) == data[start : start + length]

    def test_one_of_several_creators_wins(self, root):
        with ThreadPoolExecutor(4) as threads:
            won = list(threads.map((root / "claim").create, [str(number).encode() for number in range(4)]))
        assert won.count(True) == 1
        assert (root / "claim").read_json() == won.index(True)
        assert list(root.entries()) == ["claim"]

    def test_a_chunk_is_never_replaced(self, root):
        warehouse = Warehouse(root)
        with warehouse.staging() as staging:
            for text in ("1", "2"):
                warehouse.add(warehouse.chunk("version"), stage_json(staging / "file", {"text": text}))
        assert (warehouse.chunk("version") / "file").read_json()["text"] == "1"


def test_content_is_synced_before_it_is_named_and_the_name_before_the_next_step(tmp_path, monkeypatch):
    staged, target, synced = tmp_path / "staged", tmp_path / "new" / "file", []
    staged.touch()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, target.exists())))
    Location(str(target)).replace_with(staged)
    file, root, folder = (Path.stat(path).st_ino for path in (target, tmp_path, target.parent))
    assert synced == [(file, False), (root, False), (folder, True)]


@pytest.mark.parametrize("text", ["s3://", "s3:///folder", "gs://bucket"])
def test_an_address_that_cannot_work_is_refused(text):
    with pytest.raises(PipelineError, match="s3://"):
        Location.parse(text)
