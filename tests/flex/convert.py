"""Writes a folder for `plait test` for each case, with TensorFlow's own results.

usage: convert.py FOLDER [PREFIX...]
"""

import contextlib
import io
import json
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from cases import CASES
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


def convert(function, inputs, open_axes):
    specs = [
        tf.TensorSpec(
            [None if i in open_axes and not n else size for i, size in enumerate(x.shape)],
            x.dtype,
            f"input_{n}",
        )
        for n, x in enumerate(inputs)
    ]
    traced = tf.function(lambda *xs: tf.nest.flatten(function(*xs))).get_concrete_function(*specs)
    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [convert_variables_to_constants_v2(traced, lower_control_flow=False)]
    )
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    converter._experimental_lower_tensor_list_ops = False
    with contextlib.redirect_stdout(io.StringIO()):
        return converter.convert(), traced(*inputs)


def write(folder, function, inputs, open_axes, tolerance):
    inputs = [np.asarray(x) for x in inputs]
    content, outputs = convert(function, inputs, open_axes)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.tflite").write_bytes(content)
    for i, x in enumerate(inputs):
        np.save(folder / f"input_{i}.npy", x)
    bounds = []
    for i, y in enumerate(y.numpy() for y in outputs):
        np.save(folder / f"output_{i}.npy", y)
        slack = tolerance if y.dtype.kind == "f" else 0
        largest = float(np.abs(y[np.isfinite(y)].astype(float)).max(initial=0))
        bounds.append({"atol": slack * largest, "rtol": slack})
    codes = schema.ModelT.InitFromPackedBuf(content).operatorCodes
    flex = sorted(code.customCode.decode() for code in codes if code.customCode)
    (folder / "case.json").write_text(json.dumps({"ops": flex, "tolerance": bounds}))


if __name__ == "__main__":
    tf.get_logger().setLevel("ERROR")
    tf.keras.utils.set_random_seed(1)
    for name, case in CASES.items():
        if name.startswith(tuple(sys.argv[2:]) or ""):
            write(Path(sys.argv[1]) / name, *case)
