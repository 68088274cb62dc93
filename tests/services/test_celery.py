"""Workers that share only S3, Redis and Postgres."""

import io
import os
import pickle
import random
import re
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack

import dagster as dg
import pyarrow.parquet as pq
import pytest

from crawl_pipeline.extract.chunks import Task
from crawl_pipeline.extract.shaping import Shaping
from crawl_pipeline.model.fields import Selector, own_field
from crawl_pipeline.orchestration.chunks import Batch, deal
from crawl_pipeline.orchestration.io_manager import WarehouseIOManager
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.storage.location import FileInfo, Location
from tests.services.cluster import BIN, DEPLOY, Redis, Service, postgres
from tests.services.servers import free_ports, wait_until
from tests.support import Folder, html, response, small_site

pytestmark = pytest.mark.services

DAY, NEXT_DAY = "2026-03-01", "2026-03-02"
CELERY = 'executor = "celery"\n'


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with postgres(*free_ports(1), secrets.token_hex(16)) as url:
        # As deploy/ does: two workers that start at once would both create the tables.
        home = tmp_path_factory.mktemp("home")
        shutil.copy(DEPLOY / "dagster.yaml", home)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DAGSTER_POSTGRES_URL", url)
            dg.DagsterInstance.from_config(str(home)).dispose()
        yield url


class Cluster:
    def __init__(self, folder, bucket, redis, stack):
        self._folder = folder
        self._stack = stack
        self.bucket = bucket
        self.redis = redis
        self.head = self.machine("head")

    def machine(self, name, settings=""):
        folder = Folder(self._folder / name)
        folder.settings(CELERY + self.bucket.settings + settings)
        (folder.path / ".dagster").mkdir()
        shutil.copy(DEPLOY / "dagster.yaml", folder.path / ".dagster")
        return folder

    def start(self, folder, *arguments):
        return self._stack.enter_context(
            Service([BIN / "crawl-pipeline", *arguments], folder.path / "log", cwd=folder.path)
        )

    def workers(self, *names, settings=""):
        # `make test` collects this file too, without the celery extra.
        from crawl_pipeline.orchestration.broker import Broker

        workers = [self.start(self.machine(name, settings), "worker") for name in names]
        for worker in workers:
            worker.wait_for("is waiting for steps")
        wait_until(Broker().has_workers, "a worker's first beat")
        return workers

    def upload(self, project, day=DAY):
        for path in project.day(day).iterdir():
            Location(f"{self.bucket.url}/crawls/example/{day}/{path.name}").replace_with(path)

    def instance(self):
        return dg.DagsterInstance.from_config(str(self.head.path / ".dagster"))

    def assert_same_tables(self, local, *arguments):
        """Every Parquet file that one process makes on disk, and no litter."""
        local.run(*arguments)
        names = sorted(str(path.relative_to(local.path)) for path in local.warehouse.rglob("*.parquet"))
        assert names == sorted(name for name in self.bucket.names("warehouse/") if name.endswith(".parquet"))
        assert any(name.endswith("/links.parquet") for name in names)
        for name in names:
            ours, theirs = (
                pq.ParquetFile(file).read() for file in (local.path / name, io.BytesIO(self.bucket.get(name)))
            )
            assert sorted(map(str, theirs.to_pylist())) == sorted(map(str, ours.to_pylist())), name
        assert self.bucket.names("warehouse/staging/") == []


@pytest.fixture
def cluster(tmp_path, bucket, database, monkeypatch):
    redis = Redis(tmp_path)
    monkeypatch.setenv("DAGSTER_POSTGRES_URL", database)
    monkeypatch.setenv("CELERY_BROKER_URL", redis.url)
    monkeypatch.setenv("CRAWL_PIPELINE_WORKER_TIMEOUT", "14")
    redis.start()
    with ExitStack() as stack:
        stack.callback(lambda: redis.service.kill())
        yield Cluster(tmp_path, bucket, redis, stack)


def write_large_day(project, batches, day=DAY):
    """Each file is a batch of its own, by the size of an image. One page's title names the day."""
    image = response("/big.png", bytes(9 * 2**20), headers={"Content-Type": "image/png"})
    for part in range(batches):
        pages = [
            response(f"/{part}/{n}", html(f"{part} {n}" if part or n else day, [f"/{n % batches}/{part}", "/"]))
            for n in range(20)
        ]
        project.crawl(day, [*pages, image], f"part-{part}.warc")


def batches_taken(worker, day=DAY):
    return re.findall(rf"{day}.*read_files\[(\d+)\] begins", worker.output)


def stop_in_a_batch(worker, day=DAY):
    """Freezes the worker in the middle of one, and returns its number."""

    def is_in_one():
        return re.search(rf"{day}.*read_files\[(\d+)\] begins$", worker.output)

    while True:
        wait_until(is_in_one, "a worker to take a batch")
        worker.process.suspend()
        if batch := is_in_one():
            return batch[1]
        worker.process.resume()


def test_two_workers_share_a_day_outlive_a_kill_and_give_the_tables_of_one_process(cluster, project):
    write_large_day(project, 6)
    cluster.upload(project)
    workers = doomed, survivor = cluster.workers("one", "two")

    first = cluster.head.run()

    taken = [batches_taken(worker) for worker in workers]
    assert all(taken)
    assert sorted(taken[0] + taken[1]) == list("012345")

    write_large_day(project, 6, NEXT_DAY)
    cluster.upload(project, NEXT_DAY)
    second = cluster.start(cluster.head, "run")
    lost = stop_in_a_batch(doomed, NEXT_DAY)
    doomed.kill()

    assert second.process.wait(300) == 0
    assert lost in batches_taken(survivor, NEXT_DAY)
    cluster.assert_same_tables(project)
    assert project.rows("select url from diff") == [("/0/0",)]
    with cluster.instance() as instance:
        runs = instance.get_runs(limit=2)
        stored = dg.serialize_value([*runs, *(entry for run in runs for entry in instance.all_logs(run.run_id))])
    assert [run.is_success for run in runs] == [True, True]
    assert str(cluster.head.path) not in dg.serialize_value(runs)
    for text in (stored, first.out, first.err, second.output, doomed.output, survivor.output):
        assert cluster.redis.password not in text
    survivor.process.terminate()
    assert survivor.process.wait(120) == 0


def test_a_run_ends_when_its_last_worker_dies_and_the_next_outlives_a_restart_of_redis(cluster, project):
    write_large_day(project, 3)
    cluster.upload(project)
    (doomed,) = cluster.workers("doomed")
    run = cluster.start(cluster.head, "run")
    stop_in_a_batch(doomed)
    doomed.kill()
    assert run.process.wait(240) == 2
    assert run.output.count("No worker is running") == 1
    assert cluster.bucket.names("warehouse/sites/") == cluster.bucket.names("warehouse/staging/") == []

    (worker,) = cluster.workers("next")
    run = cluster.start(cluster.head, "run", "--only", "pages")
    stop_in_a_batch(worker)
    cluster.redis.service.kill()
    cluster.redis.start()
    worker.process.resume()
    assert run.process.wait(240) == 0
    cluster.assert_same_tables(project, "--only", "pages")


def test_a_worker_refuses_other_settings_than_its_own_and_takes_a_backfills_job(cluster, project):
    project.crawl(DAY, small_site())
    cluster.upload(project)
    settings = '[sites.example]\nexclude = ["/p1"]'
    (worker,) = cluster.workers("other", settings=settings)

    assert "its [sites.example] must be the same as the run's" in cluster.head.run(expect=2).err
    assert cluster.bucket.names("warehouse/sites/") == cluster.bucket.names("warehouse/chunks/") == []

    cluster.head.settings(CELERY + cluster.bucket.settings + settings)
    selection = ["-m", "crawl_pipeline.definitions", "--select", "chunks", "--partition", f"{DAY}|example"]
    env = os.environ | {"DAGSTER_HOME": str(cluster.head.path / ".dagster")}
    subprocess.run([BIN / "dagster", "asset", "materialize", *selection], cwd=cluster.head.path, env=env, check=True)
    assert batches_taken(worker) == ["0"]
    assert len(cluster.bucket.names("warehouse/chunks/")) == 2


def test_ctrl_c_does_not_wait_for_a_worker(cluster, project, monkeypatch):
    monkeypatch.setenv("CRAWL_PIPELINE_WORKER_TIMEOUT", "3600")
    write_large_day(project, 2)
    cluster.upload(project)
    (worker,) = cluster.workers("slow")
    run = cluster.start(cluster.head, "run")
    stop_in_a_batch(worker)

    run.process.send_signal(signal.SIGINT)

    assert run.process.wait(120) == 130
    assert "Traceback" not in run.output
    assert cluster.bucket.names("warehouse/staging/") == []


def test_each_fault_in_the_set_up_has_its_message(cluster, project):
    project.crawl(DAY, small_site())
    cluster.upload(project)

    def refusal(folder, **env):
        results = [folder.cli(command, env=env) for command in ("run", "worker")]
        assert [result.code for result in results] == [2, 2]
        assert results[0].err == results[1].err
        return results[0].err

    assert "No worker is running" in cluster.head.run(expect=2).err
    assert 'a worker needs `executor = "celery"`' in project.cli("worker").err
    project.settings(CELERY)
    assert "set `warehouse` to an s3:// URL" in refusal(project)
    project.settings(f'{CELERY}warehouse = "{cluster.bucket.url}/warehouse"')
    assert "set `crawls` to an s3:// URL" in refusal(project)
    project.settings(CELERY + cluster.bucket.settings)
    assert "must be a Postgres" in refusal(project)

    wrong_password = cluster.redis.url.replace(cluster.redis.password, "hunter2")
    closed_port = f"redis://:hunter2@127.0.0.1:{free_ports(1)[0]}/0"
    for url, words in {
        "": "needs a broker",
        "redis://:hunter2/x@127.0.0.1:9/0": "percent-encoded",
        wrong_password: "cannot be used",
        closed_port: "cannot be used",
    }.items():
        message = refusal(cluster.head, CELERY_BROKER_URL=url)
        assert words in message
        assert "hunter2" not in message
    assert "whole number" in refusal(cluster.head, CRAWL_PIPELINE_WORKER_TIMEOUT="soon")


def test_a_missing_extra_is_named(project):
    project.crawl(DAY, small_site())
    project.settings(CELERY)
    without = "import sys; sys.modules.update(dict.fromkeys(['celery', 'dagster_celery', 'redis']))"
    command = [sys.executable, "-c", f"{without}; from crawl_pipeline.cli import main; main()", "run"]
    result = subprocess.run(command, cwd=project.path, capture_output=True, text=True)
    assert result.returncode == 2
    assert "pip install '.[celery]'" in result.stderr


def test_every_file_is_dealt_once():
    rng = random.Random(0)
    for count, most in [(0, 100), (1, 100), (40, 1), (40, 100), (5000, 100)]:
        sizes = [int(2 ** rng.uniform(0, 30)) for _ in range(count)]
        tasks = [Task(Location(f"/{n}"), FileInfo(size, 0, ""), str(n)) for n, size in enumerate(sizes)]
        batches = deal(tasks, most)
        assert all(batches) and len(batches) <= most
        assert sorted(int(task.version) for batch in batches for task in batch) == list(range(count))


def test_a_batch_is_handed_over_as_data_and_a_pickle_is_refused(project, bucket, tmp_path):
    project.settings(bucket.settings)
    handover = WarehouseIOManager(Project.open(project.path).warehouse)
    batch = Batch(
        [Task(Location("s3://b/\u00e9 [1].warc"), FileInfo(1, 2.5, "1:x"), "v")],
        Shaping([("a", "b")], {"c": "d"}, (own_field("price", Selector(css=".price", type="number")),)),
    )
    kind = dg.PythonObjectDagsterType(Batch)
    output = dg.build_output_context(step_key="find", name="result", run_id="1", dagster_type=kind)
    handover.handle_output(output, batch)
    assert handover.load_input(dg.build_input_context(upstream_output=output)) == batch

    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (name,) = bucket.names("warehouse/staging/")
    bucket.put(name, pickle.dumps(Trap()))
    with pytest.raises(dg.Failure, match="damaged"):
        handover.load_input(dg.build_input_context(upstream_output=output))
    assert not (tmp_path / "sprung").exists()
