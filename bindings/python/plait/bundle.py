"""A MediaPipe .task, a zipped nnpackage, any other zip of models, or a .litertlm."""

import ctypes
from pathlib import Path

from plait import _native
from plait.media_library import Handle, call, existing, library
from plait.settings import StrPath


def is_bundle(path: Path) -> bool:
    """A plain model is told apart here, so that it does not need the media library."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(8)
    return start == b"LITERTLM" or start.lstrip(b"\0").startswith(b"PK")


class Bundle:
    """The files in a bundle. To open one of its models, give `plait.Model` a `member`."""

    def __init__(self, path: StrPath) -> None:
        self._handle = Handle("plait_bundle_open", "plait_bundle_free", existing(path), None)

    @property
    def names(self) -> list[str]:
        count = library().plait_bundle_count(self._handle)
        names = (
            library().plait_bundle_name(self._handle, ctypes.c_size_t(i)) for i in range(count)
        )
        return [name.decode(errors="replace") for name in names]

    def read(self, name: str) -> bytes:
        """`name` may leave out a member's folder and extension."""
        data, size = ctypes.c_void_p(), ctypes.c_size_t()
        call(
            "plait_bundle_data", self._handle, name.encode(), ctypes.byref(data), ctypes.byref(size)
        )
        return bytes((ctypes.c_char * size.value).from_address(data.value or 0))


def member_source(path: Path, member: str | None) -> "_native.Member":
    """What `_native.open_model` takes for one of a bundle's models."""
    handle = Bundle(path)._handle
    opener = ctypes.cast(library().plait_bundle_model, ctypes.c_void_p)
    return opener.value or 0, handle.pointer.value or 0, member, handle
