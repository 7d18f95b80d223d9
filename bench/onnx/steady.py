"""A copy of Kokoro on which two right engines agree.

It takes the angles of a spectrum whose bins are mostly near zero, so that ONNX Runtime's own sound
changes by over half its norm with the optimisation level. The copy gives its vocoder a fixed
pattern for that spectrum, and has the phase from which the spectrum came as a second output.
"""

from pathlib import Path

import onnx
from onnx import TensorProto, helper, parser

SPECTRUM = "/decoder/decoder/generator/Concat_3_output_0"
PHASE = "/decoder/decoder/generator/m_source/l_sin_gen/Transpose_3_output_0"
PATTERN = f"""pattern () => () {{
    zero = Constant<value_float = 0.0>()
    period = Constant<value_float = 7.0>()
    bins = Constant<value_int = 1>()
    frames = Constant<value_int = 2>()
    ones = Pow(unsteady, zero)
    ramp = CumSum(ones, frames)
    ramps = CumSum(ramp, bins)
    "{SPECTRUM}" = Mod<fmod = 1>(ramps, period)
}}"""


def steady_kokoro(path: Path, to: Path) -> None:
    model = onnx.load(path)
    graph = model.graph
    at, writer = next((i, node) for i, node in enumerate(graph.node) if SPECTRUM in node.output)
    writer.output[0] = "unsteady"
    for node in reversed(parser.parse_graph(PATTERN).node):
        graph.node.insert(at + 1, node)
    graph.output.append(helper.make_tensor_value_info(PHASE, TensorProto.FLOAT, None))
    onnx.save(model, to)
