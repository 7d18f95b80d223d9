"""plait and LiteRT behind one call: a model's bytes and several runs' inputs give their outputs.

PLAIT_LIBRARY names the libplait.so under test. PLAIT_BACKENDS and the rest apply as usual.
"""

import ctypes as c
import os
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ROOT = Path(__file__).resolve().parents[2]
DTYPES = (  # In the order of plait_dtype.
    *("float32", "float16", None, "float64", "int8", "int16", "int32", "int64"),
    *("uint8", "uint16", "uint32", "uint64", "bool", "complex64", "complex128"),
)


class Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 2044))


class TensorHead(c.Structure):
    """The first members of a plait_tensor."""

    _fields_ = (
        ("size", c.c_size_t),
        ("name", c.c_char_p),
        ("dtype", c.c_int),
        ("rank", c.c_int32),
        ("dim", c.c_int32 * 8),
    )


library = c.CDLL(os.environ.get("PLAIT_LIBRARY", str(ROOT / "build/lib/libplait.so")))
library.plait_session_output.restype = c.POINTER(TensorHead)
library.plait_session_output_data.restype = c.c_void_p
library.plait_session_output_count.restype = c.c_size_t


def checked(function, *arguments):
    error = Error()
    if function(*arguments, c.byref(error)):
        raise RuntimeError(error.message.decode())


def read_output(session, index):
    tensor = library.plait_session_output(session, c.c_size_t(index)).contents
    output = np.empty(tensor.dim[: tensor.rank], DTYPES[tensor.dtype])
    data = library.plait_session_output_data(session, c.c_size_t(index))
    c.memmove(output.ctypes.data, data, output.nbytes)
    return output


def run_session(session, inputs):
    for index, array in enumerate(inputs):
        buffer = c.c_void_p()
        checked(library.plait_session_input_buffer, session, c.c_size_t(index), c.byref(buffer))
        c.memmove(buffer, array.tobytes(), array.nbytes)
    checked(library.plait_session_run, session)
    return [read_output(session, i) for i in range(library.plait_session_output_count(session))]


def run_plait(content, runs):
    """Runs one session on each list of inputs in turn. In place of a list, None resets it."""
    model, session, results = c.c_void_p(), c.c_void_p(), []
    size = c.c_size_t(len(content))
    try:
        checked(library.plait_model_from_memory, content, size, None, c.byref(model))
        checked(library.plait_session_new, model, c.byref(session))
        for inputs in runs:
            if inputs is None:
                checked(library.plait_session_reset, session)
            else:
                results.append(run_session(session, inputs))
    finally:
        library.plait_session_free(session)
        library.plait_model_free(model)
    return results


def litert_interpreter(content, kernels=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES):
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    return interpreter


def run_litert(interpreter, runs):
    results = []
    for inputs in runs:
        for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], array)
        interpreter.invoke()
        results.append(
            [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]
        )
    return results
