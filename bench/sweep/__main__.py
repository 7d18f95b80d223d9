"""Times operators, small models and interfaces beside LiteRT, and lists the slowest first."""

import argparse
import re
import statistics
import tempfile
from collections.abc import Iterable
from pathlib import Path

import plait
from bench.sweep.interfaces import interfaces
from bench.sweep.parts import batch, large, lengths, models, small
from bench.sweep.trial import Folders, Trial

GOAL = 0.8
PARTS = {part.__name__: part for part in (large, small, models, batch, lengths, interfaces)}


def report(part: str, trials: Iterable[Trial], below: float) -> None:
    rows, refusals = [], []
    for trial in trials:
        try:
            theirs, ours = trial.measure()
            rows.append((theirs / ours, theirs * 1e6, ours * 1e6, trial.name))
        except (plait.Error, RuntimeError, ValueError) as error:
            refusals.append(f"- {trial.name}: {error!r:.120}")
    print(f"\n## {part}\n\n| Speed-up | LiteRT, µs | plait, µs | Trial |\n|--:|--:|--:|---|")
    for row in sorted(row for row in rows if row[0] < below):
        print("| {:.2f} | {:.1f} | {:.1f} | {} |".format(*row))
    if ratios := [row[0] for row in rows]:
        mean, slow = statistics.geometric_mean(ratios), sum(ratio < GOAL for ratio in ratios)
        print(f"\n{len(ratios)} trials, geometric mean {mean:.2f}x, {slow} under {GOAL}x.")
    if refusals:
        print("\nNot timed:", *refusals, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--only", type=re.compile, default="", help="a pattern in trials' names")
    parser.add_argument("--below", type=float, default="inf", help="list only lesser speed-ups")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--published", type=Path, required=True)
    parser.add_argument("--conformance", type=Path, required=True)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        folders = Folders(given.build.resolve(), given.published, given.conformance, Path(work))
        for part in given.parts:
            trials = (trial for trial in PARTS[part](folders) if given.only.search(trial.name))
            report(part, trials, given.below)


if __name__ == "__main__":
    main()
