"""Seeded chains of operators after a convolution, whose result is stored with its channels last."""

import math
import os
import unittest

import numpy as np
from graphs import Graph

SEEDS = int(os.environ.get("ONNX_SEEDS", "150"))


def axis_of(g, shape):
    return int(g.random.integers(-len(shape), len(shape)))


def window(g, shape):
    count = len(shape) - 2
    taps = [int(g.random.integers(1, min(size, 3) + 1)) for size in shape[2:]]
    pads = [int(g.random.integers(tap)) for tap in taps * 2]
    return {"kernel_shape": taps, "pads": pads, "strides": g.random.integers(1, 3, count).tolist()}


def groups_of(g, shape):
    return int(g.random.choice([n for n in range(1, shape[1] + 1) if shape[1] % n == 0]))


def conv(g, x, shape):
    over, groups = window(g, shape), groups_of(g, shape)
    filters = groups * int(g.random.integers(1, 4))
    w = g.noise(filters, shape[1] // groups, *over["kernel_shape"])
    if g.random.integers(2):
        return g.Conv(x, w, g.noise(filters), group=groups, **over)
    bias = g.noise(filters, *[1] * (len(shape) - 2))
    return g.Add(bias, g.Conv(x, w, group=groups, **over))


def transposed_conv(g, x, shape):
    over, groups = window(g, shape), groups_of(g, shape)
    over["pads"] = [pad // 2 for pad in over["pads"]]
    w = g.noise(shape[1], 2, *over["kernel_shape"])
    extra = [stride - 1 for stride in over["strides"]]
    return g.ConvTranspose(x, w, g.noise(2 * groups), group=groups, output_padding=extra, **over)


def max_pool(g, x, shape):
    return g.MaxPool(x, ceil_mode=int(g.random.integers(2)), **window(g, shape))


def average_pool(g, x, shape):
    return g.AveragePool(x, count_include_pad=int(g.random.integers(2)), **window(g, shape))


def resize(g, x, shape):
    scales = np.float32([1, 1, *g.random.choice([1, 1.5, 2], len(shape) - 2)])
    mapping = str(g.random.choice(["half_pixel", "asymmetric", "align_corners"]))
    mode = str(g.random.choice(["nearest", "linear"]))
    return g.Resize(x, None, scales, mode=mode, coordinate_transformation_mode=mapping)


def reshape(g, x, shape):
    rest, sizes = math.prod(shape), []
    for _ in range(g.random.integers(1, 4)):
        sizes.append(int(g.random.choice([n for n in range(1, rest + 1) if rest % n == 0][:6])))
        rest //= sizes[-1]
    return g.Reshape(x, g.random.permutation([*sizes, rest]))


def merge(g, x, shape):
    first = int(g.random.integers(len(shape)))
    return g.Reshape(x, [*shape[:first], -1, *shape[first + 2 :]])


def transpose(g, x, shape):
    return g.Transpose(x, perm=g.random.permutation(len(shape)).tolist())


def unsqueeze(g, x, shape):
    return g.Unsqueeze(x, [axis_of(g, shape)]) if len(shape) < 5 else x


def multiply(g, x, shape):
    sizes = [size if g.random.integers(2) else 1 for size in shape][g.random.integers(len(shape)) :]
    other = g.noise(*sizes)
    return g.Mul(g.input(other) if g.random.integers(2) else other, x)


def cut(g, x, shape):
    step = int(g.random.choice([1, 2, -1, -2]))
    return g.Slice(x, [-1 if step < 0 else 0], [step * 2**40], [axis_of(g, shape)], [step])


def concat(g, x, shape):
    return g.Concat(x, g.input(g.noise(*shape)), g.Neg(x), axis=axis_of(g, shape))


def pad(g, x, shape):
    mode = str(g.random.choice(["constant", "reflect", "edge"]))
    return g.Pad(x, [g.random.integers(min(size, 2)) for size in shape * 2], mode=mode)


def reduce(g, x, shape):
    keeps = len(shape) < 3 or g.random.integers(2)
    return g.ReduceMean(x, [axis_of(g, shape)], keepdims=int(keeps))


def gather(g, x, shape):
    axis = axis_of(g, shape)
    return g.Gather(x, g.input(g.random.integers(-shape[axis], shape[axis], 3)), axis=axis)


def softmax(g, x, shape):
    return g.Softmax(x, axis=axis_of(g, shape))


def dense(g, x, shape):
    return g.Add(g.MatMul(x, g.noise(shape[-1], 4)), g.noise(4))


def product(g, x, shape):
    return g.MatMul(g.input(g.noise(3, shape[-2])), x) if len(shape) > 1 else x


def select(g, x, shape):
    """A cut, across which x must come in the file's layout."""
    axis = axis_of(g, shape)
    return g.Compress(x, g.input(np.arange(shape[axis]) % 3 != 1), axis=axis)


ON_IMAGES = [conv, conv, transposed_conv, max_pool, average_pool, resize]
ON_ANY = [reshape, merge, transpose, unsqueeze, multiply, cut, concat, pad, reduce, gather]
ON_ANY += [softmax, dense, product, select]


class Layouts(unittest.TestCase):
    def test_chains(self):
        for seed in range(SEEDS):
            with self.subTest(seed):
                g = Graph(seed)
                shape = tuple(g.random.integers(1, 7, g.random.choice([3, 4, 4, 5])).tolist())
                results = [conv(g, g.input(g.noise(*shape)), shape)]
                for _ in range(5):
                    shape = g.peer(results[-1])[0].shape
                    step = g.random.choice(ON_ANY + ON_IMAGES * (len(shape) in (3, 4, 5)))
                    results.append(step(g, results[-1], shape))
                g.check(*dict.fromkeys([results[-1], results[seed % 6]]), tolerance=1e-4)
