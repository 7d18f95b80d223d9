"""run_litert.py MODEL FOLDER ...: runs each model between the marks that trace.c awaits.

The inputs are those beside the model, or else seeded. They are left raw in its folder, for plait.
"""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray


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


def run(model: Path, folder: Path) -> None:
    interpreter = Interpreter(model_path=str(model), num_threads=1)
    interpreter.allocate_tensors()
    for index, detail in enumerate(interpreter.get_input_details()):
        values = input_for(model, index, detail)
        interpreter.set_tensor(detail["index"], values)
        values.tofile(folder / f"input_{index:02}")
    for _ in range(2):
        os.getppid()
        interpreter.invoke()
    os.getppid()


if __name__ == "__main__":
    for model, folder in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        run(Path(model), Path(folder))
