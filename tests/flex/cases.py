"""Small TensorFlow programs for which the converter leaves Flex operators."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

RNG = np.random.default_rng(1)
CASES = {}


def real(*shape):
    return RNG.uniform(-1, 1, shape).astype(np.float32)


def whole(dtype, low, high, *shape):
    return RNG.integers(low, high, shape).astype(dtype)


def case(name, function, *inputs, open_axes=(), tolerance=1e-4):
    CASES[name] = (function, inputs, open_axes, tolerance)


def joined(x):
    return tf.complex(x, tf.sin(5 * x))


def parts(z):
    return tf.math.real(z), tf.math.imag(z)


def each(*functions):
    return lambda *inputs: [function(*inputs) for function in functions]


def network(make, policy="float32"):
    """The layers are made on the first call, under the policy."""
    made = []

    def call(x):
        if not made:
            keras.mixed_precision.set_global_policy(policy)
            made.extend(make())
            keras.mixed_precision.set_global_policy("float32")
        for layer in made:
            x = layer(x)
        return tf.cast(x, tf.float32)

    return call


def functions():
    m = tf.math
    case("erf", m.erf, 3 * real(5, 9))
    case("trigonometry", each(m.tan, m.atan, m.sinh, m.cosh), real(5, 9))
    case("near_zero", each(m.expm1, m.log1p, m.softplus, tf.nn.softsign, tf.nn.selu), real(5, 9))
    case("rounding", each(m.rint, m.reciprocal, m.log_sigmoid), 5 * real(5, 9))
    odd = np.array([0, 1, np.inf, -np.inf, np.nan], np.float32)
    case("classes", each(m.is_nan, m.is_finite), odd)
    safe = each(m.divide_no_nan, m.multiply_no_nan, m.xlogy, m.xdivy, m.xlog1py)
    case("zero_safe", safe, np.float32([0, 1, 2, 0, 3]), np.float32([0, 2, 1, 4, 0.5]))
    case("truncated", tf.truncatediv, whole(np.int32, -50, 50, 9), np.int32(7))
    case(
        "clip",
        lambda x, a: tf.raw_ops.ClipByValue(t=x, clip_value_min=-a, clip_value_max=a),
        real(9),
        np.float32(0.5),
    )
    case("cumprod", each(m.cumprod, lambda x: m.cumprod(x, 1, True, True)), real(5, 9))
    case("roll", lambda x: tf.roll(x, [2, -3], [0, -1]), real(5, 4, 9), open_axes=[0, 1, 2])
    case(
        "band",
        each(lambda x: tf.linalg.band_part(x, -1, 0), lambda x: tf.linalg.band_part(x, 1, 2)),
        real(2, 5, 6),
        open_axes=[1, 2],
    )
    case("size", lambda x: x * tf.cast(tf.size(x), tf.float32), real(3, 4), open_axes=[0, 1])


def integers():
    m, b = tf.math, tf.bitwise
    big, divisor = whole(np.int64, -(2**40), 2**40, 3, 7), whole(np.int64, 1, 9999, 7)
    arithmetic = each(
        m.add, m.subtract, m.multiply, m.floordiv, m.floormod, tf.truncatediv, m.maximum
    )
    case("int64_binary", arithmetic, big, divisor)
    case(
        "int64_unary",
        each(m.abs, m.negative, m.sign, lambda x: m.square(x // 2**20), tf.nn.relu),
        big,
    )
    case(
        "int64_power",
        each(m.pow, m.squared_difference),
        whole(np.int64, -9, 9, 7),
        whole(np.int64, 0, 15, 7),
    )
    reductions = (
        m.reduce_sum,
        m.reduce_max,
        m.reduce_min,
        m.reduce_mean,
        m.cumsum,
        m.argmax,
        m.argmin,
    )
    case("int64_reductions", lambda x: [f(x, 1) for f in reductions], big)
    case("int64_range", lambda n: tf.range(n, 3 * n, 2), np.int64(5))
    case("int64_sum_of_many", lambda x: m.add_n([x, 2 * x, x * 3]), big)
    case(
        "int64_product",
        lambda x: tf.matmul(x, x, transpose_b=True),
        whole(np.int64, -999, 999, 3, 4),
    )
    case("int64_segments", lambda x: m.unsorted_segment_sum(x, np.int64([1, 0, 1]), 2), big)
    case("int64_one_hot", lambda x: tf.one_hot(x, 5, dtype=tf.int64), whole(np.int64, 0, 5, 4))
    case("int64_top_k", lambda x: [*m.top_k(x, 3), tf.sort(x), tf.argsort(x)], big)
    for dtype in (np.int64, np.int32, np.uint8, np.int16):
        bits = each(
            b.bitwise_and,
            b.bitwise_or,
            b.bitwise_xor,
            b.left_shift,
            b.right_shift,
            lambda x, _: b.invert(x),
        )
        case(f"bits_{dtype.__name__}", bits, whole(dtype, 0, 200, 9), whole(dtype, 0, 7, 9))
    case(
        "float64",
        each(m.add, m.multiply, m.divide, lambda a, _: m.exp(a), lambda a, _: m.reduce_sum(a)),
        np.float64(real(7)),
        np.float64(real(7) + 2),
    )


def moves():
    x = real(2, 3, 2, 3, 2, 3, 2)
    case("rank_7_transpose", lambda x: tf.transpose(x, [6, 0, 4, 2, 1, 5, 3]), x)
    case(
        "rank_7_slices",
        each(lambda x: x[1, 1:, ..., ::-1, None, 0], lambda x: tf.slice(x, [1] * 7, [-1] * 7)),
        x,
    )
    others = each(lambda x: tf.tile(x, [1, 2, 1, 1, 2, 1, 1]), lambda x: tf.reduce_mean(x, [1, 5]))
    case("rank_7_others", others, x)
    z = real(3, 4, 6)
    complex_moves = {
        "slice": lambda z: z[1:, ::2, -1] + z[:2, :2, 0],
        "transpose": lambda z: (
            tf.transpose(z, [2, 0, 1]) * tf.transpose(z, [2, 0, 1], conjugate=True)[::-1]
        ),
        "join": lambda z: tf.stack(
            [tf.concat(tf.split(z, [1, 3], 1)[::-1], 1), tf.concat(tf.split(z, 2, 2)[::-1], 2)]
        ),
        "unstack": lambda z: tf.add_n(tf.unstack(z, axis=1)),
        "pad": lambda z: tf.pad(tf.tile(tf.reverse(z, [1]), [1, 2, 1]), [[0, 1], [2, 0], [1, 1]]),
        "gather": lambda z: tf.squeeze(tf.gather(z, [2, 0], axis=1)[:, None], 1),
        "select": lambda z: tf.where(tf.abs(z) > 0.8, z, tf.zeros_like(z)),
        "arithmetic": lambda z: (z - tf.math.conj(z[0])) / (z + 3) + tf.square(-z),
        "exp": lambda z: tf.exp(z * tf.cast(tf.math.angle(z), tf.complex64)),
        "sequences": lambda z: tf.reverse_sequence(z, [2, 4, 0], 1),
        "sum": lambda z: tf.reduce_sum(z, -1) + tf.reduce_mean(z, [0, 2]),
        "product": lambda z: tf.matmul(z, z, adjoint_b=True),
    }
    for name, function in complex_moves.items():
        case(f"complex_{name}", lambda x, f=function: parts(f(joined(x))), z)
    at, rows = np.int32([[2], [0], [2]]), real(3, 4, 6)
    scatters = (
        tf.tensor_scatter_nd_add,
        tf.tensor_scatter_nd_sub,
        tf.tensor_scatter_nd_min,
        tf.tensor_scatter_nd_max,
    )
    case("scatter", each(*scatters), z, at, rows)
    case(
        "scatter_update",
        tf.tensor_scatter_nd_update,
        z,
        np.int64([[2, 1], [0, 3]]),
        real(2, 6),
        open_axes=[0],
    )
    equations = ("bij,bkj->bki", "bij,akj->abik", "...ij,...kj->...ik")
    products = each(*[lambda a, b, e=e: tf.einsum(e, a, b) for e in equations])
    case(
        "einsum_in_int64",
        lambda a: [tf.einsum(e, a, a + 1) for e in equations],
        whole(np.int64, -9, 9, 2, 3, 4),
        open_axes=[0, 1, 2],
    )
    case("einsum", lambda x: products(x, x[:, 1:] * 2), z, open_axes=[0, 1, 2])


def transforms():
    s = tf.signal
    for length in (1, 4, 7, 20, 64, 97, 400, 1022):
        real_ones = each(
            lambda x, n=length: parts(s.rfft(x, [n])), lambda x, n=length: s.irfft(joined(x), [n])
        )
        case(f"fft_real_{length}", real_ones, real(3, 70))
        case(
            f"fft_complex_{length}",
            lambda x: [parts(f(joined(x))) for f in (s.fft, s.ifft)],
            real(2, length),
        )
    x = real(2, 5, 6, 12)
    case("fft_2d", lambda x: [parts(f(joined(x))) for f in (s.fft2d, s.ifft2d)], x)
    case("fft_3d", lambda x: [parts(f(joined(x))) for f in (s.fft3d, s.ifft3d)], x)
    case(
        "fft_real_2d",
        each(lambda x: parts(s.rfft2d(x, [7, 10])), lambda x: s.irfft2d(joined(x), [5, 15])),
        x,
    )
    case("fft_real_3d", each(lambda x: parts(s.rfft3d(x)), lambda x: s.irfft3d(joined(x))), x)
    case("fft_open_length", lambda x: s.irfft(s.rfft(x) * 0.5), real(2, 30), open_axes=[0, 1])
    case(
        "stft_and_back",
        lambda x: s.inverse_stft(s.stft(x, 400, 160, 400), 400, 160, 400),
        real(2, 1600),
    )
    case("dct", each(s.dct, s.idct), real(3, 40))


def images():
    n, volume, image = tf.nn, real(2, 5, 8, 7, 3), real(2, 9, 11, 4)
    for padding in ("SAME", "VALID"):
        for pool in (n.max_pool3d, n.avg_pool3d):
            forms = [(2, 2), ((3, 2, 3), (2, 1, 3)), ((1, 3, 3), 1)]
            case(
                f"{pool.__name__}_{padding}",
                lambda x, f=pool, p=padding, forms=forms: [f(x, *form, p) for form in forms],
                volume,
                open_axes=[0, 1],
            )
    case(
        "max_pool_explicit",
        lambda x: n.max_pool2d(x, 3, 2, [[0, 0], [1, 2], [0, 1], [0, 0]]),
        image,
    )
    boxes = np.float32([[0, 0, 1, 1], [0.2, 0.7, 0.9, 0.1], [-0.2, 0.3, 0.5, 1.3]])
    for method in ("bilinear", "nearest"):
        for size in ((4, 5), (1, 3)):
            crop = lambda x, b, i, m=method, s=size: tf.image.crop_and_resize(x, b, i, s, m, 0.25)  # noqa: E731
            case(f"crop_{method}_{size[0]}", crop, image, boxes, np.int32([1, 0, 1]), open_axes=[0])
    case(
        "crop_bytes",
        lambda x, b: tf.image.crop_and_resize(x, b, [0, 0, 0], (6, 6)),
        whole(np.uint8, 0, 255, 1, 9, 9, 3),
        boxes,
    )
    case(
        "patches",
        each(
            *[
                lambda x, p=p: tf.image.extract_patches(
                    x, [1, 3, 2, 1], [1, 2, 3, 1], [1, 1, 2, 1], p
                )
                for p in ("SAME", "VALID")
            ]
        ),
        image,
    )
    norm = tf.compat.v1.nn.fused_batch_norm
    case("batch_statistics", lambda x, a: norm(x, a, a + 1), image, real(4), open_axes=[0])
    weights = real(3, 3, 4, 6)
    case(
        "conv_open",
        lambda x: n.conv2d(x, weights, 2, [[0, 0], [1, 2], [0, 1], [0, 0]]),
        image,
        open_axes=[0, 1, 2],
    )
    case(
        "conv_3d_dilated",
        lambda x: n.conv3d(x, weights[None, :, :, :3], [1] * 5, "SAME", dilations=[1, 1, 1, 1, 1]),
        volume,
        open_axes=[0, 1],
    )


def random_numbers():
    r, seed = tf.random, np.int32([7, -3])
    case("stateless_uniform", lambda s: r.stateless_uniform([3, 7], s), seed)
    case("stateless_normal", lambda s: r.stateless_normal([3, 7], s), seed)
    case("stateless_integers", lambda s: r.stateless_uniform([3, 7], s, -5, 90, tf.int32), seed)
    case(
        "stateless_first_form",
        lambda s: [
            f(shape=[9], seed=s)
            for f in (tf.raw_ops.StatelessRandomUniform, tf.raw_ops.StatelessRandomNormal)
        ],
        np.int64([2**40, 5]),
    )
    case("stateless_multinomial", lambda x, s: r.stateless_categorical(x, 9, s), real(1, 5), seed)
    certain = 200 * np.eye(4, 6, dtype=np.float32)
    case(
        "multinomial",
        lambda x: [r.categorical(x, 3), r.categorical(tf.cast(x, tf.float16), 3, tf.int32)],
        certain,
        open_axes=[0],
    )


def lists():
    x = real(3, 9, 5)
    recurrent = {
        "lstm": lambda: [layers.LSTM(8, return_sequences=True), layers.LSTM(4)],
        "gru": lambda: [
            layers.GRU(8, return_sequences=True, go_backwards=True),
            layers.SimpleRNN(4),
        ],
        "both_ways": lambda: [layers.Bidirectional(layers.GRU(6, return_sequences=True))],
    }
    for name, make in recurrent.items():
        case(f"{name}_open_batch", network(make), x, open_axes=[0])
        case(f"{name}_open_length", network(make), x, open_axes=[0, 1])

    def masked():
        embedding = layers.Embedding(9, 4, mask_zero=True)
        return [keras.Sequential([embedding, layers.LSTM(5, return_sequences=True)])]

    case("lstm_masked", network(masked), np.int32([[3, 1, 0, 0], [2, 8, 4, 1]]), open_axes=[0, 1])
    case(
        "conv_lstm",
        network(lambda: [layers.ConvLSTM2D(3, 3, padding="same")]),
        real(2, 3, 5, 5, 2),
        open_axes=[0, 1],
    )
    case("map", lambda x: tf.map_fn(lambda row: tf.reduce_sum(row, 0), x), x, open_axes=[0, 1, 2])
    case("scan", lambda x: tf.scan(lambda a, b: a * 0.5 + b, x), x, open_axes=[0, 1])
    case(
        "nested_map",
        lambda x: tf.map_fn(lambda m: tf.map_fn(tf.reduce_max, m), x),
        x,
        open_axes=[0, 1],
    )

    def growing(x):
        array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
        for i in tf.range(tf.shape(x)[0]):
            array = array.write(i, x[i] * 2)
        return array.stack(), array.size(), array.concat(), array.gather([2, 0]), array.read(1)

    def scattered(x):
        array = tf.TensorArray(tf.float32, 5).scatter([4, 0, 2], x)
        return array.write(1, x[0]).stack()

    def branching(x):
        array = tf.TensorArray(tf.float32, tf.shape(x)[0])
        rows = tf.TensorArray(tf.float32, 0, dynamic_size=True).unstack(x)
        for i in tf.range(tf.shape(x)[0]):
            array = array.write(i, -rows.read(i)) if i % 2 == 0 else array.write(i, x[i] + 1)
        return array.stack()

    def pushed(x):
        raw, shape = tf.raw_ops, tf.constant([-1, 5])
        items = raw.EmptyTensorList(element_shape=shape, max_num_elements=-1, element_dtype=x.dtype)
        for i in tf.range(tf.shape(x)[0]):
            items = raw.TensorListPushBack(input_handle=items, tensor=x[i])
        typed = {"element_shape": shape, "element_dtype": x.dtype}
        items, last = raw.TensorListPopBack(input_handle=items, **typed)
        items = raw.TensorListResize(input_handle=items, size=tf.shape(x)[0] - 2)
        return last, raw.TensorListStack(input_handle=items, **typed)

    case("array_branching", branching, x, open_axes=[0, 1])
    case("array_pushed", pushed, x, open_axes=[0, 1])
    case("array_growing", growing, x, open_axes=[0, 1])
    case("array_scattered", scattered, x, open_axes=[1])


def mixed_precision():
    def normalised():
        norm = layers.BatchNormalization(moving_mean_initializer="normal")
        return [
            layers.Conv2D(8, 3, 2, "same"),
            norm,
            layers.ReLU(6),
            layers.DepthwiseConv2D(3, depth_multiplier=2),
            layers.AveragePooling2D(2),
            layers.GlobalAveragePooling2D(),
            layers.Dense(5, "softmax"),
        ]

    def attention():
        attend, norm = layers.MultiHeadAttention(2, 4), layers.LayerNormalization()
        return [
            layers.Dense(8, lambda x: keras.ops.gelu(x, True)),
            lambda x: norm(x + attend(x, x)),
            layers.Dense(4, "silu"),
        ]

    activations = (
        "elu selu tanh sigmoid leaky_relu softplus hard_sigmoid hard_silu mish log_softmax"
    )
    image, sequence = real(2, 12, 11, 3), real(2, 7, 6)
    networks = {
        "normalised": (normalised, image),
        "decoder": (
            lambda: [
                layers.ZeroPadding2D(),
                layers.SeparableConv2D(4, 3, dilation_rate=2),
                layers.Conv2DTranspose(3, 3, 2, "same"),
                layers.UpSampling2D(interpolation="bilinear"),
                layers.UpSampling2D(),
                layers.Cropping2D(1),
                layers.PReLU(),
                layers.GlobalMaxPooling2D(),
            ],
            image,
        ),
        "grouped": (
            lambda: [
                layers.Conv2D(8, 1),
                layers.GroupNormalization(2),
                layers.Conv2D(4, 3, dilation_rate=2),
                layers.Flatten(),
            ],
            image,
        ),
        "attention": (attention, sequence),
        "activations": (lambda: [layers.Dense(6, name) for name in activations.split()], sequence),
        "sequence": (
            lambda: [
                layers.Conv1D(4, 3, padding="causal"),
                layers.MaxPooling1D(),
                layers.LSTM(5, return_sequences=True),
                layers.GRU(3),
            ],
            sequence,
        ),
        "embedding": (
            lambda: [layers.Embedding(9, 4), layers.GlobalAveragePooling1D(), layers.Dense(3)],
            whole(np.int32, 0, 9, 2, 5),
        ),
        "volume": (
            lambda: [layers.Conv3D(4, 2), layers.Conv3DTranspose(2, 2, 2)],
            real(1, 5, 6, 7, 2),
        ),
    }
    for name, (make, x) in networks.items():
        case(f"float16_{name}", network(make, "mixed_float16"), x, open_axes=[0], tolerance=2e-2)
    case("attention_open_length", network(attention), sequence, open_axes=[0, 1])
    case("bfloat16_normalised", network(normalised, "mixed_bfloat16"), image, tolerance=1e-1)


for add_cases in (
    functions,
    integers,
    moves,
    transforms,
    images,
    random_numbers,
    lists,
    mixed_precision,
):
    add_cases()
