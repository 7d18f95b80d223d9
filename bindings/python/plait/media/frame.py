"""Camera frames."""

import ctypes
from dataclasses import dataclass

import numpy as np

from plait.errors import InputError
from plait.media_library import library
from plait.tensor import Array

# In the order of plait_frame_format, with the bytes of a pixel in the first plane; and of
# plait_colours.
_FORMATS = {
    "rgb": 3,
    "bgr": 3,
    "rgba": 4,
    "bgra": 4,
    "nv12": 1,
    "nv21": 1,
    "i420": 1,
    "yuyv": 2,
    "uyvy": 2,
}
_COLOURS = ("bt601", "bt601_full", "bt709", "bt709_full")


class NativeFrame(ctypes.Structure):
    """plait_frame."""

    _fields_ = [
        ("size", ctypes.c_size_t),
        ("format", ctypes.c_int),
        ("colours", ctypes.c_int),
        ("width", ctypes.c_int32),
        ("height", ctypes.c_int32),
        ("plane", ctypes.c_void_p * 3),
        ("stride", ctypes.c_size_t * 3),
        ("crop", ctypes.c_int32 * 4),
        ("rotation", ctypes.c_int32),
    ]


def _position(name: str, names: tuple[str, ...]) -> int:
    if name.lower() not in names:
        raise InputError(f"{name!r} is not one of {', '.join(names)}")
    return names.index(name.lower())


@dataclass(frozen=True)
class Frame:
    """Pixels of 8 bits a sample, with any planes one after another.

    Attributes:
        format: rgb, bgr, rgba, bgra, nv12, nv21, i420, yuyv or uyvy.
        size: Width and height. An array that is shaped as OpenCV shapes it needs none.
        stride: Bytes from one row of the first plane to the next, if rows are padded.
        crop: x, y, width and height, in the frame as it is stored.
        rotation: Degrees clockwise, after cropping.
        colours: bt601, bt601_full, bt709 or bt709_full.
    """

    data: Array | bytes | bytearray | memoryview
    format: str = "rgb"
    size: tuple[int, int] | None = None
    stride: int = 0
    crop: tuple[int, int, int, int] = (0, 0, 0, 0)
    rotation: int = 0
    colours: str = "bt601"

    def _size_of(self, pixels: Array) -> tuple[int, int]:
        depth = _FORMATS[self.format.lower()]
        if depth == 1 and pixels.ndim == 2 and pixels.shape[0] % 3 == 0:
            return pixels.shape[1], pixels.shape[0] * 2 // 3
        if depth > 1 and pixels.ndim == 3 and pixels.shape[2] == depth:
            return pixels.shape[1], pixels.shape[0]
        raise InputError(
            f"an array of shape {pixels.shape} is no {self.format} frame; give its size"
        )

    def _native(self) -> tuple[NativeFrame, Array]:
        """The array holds the pixels that the structure points to."""
        data = self.data
        pixels = np.ascontiguousarray(
            np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data
        )
        if pixels.dtype != np.uint8:
            raise InputError(f"a frame holds uint8, not {pixels.dtype}")
        kinds = _position(self.format, tuple(_FORMATS)), _position(self.colours, _COLOURS)
        size = self.size or self._size_of(pixels)
        frame = NativeFrame(
            ctypes.sizeof(NativeFrame), *kinds, *size, (pixels.ctypes.data,), (self.stride,),
            tuple(self.crop), self.rotation,
        )  # fmt: skip
        needed = library().plait_frame_bytes(ctypes.byref(frame))
        if pixels.size < needed:
            raise InputError(f"the frame needs {needed} bytes, but has {pixels.size}")
        return frame, pixels
