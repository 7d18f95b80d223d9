"""The runtimes in the race, each behind one interface.

Making an engine loads its library. Loading a model leaves the inputs in host buffers that the
engine reads, and `run` leaves the outputs in host buffers, so no engine pays for a copy in Python.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

import numpy as np

import plait
from plait.race.inputs import Input
from plait.signature import Report
from plait.tensor import Array

LITERT_PACKAGES = ("ai_edge_litert", "tflite_runtime")


def settings_of(assignments: list[str]) -> dict[str, str]:
    pairs = (text.partition("=") for text in assignments)
    return {key.strip(): value.strip() for key, _, value in pairs}


def litert_package() -> str:
    for name in LITERT_PACKAGES:
        if find_spec(name):
            return name
    raise ModuleNotFoundError(
        f"neither {' nor '.join(LITERT_PACKAGES)} is installed; run `pip install ai-edge-litert`"
    )


@dataclass(frozen=True)
class Loaded:
    run: Callable[[], object]
    outputs: Callable[[], list[Array]]
    set_input: Callable[[int, Array], None]
    plan: Callable[[], Report] = dict


class Engine(Protocol):
    version: str

    def load(self, model: Path, inputs: list[Array], threads: int) -> Loaded: ...


class Plait:
    def __init__(self, settings: list[str]) -> None:
        self.open = partial(plait.Model, settings=settings_of(settings))
        self.version = plait.__version__

    def inputs(self, model: Path) -> list[Input]:
        return [
            Input(tensor.shape, tensor.dtype, float(tensor.scale[0]), int(tensor.zero_point[0]))
            if tensor.quantized
            else Input(tensor.shape, tensor.dtype)
            for tensor in self.open(model).inputs
        ]

    def load(self, model: Path, inputs: list[Array], threads: int) -> Loaded:
        opened = self.open(model, threads=threads)
        run, arrays = opened.run, tuple(inputs)
        results: tuple[Array, ...] = ()

        def run_once() -> None:
            nonlocal results
            results = run(arrays, results, resize=True)

        def set_input(index: int, array: Array) -> None:
            np.copyto(arrays[index], array)

        return Loaded(run_once, lambda: list(results), set_input, opened.plan)


class LiteRT:
    """With XNNPACK, which is its default, unless told otherwise."""

    WITHOUT_XNNPACK = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
    REFERENCE = "BUILTIN_REF"

    def __init__(self, resolver: str = "AUTO") -> None:
        package = litert_package()
        self.version: str = import_module(package).__version__
        if package == "tflite_runtime" and not np.__version__.startswith("1."):
            raise ImportError(
                "tflite_runtime was built for NumPy 1; "
                "run `pip install ai-edge-litert`, or `pip install 'numpy<2'`"
            )
        module = import_module(f"{package}.interpreter")
        self.interpreter = partial(
            module.Interpreter, experimental_op_resolver_type=module.OpResolverType[resolver]
        )

    def inputs(self, model: Path) -> list[Input]:
        return [
            Input(tuple(each["shape"].tolist()), np.dtype(each["dtype"]), *each["quantization"])
            for each in self.interpreter(model_path=str(model)).get_input_details()
        ]

    def load(self, model: Path, inputs: list[Array], threads: int) -> Loaded:
        interpreter = self.interpreter(model_path=str(model), num_threads=threads)
        details = list(zip(interpreter.get_input_details(), inputs, strict=True))
        for detail, array in details:
            if tuple(detail["shape"]) != array.shape:
                interpreter.resize_tensor_input(detail["index"], array.shape)
        interpreter.allocate_tensors()
        for detail, array in details:
            interpreter.set_tensor(detail["index"], array)

        def outputs() -> list[Array]:
            return [interpreter.get_tensor(o["index"]) for o in interpreter.get_output_details()]

        def set_input(index: int, array: Array) -> None:
            interpreter.set_tensor(details[index][0]["index"], array)

        return Loaded(interpreter.invoke, outputs, set_input)
