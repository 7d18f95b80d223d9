"""The names of classes."""

import ctypes

from plait.media_library import Handle, existing, library, pointer_in
from plait.model import Model
from plait.settings import StrPath


def open_labels(source: Model | StrPath) -> Handle:
    if isinstance(source, Model):
        model = pointer_in(source._model, b"plait_model")
        return Handle("plait_labels_from_model", "plait_labels_free", model)
    return Handle("plait_labels_open", "plait_labels_free", existing(source))


def labels(source: Model | StrPath) -> list[str]:
    """Those that come with a model, if any, or those in a file. A number that is skipped has ""."""
    handle = open_labels(source)
    count = library().plait_labels_count(handle)
    names = (library().plait_labels_name(handle, ctypes.c_size_t(i)) for i in range(count))
    return [(name or b"").decode(errors="replace") for name in names]
