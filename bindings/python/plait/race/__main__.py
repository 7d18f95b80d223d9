"""Races plait against LiteRT on this machine, and prints a Markdown table for a bug report."""

import argparse
import os
import platform
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

import plait
from plait.race import machine, report
from plait.race.engines import litert_package, settings_of
from plait.race.heats import THEIRS, Heat, Race
from plait.race.worker import ROUNDS, EngineError
from plait.tensor import Array

FAILED, CANNOT_START, INTERRUPTED = 1, 2, 130


def model_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"there is no file '{text}'")
    return Path(os.path.abspath(text))  # noqa: PTH100 - a link keeps its own name.


def count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(item) for item in text.split(",")]


def assignment(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"'{text}' is not KEY=VALUE")
    if {"threads", "runtime.threads"} & settings_of([text.lower()]).keys():
        raise argparse.ArgumentTypeError("use --threads, which holds for both engines")
    return text


def npy_file(text: str) -> Array:
    try:
        with Path(text).open("rb") as file:
            return np.asarray(np.lib.format.read_array(file))
    except (OSError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"cannot read '{text}' as a .npy file: {error}") from None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m plait.race", description=__doc__)
    add = parser.add_argument
    add("models", nargs="+", type=model_path, metavar="MODEL", help="a .tflite file")
    add(
        "--threads",
        type=counts,
        default=sorted({1, len(os.sched_getaffinity(0))}),
        metavar="N,N",
        help="thread counts; by default 1, and one for each core",
    )
    add(
        "-i",
        "--input",
        type=npy_file,
        action="append",
        default=[],
        metavar="FILE.npy",
        help="once for each input, in order, for every model; by default inputs are seeded",
    )
    add(
        "--set",
        type=assignment,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting for plait, such as precision=fast; may be repeated",
    )
    add("--rounds", type=count, default=ROUNDS, metavar="N", help="turns for each engine")
    return parser.parse_intermixed_args()


def facts_of(race: Race, arguments: argparse.Namespace) -> dict[str, str]:
    versions = (
        f"plait {plait.__version__}",
        f"{litert_package()} {race.workers[THEIRS].call('version')}",
        f"Python {platform.python_version()}",
        f"NumPy {np.__version__}",
    )
    environment = {key: value for key, value in os.environ.items() if key.startswith("PLAIT_")}
    given = ", ".join(f"{array.dtype} {list(array.shape)}" for array in arguments.input)
    return {
        "Versions": ", ".join(versions),
        **machine.facts(),
        "Settings": report.describe_settings(environment | settings_of(arguments.set)),
        "Inputs": given or "seeded",
        "Times": f"medians; turns for each engine: {arguments.rounds}",
    }


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def run(race: Race, arguments: argparse.Namespace) -> int:
    """Ctrl-C leaves the rows that were done."""
    facts, heats = facts_of(race, arguments), list[Heat]()
    try:
        for number, model in enumerate(arguments.models, 1):
            show_progress(f"[{number}/{len(arguments.models)}] {model.name}")
            for heat in race.heats(model, arguments.threads):
                heats.append(heat)
        status = FAILED if any(heat.faults or heat.difference for heat in heats) else 0
    except KeyboardInterrupt:
        status = INTERRUPTED
    finally:
        show_progress("")
    # A file's name need not be valid text.
    print(report.markdown(facts, heats).encode(errors="replace").decode())
    return status


def main() -> int:
    arguments = parse_arguments()
    try:
        with (
            tempfile.TemporaryDirectory() as work,
            closing(Race(arguments.set, arguments.input, arguments.rounds, Path(work))) as race,
        ):
            return run(race, arguments)
    except (ModuleNotFoundError, EngineError) as error:
        print(f"plait.race: {error}", file=sys.stderr)
        return CANNOT_START
    except KeyboardInterrupt:
        return INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
