"""Opening a model once for all who ask for it, so that they share its packed weights."""

import hashlib
import os
import threading
import time
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from plait.model import Model
from plait.settings import StrPath, Value, native_options

# The variables that the library reads its settings from.
_ENVIRONMENT = ("PLAIT_", "OP_BACKEND_", "USE_SIMPLE_")
# File times are at worst this coarse, so a file that is newer can change and keep them.
_TIME_STEP_NS = 2 * 10**9


@dataclass(frozen=True)
class _Origin:
    """Whatever makes two opened models alike."""

    conditions: tuple[object, ...]
    content: bytes | None
    digests: dict[Path, bytes]
    """Of the files whose times did not vouch for them."""


_opened: "weakref.WeakKeyDictionary[Model, _Origin]" = weakref.WeakKeyDictionary()
_lock = threading.RLock()


def _forget_all() -> None:
    """Neither a device nor the thread that may hold the lock survives a fork."""
    global _lock
    _lock = threading.RLock()
    _opened.clear()


os.register_at_fork(after_in_child=_forget_all)


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()


def _digests_of_new(files: list[Path]) -> dict[Path, bytes]:
    settled = time.time_ns() - _TIME_STEP_NS
    return {path.absolute(): _digest(path) for path in files if path.stat().st_ctime_ns > settled}


def _is_unchanged(digests: dict[Path, bytes]) -> bool:
    return all(path.is_file() and _digest(path) == digest for path, digest in digests.items())


def open_shared(source: StrPath | bytes, settings: Mapping[str, Value]) -> Model:
    """A Model with state of its own, on the weights of a live one that was opened alike."""
    content = None if isinstance(source, str | os.PathLike) else bytes(source)
    named = (source if content is None else None, os.environ.get("PLAIT_CONFIG"))
    files = [Path(os.fsdecode(name)) for name in named if name]
    if not all(path.is_file() for path in files):  # Such as an nnpackage, or a pipe.
        return Model(source, settings=settings)
    conditions = (
        [_stamp(path) for path in files],
        native_options(None, settings, {}),
        {name: os.environ[name] for name in os.environ if name.startswith(_ENVIRONMENT)},
    )
    with _lock:
        for model, origin in list(_opened.items()):
            is_alike = origin.conditions == conditions and origin.content == content
            if is_alike and _is_unchanged(origin.digests):
                twin = model._on_same_weights()
                _opened[twin] = origin
                return twin
        origin = _Origin(conditions, content, _digests_of_new(files))
        model = Model(source if content is None else content, settings=settings)
        _opened[model] = origin
        return model
