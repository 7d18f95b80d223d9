"""A copy of Kokoro on which two right engines agree.

It takes the angles of a spectrum whose bins are mostly near zero, so that ONNX Runtime's own sound
changes by over half its norm with the optimisation level. The copy gives its vocoder ones for that
spectrum, and has the phase from which the spectrum came as a second output.
"""

from pathlib import Path

import onnx
from onnx import TensorProto, helper

SPECTRUM = "/decoder/decoder/generator/Concat_3_output_0"
PHASE = "/decoder/decoder/generator/m_source/l_sin_gen/Transpose_3_output_0"


def steady_kokoro(path: Path, to: Path) -> None:
    model = onnx.load(path)
    graph = model.graph
    at, writer = next((i, node) for i, node in enumerate(graph.node) if SPECTRUM in node.output)
    writer.output[0] = "unsteady"
    graph.initializer.append(helper.make_tensor("zero", TensorProto.FLOAT, [], [0]))
    graph.node.insert(at + 1, helper.make_node("Pow", ["unsteady", "zero"], [SPECTRUM]))
    graph.output.append(helper.make_tensor_value_info(PHASE, TensorProto.FLOAT, None))
    onnx.save(model, to)
