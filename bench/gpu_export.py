"""Write a network of the GPU race as a .tflite file, with the weights that PyTorch runs.

It knows only those networks' layers. Like other converters, it spells attention and norms out in
simpler operators, and turns padding that TensorFlow Lite's SAME cannot express into a PAD.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.fx.passes.shape_prop import ShapeProp
from torchvision.ops import stochastic_depth

from bench import gpu_file as op
from bench import yolo
from bench.gpu_file import Graph
from bench.gpu_networks import decode

ACTIVATIONS = {nn.ReLU: 1, nn.functional.relu: 1, nn.ReLU6: 3}
ELEMENTWISE = {operator.add: op.ADD, operator.mul: op.MUL, nn.Sigmoid: op.LOGISTIC}


def channels_last(shape: Sequence[int]) -> tuple[int, ...]:
    return (shape[0], *shape[2:], shape[1]) if len(shape) == 4 else tuple(shape)


def padded(graph: Graph, x: int, amount: int, stride: int) -> tuple[int, int]:
    """The input and the padding mode of a window. Zeros suit a max pool after a ReLU too."""
    if stride == 1 or not amount:
        return x, op.SAME if amount else op.VALID
    amounts = np.array([[0, 0], [amount, amount], [amount, amount], [0, 0]], np.int32)
    shape = list(graph.shapes[x] + amounts.sum(axis=1))
    return graph.apply(op.PAD, [x, graph.constant(amounts)], shape), op.VALID


def add_convolution(graph: Graph, layer: Any, x: int, shape: Sequence[int]) -> int:
    stride, depthwise = layer.stride[0], layer.groups > 1
    x, padding = padded(graph, x, layer.padding[0], stride)
    weights = layer.weight.numpy().transpose((1, 2, 3, 0) if depthwise else (0, 2, 3, 1))
    bias = np.zeros(shape[-1], np.float32) if layer.bias is None else layer.bias.numpy()
    inputs = [x, graph.constant(weights), graph.constant(bias)]
    if depthwise:
        return graph.apply(op.DEPTHWISE, inputs, shape, padding, stride, stride, 1, 0)
    return graph.apply(op.CONV, inputs, shape, padding, stride, stride, 0)


def add_pool(graph: Graph, layer: Any, x: int, shape: Sequence[int]) -> int:
    x, padding = padded(graph, x, layer.padding, layer.stride)
    kind = op.MAX_POOL if isinstance(layer, nn.MaxPool2d) else op.AVERAGE_POOL
    stride, taps = layer.stride, layer.kernel_size
    return graph.apply(kind, [x], shape, padding, stride, stride, taps, taps, 0)


def add_affine(graph: Graph, x: int, scale: Any, offset: Any) -> int:
    scaled = graph.map(op.MUL, x, graph.constant(scale.numpy()))
    return graph.map(op.ADD, scaled, graph.constant(offset.numpy()))


def add_layer_norm(graph: Graph, layer: Any, x: int) -> int:
    rows, last = (*graph.shapes[x][:-1], 1), graph.integers(-1)
    mean = graph.apply(op.MEAN, [x, last], rows, 1)
    variance = graph.apply(op.MEAN, [graph.map(op.SQUARED_DIFFERENCE, x, mean), last], rows, 1)
    epsilon = graph.constant(np.array(layer.eps, np.float32))
    inverse = graph.map(op.RSQRT, graph.map(op.ADD, variance, epsilon))
    normal = graph.map(op.MUL, graph.map(op.SUB, x, mean), inverse)
    return add_affine(graph, normal, layer.weight, layer.bias)


def add_attention(graph: Graph, layer: Any, x: int) -> int:
    _, tokens, width = graph.shapes[x]
    heads, size, swap = layer.num_heads, layer.head_dim, graph.integers(0, 2, 1, 3)

    def project(weights: Any, bias: Any) -> int:
        y = graph.reshape(graph.dense(x, weights.numpy(), bias.numpy()), tokens, heads, size)
        return graph.apply(op.TRANSPOSE, [y, swap], (1, heads, tokens, size))

    q, k, v = map(project, layer.in_proj_weight.chunk(3), layer.in_proj_bias.chunk(3))
    scores = graph.apply(op.MATMUL, [q, k], (1, heads, tokens, tokens), 0, 1)
    scores = graph.map(op.MUL, scores, graph.constant(np.array(size**-0.5, np.float32)))
    mixed = graph.apply(op.MATMUL, [graph.softmax(scores), v], graph.shapes[v])
    mixed = graph.apply(op.TRANSPOSE, [mixed, swap], (1, tokens, heads, size))
    return add_linear(graph, layer.out_proj, graph.reshape(mixed, tokens, width))


def add_linear(graph: Graph, layer: Any, x: int) -> int:
    return graph.dense(x, layer.weight.numpy(), layer.bias.numpy())


def add_encoder_layer(graph: Graph, layer: Any, x: int) -> int:
    attended = add_attention(graph, layer.self_attn, x)
    x = add_layer_norm(graph, layer.norm1, graph.map(op.ADD, x, attended))
    hidden = graph.map(op.GELU, add_linear(graph, layer.linear1, x))
    fed = add_linear(graph, layer.linear2, hidden)
    return add_layer_norm(graph, layer.norm2, graph.map(op.ADD, x, fed))


def add_decoding(graph: Graph, maps: list[int]) -> int:
    sizes = [graph.shapes[x] for x in maps]
    rows = [graph.reshape(x, h * w, c) for x, (_, h, w, c) in zip(maps, sizes, strict=True)]
    logits, scores = graph.join(rows[:3], 1), graph.join(rows[3:], 1)
    pixels = graph.shapes[logits][1]
    weights = graph.softmax(graph.reshape(logits, pixels, yolo.EDGES, yolo.BINS))
    bins = np.arange(yolo.BINS, dtype=np.float32)[None]
    distances = graph.reshape(graph.dense(weights, bins, bins[:, 0]), pixels, yolo.EDGES)
    return graph.join([distances, graph.map(op.LOGISTIC, scores)], 2)


def add_node(graph: Graph, node: Any, layer: Any, inputs: list[int]) -> int:
    x, shape = inputs[0], channels_last(node.meta["tensor_meta"].shape)
    kind = type(layer) if isinstance(layer, nn.Module) else layer
    if kind in ACTIVATIONS:
        graph.operators[-1].options[-1] = ACTIVATIONS[kind]
        return x
    if kind in ELEMENTWISE:
        return graph.apply(ELEMENTWISE[kind], inputs, shape, 0)
    match kind:
        case nn.Dropout:
            return x
        case nn.Conv2d:
            return add_convolution(graph, layer, x, shape)
        case nn.Linear:
            return add_linear(graph, layer, x)
        case nn.MaxPool2d | nn.AvgPool2d:
            return add_pool(graph, layer, x, shape)
        case nn.AdaptiveAvgPool2d | nn.functional.adaptive_avg_pool2d:
            return graph.apply(op.MEAN, [x, graph.integers(1, 2)], shape, 1)
        case nn.BatchNorm2d:
            scale = layer.weight / (layer.running_var + layer.eps).sqrt()
            return add_affine(graph, x, scale, layer.bias - layer.running_mean * scale)
        case nn.SiLU:
            return graph.map(op.MUL, x, graph.map(op.LOGISTIC, x))
        case nn.Upsample:
            return graph.apply(op.NEAREST, [x, graph.integers(*shape[1:3])], shape)
        case nn.TransformerEncoderLayer:
            return add_encoder_layer(graph, layer, x)
        case torch.flatten:
            return graph.reshape(x, shape[1])
        case torch.cat:
            return graph.join(inputs, 3)
        case torch.narrow:
            first, sizes = graph.integers(0, 0, 0, node.args[2]), graph.integers(-1, *shape[1:])
            return graph.apply(op.SLICE, [x, first, sizes], shape)
    if kind is stochastic_depth:
        return x
    if kind is decode:
        return add_decoding(graph, inputs)
    raise ValueError(f"cannot export {layer}")


def export(model: Any, sample: Any) -> bytes:
    ShapeProp(model).propagate(sample)
    graph = Graph()
    source, *nodes, _ = model.graph.nodes
    tensors = {source: graph.tensor(channels_last(sample.shape))}
    for node in nodes:
        layer = model.get_submodule(node.target) if node.op == "call_module" else node.target
        inputs = [tensors[operand] for operand in node.all_input_nodes]
        tensors[node] = add_node(graph, node, layer, inputs)
    return op.serialise(graph)
