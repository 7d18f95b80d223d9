"""The onnx package's node tests on ordinary types. `python cases.py FOLDER` saves them as seeds."""

import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnx import ModelProto, TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

INTEGERS = [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
ORDINARY = {
    getattr(TensorProto, name) for name in ("BOOL", "FLOAT16", "FLOAT", "DOUBLE", *INTEGERS)
}
RANDOM = "test_bernoulli"  # Its expected results are one draw of NumPy's.
MOST_SEEDED_ELEMENTS = 16


class Case(NamedTuple):
    name: str
    model: ModelProto
    feed: dict
    wanted: list
    rtol: float
    atol: float


def array(value):
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


def node_cases():
    with warnings.catch_warnings(action="ignore"):
        generated = collect_testcases(None)
    for case in generated:
        graph = case.model.graph
        types = {port.type.tensor_type.elem_type for port in (*graph.input, *graph.output)}
        if types <= ORDINARY and not case.name.startswith(RANDOM):
            ((inputs, wanted),) = case.data_sets
            feed = {port.name: array(x) for port, x in zip(graph.input, inputs, strict=True)}
            yield Case(case.name, case.model, feed, list(map(array, wanted)), case.rtol, case.atol)


def save_seeds(folder):
    """Small inputs after the first become constants, so that the fuzzer varies axes and sizes."""
    folder.mkdir(parents=True, exist_ok=True)
    for case in node_cases():
        if "expanded" in case.name:
            continue
        for name, x in list(case.feed.items())[1:]:
            if x.size <= MOST_SEEDED_ELEMENTS:
                case.model.graph.initializer.append(numpy_helper.from_array(x, name))
        (folder / case.name).write_bytes(case.model.SerializeToString())


if __name__ == "__main__":
    save_seeds(Path(sys.argv[1]))
