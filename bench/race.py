"""Races plait against LiteRT and OpenVINO. docs/benchmarks.md describes the method."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import median

from bench import report
from bench.cases import Case, find_cases
from bench.cold_start import ColdStart
from bench.engines import PEERS
from bench.results import Entry, Heat, Results
from plait.race.engines import Engine, Plait
from plait.race.machine import processor_name
from plait.race.worker import ROUNDS, TURN_SECONDS, EngineError, Worker, take_turns

LONGEST_MESSAGE = 300


@dataclass(frozen=True)
class Effort:
    peers: tuple[str, ...]
    rounds: int
    turn_seconds: float
    cold_starts: int


FULL = Effort(("litert", "openvino"), ROUNDS, TURN_SECONDS, cold_starts=3)
QUICK = Effort(("litert",), rounds=3, turn_seconds=0.015, cold_starts=0)


def measure_peak(program: Path, threads: int) -> dict[str, float]:
    """With one copy on each thread, as two threads may be halves of one core."""
    copies = [subprocess.Popen([program], stdout=subprocess.PIPE) for _ in range(threads)]
    rates = [json.loads(copy.communicate()[0]) for copy in copies]
    return {kind: sum(rate[kind] for rate in rates) for kind in rates[0]}


def time_steady_runs(
    heat: Heat, case: Case, workers: dict[str, Worker], effort: Effort, inexact: set[str]
) -> None:
    running = {}
    for engine, worker in workers.items():
        try:
            outputs = worker.call("load", case.model, case.files("input"), heat.threads)
            heat.entries[engine] = (
                Entry(error=case.error_in(outputs))
                if engine in inexact
                else Entry(fault=case.fault_in(outputs))
            )
            running[engine] = worker
        except EngineError as error:
            heat.entries[engine] = Entry(fault=" ".join(str(error).split())[-LONGEST_MESSAGE:])
    medians, faults = take_turns(running, effort.rounds, effort.turn_seconds)
    for engine, seconds in medians.items():
        heat.entries[engine].seconds = seconds
    for engine, fault in faults.items():
        heat.entries[engine].fault = fault


def time_cold_starts(heat: Heat, case: Case, workers: dict[str, Worker], effort: Effort) -> None:
    starts, inputs = defaultdict(list), case.files("input")
    for engine, worker in list(workers.items()) * effort.cold_starts:
        if engine in ("plait", "litert") and heat.entries[engine].seconds:
            with closing(Worker(worker.make_engine, worker.log, ColdStart)) as fresh:
                starts[engine].append(fresh.call("measure", case.model, inputs, heat.threads))
    for engine, figures in starts.items():
        heat.entries[engine].cold_seconds = median(seconds for seconds, _ in figures)
        heat.entries[engine].memory_bytes = median(memory for _, memory in figures)


def race(results: Results, cases: list[Case], workers: dict[str, Worker], effort: Effort) -> None:
    for number, case in enumerate(cases, 1):
        if sys.stderr.isatty():
            print(f"[{number}/{len(cases)}] {case.name}\033[K", end="\r", file=sys.stderr)
        for threads, peak in results.peaks.items():
            heat = Heat(case.name, threads, case.macs, peak[case.arithmetic])
            time_steady_runs(heat, case, workers, effort, results.inexact_engines())
            time_cold_starts(heat, case, workers, effort)
            results.heats.append(heat)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", help="names, patterns or .tflite files; by default, the speed set")
    add("--build", type=Path, default=Path("build"), help="results go to bench/ in this folder")
    add("--published", type=Path, required=True, help="folder of cases with expected outputs")
    add("--generated", type=Path, required=True, help="folder that make_models.py wrote")
    add("--field", type=Path, required=True, help="folder of further models, raced only if named")
    add("--threads", type=int, nargs="+", default=[1, 2])
    add("--peers", nargs="+", choices=list(PEERS))
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for plait")
    add("--quick", action="store_true", help="only latency, briefly, and only against LiteRT")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    effort, out = QUICK if arguments.quick else FULL, arguments.build / "bench"
    folders = {"": arguments.published, "generated/": arguments.generated}
    if arguments.models:
        folders["field/"] = arguments.field
    cases = find_cases(folders, arguments.models, out / "cases")
    if not cases:
        sys.exit(f"there are no models in {arguments.published} or {arguments.generated}")

    peaks = {threads: measure_peak(out / "peak", threads) for threads in arguments.threads}
    engines: dict[str, Callable[[], Engine]] = {"plait": partial(Plait, arguments.set)}
    engines |= {name: PEERS[name] for name in arguments.peers or effort.peers}
    with ExitStack() as stack:
        workers = {
            engine: stack.enter_context(closing(Worker(make, out / "log")))
            for engine, make in engines.items()
        }
        versions = {engine: worker.call("version") for engine, worker in workers.items()}
        results = Results(processor_name(), versions, arguments.set, peaks)
        race(results, cases, workers, effort)

    (out / "results.json").write_text(json.dumps(asdict(results), indent=1))
    (out / "results.md").write_text(report.markdown(results))
    print(report.markdown(results), flush=True)
    report.draw_chart(results, out / "results.svg")
    print(f"Written to {out}: results.json, results.md, results.svg, log", file=sys.stderr)
    return any(heat.entries["plait"].fault for heat in results.heats)


if __name__ == "__main__":
    sys.exit(main())
