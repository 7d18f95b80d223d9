"""Keras 3 networks of the kinds that people write themselves, and one of its applications."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import keras
import tensorflow as tf
from keras import layers, ops

from bench.zoo.folders import GROWN, GROWTH

CLASSES, VOCABULARY = 100, 2000
Tensor: TypeAlias = keras.KerasTensor


def given(*shape: int, dtype: str = "float32") -> Tensor:
    return keras.Input(shape, batch_size=1, dtype=dtype)


def chain(x: Tensor, *steps: Callable[[Tensor], Tensor]) -> keras.Model:
    y = x
    for step in steps:
        y = step(y)
    return keras.Model(x, y)


def mobilenet_v3() -> keras.Model:
    return keras.applications.MobileNetV3Small(
        weights=None, input_tensor=given(96, 96, 3), include_top=False, include_preprocessing=False
    )


def diffusion_unet() -> keras.Model:
    def block(x: Tensor, width: int) -> Tensor:
        y = layers.Conv2D(width, 3, padding="same")(ops.silu(layers.GroupNormalization(8)(x)))
        return y + layers.Conv2D(width, 1)(x)

    x = given(32, 32, 4)
    top = block(layers.Conv2D(32, 3, padding="same")(x), 32)
    low = block(layers.AveragePooling2D(2)(top), 64)
    low += layers.MultiHeadAttention(2, 32)(low, low)
    joined = layers.Concatenate()([layers.UpSampling2D(interpolation="bilinear")(low), top])
    return keras.Model(x, layers.Conv2D(4, 3, padding="same")(block(joined, 32)))


def generator() -> keras.Model:
    steps = [layers.Dense(8 * 8 * 64), layers.Reshape((8, 8, 64))]
    for width in 64, 32, 16:
        steps += [layers.Conv2DTranspose(width, 4, 2, "same"), layers.LeakyReLU()]
    return chain(given(64), *steps, layers.Conv2D(3, 5, padding="same", activation="tanh"))


def style_transfer(times: int = 1) -> keras.Model:
    side = round(96 * times**0.5)
    x = y = given(side, side, 3)
    for width, stride in (16, 1), (32, 2), (32, 1):
        y = ops.pad(y, [(0, 0), (1, 1), (1, 1), (0, 0)], "reflect")
        y = layers.GroupNormalization(-1)(layers.Conv2D(width, 3, stride)(y))
        y = layers.PReLU("glorot_uniform", shared_axes=[1, 2])(y)
    y = layers.Conv2D(3, 3, padding="same", activation="sigmoid")(layers.UpSampling2D()(y))
    return keras.Model(x, y)


def tagger() -> keras.Model:
    return chain(
        given(16, dtype="int32"),
        layers.Embedding(VOCABULARY, 96),
        layers.Bidirectional(layers.LSTM(96, return_sequences=True, unroll=True)),
        layers.Dense(20),
    )


def looping_lstm(times: int = 1) -> keras.Model:
    return chain(given(100 * times, 40), layers.LSTM(128, return_sequences=True), layers.Dense(12))


def detector(times: int = 1) -> keras.Model:
    """The end of one: it chooses among as many boxes as YOLO gives."""
    x = given(8400 * times, 5)
    centres, sizes = ops.sigmoid(x[0, :, :2]), ops.sigmoid(x[0, :, 2:4]) / 4
    boxes = ops.concatenate([centres - sizes, centres + sizes], 1)
    choose = layers.Lambda(
        lambda both: tf.raw_ops.NonMaxSuppressionV5(
            boxes=both[0], scores=both[1], max_output_size=300, iou_threshold=0.3,
            score_threshold=0.25, soft_nms_sigma=0.0, pad_to_max_output_size=True,
        )[1],
        output_shape=(),
    )  # fmt: skip
    return keras.Model(x, choose([boxes, ops.sigmoid(x[0, :, 4])]))


def keyword_spotter() -> keras.Model:
    """From the waveform on."""
    return chain(
        given(16000),
        layers.MelSpectrogram(512, 160, 400, num_mel_bins=40, power_to_db=False),
        lambda x: ops.log(ops.transpose(x, (0, 2, 1)) + 1e-3),
        layers.SeparableConv1D(96, 9, 2, activation="relu"),
        layers.GRU(96, unroll=True),
        layers.Dense(12),
    )


def wavenet(times: int = 1) -> keras.Model:
    x = given(4000 * times, 1)
    y = layers.Conv1D(32, 2, padding="causal")(x)
    for rate in 1, 4, 16, 64:
        gate, value = ops.split(layers.Conv1D(64, 2, 1, "causal", dilation_rate=rate)(y), 2, -1)
        y += layers.Conv1D(32, 1)(ops.sigmoid(gate) * ops.tanh(value))
    return keras.Model(x, layers.Conv1D(16, 1)(y))


def audio_codec(times: int = 1) -> keras.Model:
    steps = []
    for width in 16, 32, 64:
        steps += [layers.Conv1D(width, 7, padding="same", activation="elu"), layers.MaxPool1D(4)]
    for width in 32, 16, 1:
        steps += [layers.Conv1DTranspose(width, 8, 4, "same", activation="elu")]
    return chain(given(16384 * times, 1), *steps)


def recommender() -> keras.Model:
    x = given(200, dtype="int32")
    history = layers.Embedding(VOCABULARY, 64)(x)
    crossed = layers.Flatten()(layers.Dot(2, normalize=True)([history[:, :32], history[:, :32]]))
    counts = ops.sum(ops.one_hot(x, VOCABULARY), 1)
    joined = layers.Concatenate()([crossed, counts, ops.max(history, 1)])
    return keras.Model(x, layers.Dense(CLASSES)(layers.Dense(256, "softplus")(joined)))


def text_transformer() -> keras.Model:
    x = given(64, dtype="int32")
    y = layers.Embedding(VOCABULARY, 192)(x)
    for _ in range(2):
        attended = layers.GroupQueryAttention(48, 4, 2)(y, y, use_causal_mask=True)
        y = layers.LayerNormalization()(y + attended)
        y = layers.RMSNormalization()(y + layers.Dense(192)(layers.Dense(512, "gelu")(y)))
    return keras.Model(x, layers.Dense(CLASSES)(layers.GlobalAveragePooling1D()(y)))


def point_cloud() -> keras.Model:
    """Each point looks at its nearest neighbours, as in DGCNN."""
    x = given(512, 3)
    distances = ops.sum(ops.square(x[:, :, None] - x[:, None]), -1)
    edges = ops.take(x[0], ops.top_k(-distances, 16)[1], 0) - x[:, :, None]
    y = ops.max(layers.Dense(64, "mish")(layers.Dense(64, "relu")(edges)), 2)
    return keras.Model(x, layers.Dense(CLASSES)(ops.max(layers.Dense(256, "relu")(y), 1)))


GROWING = (style_transfer, wavenet, audio_codec, looping_lstm, detector)
FIXED = (
    mobilenet_v3, diffusion_unet, generator, tagger, keyword_spotter, recommender,
    text_transformer, point_cloud,
)  # fmt: skip
NETWORKS: dict[str, Callable[[], keras.Model]] = {
    **{each.__name__: each for each in (*FIXED, *GROWING)},
    **{each.__name__ + GROWN: partial(each, GROWTH) for each in GROWING},
}
