"""plait's side of the GPU race. As a program, it prints the milliseconds of one prepare."""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

import plait
from plait.race.engines import settings_of
from plait.tensor import Array


class Plait:
    """A model on acl_cl alone, with its input and output in pinned memory."""

    def __init__(self, path: Path, values: Array, settings: list[str]) -> None:
        self.model = plait.Model(
            path, settings=settings_of(settings), backends="acl_cl", strict=True
        )
        self.model.resize(0, values.shape)
        self.inputs = (self.model.pinned_input(),)
        self.inputs[0][...] = values
        start = time.perf_counter()  # Asking for the pinned input has made the OpenCL context.
        self.model.prepare()
        self.prepare_ms = (time.perf_counter() - start) * 1e3
        self.outputs: tuple[Array, ...] = (self.model.pinned_output(),)

    def run(self) -> None:
        self.outputs = self.model.run(self.inputs, self.outputs)

    def output(self) -> Array:
        return self.outputs[0]

    def steps(self, profiled_runs: int) -> list[dict[str, Any]]:
        self.model.profile()
        for _ in range(profiled_runs):
            self.run()
        (partition,) = self.model.plan()["partitions"]
        self.model.profile(False)
        return list(partition["steps"])


if __name__ == "__main__":
    model_path, shape, *assignments = sys.argv[1:]
    zeros = np.zeros([int(size) for size in shape.split(",")], np.float32)
    print(Plait(Path(model_path), zeros, assignments).prepare_ms)
