"""The models to race, each with its inputs and the outputs that count as right."""

import json
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

import plait
from bench.engines import Array, LiteRT, Setup

SPEED_SET_MACS = 2.5e6


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    data: Path  # The folder with input_N.npy, output_N.npy and case.json.
    macs: float
    arithmetic: str  # Whose peak it is held against: "fp32" or "int8".

    def arrays(self, kind: str) -> list[Array]:
        count = len(list(self.data.glob(f"{kind}_*.npy")))
        return [np.load(self.data / f"{kind}_{index}.npy") for index in range(count)]

    def fault_in(self, outputs: list[Array]) -> str | None:
        wanted = self.arrays("output")
        if [(a.shape, a.dtype) for a in outputs] != [(a.shape, a.dtype) for a in wanted]:
            return "the outputs have other shapes or types than expected"
        tolerances = json.loads((self.data / "case.json").read_text())["tolerance"]
        for index, (got, want, bound) in enumerate(zip(outputs, wanted, tolerances, strict=True)):
            got, want = compared_part(got, bound), compared_part(want, bound)
            if not np.allclose(got, want, bound["rtol"], bound["atol"], equal_nan=True):
                return f"output {index} is off by {np.abs(got - want).max():.3g}"
        return None


def compared_part(array: Array, bound: dict[str, int]) -> Array:
    if "rows" in bound:
        array = array[:, : bound["rows"]]
    if "columns" in bound:
        array = array[..., : bound["columns"]]
    return array.astype(np.float64)


def seeded_inputs(model: Path, setup: Setup) -> list[Array]:
    random = np.random.default_rng(0)
    inputs = []
    for detail in LiteRT(setup).interpreter(model_path=str(model)).get_input_details():
        scale, zero = detail["quantization"]
        values = random.uniform(-1, 1, detail["shape"])
        if scale:
            limits = np.iinfo(detail["dtype"])
            values = np.clip(np.rint(values / scale + zero), limits.min, limits.max)
        inputs.append(np.asarray(values, detail["dtype"]))
    return inputs


def tolerance_between(one: Array, other: Array) -> dict[str, float]:
    """Room for rounding, judged by how far apart two sets of LiteRT's own kernels come out."""
    apart = float(np.abs(one.astype(np.float64) - other).max())
    if one.dtype.kind == "f":
        return {"atol": max(1e-4 * float(np.abs(one).max()), 3 * apart), "rtol": 1e-4}
    return {"atol": max(1, 2 * apart), "rtol": 0}


def write_expectations(model: Path, folder: Path, setup: Setup) -> None:
    inputs, results = seeded_inputs(model, setup), []
    for resolver in "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO":
        loaded = LiteRT(setup, resolver).load(model, inputs, threads=1)
        loaded.run()
        results.append(loaded.outputs())
    folder.mkdir(parents=True, exist_ok=True)
    for kind, arrays in ("input", inputs), ("output", results[0]):
        for index, array in enumerate(arrays):
            np.save(folder / f"{kind}_{index}.npy", array)
    (folder / "case.json").write_text(
        json.dumps({"tolerance": [*map(tolerance_between, *results)]})
    )


def data_folder(name: str, model: Path, work: Path, setup: Setup) -> Path:
    """A model that comes without expected outputs gets them from LiteRT."""
    if (model.parent / "case.json").exists():
        return model.parent
    folder = work / name
    marker = folder / "case.json"
    if not marker.exists() or marker.stat().st_mtime < model.stat().st_mtime:
        write_expectations(model, folder, setup)
    return folder


def arithmetic_of(model: Path, setup: Setup) -> str:
    tensors = LiteRT(setup).interpreter(model_path=str(model)).get_tensor_details()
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


def find_cases(folders: dict[str, Path], wanted: list[str], work: Path, setup: Setup) -> list[Case]:
    """`folders` are by the prefix that their models' names get. Nothing wanted is the speed set."""
    known = {
        prefix + model.parent.name: model
        for prefix, folder in folders.items()
        for model in sorted(folder.glob("*/model.tflite"))
    }
    cases = []
    for name, model in (choose(known, wanted) or known).items():
        macs = plait.Model(model).info()["macs"]
        if wanted or macs >= SPEED_SET_MACS:
            data = data_folder(name, model, work, setup)
            cases.append(Case(name, model, data, macs, arithmetic_of(model, setup)))
    return cases
