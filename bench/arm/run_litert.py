"""run_litert.py PRECISION MODEL FOLDER ...: runs each model between the marks that trace.c awaits.

The inputs are those beside the model, or else seeded. They are left raw in its folder, for plait.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

# As XNNPACK's delegate numbers them: its two kinds of 8-bit layers, and half precision.
FP16_FLAGS = 1 | 2 | 4


def input_for(model: Path, index: int, detail: dict[str, Any]) -> NDArray[Any]:
    given = model.parent / f"input_{index}.npy"
    if given.exists():
        values = np.load(given)
    else:
        values = np.random.default_rng(index).uniform(-1, 1, detail["shape"])
    scale, zero = detail["quantization"]
    if scale and values.dtype.kind == "f":
        limits = np.iinfo(detail["dtype"])
        values = np.clip(np.rint(values / scale + zero), limits.min, limits.max)
    return np.asarray(values, detail["dtype"])


def in_fp16(model: Path, inputs: list[NDArray[Any]]) -> Callable[[], None]:
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.cpu_options import CpuOptions
    from ai_edge_litert.options import Options

    options = Options(cpu_options=CpuOptions(num_threads=1, xnnpack_flags=FP16_FLAGS))
    compiled = CompiledModel.from_file(str(model), options=options)
    given, results = compiled.create_input_buffers(0), compiled.create_output_buffers(0)
    for buffer, values in zip(given, inputs, strict=True):
        buffer.write(values)
    return lambda: compiled.run_by_index(0, given, results)


def run(precision: str, model: Path, folder: Path) -> None:
    interpreter = Interpreter(model_path=str(model), num_threads=1)
    interpreter.allocate_tensors()
    inputs = []
    for index, detail in enumerate(interpreter.get_input_details()):
        inputs.append(input_for(model, index, detail))
        interpreter.set_tensor(detail["index"], inputs[-1])
        inputs[-1].tofile(folder / f"input_{index:02}")
    invoke = in_fp16(model, inputs) if precision == "fast" else interpreter.invoke
    for _ in range(2):
        os.getppid()
        invoke()
    os.getppid()


if __name__ == "__main__":
    for model, folder in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
        run(sys.argv[1], Path(model), Path(folder))
