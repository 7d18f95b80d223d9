"""circle's stateful operators, which LiteRT lacks, against their formulas in numpy."""

import unittest

import numpy as np
from comparison import assert_close
from runtimes import run_plait
from writer import Operator, Tensor, file_of, model_of

GRU, ATTENTION = -5, -9


def run_circle(code, inputs, runs):
    model = model_of(Operator("ADD", inputs, [Tensor("float32")]), np.random.default_rng(1))
    model.operatorCodes[0].deprecatedBuiltinCode = model.operatorCodes[0].builtinCode = code
    return [outputs[0] for outputs in run_plait(file_of(model, b"CIR0"), runs)]


def constant(values):
    return Tensor("float32", values.shape, "constant", values=values)


class CircleOperators(unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(1)

    def draw(self, *shape):
        return self.rng.uniform(-1, 1, shape).astype(np.float32)

    def test_decoding_equals_causal_attention(self):
        steps, heads, size = 5, 3, 4
        width = heads * size
        x, weights = self.draw(steps, width), self.draw(4, width, width)
        cos, sin = self.draw(2, steps, 1, size)

        q, k, v = ((x @ w.T).reshape(steps, heads, size) for w in weights[:3])
        q, k = (
            a * cos + np.dstack([-a[..., size // 2 :], a[..., : size // 2]]) * sin for a in (q, k)
        )
        scores = np.exp(np.einsum("mhd,nhd->hmn", q, k) / size**0.5) * np.tri(steps)
        joined = np.einsum("hmn,nhd->mhd", scores / scores.sum(-1, keepdims=True), v)
        wanted = (joined.reshape(steps, width) @ weights[3].T).astype(np.float32)

        table = Tensor("float32", (1, 1, size))
        cache = Tensor("float32", (1, steps, heads, size), "variable")
        inputs = [Tensor("float32", (1, 1, width)), *map(constant, weights), table, table]
        inputs += [constant(np.zeros(steps)), cache, cache, Tensor("int64", (1,))]
        runs = [
            [x[None, None, i], cos[None, i], sin[None, i], np.array([i], np.int64)]
            for i in range(steps)
        ]
        assert_close(np.reshape(run_circle(ATTENTION, inputs, runs), x.shape), wanted, 0)

    def test_gru_over_a_batch(self):
        x, state = self.draw(2, 4, 5), self.draw(2, 3)
        operands = [self.draw(9, 5), self.draw(9), self.draw(9, 3), self.draw(9)]
        hidden = state
        for step in x.swapaxes(0, 1):
            a = np.split(step @ operands[0].T + operands[1], 3, axis=1)
            b = np.split(hidden @ operands[2].T + operands[3], 3, axis=1)
            update, reset = (1 / (1 + np.exp(-a[i] - b[i])) for i in (0, 1))
            hidden = update * hidden + (1 - update) * np.tanh(a[2] + reset * b[2])
        inputs = [Tensor("float32", x.shape), *map(constant, [*operands, state])]
        assert_close(run_circle(GRU, inputs, [[x]])[0], hidden[:, None], 0)
