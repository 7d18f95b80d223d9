"""Exports the Keras networks: python -m bench.zoo.from_keras FOLDER [NAME ...].

TensorFlow's converter makes each form.
"""

from functools import lru_cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from bench.zoo.folders import export_all, save_inputs
from bench.zoo.keras_networks import NETWORKS, VOCABULARY

OPERATORS = tf.lite.OpsSet


def as_if_trained(network: keras.Model, sample: NDArray[Any]) -> None:
    """Fresh scales and biases are 0 or 1, which converters fold away, and fresh batch norms let
    the activations die out."""
    for weights in network.trainable_weights:
        if weights.ndim == 1:
            weights.assign_add(keras.random.normal(weights.shape, stddev=0.1))
    norms = [each for each in network.layers if isinstance(each, keras.layers.BatchNormalization)]
    for norm in norms:
        norm.momentum = 0
    if norms:
        network(sample, training=True)


@lru_cache(maxsize=1)
def frozen(name: str) -> tuple[Any, NDArray[Any]]:
    """The network as a function with constant weights, and an input for it."""
    keras.utils.set_random_seed(0)
    network, random = NETWORKS[name](), np.random.default_rng(0)
    shape, dtype = network.inputs[0].shape, network.inputs[0].dtype
    values = (
        random.integers(0, VOCABULARY, shape) if dtype == "int32" else random.normal(size=shape)
    )
    sample = values.astype(dtype)
    as_if_trained(network, sample)
    function = tf.function(network, autograph=False).get_concrete_function(
        tf.TensorSpec(shape, dtype)
    )
    return convert_variables_to_constants_v2(function, lower_control_flow=False), sample


def export(name: str, form: str, target: Path) -> None:
    function, sample = frozen(name)
    save_inputs(target.parent, [sample])
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
    if form != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form in ("int8", "16x8"):
        if any("While" in node.type for node in function.graph.get_operations()):
            raise NotImplementedError("the converter crashes as it calibrates a loop")
        converter.representative_dataset = lambda: [[sample]]
    if form == "16x8":
        converter.target_spec.supported_ops = [
            OPERATORS.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
            OPERATORS.TFLITE_BUILTINS,
        ]
    target.write_bytes(converter.convert())


if __name__ == "__main__":
    export_all(list(NETWORKS), export)
