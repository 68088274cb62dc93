import subprocess
import sys
import uuid

import duckdb
import pyarrow.parquet as pq
import pytest

from crawl_pipeline.errors import StorageError
from crawl_pipeline.model.tables import Column
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.storage.location import Location
from tests.contents import contents
from tests.services.servers import free_ports
from tests.support import Folder, cli, html, response, small_site
from tests.test_storage import TestLocation  # noqa: F401

pytestmark = pytest.mark.services
ONE = "2026-03-01"


@pytest.fixture
def root(bucket):
    return Location(bucket.url)


def test_the_demo_gives_the_same_tables_as_on_disk_and_a_second_run_only_reads_records(bucket, request, tmp_path):
    assert cli("demo", tmp_path / "disk").code == 0
    disk, remote = Folder(tmp_path / "disk"), Folder(tmp_path / "remote")
    bucket.upload(disk.path / "crawls", "crawls")
    remote.settings(bucket.settings + (disk.path / "crawl-pipeline.toml").read_text())
    first = remote.cli("run")
    assert first.code in (0, 1), first
    on_disk = contents(Location(str(disk.warehouse)))
    assert contents(Location(f"{bucket.url}/warehouse")) == on_disk
    for view in ("pages", "links", "findings"):
        assert remote.query(f"from {view} order by all") == disk.query(f"from {view} order by all")

    relay = request.getfixturevalue("relay")
    command = [sys.executable, "-m", "crawl_pipeline", "run", "--project", remote.path]  # a process with no caches
    again = subprocess.run(command, capture_output=True, text=True)
    assert (again.returncode, again.stderr) == (first.code, "") and "done" not in again.stdout
    assert {exchange.method for exchange in relay.log} == {"GET"}
    fetched = [exchange.path for exchange in relay.log if "list-type" not in exchange.path]
    assert 0 < len(fetched) <= 5 * 15  # each day has 13 files, and a long report takes two requests
    assert not [path for path in fetched if "/chunks/" in path or "/crawls/" in path]
    print(f"a run with nothing to do: {len(relay.log)} requests, {len(fetched)} for records")
    assert len(relay.log) - len(fetched) <= 30


def test_one_column_costs_about_its_own_bytes(bucket, relay, tmp_path):
    path = tmp_path / "wide.parquet"
    rows = "select hash(range) % 1000 as narrow, sha256(range::varchar) as wide from range(400000)"
    duckdb.connect().sql(rows).write_parquet(str(path))
    footer = pq.read_metadata(path)
    column = sum(footer.row_group(group).column(0).total_compressed_size for group in range(footer.num_row_groups))
    bucket.put("wide.parquet", path.read_bytes())
    with Database("1GB") as db:
        db.parquet_view(
            "wide",
            [Location(f"{bucket.url}/wide.parquet")],
            (Column("narrow", "ubigint", ""), Column("wide", "varchar", "")),
        )
        assert db.execute("select count(distinct narrow) from wide").fetchall() == [(1000,)]
    fetched = sum(exchange.bytes_fetched for exchange in relay.log)
    print(f"file {path.stat().st_size:,}, column {column:,}, fetched {fetched:,} in {len(relay.log)} requests")
    assert column * 0.9 < fetched < column + 2 * 2**16 < path.stat().st_size / 10


def test_many_small_files_with_awkward_names(bucket, relay, project):
    base = "a [b]*? c"
    for number in range(30):
        bucket.put(f"{base}/crawls/example/{ONE}/sub dir/g[{number}]*.warc", response(f"/{number}", html("T", ["/0"])))
    bucket.put(f"{base}/crawls/example/{ONE}/sub dir/", b"")  # as a console's "create folder" writes it
    project.settings(bucket.settings.replace(bucket.url, f"{bucket.url}/{base}"))
    assert "30 pages, 30 links" in project.run().out
    print(f"30 files: {len(relay.log)} requests")
    assert len(relay.log) < 30 * 16 + 250
    assert project.rows("select chunk_name from pages where url like '%/7'") == [("sub dir/g[7]*.warc",)]


def test_a_listing_goes_past_its_first_page(bucket, root):
    for number in range(5):
        bucket.put(f"{number}", b"")
    assert [name for name, _ in root.filesystem.listing(root.url, MaxKeys=2)] == list("01234")


def test_diff_reads_files_and_folders_and_writes_its_result(bucket):
    bucket.put("before [1].warc", b"".join(small_site()))
    bucket.put("after/a.warc", b"".join(small_site(p1=response("/p1", html("Page 1", ["/"]), status=404))))
    result = cli("diff", f"{bucket.url}/before [1].warc", f"{bucket.url}/after/", "--out", f"{bucket.url}/o ut.csv")
    assert result.code == 0, result
    (row,) = bucket.get("o ut.csv").decode().splitlines()[1:]
    assert row.startswith("https://example.com/p1,both,404,200")
    missing = cli("diff", f"{bucket.url}/before", f"{bucket.url}/after")
    assert missing.code == 2 and "no such file or folder" in missing.err


@pytest.mark.parametrize("command", ["run", "status", "gc", "diff"])
@pytest.mark.parametrize("fault", ["secret", "key", "no keys", "bucket", "endpoint"])
def test_a_bad_set_up_is_one_clear_error_and_never_an_empty_crawl(bucket, project, command, fault):
    bucket.put(f"crawls/example/{ONE}/a.warc", response("/"))
    url = f"s3://missing-{uuid.uuid4().hex}/folder" if fault == "bucket" else bucket.url
    variables, message = {
        "secret": ({"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "refused access (SignatureDoesNotMatch)"),
        "key": ({"AWS_ACCESS_KEY_ID": "wrong"}, "refused access (InvalidAccessKeyId)"),
        "no keys": ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "there are no S3 keys"),
        "bucket": ({}, "has no such bucket"),
        "endpoint": ({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_ports(1)[0]}"}, "cannot reach S3 at 127.0.0.1"),
    }[fault]
    project.settings(bucket.settings.replace(bucket.url, url))
    arguments = [f"{url}/crawls/example/{ONE}/a.warc"] * 2 if command == "diff" else []
    result = project.cli(command, *arguments, env=variables | {"AWS_MAX_ATTEMPTS": "1"})
    assert (result.code, result.out) == (2, "")
    assert message in result.err and result.err.count("s3://") == 1, result.err
    assert "wrong-secret" not in result.err


def test_a_download_that_breaks_off_is_tried_again_and_never_comes_back_short(bucket, relay, root):
    bucket.put("file", b"123456")
    cuts = iter([True])
    relay.cuts_answer = lambda *_: next(cuts, False)
    assert (root / "file").read_json() == 123456
    relay.cuts_answer = lambda *_: True
    with pytest.raises(StorageError, match="cannot reach"):
        (root / "file").read_json()


def test_a_large_file_that_is_there_already_is_refused_without_an_error(root):
    assert [(root / "large").create(bytes(20 * 2**20)) for _ in range(2)] == [True, False]


def test_a_creator_whose_answer_is_lost_still_knows_that_it_won(relay, root):
    losses = iter([True])
    relay.loses_answer = lambda *_: next(losses, False)
    assert (root / "claim").create(b"1")
    assert not (root / "claim").create(b"1")


def test_a_file_that_is_replaced_while_open_is_not_read_as_a_mixture(bucket, root):
    bucket.put("file", b"a" * 200_000)
    with (root / "file").open() as file, pytest.raises(StorageError, match="replaced while"):
        bucket.put("file", b"b" * 200_000)
        file.read()
