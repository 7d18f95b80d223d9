"""The packages of the extra "chat", which are imported only once they are needed."""

import importlib
from typing import Any


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        raise ModuleNotFoundError(
            f"chat needs the module '{module}'. Install plait with its extra 'chat', or run: "
            "pip install jinja2 protobuf sentencepiece 'tokenizers<1'",
            name=missing.name,
        ) from None
