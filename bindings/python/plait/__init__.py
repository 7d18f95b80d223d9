"""Run .tflite, .circle, .onnx and nnpackage models: `plait.Model(path)(x)`."""

from plait._native import VERSION
from plait.aliases import install_aliases
from plait.errors import (
    BackendError,
    CancelledError,
    Error,
    FileError,
    InputError,
    LimitError,
    ModelError,
    SettingError,
    UnsupportedError,
)
from plait.model import Model, Operator, backends
from plait.signature import Signature
from plait.tensor import Tensor

__version__ = VERSION
__all__ = [
    "BackendError",
    "CancelledError",
    "Error",
    "FileError",
    "InputError",
    "LimitError",
    "Model",
    "ModelError",
    "Operator",
    "SettingError",
    "Signature",
    "Tensor",
    "UnsupportedError",
    "backends",
    "install_aliases",
]
