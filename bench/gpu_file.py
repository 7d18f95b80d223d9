"""A float graph with one input and one output, and its .tflite file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import flatbuffers
import numpy as np

from plait.tensor import Array

# Values from TensorFlow Lite's schema. Each operator has its code and the type of its options.
Kind = tuple[int, int]
ADD, AVERAGE_POOL, JOIN, CONV, DEPTHWISE, DENSE = (0, 11), (1, 5), (2, 10), (3, 1), (4, 2), (9, 8)
LOGISTIC, MAX_POOL, MUL, RESHAPE, SOFTMAX = (14, 0), (17, 5), (18, 21), (22, 0), (25, 9)
PAD, TRANSPOSE, MEAN, SUB, SLICE, RSQRT = (34, 22), (39, 0), (40, 27), (41, 28), (65, 0), (76, 0)
NEAREST, SQUARED_DIFFERENCE, MATMUL, GELU = (97, 74), (99, 0), (126, 101), (150, 116)
SAME, VALID = 0, 1
TENSOR_TYPES = {"float32": 0, "int32": 2}


@dataclass
class Operator:
    kind: Kind
    inputs: list[int]
    output: int
    options: list[int]  # The first fields of its table. The last is the activation, if it has one.


@dataclass
class Graph:
    shapes: list[Sequence[int]] = field(default_factory=list)
    constants: dict[int, Array] = field(default_factory=dict)
    operators: list[Operator] = field(default_factory=list)

    def tensor(self, shape: Sequence[int]) -> int:
        self.shapes.append(shape)
        return len(self.shapes) - 1

    def constant(self, values: Array) -> int:
        self.constants[len(self.shapes)] = values
        return self.tensor(values.shape)

    def integers(self, *values: int) -> int:
        return self.constant(np.array(values, np.int32))

    def apply(self, kind: Kind, inputs: list[int], shape: Sequence[int], *options: int) -> int:
        self.operators.append(Operator(kind, inputs, self.tensor(shape), list(options)))
        return self.operators[-1].output

    def map(self, kind: Kind, x: int, *others: int) -> int:
        """An elementwise operator whose result has the shape of `x`."""
        return self.apply(kind, [x, *others], self.shapes[x], 0)

    def reshape(self, x: int, *sizes: int) -> int:
        """The sizes follow the batch."""
        return self.apply(RESHAPE, [x, self.integers(-1, *sizes)], (1, *sizes))

    def join(self, parts: list[int], axis: int) -> int:
        shape = list(self.shapes[parts[0]])
        shape[axis] = sum(self.shapes[part][axis] for part in parts)
        return self.apply(JOIN, parts, shape, axis) if len(parts) > 1 else parts[0]

    def dense(self, x: int, weights: Array, bias: Array) -> int:
        """It keeps the leading axes."""
        inputs = [x, self.constant(weights), self.constant(bias)]
        return self.apply(DENSE, inputs, (*self.shapes[x][:-1], len(bias)), 0, 0, 1)

    def softmax(self, x: int) -> int:
        beta = np.float32(1).view(np.int32)
        return self.apply(SOFTMAX, [x], self.shapes[x], int(beta))


class Writer:
    """Tables whose fields are all written in four bytes, which a narrower field reads alike."""

    def __init__(self) -> None:
        self.builder = flatbuffers.Builder()

    def table(self, numbers: dict[int, int], offsets: dict[int, int]) -> int:
        self.builder.StartObject(max([*numbers, *offsets], default=0) + 1)
        for slot, number in numbers.items():
            self.builder.PrependInt32Slot(slot, number, 0)
        for slot, offset in offsets.items():
            self.builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        return int(self.builder.EndObject())

    def tables(self, offsets: list[int]) -> int:
        self.builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return int(self.builder.EndVector())

    def integers(self, values: Sequence[int]) -> int:
        return int(self.builder.CreateNumpyVector(np.array(values, np.int32)))

    def tensor(self, graph: Graph, index: int) -> int:
        """Buffer 0 is always empty, so each tensor's own is one past its index."""
        values = graph.constants.get(index, np.float32())
        numbers = {1: TENSOR_TYPES[values.dtype.name], 2: index + 1}
        return self.table(numbers, {0: self.integers(graph.shapes[index])})

    def buffer(self, values: Array | None) -> int:
        data = {} if values is None else {0: self.builder.CreateByteVector(values.tobytes())}
        return self.table({}, data)

    def operator(self, node: Operator, kinds: list[Kind]) -> int:
        operands = {1: self.integers(node.inputs), 2: self.integers([node.output])}
        options = self.table(dict(enumerate(node.options)), {})
        return self.table({0: kinds.index(node.kind), 3: node.kind[1]}, {**operands, 4: options})


def serialise(graph: Graph) -> bytes:
    """Its input is the first tensor, and its output the last operator's."""
    to = Writer()
    indices = range(len(graph.shapes))
    kinds = sorted({node.kind for node in graph.operators})
    buffers = to.tables([to.buffer(graph.constants.get(i)) for i in (-1, *indices)])
    parts = {
        0: to.tables([to.tensor(graph, i) for i in indices]),
        1: to.integers([0]),
        2: to.integers([graph.operators[-1].output]),
        3: to.tables([to.operator(node, kinds) for node in graph.operators]),
    }
    subgraphs = to.tables([to.table({}, parts)])
    codes = to.tables([to.table({0: min(code, 127), 3: code}, {}) for code, _ in kinds])
    to.builder.Finish(to.table({0: 3}, {1: codes, 2: subgraphs, 4: buffers}), b"TFL3")
    return bytes(to.builder.Output())
