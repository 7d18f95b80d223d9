"""What quantisers and optimisers write, and what the node tests leave out."""

import itertools
import unittest

import numpy as np
from graphs import Graph, running
from onnx import AttributeProto, TensorProto, helper

MICROSOFT = {"domain": "com.microsoft"}
STEP = np.float32(0.05)
ONE_STEP = 1.01 / 100  # Of a result that reaches at least 100 steps from its zero point.


def rounded(g, x, zero_point, scale=STEP):
    return g.DequantizeLinear(g.QuantizeLinear(x, scale, zero_point), scale, zero_point)


def integers(g, dtype, *shape):
    return g.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def weight_scales(g, count):
    return np.float32(g.random.uniform(0.003, 0.006, count))


class Fused(unittest.TestCase):
    def test_the_pad_of_a_first_layer_and_the_relu_of_a_transposed_one(self):
        g = Graph()
        x = g.input(g.noise(1, 3, 12, 10))
        y = g.Conv(x, g.noise(8, 3, 3, 3), pads=[1] * 4, strides=[2, 2])
        model = g.check(g.Relu(g.ConvTranspose(y, g.noise(8, 8, 2, 2), strides=[2, 2])))
        steps = (step["name"] for part in model.plan()["partitions"] for step in part["steps"])
        kernels = {kernel for step in steps for kernel in step.split("+")}
        self.assertIn("interleave", kernels)
        self.assertFalse(kernels & {"pad", "eltwise"})


class Quantised(unittest.TestCase):
    def test_layers_between_q_and_dq_run_on_integers(self):
        zero_points = np.uint8(120), np.int8(-3)
        for zero, dtype, shape, groups in itertools.product(
            zero_points, (np.int8, np.uint8), ((1, 8, 9), (2, 8, 6, 5)), (1, 8)
        ):
            with self.subTest(zero=zero, dtype=dtype, shape=shape, groups=groups):
                g, count = Graph(), len(shape) - 2
                x = rounded(g, g.input(g.noise(*shape, scale=3)), zero)
                scales, middle = weight_scales(g, 8), np.full(8, 130 * (dtype == np.uint8), dtype)
                stored = integers(g, dtype, 8, 8 // groups, *[3] * count)
                w = g.DequantizeLinear(stored, scales, middle, axis=0)
                bias = g.DequantizeLinear(np.arange(8, dtype=np.int32) * 99, scales * STEP, axis=0)
                y = g.Conv(x, w, bias, group=groups, pads=[1] * 2 * count, strides=[2] * count)
                y = g.MaxPool(
                    rounded(g, g.Relu(y), zero), kernel_shape=[2] * count, pads=[1] * 2 * count
                )
                model = g.check(rounded(g, y, zero), tolerance=0.02)
                self.assertNotIn(x, running(model))

    def test_dense_and_batch_products(self):
        g, zero = Graph(), np.uint8(128)
        x = rounded(g, g.input(g.noise(2, 5, 16, scale=3)), zero)
        w = g.DequantizeLinear(integers(g, np.int8, 16, 16), weight_scales(g, 16))
        y = rounded(g, g.Add(g.MatMul(x, w), g.noise(16)), zero)
        product = rounded(g, g.MatMul(x, g.Transpose(x, perm=[0, 2, 1])), zero, np.float32(1))
        self.assertNotIn(x, running(g.check(y, product, tolerance=ONE_STEP)))

    def test_dynamic_range(self):
        for shape, scale_count in ((3, 7, 32), 16), ((7, 32), ()), ((1, 32, 9), None):
            with self.subTest(shape=shape):
                g = Graph()
                x, scale, zero = g.DynamicQuantizeLinear(g.input(g.noise(*shape) + 1), results=3)
                if scale_count is None:
                    sums = g.ConvInteger(x, integers(g, np.int8, 8, 32, 3), zero)
                else:
                    # With weights of a full 8 bits, ONNX Runtime's sums saturate on AVX2.
                    sums = g.MatMulInteger(x, integers(g, np.int8, 32, 16) // 2, zero)
                both = g.Mul(scale, weight_scales(g, scale_count or ()))
                y = g.Mul(g.Cast(sums, to=TensorProto.FLOAT), both)
                self.assertNotIn(x, running(g.check(y, tolerance=1e-3)))

    def test_linear_operators(self):
        g = Graph()
        grid = STEP, np.uint8(128)
        x = g.input(integers(g, np.uint8, 1, 4, 6, 6))
        w = integers(g, np.uint8, 4, 4, 3, 3), np.float32(0.002), np.uint8(125)
        results = [
            g.QLinearConv(x, *grid, *w, *grid, np.int32([5, -500, 0, 90]), pads=[1, 0, 1, 0]),
            g.QLinearAdd(x, *grid, integers(g, np.uint8, 4, 1, 1), *grid, *grid, **MICROSOFT),
            g.QLinearMul(x, *grid, x, *grid, *grid, **MICROSOFT),
            g.QLinearSigmoid(x, *grid, *grid, **MICROSOFT),
            g.QLinearLeakyRelu(x, *grid, *grid, alpha=0.3, **MICROSOFT),
            g.QLinearGlobalAveragePool(x, *grid, *grid, **MICROSOFT),
            g.QLinearAveragePool(x, *grid, *grid, kernel_shape=[2, 2], **MICROSOFT),
            g.QLinearConcat(*grid, x, *grid, x, 2 * STEP, grid[1], axis=1, **MICROSOFT),
            g.QLinearSoftmax(x, *grid, np.float32(1 / 256), np.uint8(0), opset=13, **MICROSOFT),
        ]
        rows, matrix = g.Flatten(x), (integers(g, np.uint8, 3, 144), *w[1:])
        results.append(
            g.QGemm(rows, *grid, *matrix, np.int32([9, 0, -9]), *grid, transB=1, **MICROSOFT)
        )
        g.check(*results, tolerance=ONE_STEP, dtype=np.uint8)

    def test_weights_in_blocks(self):
        for bits, depth, has_zeros, level in itertools.product(
            (4, 8), (64, 80), (False, True), (0, 4)
        ):
            with self.subTest(bits=bits, depth=depth, has_zeros=has_zeros, level=level):
                g, blocks = Graph(), -(-depth // 32)
                w, scales = integers(g, np.uint8, 10, blocks, 4 * bits), g.noise(10, blocks)
                zeros = integers(g, np.uint8, 10, -(-blocks * bits // 8)) if has_zeros else None
                sizes = {"K": depth, "N": 10, "bits": bits, "block_size": 32, **MICROSOFT}
                x = g.input(g.noise(2, 3, depth))
                y = g.MatMulNBits(
                    x, w, scales, zeros, None, g.noise(10), accuracy_level=level, **sizes
                )
                ids = g.input([[9, 0, -2]])
                rows = g.GatherBlockQuantized(
                    w.reshape(10, -1), ids, scales, zeros, bits=bits, block_size=32, **MICROSOFT
                )
                g.check(y, rows, tolerance=0.01 if level else 1e-5)


class Transformers(unittest.TestCase):
    def test_group_query_attention(self):
        for batch, past, count, packed, window in (
            (1, 0, 5, True, -1),
            (1, 6, 1, False, -1),
            (2, 6, 1, True, 3),
            (1, 4, 3, False, -1),
        ):
            with self.subTest(batch=batch, past=past, count=count):
                g = Graph()
                parts = [g.noise(batch, count, 16 * heads) for heads in (4, 2, 2)]
                qkv = (
                    [g.input(np.concatenate(parts, 2)), None, None]
                    if packed
                    else map(g.input, parts)
                )
                caches = [g.input(g.noise(batch, 2, past, 16)) for _ in range(2)]
                last = g.input(np.int32([past + count - 1 - 2 * i for i in range(batch)]))
                results = g.GroupQueryAttention(
                    *qkv,
                    *caches,
                    last,
                    g.input(np.int32(past + count)),
                    g.noise(12, 8),
                    g.noise(12, 8),
                    num_heads=4,
                    kv_num_heads=2,
                    do_rotary=1,
                    local_window_size=window,
                    results=3,
                    **MICROSOFT,
                )
                g.check(*results[: 1 if batch > 1 else 3])

    def test_layers_share_rotary_tables_as_a_cache_grows(self):
        g = Graph()
        x, last, total = g.input(g.noise(1, 1, 64)), g.input(np.int32([0])), g.input(np.int32(1))
        past = g.input(g.noise(1, 1, 0, 16))
        tables = [g.name_of(g.noise(12, 8)) for _ in range(2)]
        sizes = {"K": 64, "N": 96, "bits": 4, "block_size": 32, **MICROSOFT}
        heads = {"num_heads": 4, "kv_num_heads": 1, "do_rotary": 1, "results": 3, **MICROSOFT}
        y = x
        for interleaved in 0, 0, 1, 0:
            w, scales = integers(g, np.uint8, 96, 2, 16), g.noise(96, 2, scale=0.03)
            operands = g.MatMulNBits(y, w, scales, **sizes), None, None, past, past, last, total
            y = g.GroupQueryAttention(*operands, *tables, rotary_interleaved=interleaved, **heads)[
                0
            ]
        model = g.check(y)
        for length in 1, 5, 2, 5:
            g.feed[past] = g.noise(1, 1, length, 16)
            g.feed[last], g.feed[total] = np.int32([length]), np.array(length + 1, np.int32)
            np.testing.assert_allclose(model(*g.feed.values()), g.peer(y)[0], atol=1e-4)

    def test_fused_encoder(self):
        g = Graph()
        ids, mask = g.input(np.int32([[3, 1, 0, 2]] * 2)), g.input(np.int32([[1, 1, 1, 0]] * 2))
        tables = [g.noise(5, 8) for _ in range(3)]
        x, lengths = g.EmbedLayerNormalization(
            ids, ids, *tables, g.noise(8), g.noise(8), mask, results=2, **MICROSOFT
        )
        heads = {"num_heads": 2, **MICROSOFT}
        by_lengths = g.Attention(x, g.noise(8, 24), g.noise(24), lengths, **heads)
        causal = g.Attention(x, g.noise(8, 24), g.noise(24), mask, unidirectional=1, **heads)
        y = g.MultiHeadAttention(x, by_lengths, causal, g.noise(24), mask, **heads)
        y = g.SkipLayerNormalization(y, x, g.noise(8), g.noise(8), g.noise(8), **MICROSOFT)
        y = g.FastGelu(g.BiasGelu(y, g.noise(8), **MICROSOFT), g.noise(8), **MICROSOFT)
        y = g.SkipSimplifiedLayerNormalization(
            g.QuickGelu(y, **MICROSOFT), x, g.noise(8), **MICROSOFT
        )
        turned = g.RotaryEmbedding(
            y, g.input([2]), g.noise(9, 2), g.noise(9, 2), interleaved=1, **MICROSOFT
        )
        g.check(g.FusedMatMul(turned, y, transB=1, alpha=0.5, **MICROSOFT), tolerance=1e-4)


class Others(unittest.TestCase):
    def test_recurrent_layers(self):
        for (op, gates), direction, ragged in itertools.product(
            (("RNN", 1), ("GRU", 3), ("LSTM", 4)),
            ("forward", "reverse", "bidirectional"),
            (False, True),
        ):
            with self.subTest(op=op, direction=direction, ragged=ragged):
                g, ways, states = Graph(), 1 + (direction == "bidirectional"), 1 + (op == "LSTM")
                weights = [g.noise(ways, gates * 6, size, scale=0.4) for size in (3, 6)]
                lengths = g.input(np.int32([5, 2])) if ragged else None
                first = [g.input(g.noise(ways, 2, 6)) for _ in range(states)]
                options = {"linear_before_reset": int(ragged)} if op == "GRU" else {}
                results = getattr(g, op)(
                    g.input(g.noise(5, 2, 3)),
                    *weights,
                    g.noise(ways, gates * 12),
                    lengths,
                    *first,
                    hidden_size=6,
                    direction=direction,
                    results=1 + states,
                    **options,
                )
                g.check(*results, tolerance=1e-4)

    def test_half_precision_is_computed_in_float32(self):
        g = Graph()
        y = g.Conv(g.input(np.float16(g.noise(1, 40, 5, 5))), np.float16(g.noise(8, 40, 3, 3)))
        y = g.MatMul(g.Flatten(g.Relu(y)), np.float16(g.noise(72, 50)))
        g.check(y, tolerance=2e-3, dtype=np.float16)

    def test_a_function_takes_attributes_and_has_defaults(self):
        g, node = Graph(), helper.make_node("LeakyRelu", ["a"], ["b"])
        node.attribute.append(helper.make_attribute_ref("alpha", AttributeProto.FLOAT))
        node.attribute[0].ref_attr_name = "slope"
        default, opsets = helper.make_attribute("slope", 0.5), [helper.make_opsetid("", g.opset)]
        g.functions.append(
            helper.make_function(
                "local", "Leak", ["a"], ["b"], [node], opsets, attribute_protos=[default]
            )
        )
        x = g.input(g.noise(9))
        g.check(g.Leak(x, domain="local"), g.Leak(x, domain="local", slope=0.1))

    def test_softmax_flattens_before_opset_13(self):
        g = Graph(opset=11)
        g.check(g.Softmax(g.input(g.noise(2, 3, 4)), axis=1))

    def test_a_constant_is_sliced_anew_for_each_length(self):
        g = Graph()
        x = g.input(g.noise(3, 64))
        table = g.noise(100, 64)
        y = g.Add(x, g.Slice(g.Transpose(table.T.copy()), [0], g.Shape(x, end=1)))
        model = g.check(y)
        for length in 50, 1, 3, 100:
            np.testing.assert_array_equal(model(np.zeros((length, 64), np.float32)), table[:length])

    def test_only_small_floats_that_follow_from_shapes_are_folded(self):
        for length, runs in (8, False), (4000, True):
            g = Graph()
            x = g.input(g.noise(length))
            ramp = g.Cast(g.Range(0, g.Squeeze(g.Shape(x)), 1), to=TensorProto.FLOAT)
            roots = g.Sqrt(ramp)
            self.assertEqual(roots in running(g.check(g.Add(x, roots))), runs)

    def test_an_inner_tensor_of_any_type_can_be_chosen(self):
        g = Graph()
        x = g.input(g.noise(4))
        mask = g.Greater(x, np.float32(0))
        model = g.check(g.Where(mask, x, g.Neg(x)))
        model.choose_outputs(mask)
        np.testing.assert_array_equal(model(g.feed[x]), g.feed[x] > 0, strict=True)
