"""Kills `crawl-pipeline run` with SIGKILL at random moments, and checks what it leaves and what the next run does.

python -m benchmarks.soak --kills 100
python -m benchmarks.soak --kills 20 --s3 s3://BUCKET/FOLDER
"""

import argparse
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from crawl_pipeline.warehouse.storage.location import Location
from tests.contents import assert_whole, contents
from tests.support import Folder, cli, html, response, small_site, write_warc

# Each run is forked with its imports done, so that no kill is wasted on start-up.
_PROCESSES = multiprocessing.get_context("forkserver")
_PRELOADED = ["tests.support", "crawl_pipeline.orchestration.launcher", "crawl_pipeline.assets.upkeep.garbage", "s3fs"]

_REVISIT = response("/p0", html("Page 0", ["/"]), kind="revisit")
_EARLIER = {"2026-03-01/a.warc.gz": small_site()}
_LATER = {
    "2026-03-01/late.warc.gz": [response("/late")],
    "2026-03-02/a.warc.gz": small_site(p0=_REVISIT, p1=response("/p1", status=404)),
}


def _command(project: Path, environment: dict[str, str], arguments: tuple[str, ...]) -> None:
    os.environ.clear()
    os.environ.update(environment, TMPDIR=str(project / "tmp"), DAGSTER_HOME=str(project / ".dagster"))
    tempfile.tempdir = None
    result = cli(*arguments, "--project", project)
    (project / "cpu-seconds").write_text(str(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])))
    sys.exit(f"{arguments}: {result}" if result.code else 0)


class Trial:
    """A project of its own, with its data in `bucket` if one is given."""

    def __init__(self, scratch: Path, bucket: Location | None) -> None:
        self.folder = Folder(scratch / uuid.uuid4().hex)
        (self.folder.path / "tmp").mkdir()
        self.root = bucket / self.folder.path.name if bucket else Location(str(self.folder.path))
        self.warehouse = self.root / "warehouse"
        self.folder.settings(f'crawls = "{self.root}/crawls"\nwarehouse = "{self.warehouse}"\n')

    def add(self, crawls: dict[str, list[bytes]]) -> Trial:
        for name, records in crawls.items():
            (self.root / "crawls/example" / name).replace_with(write_warc(self.folder.path / "new.gz", records))
        return self

    def copy_results(self, other: Trial) -> None:
        for name in other.warehouse.files():
            with (other.warehouse / name).open() as file:
                (self.warehouse / name).create(file.read())

    def start(self, *arguments: str) -> multiprocessing.process.BaseProcess:
        _PROCESSES.set_forkserver_preload(_PRELOADED)
        process = _PROCESSES.Process(target=_command, args=(self.folder.path, dict(os.environ), arguments))
        process.start()
        return process

    def finish(self, *arguments: str) -> float:
        """Returns the processor time that it took."""
        process = self.start(*arguments)
        process.join()
        assert process.exitcode == 0, f"`{arguments[0]}` failed in {self.folder.path}"
        return float((self.folder.path / "cpu-seconds").read_text())

    def kill_run(self, cpu_seconds: float) -> bool:
        """False if the run ended first. Processor time, unlike the clock, marks the same point on a busy machine."""
        process = self.start("run")
        with suppress(psutil.NoSuchProcess):
            watched = psutil.Process(process.pid)
            while process.is_alive() and sum(watched.cpu_times()[:2]) < cpu_seconds:
                time.sleep(0.005)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL), f"`run` failed in {self.folder.path}"
        return process.exitcode != 0

    def remove(self) -> None:
        for name in self.root.files():
            (self.root / name).delete()


def soak(scratch: Path, kills: int, seed: int, bucket: Location | None = None) -> list[int]:
    """Returns how many files each killed run had written. Every other one has published results to replace."""
    earlier = Trial(scratch, bucket).add(_EARLIER)
    earlier.finish("run")
    clean = Trial(scratch, bucket).add(_EARLIER | _LATER)
    span = clean.finish("run")
    old, new = contents(earlier.warehouse), contents(clean.warehouse)
    chance, written = random.Random(seed), []
    parts = chance.sample(range(kills), kills)  # one kill falls in each equal part of the run
    while len(written) < kills:
        trial = Trial(scratch, bucket).add(_EARLIER | _LATER)
        before = old if len(written) % 2 else {}
        if before:
            trial.copy_results(earlier)
        moment = span * (parts[len(written)] + chance.random()) / kills
        if trial.kill_run(moment):
            left = assert_whole(trial.warehouse, before, new)
            trial.finish("run")
            trial.finish("gc")
            assert contents(trial.warehouse) == new, f"{trial.warehouse} differs from {clean.warehouse}"
            litter = [*(trial.warehouse / "staging").entries(), *(trial.warehouse / "leases").files()]
            assert not litter + list(trial.folder.path.glob("tmp/crawl-pipeline-*")), trial.folder.path
            written.append(sum(before.get(name) != content for name, content in left.items()))
            print(f"kill {len(written)} at {moment:.2f} s, with {written[-1]} files written: ok", file=sys.stderr)
        else:
            span *= 0.97
        trial.remove()
    earlier.remove()
    clean.remove()
    return written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--s3", type=Location.parse, metavar="URL", help="Work under this folder instead of on disk.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="soak-") as scratch:
        written = soak(Path(scratch), options.kills, options.seed, options.s3)
    print(
        f"{len(written)} kills, after {min(written)} to {max(written)} files had been written "
        f"({len(set(written))} different counts). Every file was whole, and every next run ended equal to a clean one."
    )


if __name__ == "__main__":
    main()
