"""The runtimes in the race: those of plait.race, and OpenVINO."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from plait.race.engines import Engine, LiteRT, Loaded
from plait.tensor import Array


class OpenVINO:
    """If `exact`, held to fp32, where it would otherwise choose bfloat16 or half precision."""

    def __init__(self, exact: bool = True) -> None:
        import sys

        # Without this module, importing OpenVINO sends no usage statistics.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        import openvino

        self.core = openvino.Core()
        self.precision = {"INFERENCE_PRECISION_HINT": "f32"} if exact else {}
        self.version = openvino.__version__.partition("-")[0]

    def load(self, model: Path, inputs: list[Array], threads: int) -> Loaded:
        graph = self.core.read_model(model)
        graph.reshape({index: list(array.shape) for index, array in enumerate(inputs)})
        properties = {
            "PERFORMANCE_HINT": "LATENCY",
            **self.precision,
            "INFERENCE_NUM_THREADS": threads,
            # Or it would use one thread where the second is a core's other half.
            "ENABLE_HYPER_THREADING": True,
        }
        request = self.core.compile_model(graph, "CPU", properties).create_infer_request()

        def set_input(index: int, array: Array) -> None:
            request.input_tensors[index].data[...] = array

        for index, array in enumerate(inputs):
            set_input(index, array)
        return Loaded(
            partial(request.infer, share_outputs=True),
            lambda: [tensor.data.copy() for tensor in request.output_tensors],
            set_input,
        )


PEERS: dict[str, Callable[[], Engine]] = {
    "litert": LiteRT,
    "openvino": OpenVINO,
    "openvino-default": partial(OpenVINO, exact=False),
}
