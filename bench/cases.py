"""The models to race, each with its inputs and the outputs that count as right."""

import json
import sys
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

import plait
from plait.race.agreement import fault_in, tolerance_between
from plait.race.engines import LiteRT
from plait.race.inputs import seeded_inputs
from plait.tensor import Array

SPEED_SET_MACS = 2.5e6


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    data: Path  # The folder with input_N.npy, output_N.npy and case.json.
    macs: float
    arithmetic: str  # Whose peak it is held against: "fp32" or "int8".

    def files(self, kind: str) -> list[Path]:
        count = len(list(self.data.glob(f"{kind}_*.npy")))
        return [self.data / f"{kind}_{index}.npy" for index in range(count)]

    def fault_in(self, outputs: list[Array]) -> str | None:
        tolerances = json.loads((self.data / "case.json").read_text())["tolerance"]
        return fault_in(outputs, [np.load(file) for file in self.files("output")], tolerances)

    def error_in(self, outputs: list[Array]) -> float:
        """The norm of the difference over that of the output, at the worst output."""
        wanted = (np.load(file).astype(float).ravel() for file in self.files("output"))
        return max(
            float(np.linalg.norm(got.ravel() - right) / (np.linalg.norm(right) or 1))
            for got, right in zip(outputs, wanted, strict=True)
        )


def write_expectations(model: Path, folder: Path) -> None:
    inputs, results = seeded_inputs(LiteRT().inputs(model)), []
    for resolver in LiteRT.WITHOUT_XNNPACK, "AUTO":
        loaded = LiteRT(resolver).load(model, inputs, threads=1)
        loaded.run()
        results.append(loaded.outputs())
    folder.mkdir(parents=True, exist_ok=True)
    for kind, arrays in ("input", inputs), ("output", results[0]):
        for index, array in enumerate(arrays):
            np.save(folder / f"{kind}_{index}.npy", array)
    (folder / "case.json").write_text(
        json.dumps({"tolerance": [*map(tolerance_between, *results)]})
    )


def data_folder(name: str, model: Path, work: Path) -> Path:
    """A model that comes without expected outputs gets them from LiteRT."""
    if (model.parent / "case.json").exists():
        return model.parent
    folder = work / name
    marker = folder / "case.json"
    if not marker.exists() or marker.stat().st_mtime < model.stat().st_mtime:
        write_expectations(model, folder)
    return folder


def arithmetic_of(model: Path) -> str:
    tensors = LiteRT().interpreter(model_path=str(model)).get_tensor_details()
    return "int8" if any(len(t["quantization_parameters"]["scales"]) for t in tensors) else "fp32"


def choose(known: dict[str, Path], wanted: list[str]) -> dict[str, Path]:
    chosen: dict[str, Path] = {}
    for pattern in wanted:
        matches = {name: model for name, model in known.items() if fnmatch(name, pattern)}
        if Path(pattern).is_file():
            matches = {f"{Path(pattern).resolve().parent.name}/{Path(pattern).stem}": Path(pattern)}
        if not matches:
            raise SystemExit(f"no model matches '{pattern}'; there are: {', '.join(known)}")
        chosen |= matches
    return chosen


def find_cases(folders: dict[str, Path], wanted: list[str], work: Path) -> list[Case]:
    """`folders` are by the prefix that their models' names get. Nothing wanted is the speed set."""
    known = {
        prefix + model.parent.name: model
        for prefix, folder in folders.items()
        for model in sorted(folder.glob("*/model.tflite"))
    }
    cases = []
    for name, model in (choose(known, wanted) or known).items():
        macs = plait.Model(model).info()["macs"]
        if not wanted and macs < SPEED_SET_MACS:
            continue
        try:
            cases.append(
                Case(name, model, data_folder(name, model, work), macs, arithmetic_of(model))
            )
        except RuntimeError as error:
            print(f"{name} is left out, since LiteRT cannot run it: {error}", file=sys.stderr)
    return cases
