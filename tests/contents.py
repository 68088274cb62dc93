"""What a warehouse holds, in a form that can be compared. Every file is read to its end."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from crawl_pipeline.warehouse.records import read_record


def contents(warehouse):
    names = (f"{part}/{name}" for part in ("chunks", "merged", "sites") for name in (warehouse / part).files())
    return {name: _content(warehouse / name) for name in names}


def _content(location):
    with location.open() as file:
        data = file.read()
    if location.name.endswith(".parquet"):
        rows = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False).to_pylist()
        return read_record(location), sorted(map(repr, rows))
    if location.name.endswith(".html"):  # it says when it was made, and where
        assert data.rstrip().endswith(b"</html>"), f"{location} is cut short"
        return read_record(location)
    return json.loads(data)


def assert_whole(warehouse, old, new):
    """Each file is the old one or the new one, none is gone, and all that a file refers to is there."""
    found = contents(warehouse)
    assert found.keys() >= old.keys()
    for name, content in found.items():
        assert content in (old.get(name), new.get(name)), f"{warehouse}/{name} is neither the old file nor the new"
        folder, _, file = name.rpartition("/")
        needed = []
        if file == "pages.parquet":
            needed = [f"{folder}/links.parquet"]
        elif file == "merged.json":
            needed = [other for other in old | new if other.startswith(f"{folder}/")]
            needed += [f"chunks/{version}/pages.parquet" for version in content["chunks"]]
        elif file == "chunks.json":
            needed = [f"merged/{content['merged']}/merged.json"]
        assert found.keys() >= set(needed), f"{warehouse}/{name} refers to a missing file"
    return found
