"""The kernels that InterpreterWithCustomOps is given. libtensorflowlite_c.so runs them.

A registerer is C++ that fills a tflite::MutableOpResolver. One that was compiled against LiteRT's
own headers expects another layout and would corrupt plait's, so none is called without need.
"""

import contextlib
import ctypes
import faulthandler
import logging
import os
import resource
import signal
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType
from typing import Any, TypeAlias

from plait.errors import Error, UnsupportedError
from plait.model import Model
from plait.settings import StrPath, Value, native_options

Registerer: TypeAlias = str | Callable[[int], object]

_LIBRARY = Path(__file__).absolute().parents[1] / "lib/libtensorflowlite_c.so"
_C_REGISTERER = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_RESOLVER_BYTES = 2 * ctypes.sizeof(ctypes.c_void_p)  # As in mutable_op_resolver.h.
_TRIAL_BYTES = 4096  # Far more than LiteRT's resolver takes.
_TRIAL_SECONDS = 30


class _SymbolInfo(ctypes.Structure):
    """Dl_info."""

    _fields_ = [("file", ctypes.c_char_p), ("others", ctypes.c_void_p * 3)]


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(_LIBRARY))
    library.plait_litert_resolver_new.restype = ctypes.c_void_p
    return library


class _Resolver:
    def __init__(self) -> None:
        self._free = _library().plait_litert_resolver_free
        self.address = _library().plait_litert_resolver_new()
        if not self.address:
            raise MemoryError

    def __del__(self) -> None:
        self._free(ctypes.c_void_p(self.address))


def _address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def function_of(registerer: Registerer) -> Callable[[int], object]:
    """A name is sought in the program, and in the libraries that were loaded with RTLD_GLOBAL."""
    if callable(registerer):
        return registerer
    if not isinstance(registerer, str):
        raise TypeError(f"A registerer must be a function or a name, not {registerer!r}")
    try:
        return _C_REGISTERER((registerer, ctypes.CDLL(None)))
    except AttributeError as error:
        raise ValueError(f"Looking up symbol '{registerer}' failed: {error}") from None


def _file_of(function: Callable[[int], object]) -> str | None:
    """The shared object that holds it, or None for Python code."""
    if isinstance(function, BuiltinFunctionType):
        return getattr(sys.modules.get(function.__module__), "__file__", None)
    found = _SymbolInfo()
    if isinstance(function, _C_REGISTERER):
        ctypes.CDLL(None).dladdr(function, ctypes.byref(found))
    return os.fsdecode(found.file) if found.file else None


def _leaves_resolver_intact(function: Callable[[int], object]) -> bool:
    """plait's classes only read the resolver's own bytes, and LiteRT's write to them."""
    resolver, copy = _Resolver(), ctypes.create_string_buffer(_TRIAL_BYTES)
    ctypes.memmove(copy, resolver.address, _RESOLVER_BYTES)
    before = copy.raw
    with contextlib.suppress(Exception):  # The real call will raise it again.
        function(ctypes.addressof(copy))
    return copy.raw == before


def _passes_trial(function: Callable[[int], object]) -> bool:
    """Python code may hand the resolver to any library, so a child process calls it first."""
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb", 0) as verdict:
        with os.fdopen(writer, "wb", 0) as report, warnings.catch_warnings():
            # Python warns that the child of a process with threads may hang. The alarm ends that.
            warnings.simplefilter("ignore", DeprecationWarning)
            if not (child := os.fork()):
                try:
                    _prepare_to_crash()
                    report.write(bytes([_leaves_resolver_intact(function)]))
                finally:
                    os._exit(0)
        passed = verdict.read(1) == bytes([True])
    with contextlib.suppress(ChildProcessError):  # The program may reap its children itself.
        os.waitpid(child, 0)
    return passed


def _prepare_to_crash() -> None:
    """Makes this process end soon, with no output and no core file."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_TRIAL_SECONDS)


def _is_for_plait(function: Callable[[int], object]) -> bool:
    file = _file_of(function)
    if hasattr(ctypes.CDLL(file), "plait_litert_resolver_new") if file else _passes_trial(function):
        return True
    logging.getLogger("plait").warning(
        "a registerer of custom operators is skipped: %s must be compiled against plait's headers "
        "and linked with its libtensorflowlite_c.so",
        file or f"the library that {function!r} calls",
    )
    return False


def lacks_operators(model: Model) -> bool:
    for signature in (model, *model.signatures.values()):
        with contextlib.suppress(Error):  # Other failures show when tensors are allocated.
            try:
                signature.prepare()
            except UnsupportedError:
                return True
    return False


def open_with(
    registerers: Sequence[Callable[[int], object]],
    source: StrPath | bytes,
    settings: Mapping[str, Value],
) -> Model:
    """The kernels' state belongs to the model, which therefore is neither shared nor cloned."""
    resolver = _Resolver()
    for register in filter(_is_for_plait, registerers):
        register(resolver.address)
    extension = (_address_of(_library().plait_litert_resolver_apply), resolver.address, resolver)
    model = object.__new__(Model)
    opened = Path(source).absolute() if isinstance(source, str | os.PathLike) else bytes(source)
    model._open(opened, native_options(None, settings, {}), False, extension)
    return model
