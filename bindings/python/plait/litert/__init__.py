"""LiteRT's Python API on plait: `from plait.litert import Interpreter, CompiledModel`.

Names, arguments, results and the types of exceptions are LiteRT's. See docs/moving.md.
"""

from plait.litert.compiled_model import CompiledModel
from plait.litert.interpreter import Interpreter, InterpreterWithCustomOps, OpResolverType
from plait.litert.options import (
    CpuKernelMode,
    CpuOptions,
    Delegate,
    Environment,
    EnvironmentOptions,
    GpuOptions,
    HardwareAccelerator,
    Options,
    load_delegate,
)
from plait.litert.signature_runner import SignatureRunner
from plait.litert.tensor_buffer import TensorBuffer

__all__ = [
    "CompiledModel",
    "CpuKernelMode",
    "CpuOptions",
    "Delegate",
    "Environment",
    "EnvironmentOptions",
    "GpuOptions",
    "HardwareAccelerator",
    "Interpreter",
    "InterpreterWithCustomOps",
    "OpResolverType",
    "Options",
    "SignatureRunner",
    "TensorBuffer",
    "load_delegate",
]
