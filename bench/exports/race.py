"""Checks and times the exported models: python -m bench.exports.race FOLDER [PATTERN ...].

It prints a Markdown row for each, and fails if plait falls back to the reference or is wrong.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.exports.decoders import LiteRTDecoder, PlaitDecoder, feed_of, greedy
from plait.race.engines import LiteRT, Plait
from plait.tensor import Array

SETTINGS = ["backends=cpu", "strict=yes"]
ROUNDS, ROUND_SECONDS = 3, 0.15
SPIN_SECONDS = 0.04  # Idle threads spin for this long, and would slow the other engine.
FP32_TOLERANCE = 1e-4
MEMORY_BYTES = 2**29
PROMPT_TOKENS, NEW_TOKENS, LATE_POSITION = 65, 16, 1200
STORY = (
    "Once upon a time there was a little girl who lived in a small house by the sea . Every "
    "morning she walked down to the water to look for shells and to watch the boats go out . One "
    "day she found an old bottle in the sand with a letter inside it . She took it home and sat "
    "down by the fire to read it and the first thing that it said was"
)


@dataclass(frozen=True)
class Row:
    name: str
    plait_ms: float
    litert_ms: float
    error: float  # From the expected output, as a share of its norm.
    allowed: float
    note: str = ""


def error_between(got: Array, wanted: Array) -> float:
    return float(np.linalg.norm(got - wanted) / np.linalg.norm(wanted))


def median_ms(
    *runs: Callable[[], object], seconds: float = ROUND_SECONDS, pause: float = SPIN_SECONDS
) -> list[float]:
    """The engines take turns, so that a change in the machine's speed reaches both."""
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for run, own in zip(runs, times, strict=True):
            time.sleep(pause)
            end = time.perf_counter() + seconds
            while (start := time.perf_counter()) < end:
                run()
                own.append(time.perf_counter() - start)
    return [1000 * statistics.median(own) for own in times]


def memory_reader(threads: int) -> Callable[[], object]:
    """Each thread reads its share of MEMORY_BYTES."""
    shares = np.split(np.ones(threads * (MEMORY_BYTES // 4 // threads), np.int32), threads)
    pool = ThreadPoolExecutor(threads)
    return lambda: list(pool.map(np.max, shares))


def race_network(path: Path, threads: int) -> Iterator[Row]:
    """A circle file is held against PyTorch, and raced against LiteRT on the same network.

    Two runtimes round activations differently, so a quantised model may be as far from LiteRT's
    output as LiteRT's is from PyTorch's.
    """
    inputs = [np.load(file) for file in sorted(path.parent.glob("input_*.npy"))]
    narrow = [x.astype(np.int32) if x.dtype == np.int64 else x for x in inputs]
    circle, pytorch = path.suffix == ".circle", np.load(path.with_name("pytorch.npy"))
    ours = Plait(SETTINGS).load(path, inputs if circle else narrow, threads)
    theirs = LiteRT().load(path.with_suffix(".tflite"), narrow, threads)
    ours.run()
    theirs.run()
    wanted = pytorch if circle else theirs.outputs()[0]
    allowed = FP32_TOLERANCE if path.stem == "fp32" else error_between(wanted, pytorch)
    error = error_between(ours.outputs()[0], wanted)
    plait_ms, litert_ms = median_ms(ours.run, theirs.run)
    yield Row(f"{path.parent.name} {path.name}", plait_ms, litert_ms, error, allowed)


def prompt_in(folder: Path) -> list[int]:
    spellings = (folder / "vocabulary.txt").read_text(encoding="utf-8").split("\n")
    space = "\N{LATIN CAPITAL LETTER G WITH DOT ABOVE}"
    words = [word if word == "." else space + word for word in STORY.split()]
    return [spellings.index(word) for word in words[-PROMPT_TOKENS:]]


def race_decoder(path: Path, threads: int) -> Iterator[Row]:
    """The fp32 form must give LiteRT's tokens. Its logits measure what quantising costs."""
    prompt, exact = prompt_in(path.parent), path.with_name("fp32_logits.npy")
    ours, theirs = PlaitDecoder(path, threads), LiteRTDecoder(path, threads)
    count = NEW_TOKENS if path.stem == "fp32" else 1
    tokens, logits = greedy(ours, prompt, count)
    wanted_tokens, wanted = greedy(theirs, prompt, count)
    if path.stem == "fp32":
        np.save(exact, wanted)
    allowed = max(FP32_TOLERANCE, error_between(wanted, np.load(exact)))
    error = error_between(logits, wanted)
    if path.stem == "fp32" and tokens != wanted_tokens:
        error = np.inf
    name = f"{path.parent.name} {path.name}"
    key, feed = f"prefill_{len(prompt) - 1}", feed_of(prompt[:-1], 0)
    plait_ms, litert_ms = median_ms(ours.repeat(key, feed), theirs.repeat(key, feed))
    yield Row(f"{name} prefill", plait_ms, litert_ms, error, allowed)
    read_memory = memory_reader(threads)
    for position in len(prompt) - 1, LATE_POSITION:
        runs = (
            decoder.repeat("decode", feed_of(prompt[-1:], position)) for decoder in (ours, theirs)
        )
        memory_ms, plait_ms, litert_ms = median_ms(read_memory, *runs)
        rate, most = ours.bytes_read(position) / plait_ms, MEMORY_BYTES / memory_ms
        note = f"{rate / 1e6:.1f} GB/s, {rate / most:.0%} of memory's {most / 1e6:.1f}"
        yield Row(f"{name} token {position + 1}", plait_ms, litert_ms, error, allowed, note)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*/*"], help="such as 'minilm/int*'")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    files = (file for glob in arguments.patterns for file in sorted(arguments.folder.glob(glob)))
    print("| Model | plait, ms | LiteRT, ms | Ratio | Error | Allowed | |\n" + "|---" * 7 + "|")
    rows = []
    for path in (file for file in files if file.suffix in (".tflite", ".circle")):
        race = race_decoder if path.with_name("vocabulary.txt").exists() else race_network
        for row in race(path, arguments.threads):
            rows.append(row)
            print(
                f"| {row.name} | {row.plait_ms:.1f} | {row.litert_ms:.1f} | "
                f"{row.litert_ms / row.plait_ms:.2f} | {row.error:.1e} | {row.allowed:.1e} | "
                f"{row.note} |",
                flush=True,
            )
    mean = statistics.geometric_mean(row.litert_ms / row.plait_ms for row in rows)
    print(f"\nGeometric mean: {mean:.2f}.")
    return any(not row.error <= row.allowed for row in rows)


if __name__ == "__main__":
    raise SystemExit(main())
