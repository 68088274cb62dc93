"""Runs each contender in a process of its own, and prints how they compare.

Start-up and imports are left out of the times. CPU time and memory cover the contender's child processes too.
"""

import importlib
import multiprocessing
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

import psutil
from filelock import FileLock

DATA = Path(__file__).parent / "data"
_SAMPLE_SECONDS = 0.025


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[..., Any]  # A module-level function. What it returns comes back as `Measurement.result`.
    args: tuple[Any, ...] = ()
    imports: tuple[str, ...] = ()  # Modules that `run` imports itself, loaded before the clock starts.
    target: float | None = None  # How many times faster than this peer we aim to be.
    prepare: Callable[..., Any] | None = None  # Untimed: takes `args`, and returns the one argument of `run`.


@dataclass(frozen=True)
class Measurement:
    contender: Contender
    wall: float
    cpu: float
    peak_bytes: int
    result: Any


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """The folder data/NAME, which `build` fills the first time."""
    folder = DATA / name
    DATA.mkdir(exist_ok=True)
    with FileLock(DATA / f"{name}.lock"):  # The drill asks for its crawl from several processes at once.
        if not folder.exists():
            partial = DATA / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            print(f"Generating {name}", flush=True)
            build(partial)
            partial.rename(folder)
    return folder


def measure(contender: Contender) -> Measurement:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(contender, sender))
    process.start()
    sender.close()
    try:
        receiver.recv()  # The clock has started.
        root = psutil.Process(process.pid)
        peak = _sum_over_tree(root, _resident_bytes)
        while not receiver.poll(_SAMPLE_SECONDS):
            peak = max(peak, _sum_over_tree(root, _resident_bytes))
        wall, cpu = receiver.recv()
        return Measurement(contender, wall, cpu, int(peak), receiver.recv())
    except EOFError:
        raise SystemExit(f"{contender.name} failed.") from None
    finally:
        process.join()


def compare(
    title: str, contenders: Sequence[Contender], by: Literal["wall", "cpu"] = "wall", repeat: int = 1
) -> list[Measurement]:
    """Print each contender's best of `repeat` runs. The first contender is ours, and the ratios are to it."""
    print(f"\n{title}")
    width = max(len(contender.name) for contender in contenders)
    print(f"  {'':{width}}  {'wall s':>8}  {'CPU s':>8}  {'peak MB':>8}  {by + ' ratio':>10}  target", flush=True)
    measurements: list[Measurement] = []
    for contender in contenders:
        best = min((measure(contender) for _ in range(repeat)), key=lambda run: getattr(run, by))
        measurements.append(best)
        ratio = getattr(best, by) / getattr(measurements[0], by)
        figures = f"{best.wall:8.2f}  {best.cpu:8.2f}  {best.peak_bytes / 1e6:8.0f}  {ratio:9.2f}x"
        print(f"  {contender.name:{width}}  {figures}  {_verdict(ratio, contender.target)}".rstrip(), flush=True)
    return measurements


def require(agree: bool, what: str) -> None:
    """Times mean nothing unless the answers agree."""
    if not agree:
        raise SystemExit(f"The answers disagree: {what}")
    print(f"  The answers agree: {what}", flush=True)


def _verdict(ratio: float, target: float | None) -> str:
    return "" if target is None else f"{target:g}x {'met' if ratio >= target else 'MISSED'}"


def _run(contender: Contender, sender: Connection) -> None:
    for module in contender.imports:
        importlib.import_module(module)
    args = (contender.prepare(*contender.args),) if contender.prepare else contender.args
    sender.send(None)
    cpu_before = _sum_over_tree(psutil.Process(), _cpu_seconds)
    started = time.perf_counter()
    result = contender.run(*args)
    wall = time.perf_counter() - started
    sender.send((wall, _sum_over_tree(psutil.Process(), _cpu_seconds) - cpu_before))
    sender.send(result)


def _sum_over_tree(root: psutil.Process, amount: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    with suppress(psutil.NoSuchProcess):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += amount(process)
    return total


def _resident_bytes(process: psutil.Process) -> float:
    return float(process.memory_info().rss)


def _cpu_seconds(process: psutil.Process) -> float:
    """The `children_` times are those of children that have ended."""
    times = process.cpu_times()
    return float(times.user + times.system + times.children_user + times.children_system)
