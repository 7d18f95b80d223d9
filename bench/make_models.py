"""Write the large benchmark models, which are too big to store.

The architectures are the standard ones and the weights are seeded noise.
Batch-norm statistics are calibrated, because activations otherwise shrink
into denormals and the timings mean nothing.

Needs requirements-models.txt. Usage: python -m bench.make_models OUT_DIR [NAME ...]
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from bench import yolo


def encoder(tokens: int = 128, width: int = 384, heads: int = 12, depth: int = 6) -> keras.Model:
    """A transformer encoder the size of MiniLM-L6, from embeddings onward."""
    layers, ops, head = keras.layers, keras.ops, width // heads
    x = inputs = keras.Input((tokens, width), batch_size=1)
    for _ in range(depth):
        q, k, v = (
            ops.transpose(
                ops.reshape(layers.Dense(width)(x), (1, tokens, heads, head)), (0, 2, 1, 3)
            )
            for _ in range(3)
        )
        weights = ops.softmax(ops.matmul(q, ops.transpose(k, (0, 1, 3, 2))) * head**-0.5)
        mixed = ops.reshape(ops.transpose(ops.matmul(weights, v), (0, 2, 1, 3)), (1, tokens, width))
        x = layers.LayerNormalization()(x + layers.Dense(width)(mixed))
        x = layers.LayerNormalization()(
            x + layers.Dense(width)(layers.Dense(4 * width, activation="gelu")(x))
        )
    return keras.Model(inputs, x)


class DetectorLayers:
    def convolve(self, x: Any, channels: int, taps: int = 1, stride: int = 1) -> Any:
        layers = keras.layers
        if stride > 1:
            x = layers.ZeroPadding2D(taps // 2)(x)
        x = layers.Conv2D(channels, taps, stride, "valid" if stride > 1 else "same")(x)
        return keras.ops.silu(layers.BatchNormalization()(x))

    def project(self, x: Any, channels: int) -> Any:
        return keras.layers.Conv2D(channels, 1)(x)

    def halves(self, x: Any, channels: int) -> Sequence[Any]:
        return x[..., :channels], x[..., channels:]

    def join(self, parts: Sequence[Any]) -> Any:
        return keras.ops.concatenate(parts, -1)

    def pool(self, x: Any) -> Any:
        return keras.layers.MaxPool2D(5, 1, "same")(x)

    def enlarge(self, x: Any) -> Any:
        return keras.ops.image.resize(x, (2 * x.shape[1], 2 * x.shape[2]), "nearest")


def detector() -> keras.Model:
    """For each pixel of each scale, it gives a box's distances and the classes' scores."""
    layers, ops = keras.layers, keras.ops
    image = keras.Input((yolo.SIDE, yolo.SIDE, 3))
    logits, scores = (
        ops.concatenate([layers.Reshape((-1, x.shape[-1]))(x) for x in maps], 1)
        for maps in yolo.detector(DetectorLayers(), image)
    )
    weights = ops.softmax(layers.Reshape((-1, yolo.EDGES, yolo.BINS))(logits))
    distances = ops.matmul(weights, np.arange(yolo.BINS, dtype=np.float32)[:, None])
    result = ops.concatenate([ops.squeeze(distances, -1), ops.sigmoid(scores)], -1)
    return calibrated(keras.Model(image, result))


def classifier(name: str, side: int = 224) -> keras.Model:
    """A keras.applications network that ends in logits."""
    build = getattr(keras.applications, name)
    return calibrated(build(weights=None, input_shape=(side, side, 3), classifier_activation=None))


def calibrated(model: keras.Model) -> keras.Model:
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(np.concatenate([sample(model, seed) for seed in range(2)]), training=True)
    return model


def sample(model: keras.Model, seed: int) -> NDArray[np.float32]:
    return (
        np.random.default_rng(seed).uniform(-1, 1, (1, *model.input_shape[1:])).astype(np.float32)
    )


def convert(model: keras.Model, kind: str) -> bytes:
    """kind is f32, i8 (weights and activations), dq (int8 weights) or f16 (half-size weights)."""
    spec = tf.TensorSpec((1, *model.input_shape[1:]))
    frozen = convert_variables_to_constants_v2(tf.function(model).get_concrete_function(spec))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
    if kind != "f32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind == "f16":
        converter.target_spec.supported_types = [tf.float16]
    if kind == "i8":
        converter.representative_dataset = lambda: ([sample(model, seed)] for seed in range(2))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


Family = tuple[Callable[[], keras.Model], tuple[str, ...]]

MODELS: dict[str, Family] = {
    "mobilenet_v2": (partial(classifier, "MobileNetV2"), ("f32", "i8")),
    "mobilenet_v3_small": (partial(classifier, "MobileNetV3Small"), ("f32",)),
    "efficientnet_b0": (partial(classifier, "EfficientNetB0"), ("f32", "i8")),
    "resnet50": (partial(classifier, "ResNet50"), ("f32", "i8")),
    "encoder": (encoder, ("f32", "dq")),
    "yolov8n": (detector, ("f32", "i8")),
}


def write(models: dict[str, Family], out: Path, names: list[str]) -> None:
    for name in names or models:
        build, kinds = models[name]
        keras.utils.set_random_seed(0)
        model = build()
        for kind in kinds:
            folder = out / f"{name}_{kind}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "model.tflite").write_bytes(convert(model, kind))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    write(MODELS, Path(sys.argv[1]), sys.argv[2:])
