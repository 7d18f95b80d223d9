"""Python imports this as it starts, once plait.launch has put the folder on PYTHONPATH.

So it runs in the program and in each of its children, which may be another Python without plait.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType


def _run(spec: "ModuleSpec | None") -> "ModuleType | None":
    if not spec or not spec.loader:
        return None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _start() -> None:
    folder = Path(__file__).parent
    sys.path[:] = [entry for entry in sys.path if Path(entry) != folder]
    if find_spec("plait"):
        # To import plait itself would load numpy before the program has set up its environment.
        aliases = _run(spec_from_file_location("plait.aliases", folder.parent / "aliases.py"))
        assert aliases
        aliases.install_aliases()
    # This file hides any other of its name.
    _run(PathFinder.find_spec("sitecustomize"))


_start()
