"""libplait-media.so, which is loaded on first use."""

import ctypes
import os
import weakref
from functools import cache
from pathlib import Path
from typing import Any

from plait.errors import UnsupportedError, error_for
from plait.settings import StrPath

_LIBRARY = Path(__file__).absolute().parent / "lib/libplait-media.so"
_RESULTS: dict[str, Any] = {
    "plait_bundle_count": ctypes.c_size_t,
    "plait_bundle_name": ctypes.c_char_p,
    "plait_labels_count": ctypes.c_size_t,
    "plait_labels_name": ctypes.c_char_p,
    "plait_frame_bytes": ctypes.c_size_t,
    "plait_kind_name": ctypes.c_char_p,
}
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Error(ctypes.Structure):
    """plait_error."""

    _fields_ = [("status", ctypes.c_int), ("message", ctypes.c_char * 2044)]


@cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(_LIBRARY))
    except OSError as error:
        raise UnsupportedError(f"photos, sound and bundles cannot be read here: {error}") from None
    for name, result in _RESULTS.items():
        getattr(loaded, name).restype = result
    return loaded


def call(function: str, *arguments: object) -> None:
    """Calls a function whose last parameter is a plait_error, without the GIL."""
    error = _Error()
    if status := getattr(library(), function)(*arguments, ctypes.byref(error)):
        raise error_for(status, error.message.decode(errors="replace"))


class Handle:
    """What `function` makes from `arguments`. It is freed with this object."""

    def __init__(self, function: str, free: str, *arguments: object) -> None:
        self.pointer = self._as_parameter_ = ctypes.c_void_p()
        call(function, *arguments, ctypes.byref(self.pointer))
        # At exit, another thread may still be using it.
        weakref.finalize(self, getattr(library(), free), self.pointer).atexit = False


def pointer_in(capsule: object, kind: bytes) -> ctypes.c_void_p:
    return ctypes.c_void_p(_capsule_pointer(capsule, kind))


def existing(path: StrPath) -> bytes:
    """A path for C. A missing file raises FileNotFoundError."""
    Path(path).stat()
    return os.fsencode(path)
