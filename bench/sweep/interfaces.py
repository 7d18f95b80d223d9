"""Each way in to plait, against the nearest thing in LiteRT's Python package."""

import ctypes
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from ai_edge_litert import interpreter as litert

import plait
import plait.litert
from bench.bindings import tensor_calls
from bench.sweep.parts import MODEL_TURN_SECONDS, inputs_of, load_case
from bench.sweep.trial import Folders, Timer, Trial, median_seconds

MODELS = "tiny_ad_f32", "tiny_vww_f32"
LITERT_SCRIPT = """
import sys, numpy
from ai_edge_litert.interpreter import Interpreter
model = Interpreter(sys.argv[1], num_threads=1)
model.allocate_tensors()
model.set_tensor(model.get_input_details()[0]["index"], numpy.load(sys.argv[2]))
model.invoke()
print(model.get_tensor(model.get_output_details()[0]["index"]))
"""


def timer(run: Callable[[], object]) -> Timer:
    return partial(median_seconds, run, MODEL_TURN_SECONDS)


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, capture_output=True, check=True).stdout


def process_seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def command_of(build: Path, verb: str, case: Path) -> list[str | Path]:
    model, x = case / "model.tflite", case / "input_0.npy"
    return [build / "bin/plait", verb, model, "-i", x, "--threads", "1"]


def from_c(build: Path, case: Path) -> tuple[Timer, Timer]:
    """`plait bench` times plait_session_run."""
    command = [*command_of(build, "bench", case), "--runs", "100", "--json"]
    theirs, _ = load_case(case)
    return theirs, lambda: json.loads(output_of(*command))["median_ms"] / 1e3


def from_process_start(build: Path, case: Path) -> tuple[Timer, Timer]:
    script = sys.executable, "-c", LITERT_SCRIPT, case / "model.tflite", case / "input_0.npy"
    ours = command_of(build, "run", case)
    return partial(process_seconds, *script), partial(process_seconds, *ours)


def from_python(_build: Path, case: Path) -> tuple[Timer, Timer]:
    model, x = case / "model.tflite", inputs_of(case)[0]
    return timer(tensor_calls(litert, model, x)), timer(partial(plait.Model(model, threads=1), x))


def from_interpreter(_build: Path, case: Path) -> tuple[Timer, Timer]:
    model, x = case / "model.tflite", inputs_of(case)[0]
    return timer(tensor_calls(litert, model, x)), timer(tensor_calls(plait.litert, model, x))


def from_nnfw(build: Path, case: Path) -> tuple[Timer, Timer]:
    library, session = ctypes.CDLL(str(build / "lib/libonert.so")), ctypes.c_void_p()
    buffers = {"input": inputs_of(case)[0], "output": np.load(case / "output_0.npy")}

    def call(function: str, *arguments: object) -> None:
        if getattr(library, function)(*arguments):
            raise RuntimeError(f"{function} failed")

    def run() -> None:
        for side, array in buffers.items():
            float32, size = 0, ctypes.c_size_t(array.nbytes)
            call(f"nnfw_set_{side}", session, 0, float32, pointers[side], size)
        call("nnfw_run", session)

    pointers = {side: array.ctypes.data_as(ctypes.c_void_p) for side, array in buffers.items()}
    call("nnfw_create_session", ctypes.byref(session))
    call("nnfw_load_model_from_file", session, bytes(case / "model.tflite"))
    call("nnfw_set_config", session, b"NUM_THREADS", b"1")
    call("nnfw_prepare", session)
    return load_case(case)[0], timer(run)


WAYS = {
    "C": from_c,
    "CLI from process start": from_process_start,
    "Python": from_python,
    "plait.litert": from_interpreter,
    "nnfw": from_nnfw,
}


def interfaces(folders: Folders) -> Iterator[Trial]:
    for way, load in WAYS.items():
        for name in MODELS:
            yield Trial(f"{way}, {name}", partial(load, folders.build, folders.published / name))
