"""Races plait against LiteRT and OpenVINO. docs/benchmarks.md describes the method."""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from bench import report
from bench.cases import Case, find_cases
from bench.engines import ENGINES, Setup
from bench.results import Entry, Heat, Results
from bench.worker import EngineError, Worker


@dataclass(frozen=True)
class Effort:
    engines: tuple[str, ...]
    rounds: int
    turn_seconds: float
    cold_starts: int


FULL = Effort(tuple(ENGINES), rounds=9, turn_seconds=0.08, cold_starts=3)
QUICK = Effort(("plait", "litert"), rounds=3, turn_seconds=0.015, cold_starts=0)


def measure_peak(program: Path, threads: int) -> dict[str, float]:
    """With one copy on each thread, as two threads may be halves of one core."""
    copies = [subprocess.Popen([program], stdout=subprocess.PIPE) for _ in range(threads)]
    rates = [json.loads(copy.communicate()[0]) for copy in copies]
    return {kind: sum(rate[kind] for rate in rates) for kind in rates[0]}


def processor_name() -> str:
    listing = subprocess.check_output(["lscpu"], text=True, env={**os.environ, "LC_ALL": "C"})
    return listing.partition("Model name:")[2].partition("\n")[0].strip()


def time_steady_runs(heat: Heat, case: Case, workers: list[Worker], effort: Effort) -> None:
    """The engines take turns in rotating order, so that drift in the machine hits all alike."""
    turns, running = defaultdict(list), []
    for worker in workers:
        try:
            fault = worker.call("load", case, heat.threads)["fault"]
            running.append(worker)
        except EngineError as error:
            fault = str(error)
        heat.entries[worker.engine] = Entry(fault=fault)
    for _ in range(effort.rounds):
        for worker in running:
            turns[worker.engine].append(median(worker.call("time", effort.turn_seconds)))
        running = running[1:] + running[:1]
    for engine, medians in turns.items():
        heat.entries[engine].seconds = median(medians)


def time_cold_starts(heat: Heat, case: Case, workers: list[Worker], effort: Effort) -> None:
    starts = defaultdict(list)
    for worker in workers * effort.cold_starts:
        if worker.engine in ("plait", "litert") and heat.entries[worker.engine].seconds:
            with closing(Worker(worker.engine, worker.setup, worker.log)) as fresh:
                starts[worker.engine].append(fresh.call("load", case, heat.threads))
    for engine, figures in starts.items():
        heat.entries[engine].cold_seconds = median(each["cold_seconds"] for each in figures)
        heat.entries[engine].memory_bytes = median(each["memory_bytes"] for each in figures)


def race(results: Results, cases: list[Case], workers: list[Worker], effort: Effort) -> None:
    for number, case in enumerate(cases, 1):
        if sys.stderr.isatty():
            print(f"[{number}/{len(cases)}] {case.name}\033[K", end="\r", file=sys.stderr)
        for threads, peak in results.peaks.items():
            heat = Heat(case.name, threads, case.macs, peak[case.arithmetic])
            time_steady_runs(heat, case, workers, effort)
            time_cold_starts(heat, case, workers, effort)
            results.heats.append(heat)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", help="names, patterns or .tflite files; by default, the speed set")
    add("--build", type=Path, default=Path("build"), help="results go to bench/ in this folder")
    add("--published", type=Path, required=True, help="folder of cases with expected outputs")
    add("--generated", type=Path, required=True, help="folder that make_models.py wrote")
    add("--threads", type=int, nargs="+", default=[1, 2])
    add("--peers", nargs="+", choices=list(ENGINES)[1:])
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for plait")
    add("--quick", action="store_true", help="only latency, briefly, and only against LiteRT")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    effort, out = QUICK if arguments.quick else FULL, arguments.build / "bench"
    setup = Setup(arguments.set)
    folders = {"": arguments.published, "generated/": arguments.generated}
    cases = find_cases(folders, arguments.models, out / "cases", setup)
    if not cases:
        sys.exit(f"there are no models in {arguments.published} or {arguments.generated}")

    # numpy's own threads would otherwise start in every worker.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    peaks = {threads: measure_peak(out / "peak", threads) for threads in arguments.threads}
    engines = ["plait", *arguments.peers] if arguments.peers else effort.engines
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(e, setup, out / "log"))) for e in engines]
        versions = {worker.engine: worker.call("version") for worker in workers}
        results = Results(processor_name(), versions, arguments.set, peaks)
        race(results, cases, workers, effort)

    (out / "results.json").write_text(json.dumps(asdict(results), indent=1))
    (out / "results.md").write_text(report.markdown(results))
    print(report.markdown(results), flush=True)
    report.draw_chart(results, out / "results.svg")
    print(f"Written to {out}: results.json, results.md, results.svg", file=sys.stderr)
    return any(heat.entries["plait"].fault for heat in results.heats)


if __name__ == "__main__":
    sys.exit(main())
