"""What the bindings cost: Python's calls beside LiteRT's, and libonert.so beside onert's own."""

import argparse
import timeit
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np
from ai_edge_litert import compiled_model
from ai_edge_litert import interpreter as litert

import plait
import plait.litert
from bench.onert_program import run_in_process


def tensor_calls(tflite: ModuleType, path: Path, x: plait.tensor.Array) -> Callable[[], object]:
    interpreter = tflite.Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    given = interpreter.get_input_details()[0]["index"]
    taken = interpreter.get_output_details()[0]["index"]

    def call() -> object:
        interpreter.set_tensor(given, x)
        interpreter.invoke()
        return interpreter.get_tensor(taken)

    return call


def buffer_calls(api: ModuleType, path: Path, x: plait.tensor.Array) -> Callable[[], object]:
    options = api.Options(cpu_options=api.CpuOptions(num_threads=1))
    model = api.CompiledModel.from_file(str(path), options=options)
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)

    def call() -> object:
        inputs[0].write(x)
        model.run_by_index(0, inputs, outputs)
        return outputs[0].read(x.size, x.dtype)

    return call


def time_python(path: Path) -> None:
    """The model should do next to nothing, so that a call's whole time bounds what Python adds."""
    model = plait.Model(path, threads=1)
    x = np.ones(model.inputs[0].shape, model.inputs[0].dtype)
    calls: dict[str, Callable[[], object]] = {
        "plait.Model: a call": lambda: model(x),
        "plait.litert: set_tensor, invoke, get_tensor": tensor_calls(plait.litert, path, x),
        "LiteRT: set_tensor, invoke, get_tensor": tensor_calls(litert, path, x),
        "plait.litert: write, run_by_index, read": buffer_calls(plait.litert, path, x),
        "LiteRT: write, run_by_index, read": buffer_calls(compiled_model, path, x),
    }
    rounds = [
        [timeit.timeit(call, number=5000) / 5000 for call in calls.values()] for _ in range(15)
    ]
    print("| Calls | µs |\n|---|--:|")
    for name, seconds in zip(calls, np.median(rounds, axis=0), strict=True):
        print(f"| {name} | {seconds * 1e6:.2f} |")


def time_onert(paths: list[Path], library_folder: Path) -> None:
    print("\n| Model | onert, µs | plait, µs |\n|---|--:|--:|")
    for path in paths:
        results = (run_in_process(path, folder, 0.3) for folder in (None, library_folder))
        cells = (f"{result['seconds'] * 1e6:.1f}" if result else "fails" for result in results)
        print(
            f"| {path.parent.name if path.stem == 'model' else path.name} |", " | ".join(cells), "|"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("trivial", type=Path, help="a model with one input and almost no work")
    parser.add_argument("models", type=Path, nargs="*", help="to run through onert's interface")
    arguments = parser.parse_args()
    time_python(arguments.trivial)
    time_onert(arguments.models, arguments.build.resolve() / "lib")


if __name__ == "__main__":
    main()
