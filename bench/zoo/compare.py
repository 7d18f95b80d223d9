"""Compares plait with LiteRT: python -m bench.zoo.compare FOLDER_OR_FILE ...

It prints a Markdown row for each .tflite file, and fails if plait alone refuses one, is wrong,
is the slower, or spends over 2% of a run in one step on the reference.
"""

import argparse
import math
import statistics
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import plait
from bench.exports.race import FP32_TOLERANCE, SPIN_SECONDS, error_between, median_ms
from bench.sweep.parts import litert_call
from bench.zoo.folders import GROWN, GROWTH, saved_inputs
from plait.race.engines import LiteRT, Loaded, Plait
from plait.race.inputs import seeded_inputs
from plait.tensor import Array

SETTINGS = ["backends=cpu"]
PLAIN = [LiteRT.WITHOUT_XNNPACK]
EITHER = ["AUTO", *PLAIN]
ROUND_SECONDS = 0.015
CLOSE_RATIO, CLOSE_ROUND_SECONDS = 1.1, 0.2  # A close race is run again, for longer.
MOSTLY_PYTHON_MS = 0.01
MOST_REFERENCE_SHARE = 0.02
MOST_GROWTH = 1.5 * GROWTH  # The larger tensors may not fit the caches.
# Two runtimes round differently, and a network amplifies that. So both are held against the float
# form, from which plait may be this many times as far as LiteRT.
ERROR_MARGIN = 1.5


@dataclass(frozen=True)
class Row:
    plait_ms: float
    megabytes: float  # plait's arena, inputs and outputs.
    reference_share: float
    reference_ops: str
    litert_ms: float = math.nan  # If LiteRT does not run it.
    error: float = math.nan
    allowed: float = math.nan  # If there is no float form.

    def faults(self) -> list[str]:
        tests = {
            "wrong": self.allowed >= 0 and not self.error <= self.allowed,
            "slower": self.plait_ms > self.litert_ms,
            f"on the reference: {self.reference_ops}": self.reference_share > MOST_REFERENCE_SHARE,
        }
        return [fault for fault, found in tests.items() if found]


def inputs_of(path: Path, engine: Plait | LiteRT) -> list[Array]:
    declared = engine.inputs(path)
    arrays = saved_inputs(path.parent)
    if not arrays:
        return seeded_inputs(declared)
    for index, each in enumerate(declared):
        if each.scale:
            limits = np.iinfo(each.dtype)
            steps = np.rint(arrays[index] / each.scale + each.zero_point)
            arrays[index] = np.clip(steps, limits.min, limits.max).astype(each.dtype)
    return arrays


def real_outputs(model: plait.Model, loaded: Loaded) -> Array:
    """All of them, as one array."""
    parts = []
    for tensor, stored in zip(model.outputs, loaded.outputs(), strict=True):
        values = stored.astype(np.float64).ravel()
        parts.append((values - tensor.zero_point) * tensor.scale if tensor.quantized else values)
    return np.concatenate(parts)


def run_litert(path: Path, threads: int, resolvers: list[str] = EITHER) -> Loaded | None:
    for resolver in resolvers:
        try:
            engine = LiteRT(resolver)
            loaded = engine.load(path, inputs_of(path, engine), threads)
            loaded.run()
        except (RuntimeError, ValueError):
            continue
        return loaded
    return None


def profile(model: plait.Model, inputs: list[Array]) -> tuple[float, float, str]:
    """The memory of a run, and the share and operators of its slowest step on the reference."""
    outputs = model.run(tuple(inputs))
    model.profile()
    model.run(tuple(inputs))
    plan = model.plan()
    model.profile(False)
    memory = plan["arena_bytes"] + sum(array.nbytes for array in (*inputs, *outputs))
    steps = [s for p in plan["partitions"] if p["kind"] == "reference" for s in p["steps"]]
    shares = [((s["seconds"] or 0) / plan["seconds"], " ".join(s["ops"])) for s in steps]
    return memory / 1e6, *max(shares, default=(0.0, ""))


def compare(path: Path, threads: int, with_litert: bool) -> Row:
    engine = Plait(SETTINGS)
    inputs, model = inputs_of(path, engine), engine.open(path, threads=threads)
    reference = profile(model, inputs)
    model.reset()
    outputs = model.run(tuple(inputs))
    ours = Loaded(
        partial(model.run, tuple(inputs), outputs),
        lambda: list(outputs),
        lambda index, array: np.copyto(inputs[index], array),
    )
    theirs = run_litert(path, threads) if with_litert else None
    if theirs is None:
        return Row(median_ms(ours.run, seconds=ROUND_SECONDS, pause=0)[0], *reference)
    got, wanted = real_outputs(model, ours), real_outputs(model, theirs)
    allowed, float_form = math.nan, path.with_stem("float")
    if float_form.exists() and (exact := run_litert(float_form, 1)):
        litert, wanted = wanted, np.concatenate([y.ravel() for y in exact.outputs()])
        allowed = max(FP32_TOLERANCE, ERROR_MARGIN * error_between(litert, wanted))
        # Under dynamic range, XNNPACK leaves floats where LiteRT's own kernels quantise.
        if error_between(got, wanted) > allowed and (plain := run_litert(path, 1, PLAIN)):
            allowed = max(allowed, ERROR_MARGIN * error_between(real_outputs(model, plain), wanted))
    race = partial(median_ms, ours.run, pause=SPIN_SECONDS if threads > 1 else 0)
    litert_run = theirs.run
    plait_ms, litert_ms = race(litert_run, seconds=ROUND_SECONDS)
    if litert_ms < MOSTLY_PYTHON_MS:
        litert_run = litert_call(path, inputs)
    if litert_ms < MOSTLY_PYTHON_MS or litert_ms < CLOSE_RATIO * plait_ms:
        plait_ms, litert_ms = race(litert_run, seconds=CLOSE_ROUND_SECONDS)
    return Row(plait_ms, *reference, litert_ms, error_between(got, wanted), allowed)


def compare_apart(path: Path, threads: int, with_litert: bool = True) -> Row:
    """In a process of its own, since LiteRT crashes on some models."""
    try:
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            return pool.submit(compare, path, threads, with_litert).result()
    except BrokenProcessPool:
        if not with_litert:
            raise
    return compare_apart(path, threads, with_litert=False)


def print_rows(paths: list[Path], threads: int) -> tuple[dict[str, Row], bool]:
    """The rows by name, and whether any has a fault."""
    print("| Model | plait, ms | LiteRT, ms | Ratio | Error | Allowed | Reference | Faults |")
    print("|---" * 8 + "|")
    rows, failed = {}, False
    for path in paths:
        name = f"{path.parent.name} {path.stem}"
        try:
            row = rows[name] = compare_apart(path, threads)
        except plait.Error as error:
            is_valid = run_litert(path, 1) is not None
            fault = f"refused: {error}" if is_valid else "none: LiteRT refuses it too"
            print(f"| {name} | | | | | | | {fault} |", flush=True)
            failed |= is_valid
            continue
        failed |= bool(row.faults())
        print(
            f"| {name} | {row.plait_ms:.4g} | {row.litert_ms:.4g} | "
            f"{row.litert_ms / row.plait_ms:.2f} | {row.error:.1e} | {row.allowed:.1e} | "
            f"{row.reference_share:.1%} | {', '.join(row.faults())} |",
            flush=True,
        )
    return rows, failed


def print_growth(rows: dict[str, Row]) -> bool:
    """Whether time or memory outgrows any input."""
    print(f"\n| With {GROWTH} times the input | Time | Memory |\n" + "|---" * 3 + "|")
    failed = False
    for name, large in rows.items():
        if GROWN in name and (usual := rows.get(name.replace(GROWN, ""))):
            time, memory = large.plait_ms / usual.plait_ms, large.megabytes / usual.megabytes
            print(f"| {name} | {time:.1f}x | {memory:.1f}x |")
            failed |= max(time, memory) > MOST_GROWTH
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    files = [
        file
        for path in arguments.paths
        for file in (sorted(path.rglob("*.tflite")) if path.is_dir() else [path])
    ]
    rows, failed = print_rows(files, arguments.threads)
    ratios = [row.litert_ms / row.plait_ms for row in rows.values() if row.litert_ms > 0]
    if ratios:
        median, worst = statistics.median(ratios), min(ratios)
        print(f"\nOf {len(ratios)} ratios, the median is {median:.2f} and the worst {worst:.2f}.")
    return print_growth(rows) or failed


if __name__ == "__main__":
    raise SystemExit(main())
