"""Making other runtimes' modules mean plait's, for programs that import them.

startup/sitecustomize.py loads this file alone, as Python starts, so it imports nothing of plait's.
"""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_LITERT_MODULES = (
    *("interpreter", "compiled_model", "tensor_buffer", "hardware_accelerator", "environment"),
    *("options", "cpu_options", "cpu_kernel_mode", "gpu_options"),
)

# plait's module for each foreign name.
ALIASES = {
    "onnxruntime": "plait.onnxruntime",
    "tflite_runtime.interpreter": "plait.litert",
    **{f"ai_edge_litert.{module}": "plait.litert" for module in _LITERT_MODULES},
}


class _Aliases:
    """The first of Python's finders, so that it wins over what is installed."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in ALIASES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes a blank one, which `exec_module` replaces."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(ALIASES[module.__name__])


class _MissingPackages:
    """The last finder. An alias's package stays as it is if it is installed, and else is empty."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        holds_alias = any(alias.startswith(f"{name}.") for alias in ALIASES)
        return ModuleSpec(name, None, is_package=True) if holds_alias else None


_FIRST, _LAST = _Aliases(), _MissingPackages()


def install_aliases() -> None:
    """Makes later imports of each module in ALIASES give plait's, whether or not it is installed.

    Call it before importing the packages that use them: what those have imported stays as it is.
    """
    if _FIRST not in sys.meta_path:
        sys.meta_path.insert(0, _FIRST)
        sys.meta_path.append(_LAST)
    for name in ALIASES:
        if sys.modules.pop(name, None):
            importlib.import_module(name)  # This also replaces its package's attribute.
