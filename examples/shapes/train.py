"""Trains the demo's model, which names the shape in a 32x32 picture, on pictures that it draws.

Needs the packages in bench/requirements-models.txt. Writes model.tflite, labels.txt and
sample.png beside itself, and prints the int8 model's accuracy on pictures that it has not seen.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

Plane = NDArray[np.float64]
Pictures = NDArray[np.uint8]

SIDE = 32
HERE = Path(__file__).parent


def polygon(x: Plane, y: Plane, sides: int, inward: float = 0) -> Plane:
    """`inward` tilts each half of an edge, which makes a star."""
    from_corner = np.abs(np.arctan2(y, x) % (2 * np.pi / sides) - np.pi / sides)
    tilt = np.pi / sides + inward
    return np.asarray(np.hypot(x, y) * np.cos(from_corner - tilt) / np.cos(tilt))


# Each is under 1 inside its shape.
SHAPES: dict[str, Callable[[Plane, Plane], Plane]] = {
    "circle": lambda x, y: np.hypot(x, y) * 1.1,
    "ring": lambda x, y: np.abs(np.hypot(x, y) - 0.75) * 4.5,
    "triangle": lambda x, y: polygon(x, y, 3),
    "square": lambda x, y: polygon(x, y, 4),
    "star": lambda x, y: polygon(x, y, 5, inward=0.55),
    "cross": lambda x, y: np.maximum(np.minimum(abs(x), abs(y)) * 4, np.maximum(abs(x), abs(y))),
}


def draw(shape: str, random: np.random.Generator) -> Pictures:
    """The shape at any angle, in any colour that stands out, over noise."""
    grid = np.linspace(-1, 1, SIDE)
    points = grid + 1j * grid[:, None] - complex(*random.uniform(-0.15, 0.15, 2))
    points *= np.exp(2j * np.pi * random.random()) / random.uniform(0.6, 0.85)
    cover = np.clip((1 - SHAPES[shape](points.real, points.imag)) * 8 + 0.5, 0, 1)[..., None]
    paper, ink = random.permutation([random.uniform(0, 110, 3), random.uniform(145, 255, 3)])
    picture = paper + (ink - paper) * cover + random.normal(0, 8, (SIDE, SIDE, 3))
    return np.asarray(np.clip(picture, 0, 255), np.uint8)


def examples(count: int, seed: int) -> tuple[Pictures, NDArray[np.int64]]:
    random, names = np.random.default_rng(seed), list(SHAPES)
    labels = np.arange(count) % len(names)
    return np.stack([draw(names[label], random) for label in labels]), labels


def network() -> keras.Model:
    layers = keras.layers
    x = pixels = keras.Input((SIDE, SIDE, 3), name="picture")
    x = layers.Rescaling(1 / 127.5, -1)(x)
    for channels, stride in (12, 2), (24, 2), (32, 1):
        x = layers.Conv2D(channels, 3, stride, "same", use_bias=False)(x)
        x = layers.ReLU(6)(layers.BatchNormalization(momentum=0.9)(x))
    x = layers.Dense(len(SHAPES), activation="softmax")(layers.GlobalAveragePooling2D()(x))
    return keras.Model(pixels, x)


def quantise(model: keras.Model, pictures: Pictures) -> bytes:
    def calibration() -> Iterator[list[NDArray[np.float32]]]:
        return ([picture[None].astype(np.float32)] for picture in pictures)

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = calibration
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.uint8
    return bytes(converter.convert())


def accuracy(flatbuffer: bytes, pictures: Pictures, labels: NDArray[np.int64]) -> float:
    run = tf.lite.Interpreter(model_content=flatbuffer).get_signature_runner()
    (scores,) = run(picture=pictures).values()
    return float(np.mean(scores.argmax(axis=1) == labels))


def main() -> None:
    keras.utils.set_random_seed(0)
    pictures, labels = examples(7200, seed=0)
    epochs, batch = 8, 48
    rate = keras.optimizers.schedules.CosineDecay(0.02, epochs * len(labels) // batch)
    model = network()
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    model.fit(pictures, labels, batch, epochs, verbose=2)

    flatbuffer = quantise(model, pictures[:300])
    sample = draw("star", np.random.default_rng(2))
    (HERE / "model.tflite").write_bytes(flatbuffer)
    (HERE / "labels.txt").write_text("".join(f"{name}\n" for name in SHAPES))
    (HERE / "sample.png").write_bytes(tf.io.encode_png(sample).numpy())
    print(f"accuracy on new pictures: {accuracy(flatbuffer, *examples(1200, seed=1)):.1%}")


if __name__ == "__main__":
    main()
