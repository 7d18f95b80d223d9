"""Checks and times ONNX models beside ONNX Runtime: python -m bench.onnx.race [PATTERN ...].

It prints a Markdown table, and fails if plait's outputs are wrong.
"""

import argparse
import importlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.onnx.cases import CASES, Case, Feed
from plait.race.worker import Service, Worker, take_turns
from plait.tensor import Array

OURS, THEIRS = "plait.onnxruntime", "onnxruntime"
ROUNDS, TURN_SECONDS = 5, 0.1
NEW_LENGTHS = (1, -1, 2, -2, 3, -3, 4, -4)  # In steps from the usual length.
FLOAT_ROUNDING = 1e-4
LOG = Path("build/bench/onnx.log")


def resident_mb(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


class Sessions(Service):
    """Its engine is either module, and it holds one session."""

    engine: Any

    def open(
        self, path: Path, threads: int, feed: Feed, plain: bool = False
    ) -> tuple[list[Array], float, float]:
        """The first run's outputs, the seconds up to its end, and the most memory taken by then."""
        options = self.engine.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        if plain:
            options.graph_optimization_level = self.engine.GraphOptimizationLevel.ORT_DISABLE_ALL
        before, start = resident_mb("VmRSS"), time.perf_counter()
        self.session, self.feed = self.engine.InferenceSession(path, options), feed
        outputs = self.session.run(None, feed)
        return outputs, time.perf_counter() - start, resident_mb("VmHWM") - before

    def time_once(self, feed: Feed) -> float:
        start = time.perf_counter()
        self.session.run(None, feed)
        return time.perf_counter() - start

    def time_after_waking(self, feed: Feed) -> float:
        self.time_once(self.feed)
        return self.time_once(feed)

    def time(self, seconds: float) -> list[float]:
        """The first run wakes the threads and fills the caches, and counts only if it is long."""
        times = [self.time_once(self.feed)]
        while sum(times) < seconds:
            times.append(self.time_once(self.feed))
        return times[1:] or times


def start(module: str) -> Worker:
    make: Callable[[], Any] = partial(importlib.import_module, module)
    return Worker(make, LOG, Sessions)


def difference(got: list[Array], wanted: list[Array]) -> float:
    """The largest among the outputs, as a share of its norm."""
    return max(
        float(np.linalg.norm(a - b) / np.linalg.norm(b)) if a.shape == b.shape else np.inf
        for a, b in zip(got, wanted, strict=True)
    )


@dataclass
class Row:
    name: str
    threads: int
    error: float
    allowed: float
    measures: dict[str, tuple[float, float]]
    """plait's and ONNX Runtime's."""


def run_once(module: str, path: Path, feed: Feed, plain: bool = False) -> list[Array]:
    with closing(start(module)) as worker:
        outputs: list[Array] = worker.call("open", path, 1, feed, plain)[0]
    return outputs


def steady_difference(write: Callable[[Path, Path], None], path: Path, feed: Feed) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write(path, copy := Path(folder, path.name))
        return difference(run_once(OURS, copy, feed), run_once(THEIRS, copy, feed))


def allowance(path: Path, feed: Feed) -> float:
    """Three times as far as ONNX Runtime's outputs move, unoptimised and with floats a bit off.

    Where a model quantises its activations, a last bit can move one by a whole step.
    """
    nudged = {
        name: np.nextafter(x, 2 * x) if x.dtype.kind == "f" else x for name, x in feed.items()
    }
    moved = difference(run_once(THEIRS, path, nudged, True), run_once(THEIRS, path, feed))
    return max(FLOAT_ROUNDING, 3 * moved)


def time_new_lengths(case: Case, workers: dict[str, Worker]) -> tuple[float, float]:
    totals = dict.fromkeys(workers, 0.0)
    for i, steps in enumerate(NEW_LENGTHS):
        feed = case.feed(case.length + steps * case.step)
        for name in list(workers)[:: (-1) ** i]:
            totals[name] += workers[name].call("time_after_waking", feed)
    return 1000 * totals[OURS] / len(NEW_LENGTHS), 1000 * totals[THEIRS] / len(NEW_LENGTHS)


def race(name: str, path: Path, threads: int, timed: bool) -> Row:
    case = CASES[name]
    feed = case.feed(case.length if timed else case.short or case.length)
    path.read_bytes()  # So that neither engine waits for the disk.
    with closing(start(OURS)) as ours, closing(start(THEIRS)) as theirs:
        workers = {OURS: ours, THEIRS: theirs}
        outputs, seconds, memory = zip(
            *(w.call("open", path, threads, feed) for w in workers.values()), strict=True
        )
        error = steady_difference(case.steady, path, feed) if case.steady else difference(*outputs)
        allowed = FLOAT_ROUNDING
        # On a short input, chance may spare ONNX Runtime a step that it does not spare plait.
        for given in (feed, case.feed(case.length)):
            if error > allowed and not case.steady:
                allowed = allowance(path, given)
        row = Row(name, threads, error, allowed, {})
        if timed:
            medians, _ = take_turns(workers, ROUNDS, TURN_SECONDS)
            row.measures["Run, ms"] = 1000 * medians[OURS], 1000 * medians[THEIRS]
            if case.varies:
                row.measures["New length, ms"] = time_new_lengths(case, workers)
            row.measures["Load and first run, ms"] = 1000 * seconds[0], 1000 * seconds[1]
            row.measures["Memory, MB"] = memory[0], memory[1]
        return row


COLUMNS = ("Run, ms", "New length, ms", "Load and first run, ms", "Memory, MB")


def cell(pair: tuple[float, float] | None) -> str:
    return f"{pair[0]:.4g} / {pair[1]:.4g} = {pair[1] / pair[0]:.2f}x" if pair else ""


def summarise(rows: list[Row]) -> None:
    for column in COLUMNS:
        ratios = [
            row.measures[column][1] / row.measures[column][0]
            for row in rows
            if column in row.measures
        ]
        if ratios:
            title = column.split(",")[0]
            print(f"{title}: median {statistics.median(ratios):.2f}x, worst {min(ratios):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--folders", nargs="+", type=Path, required=True)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument(
        "--backend", default="cpu", help="any other is only checked, on short inputs"
    )
    given = parser.parse_args()
    os.environ.update(ORT_DISABLE_TELEMETRY="1", PLAIT_BACKENDS=given.backend)
    LOG.parent.mkdir(parents=True, exist_ok=True)
    timed, rows = given.backend == "cpu", []
    print("Each cell is plait / ONNX Runtime.\n")
    print(f"| Model | Threads | {' | '.join(COLUMNS)} | Difference |")
    print("|---" * (len(COLUMNS) + 3) + "|")
    for name in (name for name in CASES if any(fnmatch(name, p) for p in given.patterns)):
        paths = [path for folder in given.folders if (path := folder / f"{name}.onnx").exists()]
        if not paths:
            print(f"| {name} | not found |")
        for threads in given.threads[: len(paths) and (None if timed else 1)]:
            rows.append(row := race(name, paths[0], threads, timed))
            cells = " | ".join(cell(row.measures.get(column)) for column in COLUMNS)
            print(
                f"| {name} | {threads} | {cells} | {row.error:.1e} of {row.allowed:.1e} |",
                flush=True,
            )
    print()
    summarise(rows)
    if wrong := [row.name for row in rows if not row.error <= row.allowed]:
        sys.exit(f"plait's outputs differ too much: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
