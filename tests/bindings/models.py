"""Small models for the Python suites, and the published ones where ../shared has them."""

import os
import unittest
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tests.oracle.writer import Operator, Tensor, file_of, model_of, options

ROOT = Path(__file__).resolve().parents[2]
SHAPES = ROOT / "examples/shapes/model.tflite"
SHARED = Path(os.environ.get("PLAIT_SHARED", ROOT.parent / "shared"))

needs_shared = unittest.skipUnless(SHARED.is_dir(), f"there is no {SHARED}")
Op, Type = schema.BuiltinOperator, schema.TensorType


def one_operator(name, inputs, *outputs, settings=None):
    operator = Operator(name, inputs, list(outputs), settings)
    return file_of(model_of(operator, np.random.default_rng(0)))


def result(dtype, shape=(), **quantisation):
    return Tensor(dtype, shape, "computed", **quantisation)


def subtraction(dtype="float32"):
    """t2 = t0 - t1"""
    inputs = [Tensor(dtype, (2,)), Tensor(dtype, (2,))]
    return one_operator("SUB", inputs, result(dtype, (2,)), settings=options("Sub"))


def any_subtraction():
    """The same, from a file that gives its tensors no rank."""
    return one_operator(
        "SUB", [Tensor("float32"), Tensor("float32")], result("float32"), settings=options("Sub")
    )


def dense(weight):
    """Large enough to be mapped. Any multiple of its 256 inputs gives more rows of results."""
    weights = Tensor("float32", (256, 256), "constant", values=np.full((256, 256), weight))
    inputs = [Tensor("float32", (1, 256)), weights]
    settings = options("FullyConnected")
    return one_operator("FULLY_CONNECTED", inputs, result("float32", (1, 256)), settings=settings)


def where(shape=()):
    """Its output's shape depends on its input's values."""
    return one_operator("WHERE", [Tensor("bool", shape)], result("int64", (1, 1)))


def string_gather():
    inputs = [Tensor("string", (3,)), Tensor("int32", (2,))]
    return one_operator("GATHER", inputs, result("string", (2,)), settings=options("Gather"))


def _node(code, inputs, outputs, kind=None, **fields):
    node = schema.OperatorT(code, inputs, outputs)
    if kind:
        node.builtinOptions = options(kind, **fields)
        node.builtinOptionsType = getattr(schema.BuiltinOptions, f"{kind}Options")
    return node


def _file(graphs, signatures=None, constants=(), custom=None):
    """A node's opcode index is its builtin code. Buffer 1 is four zeros; `constants` follow."""
    used = sorted({node.opcodeIndex for graph in graphs for node in graph.operators})
    for node in (node for graph in graphs for node in graph.operators):
        node.opcodeIndex = used.index(node.opcodeIndex)
    codes = [schema.OperatorCodeT(min(code, 127), custom, 1, code) for code in used]
    buffers = [schema.BufferT(), schema.BufferT(data=np.zeros(4, np.uint8))]
    buffers += [schema.BufferT(data=np.frombuffer(c.tobytes(), np.uint8)) for c in constants]
    return file_of(schema.ModelT(3, codes, graphs, buffers=buffers, signatureDefs=signatures))


def _tensor(name, kind=Type.FLOAT32, shape=(1,), buffer=0):
    return schema.TensorT(list(shape), kind, buffer, name)


def _signature(key, subgraph, inputs, outputs):
    def named(indices):
        return [schema.TensorMapT(name, index) for name, index in indices.items()]

    return schema.SignatureDefT(named(inputs), named(outputs), key, subgraph)


def counter():
    """A total that starts at 0. Signature "add" adds `step` to it, and "scale" only reads it."""

    def graph(tensors, inputs, outputs, *nodes):
        handle = _node(Op.VAR_HANDLE, [], [0], "VarHandle", container="", sharedName="total")
        tensors = [_tensor("handle", Type.RESOURCE, ()), *tensors]
        return schema.SubGraphT(tensors, inputs, outputs, [handle, *nodes])

    def begin():
        once = _node(Op.CALL_ONCE, [], [], "CallOnce", initSubgraphIndex=2)
        return once, _node(Op.READ_VARIABLE, [0], [2])

    values = [_tensor(name) for name in ("x", "old", "new")]
    assign = _node(Op.ASSIGN_VARIABLE, [0, 3], [])
    graphs = [
        graph(values, [1], [3], *begin(), _node(Op.ADD, [1, 2], [3], "Add"), assign),
        graph(values, [1], [3, 2], *begin(), _node(Op.MUL, [1, 2], [3], "Mul")),
        graph([_tensor("zero", buffer=1)], [], [], _node(Op.ASSIGN_VARIABLE, [0, 1], [])),
    ]
    add = _signature("add", 0, {"step": 1}, {"total": 3})
    return _file(graphs, [add, _signature("scale", 1, {"by": 1}, {"scaled": 3, "before": 2})])


def endless():
    """A WHILE loop that ends only if its input is not 0."""
    x, y, zero = _tensor("x"), _tensor("y"), _tensor("zero", buffer=1)
    loop = _node(Op.WHILE, [0], [1], "While", condSubgraphIndex=1, bodySubgraphIndex=2)
    test = [x, zero, _tensor("again", Type.BOOL)]
    return _file(
        [
            schema.SubGraphT([x, y], [0], [1], [loop]),
            schema.SubGraphT(test, [0], [2], [_node(Op.EQUAL, [0, 1], [2])]),
            schema.SubGraphT([x, y], [0], [1], [_node(Op.NEG, [0], [1])]),
        ]
    )


def layers(count=8):
    """Dense layers with a TANH after each, on an open batch. The weights come first after x."""
    weights = np.random.default_rng(2).standard_normal((count, 4, 4), np.float32)
    rows = [_tensor(f"row{i}", shape=(1, 4)) for i in range(2 * count + 1)]
    for tensor in rows:
        tensor.shapeSignature = [-1, 4]
    constants = [_tensor(f"weights{i}", shape=(4, 4), buffer=2 + i) for i in range(count)]
    nodes, last = [], 0
    for i in range(count):
        product = count + 1 + 2 * i
        nodes.append(_node(Op.FULLY_CONNECTED, [last, 1 + i, -1], [product], "FullyConnected"))
        nodes.append(_node(Op.TANH, [product], [last := product + 1]))
    graph = schema.SubGraphT([rows[0], *constants, *rows[1:]], [0], [last], nodes)
    return _file([graph], [_signature("main", 0, {"x": 0}, {"y": last})], weights)


def running_sum():
    """An RNN adds x to its state, tensor 3. The output is the negative of its result, tensor 4."""
    x, state, total, y = (_tensor(name, shape=(1, 2)) for name in ("x", "state", "total", "y"))
    state.isVariable = True
    constants = [_tensor("identity", shape=(2, 2), buffer=2), _tensor("bias", shape=(2,), buffer=3)]
    nodes = [_node(Op.RNN, [0, 1, 1, 2, 3], [4], "RNN"), _node(Op.NEG, [4], [5])]
    graph = schema.SubGraphT([x, *constants, state, total, y], [0], [5], nodes)
    return _file([graph], constants=[np.eye(2, dtype=np.float32), np.zeros(2, np.float32)])


def windows(declares_open=True):
    """Sums of three samples, of a signal whose length is open, and is too short in the file."""
    x, y = _tensor("x", shape=(1, 1, 1, 1)), _tensor("y", shape=(1, 1, 1, 1))
    if declares_open:
        x.shapeSignature = y.shapeSignature = [1, 1, -1, 1]
    constants = [_tensor("ones", shape=(1, 1, 3, 1), buffer=2), _tensor("bias", buffer=1)]
    steps = {"strideW": 2, "strideH": 1, "dilationWFactor": 1, "dilationHFactor": 1}
    node = _node(Op.CONV_2D, [0, 1, 2], [3], "Conv2D", padding=schema.Padding.VALID, **steps)
    graph = schema.SubGraphT([x, *constants, y], [0], [3], [node])
    return _file([graph], constants=[np.ones(3, np.float32)])


def nibbles():
    """Tensor 0 is the int4 constant [1, -2, 7, -8], which the output dequantises."""
    packed = _tensor("packed", Type.INT4, (4,), buffer=2)
    packed.quantization = schema.QuantizationParametersT(scale=[1.0], zeroPoint=[0])
    nodes = [_node(Op.DEQUANTIZE, [0], [1])]
    graph = schema.SubGraphT([packed, _tensor("y", shape=(4,))], [], [1], nodes)
    return _file([graph], constants=[np.uint8([0xE1, 0x87])])


def custom(name):
    """y = -name(x)"""
    tensors = [_tensor(each, shape=(2,)) for each in ("x", "made", "y")]
    nodes = [_node(Op.CUSTOM, [0], [1]), _node(Op.NEG, [1], [2])]
    return _file([schema.SubGraphT(tensors, [0], [2], nodes)], custom=name)


def flex_noise():
    """y = -noise, whose shape is x."""
    tensors = [_tensor("x", Type.INT32), _tensor("noise", shape=(2,)), _tensor("y", shape=(2,))]
    nodes = [_node(Op.CUSTOM, [0], [1]), _node(Op.NEG, [1], [2])]
    nodes[0].customOptions = list(flexbuffers.Dumps(["RandomUniform", ""]))
    return _file([schema.SubGraphT(tensors, [0], [2], nodes)], custom="FlexRandomUniform")


def pictures(count=1):
    return np.random.default_rng(1).integers(0, 256, (count, 32, 32, 3), np.uint8)
