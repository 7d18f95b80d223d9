"""Convolutions, matrix products and normalisations, in the forms that converters seldom write."""

from dataclasses import replace
from itertools import product

import numpy as np
from ai_edge_litert.interpreter import OpResolverType
from comparison import Comparison
from writer import Operator, Tensor, options

SAME, VALID = 0, 1
RELU, TANH = 1, 4
REFERENCE = OpResolverType.BUILTIN_REF
CHANNELS = 8
BY_CHANNEL = np.linspace(0.004, 0.008, CHANNELS)


def floats(*shape, role="input"):
    return Tensor("float32", shape, role, span=(-1, 2))


def operands(x_type, w_type, x_shape, w_shape, scale=BY_CHANNEL, axis=0):
    """The input, weights, bias and result, scaled so that the result seldom saturates."""
    gain = {"int4": 16, "int2": 100, "int16": 1 / 256}.get(w_type, 1)
    w = Tensor(w_type, w_shape, "constant", scale * gain, axis=axis)
    if x_type == "float32":
        w = floats(*w_shape, role="constant") if w_type == "float32" else w
        return floats(*x_shape), w, floats(CHANNELS, role="constant"), floats()
    step, zero = {"int8": (0.01, -3), "uint8": (0.01, 120), "int16": (4e-5, 0)}[x_type]
    bias_type = "int64" if x_type == "int16" else "int32"
    bias = Tensor(bias_type, (CHANNELS,), "constant", step * w.scale, span=(-999, 999))
    x, y = (Tensor(x_type, x_shape, scale=step * k, zero=zero) for k in (1, 6))
    return x, replace(w, zero=130 if w_type == "uint8" else 0), bias, y


def convolution(kind, x_type, w_type, w_shape, **weights):
    *inputs, y = operands(x_type, w_type, (2, 7, 6, 4), w_shape, **weights)
    window = {"strideH": 2, "strideW": 1, "dilationHFactor": 1, "dilationWFactor": 2}
    if kind == "Conv2D":
        return Operator("CONV_2D", inputs, [y], options(kind, **window))
    return Operator("DEPTHWISE_CONV_2D", inputs, [y], options(kind, depthMultiplier=2, **window))


def transposed(x_type, w_type, padding, size, **weights):
    x, w, bias, y = operands(x_type, w_type, (2, 4, 3, 5), (CHANNELS, 3, 4, 5), **weights)
    shape = Tensor("int32", (4,), "constant", values=(2, *size, CHANNELS))
    table = options("TransposeConv", padding=padding, strideH=2, strideW=3)
    table.fusedActivationFunction = RELU
    return Operator("TRANSPOSE_CONV", [shape, w, x, bias], [y], table)


def dense(x_type, w_type, scale=BY_CHANNEL, **fields):
    *inputs, y = operands(x_type, w_type, (3, 2, 64), (CHANNELS, 64), scale)
    return Operator("FULLY_CONNECTED", inputs, [y], options("FullyConnected", **fields))


class Convolutions(Comparison):
    def test_types_and_groups(self):
        types = [("float32", w) for w in ("float32", "int8", "int4")]
        types += [(x, w) for x in ("int8", "int16") for w in ("int8", "int4")]
        for (x, w), (depth, scale) in product(
            types, ((4, BY_CHANNEL), (4, 0.005), (2, BY_CHANNEL))
        ):
            case = convolution("Conv2D", x, w, (CHANNELS, 3, 2, depth), scale=scale)
            self.compare((x, w, depth, np.size(scale)), case, 1, kernels=REFERENCE)

    def test_depthwise(self):
        for x, w in (("float32", "int8"), ("int8", "int4"), ("int16", "int8")):
            case = convolution("DepthwiseConv2D", x, w, (1, 3, 2, CHANNELS), axis=3)
            self.compare((x, w), case, 1, kernels=REFERENCE)

    def test_weights_given_at_run_time(self):
        case = convolution("Conv2D", "float32", "float32", (CHANNELS, 3, 2, 4))
        self.compare("", replace(case, inputs=[replace(t, role="input") for t in case.inputs]))

    def test_transposed(self):
        sizes = ((SAME, (8, 9)), (SAME, (7, 7)), (VALID, (9, 10)), (VALID, (10, 12)))
        types = (("float32", "float32"), ("float32", "int8"), ("int8", "int8"), ("int16", "int8"))
        for (x, w), (padding, size) in product(types, sizes):
            self.compare((x, w, size), transposed(x, w, padding, size), 1, kernels=REFERENCE)

    def test_three_dimensions(self):
        window = {"strideD": 2, "strideH": 1, "strideW": 2, "dilationDFactor": 2}
        table = options("Conv3D", dilationHFactor=3, fusedActivationFunction=RELU, **window)
        x, bias = floats(2, 3, 4, 2, 3), floats(5)
        shape = Tensor("int32", (5,), "constant", values=(2, 6, 4, 3, 5))
        forward = Operator("CONV_3D", [x, floats(2, 3, 2, 3, 5), bias], [floats()], table)
        inputs = [shape, floats(2, 3, 2, 5, 3), x, bias]
        self.compare("forward", forward)
        self.compare("transposed", Operator("CONV_3D_TRANSPOSE", inputs, [floats()], table))


class MatrixProducts(Comparison):
    def test_dynamic_range(self):
        for w, scale, asymmetric in product(("int8", "int4", "int2"), (BY_CHANNEL, 0.005), (0, 1)):
            case = dense("float32", w, scale, asymmetricQuantizeInputs=asymmetric, keepNumDims=True)
            if asymmetric or np.size(scale) == 1:
                self.compare((w, np.size(scale), asymmetric), case, kernels=REFERENCE)
        case = dense("float32", "int8", BY_CHANNEL)
        self.compare("XNNPACK always uses a zero point", case, kernels=OpResolverType.AUTO)
        self.compare("tanh", dense("float32", "int8", 0.001, fusedActivationFunction=TANH))

    def test_int8_declared_as_uint8(self):
        case = dense("float32", "uint8", 0.005)
        case.inputs[1].span = (129, 255)  # LiteRT's kernel cannot take -128.
        self.compare("", case)

    def test_blockwise(self):
        case = dense("float32", "int4")
        scales = np.linspace(0.01, 0.1, 2 * CHANNELS).reshape(CHANNELS, 2)
        case.inputs[1] = replace(case.inputs[1], scale=scales, block=32)
        self.compare("", case)

    def test_integers(self):
        types = [("int8", "int4"), ("int8", "int2"), ("int16", "int4"), ("int16", "int16")]
        for x, w in types:
            self.compare((x, w), dense(x, w), 1, kernels=REFERENCE)

    def test_wider_result(self):
        case = dense("uint8", "uint8", 0.005)
        self.compare("", replace(case, outputs=[Tensor("int16", scale=0.001)]), 1)

    def test_shuffled(self):
        x, w, bias, _ = operands("uint8", "uint8", (4, 32), (CHANNELS, 32), 0.005)
        inputs = [replace(x, zero=128), replace(w, zero=128, span=(0, 127)), bias]
        results = [Tensor("int16", scale=0.001), replace(x, role="computed")]
        case = Operator(
            "FULLY_CONNECTED", inputs, results, options("FullyConnected", weightsFormat=1)
        )
        self.compare("", case, 1, outputs=slice(1))

    def test_batches(self):
        types = (("float32", "float32"), ("float32", "int8"), ("int8", "int8"))
        for (x_type, w_type), adjoint_x, adjoint_y, asymmetric in product(types, *[(0, 1)] * 3):
            x_shape = (2, 1, *((3, 16), (16, 3))[adjoint_x])
            w_shape = (4, *((16, 5), (5, 16))[adjoint_y])
            x, w, _, y = operands(x_type, w_type, x_shape, w_shape, 0.005)
            table = options("BatchMatMul", adjX=adjoint_x, adjY=adjoint_y)
            table.asymmetricQuantizeInputs = asymmetric
            why = (x_type, w_type, adjoint_x, adjoint_y, asymmetric)
            self.compare(why, Operator("BATCH_MATMUL", [x, w], [y], table), 1)

    def test_raw_sums(self):
        x, w, _, _ = operands("int8", "int8", (2, 3, 16), (2, 16, 5), 0.005)
        sums = Tensor("int32", scale=5e-5)
        self.compare("", Operator("BATCH_MATMUL", [x, w], [sums], options("BatchMatMul")))


class Normalisations(Comparison):
    def test_quantised(self):
        for dtype, low in (("int8", -128), ("uint8", 0)):
            x = Tensor(dtype, (3, 10), scale=0.03, zero=low + 100)
            log = Tensor(dtype, scale=1 / 16, zero=low + 255)
            wide = Tensor("int16", scale=1 / 65536, zero=-32768)
            self.compare(dtype, Operator("LOG_SOFTMAX", [x], [log]), 1)
            self.compare(dtype, Operator("SOFTMAX", [x], [wide], options("Softmax", beta=0.7)), 1)
