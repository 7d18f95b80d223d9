"""The part of plait's C interface that the benchmarks use."""

import ctypes
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 2044))


class Tensor(ctypes.Structure):
    """The start of plait_tensor."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("name", ctypes.c_char_p),
        ("dtype", ctypes.c_int),
        ("rank", ctypes.c_int32),
        ("dim", ctypes.c_int32 * 8),
    )


# In the order of plait_dtype, as far as numpy has them.
DTYPES = ("f4", "f2", None, "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?", "c8", "c16")


class Library:
    def __init__(self, path: Path) -> None:
        self.c = ctypes.CDLL(str(path.resolve()))
        self.c.plait_version.restype = ctypes.c_char_p
        self.c.plait_session_output.restype = ctypes.POINTER(Tensor)
        self.c.plait_session_output_data.restype = ctypes.c_void_p
        self.error = Error()

    def call(self, name: str, *arguments: object) -> None:
        """For a function that returns a status and whose last parameter is the error."""
        if self.c[f"plait_{name}"](*arguments, ctypes.byref(self.error)):
            raise RuntimeError(self.error.message.decode(errors="replace"))

    def make(self, name: str, *arguments: object) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(made))
        return made

    def open_model(self, path: Path, assignments: list[str]) -> ctypes.c_void_p:
        settings = self.make("settings_new")
        try:
            for assignment in assignments:
                key, _, value = assignment.encode().partition(b"=")
                self.call("settings_set", settings, key, value)
            return self.make("model_open", bytes(path), settings)
        finally:
            self.c.plait_settings_free(settings)

    def count_macs(self, path: Path) -> float:
        model = self.open_model(path, [])
        text = self.make("report_model", model)
        report = json.loads(ctypes.string_at(text))
        self.c.free(text)
        self.c.plait_model_free(model)
        return float(report["macs"])

    def set_input(self, session: ctypes.c_void_p, index: int, array: Array) -> None:
        position = ctypes.c_size_t(index)
        shape = (ctypes.c_int32 * array.ndim)(*array.shape)
        self.call("session_resize", session, position, array.ndim, shape)
        ctypes.memmove(
            self.make("session_input_buffer", session, position), array.ctypes.data, array.nbytes
        )

    def output(self, session: ctypes.c_void_p, index: int) -> Array:
        tensor = self.c.plait_session_output(session, ctypes.c_size_t(index)).contents
        array = np.empty(tensor.dim[: tensor.rank], DTYPES[tensor.dtype])
        data = self.c.plait_session_output_data(session, ctypes.c_size_t(index))
        ctypes.memmove(array.ctypes.data, data, array.nbytes)
        return array
