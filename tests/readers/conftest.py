import pytest

from tests.readers.exports import read_path


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file whose name says nothing, and which DuckDB could take for a glob or a partition."""

    def read(content, **columns):
        path = tmp_path / "status=7" / "it's [1]*"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(path, **columns)

    return read
