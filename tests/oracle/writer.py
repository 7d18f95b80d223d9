"""Writing .tflite files that hold one operator, with seeded random operands."""

from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

PACKED_BITS = {"int4": 4, "int2": 2}


@dataclass
class Tensor:
    """`values` are given outright, or drawn from `span`, by default the type's range or [-1, 1]."""

    dtype: str
    shape: tuple = ()
    role: str = "input"  # Or "constant", "variable" or "computed".
    scale: object = None
    zero: int = 0
    axis: int = 0
    block: int = 0
    span: tuple | None = None
    values: object = None

    def draw(self, rng):
        dtype = np.dtype("int8" if self.dtype in PACKED_BITS else self.dtype)
        if self.values is not None:
            return np.asarray(self.values, dtype).reshape(self.shape)
        if dtype.kind == "f":
            return rng.uniform(*(self.span or (-1, 1)), self.shape).astype(dtype)
        top = 2 ** (PACKED_BITS.get(self.dtype, 8 * dtype.itemsize) - 1) - 1
        whole = (0, 2 * top + 1) if dtype.kind == "u" else (-top, top)
        return rng.integers(*(self.span or whole), self.shape, dtype, endpoint=True)

    def stored_bytes(self, rng):
        values = self.draw(rng).ravel()
        if self.dtype not in PACKED_BITS:
            return values.view(np.uint8)
        bits = np.unpackbits(values.view(np.uint8)[:, None], axis=1, bitorder="little")
        return np.packbits(bits[:, : PACKED_BITS[self.dtype]], bitorder="little")


@dataclass
class Operator:
    """`options` is a table of the schema or, for a custom operator, a dict.

    Each of `subgraphs`, which count from 1, is its inputs, its operators and its outputs."""

    name: str
    inputs: list
    outputs: list
    options: object = None
    intermediates: list = field(default_factory=list)
    subgraphs: list = field(default_factory=list)

    def draw_inputs(self, rng):
        return [t.draw(rng) for t in self.inputs if t and t.role == "input"]


def options(kind, **fields):
    return getattr(schema, f"{kind}OptionsT")(**fields)


class ModelWriter:
    def __init__(self, rng):
        self.rng = rng
        self.tensors = []
        self.buffers = [schema.BufferT()]
        self.codes = []
        self.indices = None

    def quantisation(self, tensor):
        if tensor.scale is None:
            return None
        scales = np.ravel(tensor.scale)
        if not tensor.block:
            zeros = [tensor.zero] * len(scales)
            return schema.QuantizationParametersT(
                scale=list(scales), zeroPoint=zeros, quantizedDimension=tensor.axis
            )
        table = self.add(Tensor("float16", np.shape(tensor.scale), "constant", values=scales))
        return schema.QuantizationParametersT(
            detailsType=schema.QuantizationDetails.BlockwiseQuantization,
            details=schema.BlockwiseQuantizationT(table, -1, tensor.block),
        )

    def add(self, tensor):
        if tensor is None:
            return -1
        if self.indices is not None and id(tensor) in self.indices:
            return self.indices[id(tensor)]
        entry = schema.TensorT(
            shape=list(tensor.shape),
            type=getattr(schema.TensorType, tensor.dtype.upper()),
            quantization=self.quantisation(tensor),
            isVariable=tensor.role == "variable",
            name=f"t{len(self.tensors)}",
        )
        if tensor.role == "constant":
            entry.buffer = len(self.buffers)
            self.buffers.append(schema.BufferT(data=tensor.stored_bytes(self.rng)))
        self.tensors.append(entry)
        if self.indices is not None:
            self.indices[id(tensor)] = len(self.tensors) - 1
        return len(self.tensors) - 1

    def node(self, operator):
        node = schema.OperatorT(
            inputs=[self.add(t) for t in operator.inputs],
            outputs=[self.add(t) for t in operator.outputs],
            intermediates=[self.add(t) for t in operator.intermediates],
        )
        if isinstance(operator.options, dict):
            node.customOptions = list(flexbuffers.Dumps(operator.options))
        elif operator.options:
            kind = type(operator.options).__name__.removesuffix("T")
            if hasattr(schema.BuiltinOptions, kind):
                node.builtinOptions = operator.options
                node.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            else:
                node.builtinOptions2 = operator.options
                node.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
        code = getattr(schema.BuiltinOperator, operator.name, schema.BuiltinOperator.CUSTOM)
        custom = operator.name if code == schema.BuiltinOperator.CUSTOM else None
        node.opcodeIndex = len(self.codes)
        self.codes.append(schema.OperatorCodeT(min(code, 127), custom, 1, code))
        return node

    def subgraph(self, inputs, operators, outputs):
        """Unlike in the first subgraph, an object that recurs is one tensor."""
        self.tensors, self.indices = [], {}
        fed = [self.add(t) for t in inputs]
        nodes = [self.node(operator) for operator in operators]
        return schema.SubGraphT(self.tensors, fed, [self.add(t) for t in outputs], nodes)


def model_of(operator, rng):
    writer = ModelWriter(rng)
    node = writer.node(operator)
    fed = [i for i, t in zip(node.inputs, operator.inputs, strict=True) if t and t.role == "input"]
    graphs = [schema.SubGraphT(writer.tensors, fed, node.outputs, [node])]
    graphs += [writer.subgraph(*parts) for parts in operator.subgraphs]
    return schema.ModelT(3, writer.codes, graphs, buffers=writer.buffers)


def file_of(model, identifier=b"TFL3"):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), identifier)
    return bytes(builder.Output())
