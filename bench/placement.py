"""Compares plait's own placement, and a tuned one, with each single backend."""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def report(plait: Path, *arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([plait, *arguments, "--json"]))


def timed(plait: Path, model: Path, *options: str | Path) -> str:
    """The median time, and the backends that ran the model's steps."""
    result = report(plait, "bench", model, "--runs", "100", *options)
    return f"{result['median_ms']:.3f} {'+'.join(result['kernels'])}"


def row(plait: Path, model: Path, backends: list[str], budget: str) -> list[str]:
    cells = [timed(plait, model, "--backends", backend) for backend in backends]
    cells.append(timed(plait, model))
    with TemporaryDirectory() as folder:
        tuned = Path(folder) / "tuned.ini"
        report(plait, "tune", model, "--budget", budget, "-o", tuned)
        cells.append(timed(plait, model, "--config", tuned))
    return [model.parent.name, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--plait", type=Path, required=True)
    parser.add_argument("--backends", nargs="+", default=["cpu", "acl_cl,cpu"])
    parser.add_argument("--budget", default="30", help="seconds of tuning for each model")
    arguments = parser.parse_args()
    headings = ["Model", *arguments.backends, "Default", "Tuned"]
    print("|", " | ".join(headings), "|\n|" + "---|" * len(headings))
    for model in arguments.models:
        cells = row(arguments.plait, model, arguments.backends, arguments.budget)
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
