"""The runtimes in the race, each behind one interface.

Making an engine loads its library. Loading a model leaves the inputs in the engine's own host
buffers, and `run` leaves the outputs in host buffers, so no engine pays for a copy in Python.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from bench.libplait import Array, Library


@dataclass(frozen=True)
class Setup:
    library: Path
    settings: list[str]


@dataclass(frozen=True)
class Loaded:
    run: Callable[[], object]
    outputs: Callable[[], list[Array]]
    close: Callable[[], object] = lambda: None


class Engine(Protocol):
    version: str

    def load(self, model: Path, inputs: list[Array], threads: int) -> Loaded: ...


class Plait:
    def __init__(self, setup: Setup) -> None:
        self.library = Library(setup.library)
        self.settings = setup.settings
        self.version = self.library.c.plait_version().decode()

    def load(self, model: Path, inputs: list[Array], threads: int) -> Loaded:
        library, c = self.library, self.library.c
        opened = library.open_model(model, [f"threads={threads}", *self.settings])
        session = library.make("session_new", opened)
        c.plait_model_free(opened)
        for index, array in enumerate(inputs):
            library.set_input(session, index, array)
        session_run, error = c.plait_session_run, ctypes.byref(library.error)

        def run() -> None:
            if session_run(session, error):
                raise RuntimeError(library.error.message.decode(errors="replace"))

        def outputs() -> list[Array]:
            count = c.plait_session_output_count(session)
            return [library.output(session, index) for index in range(count)]

        return Loaded(run, outputs, partial(c.plait_session_free, session))


class LiteRT:
    """With XNNPACK, which is its default, unless told otherwise."""

    def __init__(self, setup: Setup, resolver: str = "AUTO") -> None:
        import ai_edge_litert
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        self.interpreter = partial(
            Interpreter, experimental_op_resolver_type=OpResolverType[resolver]
        )
        self.version = ai_edge_litert.__version__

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

        return Loaded(interpreter.invoke, outputs)


class OpenVINO:
    """Held to fp32, where it would otherwise choose bfloat16 or half precision."""

    def __init__(self, setup: Setup) -> None:
        import sys

        # Without this module, importing OpenVINO sends no usage statistics.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        import openvino

        self.core = openvino.Core()
        self.version = openvino.__version__.partition("-")[0]

    def load(self, model: Path, inputs: list[Array], threads: int) -> Loaded:
        graph = self.core.read_model(model)
        graph.reshape({index: list(array.shape) for index, array in enumerate(inputs)})
        properties = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads,
            # Or it would use one thread where the second is a core's other half.
            "ENABLE_HYPER_THREADING": True,
        }
        request = self.core.compile_model(graph, "CPU", properties).create_infer_request()
        for tensor, array in zip(request.input_tensors, inputs, strict=True):
            tensor.data[...] = array
        return Loaded(
            partial(request.infer, share_outputs=True),
            lambda: [tensor.data.copy() for tensor in request.output_tensors],
        )


ENGINES: dict[str, Callable[[Setup], Engine]] = {
    "plait": Plait,
    "litert": LiteRT,
    "openvino": OpenVINO,
}
