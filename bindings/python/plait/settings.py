"""Keyword arguments as the library's settings."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from plait._native import Options

StrPath: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = StrPath | int | Iterable[StrPath | int] | None


def _spell(key: str, value: Value) -> bytes:
    if isinstance(value, str | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, Iterable):
        return (b":" if key == "plugin_path" else b",").join(_spell(key, item) for item in value)
    return str(value).encode()


def native_options(
    config: StrPath | None, settings: Mapping[str, Value] | None, runtime: Mapping[str, Value]
) -> "Options":
    """A value of None leaves its key alone."""
    merged = [*(settings or {}).items(), *runtime.items()]
    pairs = ((key.encode(), _spell(key, value)) for key, value in merged if value is not None)
    return None if config is None else bytes(Path(config).absolute()), tuple(pairs)
